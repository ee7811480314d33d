import type { Address } from "./address.ts";
import { isObject, type Json } from "./json.ts";
import { parsedJson } from "./json-text.ts";
import { excessInJson } from "./limits.ts";
import type { SensitiveValue } from "./sensitive.ts";

const OPENING = "(known later";

/** The placeholder for a value that exists only once another resource does, like Terraform's `(known after apply)`. */
export function knownLater(source?: string): string {
  return source === undefined ? `${OPENING})` : `${OPENING}: ${source})`;
}

/** False for text that is, or holds, such a placeholder, and for a structure that holds such text. */
export function isKnown(value: unknown): boolean {
  return !(typeof value === "string" ? value : JSON.stringify(value ?? null)).includes(OPENING);
}

export function isPlaceholder(value: unknown): value is string {
  return typeof value === "string" && value.startsWith(OPENING) && value.indexOf(")") === value.length - 1;
}

/** The pieces of a text around its placeholders. */
export function knownPartsOf(text: string): string[] {
  // Past the last bracket, each opening would be searched to the end of the text.
  const end = text.lastIndexOf(")") + 1;
  const parts = text.slice(0, end).split(/\(known later[^)]*\)/);
  return parts.with(-1, parts.at(-1) + text.slice(end));
}

/** A value that one resource takes from the `status.atProvider` of another. */
export interface Input {
  readonly from: Address;
  /** Within `atProvider`: `roots[0].id`. */
  readonly path: string;
  /** The field that takes it. */
  readonly field: string;
  /** Undefined while there is none. Null if it is optional, and its source has turned out to lack it. */
  readonly value?: Json | SensitiveValue;
  /** True if the resource goes on without it. */
  readonly isOptional?: boolean;
  /** True if the resource cannot take the value until its composite resource has been rendered again. */
  readonly awaitsRender?: boolean;
  /** A digest of what is done to the value on its way, such as a Composition's transforms. */
  readonly revision?: string;
  /** Adds the file, the line and the field to a message about it. */
  formatError(message: string): string;
}

export type ValueSource = (from: Address, path: string, isOptional?: boolean) => Input["value"];

const KEY = /(?:^|\.)([^.[\]"\s]+)|\[(\d+)\]|\["([^"]*)"\]/g;

/** The keys of `a.b[0]["c.d"]`. Undefined if it is no such path. */
export function parseValuePath(path: string): (string | number)[] | undefined {
  const keys = [...path.matchAll(KEY)];
  if (keys.length === 0 || keys.map(([text]) => text).join("") !== path) return undefined;
  return keys.map(([, name, index, quoted]) => name ?? quoted ?? Number(index));
}

/** Whether a path is `outer` itself, or leads into it. */
export function isWithinPath(path: string, outer: string): boolean {
  return path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);
}

function parsedIfText(value: unknown): unknown {
  if (typeof value !== "string") return value;
  return excessInJson(value) ? undefined : parsedJson(value);
}

/** Text that holds JSON is looked into, since some providers publish whole documents that way, unless it is over the limits. */
export function valueAt(root: unknown, keys: readonly (string | number)[]): Json | undefined {
  const found = keys.reduce((outer: unknown, key) => {
    const holder = parsedIfText(outer);
    const has = typeof key === "number" ? Array.isArray(holder) : isObject(holder) && Object.hasOwn(holder, key);
    return has ? Reflect.get(holder as object, key) : undefined;
  }, root);
  return (found ?? undefined) as Json | undefined;
}

/** The keys of the deepest mapping that a path does reach, and the key that the path wants of it. */
export function keysNear(root: unknown, keys: readonly (string | number)[]): { wanted: string; names: string[] } {
  let near = { wanted: "", names: [] as string[] };
  let outer = root;
  for (const key of keys) {
    const holder = parsedIfText(outer);
    if (isObject(holder))
      near = { wanted: String(key), names: Object.keys(holder).filter((name) => holder[name] !== undefined) };
    outer = valueAt(holder, [key]);
  }
  return near;
}
