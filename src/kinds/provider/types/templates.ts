// Composes ids, keys and external names from a resource's arguments.

import { gzipSync } from "node:zlib";
import type { Json, JsonObject } from "../../../model/json.ts";
import { isKnown, isPlaceholder } from "../../../model/values.ts";
import { objectIn } from "../compare/fields.ts";

/**
 * `{role}:{name|lower}[/{qualifier}]`. A part in brackets is left out if its value is absent. `{a.b}` is in the first
 * block of `a`. The values also hold `@account`, `@region`, `@partition` and `@name`, which is the external name.
 */
export type Template = string | ((values: JsonObject) => string | undefined);

const VARIABLE = /\{([@\w.]+)(?:\|(\w+))?}/g;

export const lastSegmentOf = (text: string): string => text.slice(text.lastIndexOf("/") + 1);

const FILTERS: Readonly<Record<string, (text: string) => string>> = {
  lower: (text) => text.toLowerCase(),
  last: lastSegmentOf,
  dns: (text) => text.toLowerCase().replace(/\.$/, ""),
  host: (text) => text.replace(/^https:\/\//, ""),
  function: (text) => text.replace(/^.*:function:/, ""),
};

/** A list stands for its first member, unless the path gives a position. */
export function valueIn(values: JsonObject, path: string): Json | undefined {
  const step = (outer: Json | undefined, key: string): Json | undefined => {
    if (!Array.isArray(outer)) return isPlaceholder(outer) ? outer : objectIn(outer)[key];
    return /^\d+$/.test(key) ? outer[Number(key)] : step(outer[0], key);
  };
  return path.split(".").reduce(step, values) ?? undefined;
}

/** Undefined for an empty value, which the provider does not tell from an absent one. A set is in one order. */
export function textIn(values: JsonObject, path: string): string | undefined {
  const value = valueIn(values, path) ?? "";
  return (Array.isArray(value) ? value.map(String).sort().join(",") : String(value)) || undefined;
}

function filled(template: string, values: JsonObject): string | undefined {
  let isComplete = true;
  const text = template.replace(VARIABLE, (_, path: string, filter = "") => {
    const value = textIn(values, path);
    isComplete &&= value !== undefined;
    return value !== undefined && isKnown(value) ? (FILTERS[filter]?.(value) ?? value) : (value ?? "");
  });
  return isComplete ? text : undefined;
}

/** Undefined if a value that it needs is absent. A placeholder passes through. */
export function render(template: Template | undefined, values: JsonObject): string | undefined {
  if (typeof template !== "string") return template?.(values);
  const parts = template.split(/[[\]]/).map((part, at) => filled(part, values) ?? (at % 2 === 1 ? "" : undefined));
  return parts.includes(undefined) ? undefined : parts.join("");
}

export function argumentsOf(template: string): string[] {
  return [...template.matchAll(VARIABLE)].map(([, path = ""]) => path).filter((path) => !path.startsWith("@"));
}

/** The first of them that has all its values. */
export function either(...templates: readonly Template[]): Template {
  return (values) => templates.map((template) => render(template, values)).find((text) => text !== undefined);
}

/** An id that ends with a CRC-32 of some arguments. A gzip stream ends with that and a length; early Node 20 has no other. */
export function withChecksum(prefix: string, summed: Template, radix = 10): Template {
  return (values) => {
    const [start, text] = [render(prefix, values), render(summed, values)];
    if (start === undefined || text === undefined) return undefined;
    return start + (isKnown(text) ? gzipSync(text).subarray(-8).readUInt32LE().toString(radix) : text);
  };
}

export const arnOf = (service: string, resource: string, region = "{@region}"): string =>
  `arn:{@partition}:${service}:${region}:{@account}:${resource}`;
