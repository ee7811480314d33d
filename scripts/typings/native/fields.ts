// Which of a manifest's fields a program is offered.

import { outputsOf } from "../../../src/kinds/catalogue/outputs.ts";
import type { Outputs } from "../../../src/kinds/definition.ts";
import { DEFINITIONS } from "../../../src/kinds/generated/preloaded.ts";
import type { ConfigDialect } from "../../../src/manifests/config-sources.ts";
import type { Dialect } from "../../../src/manifests/dialect.ts";
import { mapSchema, type SchemaNode, specSchemaOf } from "../../../src/manifests/json-schema.ts";

const WITHOUT_EFFECT = /^Not supported|has no effect/i;
/** The schemas take these only to refuse them with a reason, but for the empty one, which means unset. */
const REFUSED_VALUES: readonly unknown[] = ["", "Flux", "STRONG"];

/** What a plan needs before anything is read, and so cannot come from an output. */
export const NEEDED_AT_ONCE = ["region", "typeName", "globalTableArn"];
/** No output can stand for a key or a role that Crossplane manages. */
const TO_SKIPPED_KINDS = DEFINITIONS.flatMap(({ references = {} }) =>
  Object.entries(references).flatMap(([path, targets]) =>
    targets.some(({ skipped }) => skipped) ? path.replace(/.*\./, "") : [],
  ),
);
const KEEPING_REFERENCES = [...NEEDED_AT_ONCE, ...TO_SKIPPED_KINDS];

function isOffered(name: string, { description = "" }: SchemaNode, siblings: object): boolean {
  const [, field = ""] = /^(.+)(?:Ref|Selector)$/.exec(name) ?? [];
  // One with no such sibling leads to a Secret or a ConfigMap.
  const outputsServe = field in siblings && !KEEPING_REFERENCES.includes(field);
  return !outputsServe && !WITHOUT_EFFECT.test(description);
}

function offered(node: SchemaNode): SchemaNode {
  const { properties, enum: values } = node;
  if (Array.isArray(values)) return { ...node, enum: values.filter((value) => !REFUSED_VALUES.includes(value)) };
  if (!properties) return node;
  const kept = Object.entries(properties).filter(([name, child]) => isOffered(name, child, properties));
  return { ...node, properties: Object.fromEntries(kept) };
}

/** The outputs of a constructor's result. */
export function offeredOutputsOf(dialect: Dialect): Outputs {
  const definition = DEFINITIONS.find(({ name }) => name === dialect.target);
  return definition ? outputsOf(definition, fieldsOf(dialect)) : {};
}

/** The schema of a constructor's second argument. */
export function fieldsOf(dialect: Dialect | ConfigDialect): SchemaNode {
  const spec = specSchemaOf(dialect);
  const fields = mapSchema(spec.properties?.forProvider ?? spec, offered);
  const { properties = {}, required = [] } = fields;
  return "typeName" in properties ? { ...fields, required: [...required, "typeName"] } : fields;
}
