import type { Json, JsonObject } from "./json.ts";
import { excessInJson } from "./limits.ts";

/** Undefined if the text is not JSON. The parser's message quotes the text, which may hold a secret. */
export function parsedJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The mapping or list that a text holds as JSON. */
export function documentIn(value: unknown): JsonObject | readonly Json[] | undefined {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value) || excessInJson(value)) return undefined;
  return parsedJson(value) as JsonObject | readonly Json[] | undefined;
}
