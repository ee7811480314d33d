import { digestOf, isObject, type Json } from "../model/json.ts";
import { documentIn } from "../model/json-text.ts";
import { secretPlaceholder } from "../model/sensitive.ts";
import { isKnown, knownLater, parseValuePath } from "../model/values.ts";
import { EXTERNAL_NAME } from "./annotations.ts";
import type { FieldPath, Report } from "./diagnostic.ts";

/** One `${ref:TARGET#PATH}`. */
interface Slot {
  readonly target: string;
  readonly path: string;
}

/** One `${secret:NAME#KEY}`. */
export interface SecretSlot {
  readonly name: string;
  readonly key: string;
}

type Part = string | Slot | SecretSlot;

export const isSecretSlot = (part: Part): part is SecretSlot => typeof part !== "string" && "key" in part;

/** A text of the manifest that takes values from other resources or from Secrets, or escapes the sign for that. */
export interface Template {
  readonly at: FieldPath;
  readonly parts: readonly Part[];
}

export const SIGN = "${ref:";
export const SECRET_SIGN = "${secret:";
const SLOT = /(\$?\$\{ref:[^}]*\}?|\$\$\{secret:|\$\{secret:[^}]*\}?)/;
const SECRET_FORM = /^\$\{secret:\s*([a-z\d][a-z\d.-]{0,252})#([\w.-]{1,253})\s*\}$/;
const FORM = /^\$\{ref:\s*([^#\s]+)#(.*\S)\s*\}$/;

/** Someone may have written the secret itself there, so the message quotes none of it. */
function secretSlotOf(piece: string, at: FieldPath, report: Report): Part {
  const [, name, key] = SECRET_FORM.exec(piece) ?? [];
  if (name !== undefined && key !== undefined) return { name, key };
  const form = `expected ${SECRET_SIGN}NAME#KEY}, such as ${SECRET_SIGN}db#password}, for a Secret in the object's own namespace.`;
  report.error(at, `${form} For plain text, write $${SECRET_SIGN}.`);
  return piece;
}

export function partsOf(text: string, at: FieldPath, report: Report): Part[] {
  return text
    .split(SLOT)
    .filter(Boolean)
    .map((piece) => {
      if (piece.startsWith(`$${SIGN}`) || piece === `$${SECRET_SIGN}`) return piece.slice(1);
      if (piece.startsWith(SECRET_SIGN)) return secretSlotOf(piece, at, report);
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

/** The template that gives this text. An escaped reference reaches to its closing brace, so nothing inside it is escaped. */
export function escapedText(text: string): string {
  return text.replace(/\$\{ref:[^}]*\}?|\$\{secret:/g, (sign) => `$${sign}`);
}

/** The parts of an object that can take values from others. */
export const TEMPLATE_PLACES: readonly FieldPath[] = [
  ["spec", "forProvider"],
  ["spec", "initProvider"],
  ["metadata", "annotations", EXTERNAL_NAME],
];

type IsWanted = (text: string) => boolean;

function* textsIn(value: unknown, isWanted: IsWanted, at: FieldPath): Generator<readonly [string, FieldPath]> {
  if (typeof value === "string" && isWanted(value)) yield [value, at];
  if (typeof value !== "object" || value === null) return;
  for (const [key, member] of Object.entries(value))
    yield* textsIn(member, isWanted, [...at, Array.isArray(value) ? Number(key) : key]);
}

const memberOf = (outer: unknown, key: FieldPath[number]): unknown => (isObject(outer) ? outer[key] : undefined);

function textsInPlaces(object: unknown, isWanted: IsWanted): (readonly [string, FieldPath])[] {
  return TEMPLATE_PLACES.flatMap((at) => [...textsIn(at.reduce(memberOf, object), isWanted, at)]);
}

/** The fields of a composed resource that are not known yet. As templates, they are spared the checks that need a value. */
export function placeholdersIn(object: unknown): Template[] {
  return textsInPlaces(object, (text) => !isKnown(text)).map(([text, at]) => ({ at, parts: [text] }));
}

const hasSecretSlot = (text: string): boolean => /(?<!\$)\$\{secret:/.test(text);

/** Reports each `${secret:…}` that would otherwise be taken as plain text: in a key, or outside the places for templates. */
export function checkStraySecrets(
  value: unknown,
  report: Report,
  places: readonly FieldPath[] = [],
  at: FieldPath = [],
): void {
  const isPlace = places.some((place) => place.every((key, depth) => at[depth] === key));
  if (typeof value === "string" && !isPlace && hasSecretSlot(value))
    report.error(at, `cannot hold a secret: ${SECRET_SIGN}…} works only in a resource's forProvider and initProvider`);
  if (typeof value !== "object" || value === null) return;
  for (const [key, member] of Object.entries(value)) {
    if (hasSecretSlot(key))
      report.error(
        [...at, key],
        "a key cannot hold a secret, because plans and the state must show it. Write the key itself.",
      );
    checkStraySecrets(member, report, places, [...at, Array.isArray(value) ? Number(key) : key]);
  }
}

/** Takes a whole object. Only evenkeel's own groups have templates, so that no manifest means two things. */
export function templatesIn(object: unknown, allowed: boolean, report: Report): Template[] {
  const texts = textsInPlaces(object, (text) => text.includes(SIGN) || text.includes(SECRET_SIGN));
  if (allowed) {
    checkStraySecrets(memberOf(object, "spec"), report, TEMPLATE_PLACES, ["spec"]);
    return texts.map(([text, at]) => ({ at, parts: partsOf(text, at, report) }));
  }
  for (const [text, at] of texts) {
    const [sign, remedy] = text.includes(SECRET_SIGN)
      ? [SECRET_SIGN, ". Change its apiVersion if the kind has such a group, or use a SecretRef field."]
      : [SIGN, ""];
    report.warn(at, `is taken as plain text: ${sign}…} works only in the evenkeel.dev API groups${remedy}`);
  }
  return [];
}

/** It has no slash, so that a kind can still take apart a text such as `table/NAME/index/NAME`. */
export function placeholderFor({ target, path }: Slot): string {
  return knownLater(`${target.slice(target.lastIndexOf("/") + 1)}#${path}`.replace(/[/()"\\]/g, ""));
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** For each part, how many JSON strings it is inside. A password may have any character, and must not end one of them. */
function quotingsOf(parts: readonly Part[]): number[] {
  // A slot is marked by a number, which is valid JSON both inside a string and outside one. No text has its own digest in it.
  const start = `1${BigInt(`0x${digestOf(parts)}`)}`;
  const mark = new RegExp(`${start}(\\d+)e0`, "g");
  const quotings = parts.map(() => 0);
  const visit = (text: string, depth: number): void => {
    for (const [, at] of text.matchAll(mark)) quotings[Number(at)] = depth;
    if (documentIn(text)) for (const [string] of text.matchAll(JSON_STRING)) visit(JSON.parse(string), depth + 1);
  };
  visit(parts.map((part, at) => (typeof part === "string" ? part : `${start}${at}e0`)).join(""), 0);
  return quotings;
}

const quoted = (text: string, times: number): string =>
  times === 0 ? text : quoted(JSON.stringify(text).slice(1, -1), times - 1);

const textOf = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));

/**
 * A template that is one slot keeps the type of its value. A slot that is given no value gets its placeholder. `lookUp`
 * passes a sensitive value through `escaped`, since nobody can see whether that fits the JSON text around it.
 */
export function fill(
  { parts }: Template,
  lookUp: (slot: Slot, escaped: (value: Json) => Json) => Json | undefined,
  readSecret: (slot: SecretSlot) => string | undefined = () => undefined,
): Json {
  let quotings: number[] | undefined;
  const values = parts.map((part, at) => {
    if (typeof part === "string") return part;
    const escaped = (value: Json): Json => {
      quotings ??= quotingsOf(parts);
      return quotings[at] ? quoted(textOf(value), quotings[at]) : value;
    };
    if (!isSecretSlot(part)) return lookUp(part, escaped) ?? placeholderFor(part);
    return escaped(readSecret(part) ?? secretPlaceholder(`${part.name}#${part.key}`));
  });
  const [only = ""] = values;
  return values.length === 1 ? only : values.map(textOf).join("");
}
