import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import type { TypeSchema } from "../../kinds/cloudcontrol/schema/type-schema.ts";
import { entriesOf, isList, isMap } from "../../kinds/cloudcontrol/schema/values.ts";
import type { Json, JsonObject } from "../../model/json.ts";
import { type Path, parsePath, pathToCloudFormation } from "../names/index.ts";

const matches = (pattern: string | number | undefined, key: string | number): boolean =>
  pattern === "*" || pattern === key;

export function ignoredPathsOf(schema: TypeSchema, ignoreChanges: readonly string[]): Path[] {
  const paths = ignoreChanges.map((text) => pathToCloudFormation(schema, parsePath(text)));
  return paths.filter((path) => path !== undefined);
}

export function isIgnored(ignored: readonly Path[], path: Path): boolean {
  return ignored.some((one) => one.length <= path.length && one.every((key, at) => matches(key, path[at] ?? "")));
}

function without(shape: Shape, value: Json, path: Path, ignored: readonly Path[]): Json | undefined {
  // Every patch must carry the write-only values, and Pulumi has already put the old ones back.
  if (shape.is("writeOnly")) return value;
  if (isIgnored(ignored, path)) return undefined;
  if (isList(value)) {
    const members = value.map((member, at) => without(shape.items, member, [...path, at], ignored));
    return members.filter((member) => member !== undefined);
  }
  if (!isMap(value)) return value;
  const entries = entriesOf(value).map(([name, inner]) => [
    name,
    without(shape.property(name), inner, [...path, name], ignored),
  ]);
  return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
}

/** Pulumi only hides edits of these paths. Leaving them out also keeps an update from undoing what others did to them. */
export function withoutIgnored(schema: TypeSchema, state: JsonObject, ignoreChanges: readonly string[]): JsonObject {
  if (ignoreChanges.length === 0) return state;
  return without(schema.root, state, [], ignoredPathsOf(schema, ignoreChanges)) as JsonObject;
}
