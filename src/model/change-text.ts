import { isObject, type Json } from "./json.ts";
import { SENSITIVE } from "./sensitive.ts";
import type { Change } from "./step.ts";
import { isPlaceholder } from "./values.ts";

export function formatValue(value: Json | undefined): string {
  if (value === null || value === undefined) return "(none)";
  if (value === SENSITIVE || isPlaceholder(value)) return value;
  if (Array.isArray(value)) return `[${value.map(formatValue).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${key}: ${formatValue(member as Json)}`);
  return `{ ${members.join(", ")} }`;
}

export function formatChange({ path, from, to }: Change): string {
  return `${path}: ${formatValue(from)} -> ${formatValue(to)}`;
}
