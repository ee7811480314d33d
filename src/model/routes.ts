import { isObject, type Json } from "./json.ts";
import { documentIn } from "./json-text.ts";
import type { Route } from "./sensitive.ts";
import { isKnown } from "./values.ts";

/** The keys by which a member of a list is told from the others, such as a tag's `Key`. */
export const NAMING_KEY = /(name|key|id)$/i;
const LONGEST_NAME = 128;

export interface Found {
  readonly route: Route;
  /** The same with positions. */
  readonly keys: readonly (string | number)[];
  readonly value: Json;
}

type Test = (scalar: string | number | boolean) => boolean;

/** A kind may name the member by any of its scalars, so all are listed. */
function namesOf(member: unknown, isSought: Test): string[] {
  const scalars = Object.entries(isObject(member) ? member : {}).flatMap(([key, value]) => {
    const name = typeof value === "object" || value === undefined ? "" : String(value);
    return name !== "" && name.length <= LONGEST_NAME && isKnown(name) && !isSought(name) ? [{ key, name }] : [];
  });
  return scalars.some(({ key }) => NAMING_KEY.test(key)) ? scalars.map(({ name }) => name).sort() : [];
}

/** The scalars that pass a test, and the inner mappings that have a key which does. `opensText` looks into JSON text. */
export function routesTo(root: Json | undefined, isSought: Test, opensText = false): Found[] {
  const visit = (value: Json | undefined, route: Route, keys: Found["keys"]): Found[] => {
    if (value === null || value === undefined) return [];
    if (Array.isArray(value))
      return value.flatMap((member: Json, at) => visit(member, [...route, namesOf(member, isSought)], [...keys, at]));
    if (typeof value !== "object") {
      const inside = opensText ? visit(documentIn(value), route, keys) : [];
      return inside.length === 0 && isSought(value) ? [{ route, keys, value }] : inside;
    }
    if (route.length > 0 && Object.keys(value).some((key) => isSought(key))) return [{ route, keys, value }];
    return Object.entries(value).flatMap(([key, member]) => visit(member, [...route, key], [...keys, key]));
  };
  return visit(root, [], []);
}
