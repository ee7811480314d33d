import { DEEPEST } from "./json.ts";

// Bounds on input, wherever it comes from. A value is a scalar, a list or a mapping.

export interface Size {
  values: number;
  characters: number;
}

const MIB = 1024 * 1024;

/** One object of a kind that evenkeel serves, with the documents that its texts hold. */
export const OBJECT_LIMIT: Readonly<Size> = { values: 100_000, characters: 16 * MIB };
/** One file, after its aliases are expanded. */
export const FILE_LIMIT: Readonly<Size> = { values: 5_000_000, characters: 64 * MIB };
/** In one file or one program. */
export const MOST_OBJECTS = 200_000;

export const TOO_DEEP = `is nested more than ${DEEPEST} levels deep, or contains itself`;

// `toLocaleString` would load ICU's number formats at every start, which takes 15 ms.
export const formatCount = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
export const tooManyValues = (most: number): string => `has more than ${formatCount(most)} values`;

/** Which limit a value is over, and where. */
export interface Excess {
  readonly of: keyof Size | "levels";
  readonly at: readonly (string | number)[];
}

export function describeExcess({ of }: Pick<Excess, "of">, limit: Readonly<Size>): string {
  if (of === "levels") return TOO_DEEP;
  return of === "values" ? tooManyValues(limit.values) : `has more than ${limit.characters / MIB} MiB of text`;
}

/** Looks into a text that may hold a document. */
type TextCheck = (text: string, left: Size, depth: number) => Excess["of"] | undefined;

/**
 * Subtracts the size of a value from `left`, counting a shared part each time that it appears. It stops at the first limit
 * passed, so it ends soon on any value.
 */
export function subtractSize(value: unknown, left: Size, checkText?: TextCheck, depth = 0): Excess | undefined {
  if (depth > DEEPEST) return { of: "levels", at: [] };
  if (--left.values < 0) return { of: "values", at: [] };
  if (typeof value === "string") {
    left.characters -= value.length;
    const of = left.characters < 0 ? "characters" : checkText?.(value, left, depth);
    return of && { of, at: [] };
  }
  if (typeof value !== "object" || value === null) return undefined;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    if (typeof key === "string") left.characters -= key.length;
    const excess: Excess | undefined =
      left.characters < 0
        ? { of: "characters", at: [] }
        : subtractSize(Reflect.get(value, key), left, checkText, depth + 1);
    if (excess) return { of: excess.of, at: [key, ...excess.at] };
  }
  return undefined;
}

/** Whether JSON text is too deep or has too many values, found without parsing it. */
export function excessInJson(text: string, mostValues = OBJECT_LIMIT.values): Excess["of"] | undefined {
  let [depth, values, inString] = [0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "[" || character === "{") depth++;
    else if (character === "]" || character === "}") depth--;
    else if (character === ",") values++;
    if (depth > DEEPEST) return "levels";
    if (values > mostValues) return "values";
  }
  return undefined;
}
