// What the back end, the translator and `evenkeel kinds` need to know of one version's fields.

import type { References, ReferenceTarget } from "../../../manifests/dialect.ts";
import type { SchemaNode } from "../../../manifests/json-schema.ts";
import type { Outputs } from "../../definition.ts";
import { pathTo } from "../compare/fields.ts";
import type { FieldName, FieldNames } from "../spec.ts";
import { EXTERNAL_NAME_OUTPUT, type FieldReference, type TableField } from "./table.ts";

/** The native kinds that references lead to. Each has its external name in the output `id`. */
const NATIVE_TARGETS = [
  "dynamodb.Table",
  "appautoscaling.Target",
  "organizations.Account",
  "organizations.Organization",
];

const isAttribute = ({ isLocal, isLacking }: TableField): boolean => !isLocal && !isLacking;

/** Where a version has an old name and a new one for an attribute, this has the new one. */
export function fieldNamesOf(fields: readonly TableField[]): FieldNames {
  const names: Record<string, FieldName> = {};
  for (const field of fields.filter(isAttribute)) {
    const { key, name, type, isSingleton, isMapping, isSecret, isOutput, isRenamed } = field;
    const inner = type === "block" ? fieldNamesOf(field.fields) : undefined;
    if (!isRenamed || !names[key]) names[key] = { name, isSingleton, isMapping, isSecret, isOutput, fields: inner };
  }
  return names;
}

function targetOf(reference: FieldReference): ReferenceTarget {
  if (!NATIVE_TARGETS.includes(reference.kind)) return { ...reference, skipped: true };
  return reference.output === EXTERNAL_NAME_OUTPUT ? { ...reference, output: "id" } : reference;
}

export function referencesOf(fields: readonly TableField[], path = ""): References {
  const entries = fields.filter(isAttribute).flatMap(({ name, reference, fields: inner }) => {
    const at = pathTo(path, name);
    return Object.entries<readonly ReferenceTarget[]>(
      reference ? { [at]: [targetOf(reference)] } : referencesOf(inner, at),
    );
  });
  return Object.fromEntries(entries);
}

function schemaOf(type: string): SchemaNode {
  if (type.endsWith("[]")) return { type: "array", items: schemaOf(type.slice(0, -2)) };
  if (type.endsWith("{}")) return { type: "object", additionalProperties: schemaOf(type.slice(0, -2)) };
  return { type: type === "bool" ? "boolean" : type };
}

function propertiesOf(fields: readonly TableField[]): Outputs {
  const names = fieldNamesOf(fields);
  const shown = fields.filter(({ key, name, isOutput }) => isOutput && names[key]?.name === name);
  const entries = shown.map(({ name, type, isMapping, fields: inner }): [string, SchemaNode] => {
    if (type !== "block") return [name, schemaOf(type)];
    const block = { type: "object", properties: propertiesOf(inner) };
    return [name, isMapping ? block : { type: "array", items: block }];
  });
  return Object.fromEntries(entries);
}

export function outputsOf(fields: readonly TableField[]): Outputs {
  const externalName = { type: "string", description: "What Crossplane would write in crossplane.io/external-name." };
  return { ...propertiesOf(fields), [EXTERNAL_NAME_OUTPUT]: externalName };
}

/** The maps, sets and lists of blocks, but for those inside a list of blocks, whose paths depend on its members. */
export function exclusivePathsOf(fields: readonly TableField[], path = ""): string[] {
  const plain = fields.filter((field) => field.isParameter && isAttribute(field) && !field.isSecret);
  return plain.flatMap(({ name, type, isSet, isSingleton, fields: inner }) => {
    if (isSingleton) return exclusivePathsOf(inner, pathTo(path, name));
    return isSet || type === "block" || type.endsWith("{}") ? [pathTo(path, name)] : [];
  });
}
