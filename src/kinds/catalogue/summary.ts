// A definition as plain data, for `evenkeel kinds` and the reference pages. Programs depend on these names.

import type { ReferenceTarget } from "../../manifests/dialect.ts";
import { isNamespaced } from "../../manifests/envelope.ts";
import type { SchemaNode } from "../../manifests/json-schema.ts";
import { isObject } from "../../model/json.ts";
import type { Definition, TestSuite } from "../definition.ts";
import { fieldSchemaOf, outputsOf } from "./outputs.ts";

export const TEST_SUITES: Readonly<Record<TestSuite, string>> = {
  conformance: "converges on the sandbox and is then quiet, even if killed at any call",
  simulation: "random edits, faults and outside changes, on the sandbox",
  dynalite: "created, changed and destroyed on dynalite",
  moto: "created and destroyed on moto",
  "moto-life-cycle": "created, quiet, changed by an outsider, adopted and deleted on moto",
  "moto-kills": "killed at every write on moto, and then finished without a duplicate",
  opentofu: "modules applied and destroyed by OpenTofu itself",
  aws: "run against AWS itself",
};

export interface FieldSummary {
  /** With `[]` for the items of a list: `attribute[].name`. */
  readonly path: string;
  readonly type: string;
  /** For a field that takes only some values. */
  readonly values?: readonly unknown[];
  readonly description?: string;
  /** The kinds that the `Ref` and `Selector` beside it can lead to. Those two are not listed as fields. */
  readonly refersTo?: readonly string[];
}

export interface KindSummary
  extends Pick<Definition, "name" | "description" | "backEnd" | "terraformType" | "refusal" | "testedBy" | "calls"> {
  readonly versions: readonly { readonly apiVersion: string; readonly kind: string; readonly scope: string }[];
  /** Those of `forProvider`, in the first of the versions. */
  readonly fields: readonly FieldSummary[];
  /** Those of `status.atProvider`. Null for a plugin, which does not declare them. */
  readonly outputs: readonly FieldSummary[] | null;
  readonly connectionDetails: Readonly<Record<string, string>>;
}

function typeOf({ type, items, additionalProperties: others, properties }: SchemaNode): string {
  if (items) return `list of ${typeOf(items)}`;
  if (!properties && isObject(others) && others.type !== undefined) return `map of ${typeOf(others)}`;
  return type === undefined ? "any" : [type].flat().join(" or ");
}

type TargetsOf = (path: string) => readonly ReferenceTarget[] | undefined;

function flatten(node: SchemaNode, prefix: string, targetsOf: TargetsOf): FieldSummary[] {
  if (node.items) return flatten(node.items, `${prefix}[]`, targetsOf);
  const pathOf = (name: string): string => (prefix ? `${prefix}.${name}` : name);
  const referring = Object.keys(node.properties ?? {}).flatMap((name) =>
    (targetsOf(pathOf(name)) ?? []).flatMap(({ via }) => [
      via?.ref ?? `${name}Ref`,
      via?.selector ?? `${name}Selector`,
    ]),
  );
  return Object.entries(node.properties ?? {}).flatMap(([name, child]): FieldSummary[] => {
    const path = pathOf(name);
    if (referring.includes(name)) return [];
    const { enum: values } = child.items ?? child;
    const field: FieldSummary = {
      path,
      type: typeOf(child),
      // An empty text means that the field is not set.
      values: Array.isArray(values) ? values.filter((value) => value !== "") : undefined,
      description: child.description,
      refersTo: targetsOf(path)?.map(({ kind }) => kind),
    };
    return [field, ...flatten(child, path, targetsOf)];
  });
}

export function summaryOf(definition: Definition): KindSummary {
  const { name, description, backEnd, terraformType, refusal, testedBy, dialects, references, calls } = definition;
  const fields = fieldSchemaOf(definition);
  const outputs = outputsOf(definition, fields);
  const fromOutputs = ["id", "arn"].flatMap((key): [string, string][] =>
    outputs[key] ? [[key, outputs[key].description ?? `The output ${key}.`]] : [],
  );
  return {
    name,
    description,
    backEnd,
    ...(terraformType !== undefined && { terraformType }),
    ...(refusal !== undefined && { refusal }),
    testedBy,
    versions: dialects.map(({ apiVersion, kind, family }) => ({
      apiVersion,
      kind,
      scope: isNamespaced(family) ? "Namespaced" : "Cluster",
    })),
    fields: flatten(fields, "", (path) => references?.[path.replaceAll("[]", "")]),
    outputs: definition.outputs ? flatten({ properties: outputs }, "", () => undefined) : null,
    connectionDetails: { ...Object.fromEntries(fromOutputs), ...definition.connectionDetails },
    calls: Object.fromEntries(
      Object.entries(calls).map(([service, actions]) => [service, [...new Set(actions)].sort()]),
    ),
  };
}

/** A field's description, followed by what its type does not say. */
export function describeField({ description, values = [], refersTo }: FieldSummary): string {
  const unsaid = values.some((value) => !description?.includes(String(value)));
  return [
    description,
    unsaid && `Takes ${values.join(", ")}.`,
    refersTo && `Its Ref or Selector leads to ${refersTo.join(" or ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
