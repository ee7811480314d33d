import type { JsonObject } from "../model/json.ts";
import type { KindDefinition } from "./custom-kind.ts";

// A plugin may import another copy of evenkeel than the one that runs it, so its values are known by shared symbols.

export const DEFINITION: unique symbol = Symbol.for("evenkeel.kind");
export const API_ERROR: unique symbol = Symbol.for("evenkeel.api-error");

export type Definition = KindDefinition<JsonObject, JsonObject>;

export function definitionOf(value: unknown): Definition | undefined {
  return typeof value === "function" ? Reflect.get(value, DEFINITION) : undefined;
}
