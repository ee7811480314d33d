import { isObject, type Json } from "../model/json.ts";
import { knownLater, parseValuePath } from "../model/values.ts";
import { EXTERNAL_NAME } from "./annotations.ts";
import type { FieldPath } from "./diagnostic.ts";
import type { Report } from "./dialect.ts";

/** One `${ref:TARGET#PATH}`. */
interface Slot {
  readonly target: string;
  readonly path: string;
}

/** A text of the manifest that takes values from other resources, or escapes the sign for that. */
export interface Template {
  readonly at: FieldPath;
  readonly parts: readonly (string | Slot)[];
}

export const SIGN = "${ref:";
const SLOT = /(\$?\$\{ref:[^}]*\}?)/;
const FORM = /^\$\{ref:\s*([^#\s]+)#(.*\S)\s*\}$/;

export function partsOf(text: string, at: FieldPath, report: Report): (string | Slot)[] {
  return text
    .split(SLOT)
    .filter(Boolean)
    .map((piece) => {
      if (piece.startsWith(`$${SIGN}`)) return piece.slice(1);
      if (!piece.startsWith(SIGN)) return piece;
      const [, target, path = ""] = FORM.exec(piece) ?? [];
      if (target !== undefined && parseValuePath(path)) return { target, path };
      report.error(
        at,
        `expected ${SIGN}ADDRESS#PATH}, such as ${SIGN}table/orders#arn}. For plain text, write $${SIGN}.`,
      );
      return piece;
    });
}

function* textsWithSign(value: unknown, at: FieldPath): Generator<readonly [string, FieldPath]> {
  if (typeof value === "string" && value.includes(SIGN)) yield [value, at];
  if (typeof value !== "object" || value === null) return;
  for (const [key, member] of Object.entries(value))
    yield* textsWithSign(member, [...at, Array.isArray(value) ? Number(key) : key]);
}

/** Takes a whole object. Only evenkeel's own groups have templates, so that no manifest means two things. */
export function templatesIn(object: unknown, allowed: boolean, report: Report): Template[] {
  const member = (outer: unknown, key: string): unknown => (isObject(outer) ? outer[key] : undefined);
  const places = [
    ["spec", "forProvider"],
    ["spec", "initProvider"],
    ["metadata", "annotations", EXTERNAL_NAME],
  ];
  const texts = places.flatMap((at) => [...textsWithSign(at.reduce(member, object), at)]);
  if (allowed) return texts.map(([text, at]) => ({ at, parts: partsOf(text, at, report) }));
  for (const [, at] of texts)
    report.warn(at, `is taken as plain text: ${SIGN}…} works only in the evenkeel.dev API groups`);
  return [];
}

/** It has no slash, so that a kind can still take apart a text such as `table/NAME/index/NAME`. */
export function placeholderFor({ target, path }: Slot): string {
  return knownLater(`${target.slice(target.lastIndexOf("/") + 1)}#${path}`.replace(/[/()"\\]/g, ""));
}

/** A template that is one slot keeps the type of its value. */
export function fill({ parts }: Template, lookUp: (slot: Slot) => Json | undefined): Json {
  const values = parts.map((part) => (typeof part === "string" ? part : (lookUp(part) ?? placeholderFor(part))));
  const [only = ""] = values;
  return values.length === 1 ? only : values.map((v) => (typeof v === "string" ? v : JSON.stringify(v))).join("");
}
