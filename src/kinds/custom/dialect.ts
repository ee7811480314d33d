import * as z from "zod";
import type { Dialect } from "../../manifests/dialect.ts";
import { mapSchema, type SchemaNode } from "../../manifests/json-schema.ts";
import type { JsonObject } from "../../model/json.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import type { PluginKind } from "../../program/symbols.ts";

export interface CustomSpec {
  readonly name: string;
  /** The external name, where the server chooses ids. */
  readonly id?: string;
  readonly fields: JsonObject;
}

export const kindNameOf = ({ group, kind }: PluginKind): string => `${group.split(".")[0]}.${kind}`;

/** Every field is optional here, since `initProvider` may supply it. A default is the API's, and is never filled in. */
function schemaOf(definition: PluginKind): z.ZodType<JsonObject> {
  const properties = Object.entries(definition.fields).map(
    ([name, { mandatory: _mandatory, immutable: _immutable, ...schema }]) => [name, schema],
  );
  const closed = mapSchema(
    { type: "object", properties: Object.fromEntries(properties) },
    ({ default: _default, ...node }): SchemaNode => (node.properties ? { additionalProperties: false, ...node } : node),
  );
  try {
    return z.fromJSONSchema(closed as Parameters<typeof z.fromJSONSchema>[0]) as z.ZodType<JsonObject>;
  } catch (error) {
    throw new UserError(
      `The fields of the kind ${kindNameOf(definition)} are no valid JSON Schema: ${messageOf(error)}`,
    );
  }
}

export function customDialect(definition: PluginKind): Dialect<CustomSpec, JsonObject> {
  const { group, kind, fields, findCreated } = definition;
  const parameters = schemaOf(definition);
  return {
    target: kindNameOf(definition),
    apiVersion: `${group}/v1beta1`,
    kind,
    family: "evenkeel",
    provider: "none",
    parameters,
    initialParameters: parameters,
    translate: ({ forProvider, merged, externalName, objectName, mayCreate, report }) => {
      for (const [name, { mandatory }] of Object.entries(fields))
        if (mandatory && mayCreate && merged[name] === undefined) report.error([name], "is required");
      const naming = findCreated ? { name: objectName, id: externalName } : { name: externalName ?? objectName };
      return {
        spec: { ...naming, fields: forProvider },
        initial: { ...naming, fields: merged },
        unresolved: [],
        links: { provides: [] },
      };
    },
  };
}
