// Shows the provider's values in the manifest's names and shapes.

import { isObject, type Json, type JsonObject } from "../../../model/json.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import { privateDigest, SENSITIVE } from "../../../model/sensitive.ts";
import type { Change } from "../../../model/step.ts";
import type { AttributePath } from "../../../tfplugin/client.ts";
import { THIS_STACK } from "../../shared/tags.ts";
import type { FieldNames } from "../spec.ts";
import { argumentsIn, isSame, isZero } from "./equality.ts";
import { camelCase, type Fields, listIn, mapFields, mapLeaves, mapObjects, objectIn, pathTo } from "./fields.ts";
import { NAMING_KEYS, namingKeyOf } from "./pairing.ts";

/** The provider derives these, so their changes would repeat others. */
export const DERIVED = ["id", "region", "tags_all", "timeouts"];

const NAMES = NAMING_KEYS.map(camelCase);

/** Two secrets can then be compared, and neither is shown. */
const hidden = (secret: Json): Json => (isZero(secret) ? secret : SENSITIVE + privateDigest(secret));
const shown = (value: Json | undefined): Json =>
  mapLeaves(value ?? null, (leaf) => (typeof leaf === "string" && leaf.startsWith(SENSITIVE) ? SENSITIVE : leaf));

/** A block that can occur only once is shown as a mapping in every version, so that paths are the same in all. */
function renamed(names: FieldNames | undefined, object: JsonObject): JsonObject {
  const entries = Object.entries(object).map(([key, value = null]) => {
    const { name = camelCase(key), isSingleton, isSecret, fields } = names?.[key] ?? {};
    const inner = isSecret ? hidden(value) : fields ? mapObjects(value, (member) => renamed(fields, member)) : value;
    return [name, isSingleton && Array.isArray(inner) ? inner[0] : inner];
  });
  return Object.fromEntries(entries);
}

interface Found {
  readonly changes: Change[];
  /** A create shows a declared `false` or 0, which is otherwise the same as no value. */
  readonly isCreate: boolean;
}

function collect(path: string, from: Json | undefined, to: Json | undefined, found: Found): void {
  const { changes, isCreate } = found;
  const before = changes.length;
  if ((isObject(from) || isObject(to)) && typeof from !== "string" && typeof to !== "string") {
    const [a, b] = [objectIn(from), objectIn(to)];
    for (const key of new Set([...Object.keys(b), ...Object.keys(a)]))
      collect(pathTo(path, key), a[key], b[key], found);
    if (isObject(from) && isObject(to)) return;
  } else if ([...listIn(from), ...listIn(to)].every(isObject) && typeof to !== "string") {
    const [a, b] = [listIn(from).map(objectIn), listIn(to).map(objectIn)];
    const key = namingKeyOf(NAMES, a, b) ?? "";
    const [old, next] = [a, b].map(
      (blocks) => new Map(key === "" ? [] : blocks.map((block) => [String(block[key]), block])),
    );
    for (const name of new Set([...(next?.keys() ?? []), ...(old?.keys() ?? [])])) {
      const [was, is] = [old?.get(name), next?.get(name)];
      if (was && is) collect(`${path}[${name}]`, was, is, found);
      else changes.push({ path: `${path}[${name}]`, from: shown(was), to: shown(is) });
    }
  }
  // A list may differ in its order alone, and a block in being there at all.
  const isNew = isCreate && (to === false || to === 0);
  if (changes.length === before && (isNew || !isSame(from, to)))
    changes.push({ path, from: shown(from), to: shown(to) });
}

function changesOf(names: FieldNames, from: JsonObject, to: JsonObject, isCreate = false): Change[] {
  const changes: Change[] = [];
  const [a, b] = [from, to].map((object) =>
    renamed(names, Object.fromEntries(Object.entries(object).filter(([key]) => !DERIVED.includes(key)))),
  );
  collect("", a, b, { changes, isCreate });
  // The owner tag's value would differ from one plan to the next.
  return changes.map((change) =>
    change.path === `tags.${OWNER_TAG}` && change.to !== null ? { ...change, to: THIS_STACK } : change,
  );
}

/** For a create. It needs no schema, so that a plan in the sandbox needs no provider. */
export function additionsOf(names: FieldNames, declared: JsonObject): Change[] {
  return changesOf(names, {}, declared, true);
}

export function changesBetween(fields: Fields, names: FieldNames, from: JsonObject, to: JsonObject): Change[] {
  const [a = {}, b = {}] = [from, to].map((state) =>
    mapFields(fields, argumentsIn(fields, state), ({ sensitive }, value) => (sensitive ? hidden(value) : value)),
  );
  return changesOf(names, a, b);
}

/** A diagnostic's path, as the manifest has it. */
export function manifestPathOf(names: FieldNames | undefined, [key, ...rest]: AttributePath): (string | number)[] {
  if (key === undefined) return [];
  if (typeof key === "number" || !names) return [key, ...manifestPathOf(names, rest)];
  const { name = camelCase(key), isMapping, isSecret, fields } = names[key] ?? {};
  if (isSecret) return [`${name}SecretRef`];
  return [name, ...manifestPathOf(fields, isMapping && typeof rest[0] === "number" ? rest.slice(1) : rest)];
}

/** `status.atProvider`, in the shapes of the manifest's version. It takes a state that has no secrets. */
export function outputsOf(names: FieldNames, state: JsonObject): JsonObject {
  const entries = Object.entries(names).flatMap(([key, { name, isOutput, isSecret, isMapping, fields }]) => {
    const value = state[key];
    if (!isOutput || isSecret || value === undefined || value === null) return [];
    const inner = fields ? mapObjects(value, (member) => outputsOf(fields, member)) : value;
    const output = isMapping && Array.isArray(inner) ? inner[0] : inner;
    return output === undefined ? [] : [[name, output]];
  });
  return Object.fromEntries(entries);
}
