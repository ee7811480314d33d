import { load } from "js-yaml";
import type { Json } from "../../../model/json.ts";
import { OBJECT_LIMIT, subtractSize } from "../../../model/limits.ts";
import { documentIn, isMap } from "../schema/values.ts";

/** The document that a string holds, or else the value itself. Text counts as YAML only where the other is an object, or its JSON. */
export function contentOf(value: Json, other: Json): Json {
  const json = documentIn(value);
  if (json !== undefined || typeof value !== "string" || !isMap(documentIn(other) ?? other)) return json ?? value;
  try {
    const yaml = load(value) as Json;
    return isMap(yaml) && !subtractSize(yaml, { ...OBJECT_LIMIT }) ? yaml : value;
  } catch {
    return value;
  }
}
