// A field may name another resource by a plain value, such as `bucket: logs`. These keys order the two all the same.

import { type JsonObject, leavesOf } from "../../../model/json.ts";
import type { Links } from "../../../model/links.ts";
import { isKnown } from "../../../model/values.ts";
import { tableKey, targetKey } from "../../shared/link-keys.ts";
import { listIn, objectIn } from "../compare/fields.ts";
import type { ProviderSpec } from "../spec.ts";
import { listsAddedTo } from "../types/attachments.ts";
import type { TypeRules } from "../types/rules.ts";
import type { TableField } from "./table.ts";

/** It is stored, so it never changes. It has no region, since a bucket's or a key's users may be in another. */
const nameKey = (kind: string, name: string): string => `name/${kind}/${name}`;

const TABLE_ARN = /^arn:[^:]*:dynamodb:([^:]*):[^:]*:table\/([^/]+)/;

/** The names that a value may stand for: itself, and for an ARN, its resource with and without a type and a path. */
function namesIn(value: string): string[] {
  if (!value.startsWith("arn:")) return [value];
  const resource = value.split(":").slice(5).join(":").replace(/:\*$/, "");
  return [value, resource, resource.replace(/^[^:/]*[:/]/, ""), resource.replace(/.*[:/]/, "")];
}

/** The target's kind and the value, for each field that could have had a reference. */
function* namedIn(fields: readonly TableField[], block: JsonObject): Generator<readonly [string, string]> {
  for (const { key, reference, fields: inner } of fields) {
    if (reference) for (const value of leavesOf(block[key])) if (isKnown(value)) yield [reference.kind, value];
    if (inner.length > 0) for (const member of listIn(block[key])) yield* namedIn(inner, objectIn(member));
  }
}

/** The keys that native kinds provide. */
function nativeKeysOf(kind: string, { region = "", arguments: given }: ProviderSpec): string[] {
  if (kind === "appautoscaling.ScheduledAction")
    return [targetKey(region, String(given.resource_id), String(given.scalable_dimension))];
  if (kind === "dynamodb.GlobalTable")
    return listIn(given.replica).map((replica) => tableKey(String(objectIn(replica).region_name), String(given.name)));
  const named = kind.startsWith("dynamodb.") ? leavesOf(given.table_name) : [];
  const byArn = Object.values(given).flatMap((value) => {
    const [, tableRegion = "", table] = (typeof value === "string" && TABLE_ARN.exec(value)) || [];
    return table === undefined ? [] : tableKey(tableRegion, table);
  });
  return [...named.map((table) => tableKey(region, table)), ...byArn];
}

export function linksOf(kind: string, fields: readonly TableField[], rules: TypeRules, spec: ProviderSpec): Links {
  const { externalName, arguments: given } = spec;
  const names = leavesOf([externalName, given[rules.nameArgument ?? "name"]]).filter(isKnown);
  const targets = [...namedIn(fields, given)].flatMap(([target, value]) =>
    namesIn(value).map((name) => nameKey(target, name)),
  );
  // A name is only a hint, so it must not make a cycle.
  const preferablyAfter = [...new Set([...targets, ...nativeKeysOf(kind, spec).filter(isKnown)])];
  const provides = [...new Set(names)].map((name) => nameKey(kind, name));
  const addsTo = listsAddedTo(kind, given);
  return { provides, ...(preferablyAfter.length > 0 && { preferablyAfter }), ...(addsTo.length > 0 && { addsTo }) };
}
