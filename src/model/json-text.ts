import type { Json, JsonObject } from "./json.ts";
import { excessInJson } from "./limits.ts";

/** The mapping or list that a text holds as JSON. */
export function documentIn(value: unknown): JsonObject | readonly Json[] | undefined {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value) || excessInJson(value)) return undefined;
  try {
    return JSON.parse(value);
  } catch {
    return undefined;
  }
}
