import type { JsonObject } from "../model/json.ts";
import type { KindDefinition } from "./custom-kind.ts";

// A plugin may import another copy of evenkeel than the one that runs it, so its values are known by shared symbols.

export const PLUGIN_KIND: unique symbol = Symbol.for("evenkeel.kind");
export const API_ERROR: unique symbol = Symbol.for("evenkeel.api-error");

export type PluginKind = KindDefinition<JsonObject, JsonObject>;

export function pluginKindOf(value: unknown): PluginKind | undefined {
  return typeof value === "function" ? Reflect.get(value, PLUGIN_KIND) : undefined;
}
