// How one verb of Go's fmt prints one scalar. Each function gives undefined for a verb that its type does not have.

import { formatFloat, SHORTEST } from "./float.ts";
import { canBackquote, isPrintable, quote } from "./strings.ts";

export interface Flags {
  readonly plus?: boolean;
  readonly minus?: boolean;
  readonly sharp?: boolean;
  readonly space?: boolean;
  readonly zero?: boolean;
  /** `%#v`. */
  readonly goSyntax?: boolean;
  readonly width?: number;
  readonly precision?: number;
}

const padsWithZeros = (flags: Flags): boolean => flags.zero === true && !flags.minus;

export function pad(text: string, flags: Flags): string {
  if (!flags.width) return text;
  const padding = (padsWithZeros(flags) ? "0" : " ").repeat(Math.max(0, flags.width - [...text].length));
  return flags.minus ? text + padding : padding + text;
}

const padWithSpaces = (text: string, flags: Flags): string => pad(text, { ...flags, zero: false });

function signOf(isNegative: boolean, flags: Flags): string {
  if (isNegative) return "-";
  if (flags.plus) return "+";
  return flags.space ? " " : "";
}

export function printBool(value: boolean, verb: string, flags: Flags): string | undefined {
  return verb === "t" || verb === "v" ? pad(String(value), flags) : undefined;
}

const BASES: Readonly<Record<string, number>> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };

function characterOf(code: bigint): string {
  const isValid = code >= 0n && code <= 0x10ffffn && (code < 0xd800n || code > 0xdfffn);
  return isValid ? String.fromCodePoint(Number(code)) : "\ufffd";
}

function printCodePoint(value: bigint, flags: Flags): string {
  const digits = BigInt.asUintN(64, value).toString(16).toUpperCase();
  const character = characterOf(value);
  const isShown = flags.sharp && character.codePointAt(0) === Number(value) && isPrintable(character);
  const text = `U+${digits.padStart(Math.max(4, flags.precision ?? 0), "0")}${isShown ? ` '${character}'` : ""}`;
  return padWithSpaces(text, flags);
}

export function printInteger(value: bigint, verb: string, flags: Flags): string | undefined {
  if (verb === "c") return pad(characterOf(value), flags);
  if (verb === "q") return pad(quote(characterOf(value), "'", flags.plus === true), flags);
  if (verb === "U") return printCodePoint(value, flags);
  const base = BASES[verb];
  if (base === undefined) return undefined;
  if (value === 0n && flags.precision === 0) return padWithSpaces("", flags);
  const sign = signOf(value < 0n, flags);
  const leastDigits = flags.precision ?? (padsWithZeros(flags) ? (flags.width ?? 0) - sign.length : 0);
  let digits = (value < 0n ? -value : value).toString(base).padStart(leastDigits, "0");
  if (flags.sharp && base === 2) digits = `0b${digits}`;
  if (flags.sharp && base === 8 && !digits.startsWith("0")) digits = `0${digits}`;
  if (flags.sharp && base === 16) digits = `0x${digits}`;
  if (verb === "O") digits = `0o${digits}`;
  return padWithSpaces(sign + (verb === "X" ? digits.toUpperCase() : digits), flags);
}

/** The flag `#` keeps the decimal point, and with some verbs the trailing zeros. */
function withPoint(number: string, format: string, precision: number): string {
  const exponentAt = number.search(format === "x" || format === "X" ? /p/i : /e/i);
  const mantissa = exponentAt < 0 ? number : number.slice(0, exponentAt);
  const significant = mantissa === "0" ? 1 : mantissa.replace(".", "").replace(/^0+/, "").length;
  const wanted = "gGx".includes(format) ? (precision === SHORTEST ? 6 : precision) : 0;
  const zeros = "0".repeat(Math.max(0, wanted - significant));
  return mantissa + (mantissa.includes(".") ? "" : ".") + zeros + number.slice(mantissa.length);
}

export function printFloat(value: number, verb: string, flags: Flags): string | undefined {
  if (!"vbgGxXfFeE".includes(verb)) return undefined;
  const format = verb === "v" ? "g" : verb === "F" ? "f" : verb;
  const precision = flags.precision ?? ("feE".includes(format) ? 6 : SHORTEST);
  const text = formatFloat(value, format, precision);
  const sign = signOf(text.startsWith("-"), flags);
  let number = text.replace(/^[+-]/, "");
  if (Number.isNaN(value)) return padWithSpaces(sign + number, flags);
  if (!Number.isFinite(value)) return padWithSpaces((sign || "+") + number, flags);
  if (flags.sharp && format !== "b") number = withPoint(number, format, precision);
  if (padsWithZeros(flags)) return sign + number.padStart((flags.width ?? 0) - sign.length, "0");
  return pad(sign + number, flags);
}

function printBytes(value: string, verb: string, flags: Flags): string {
  const hex = Buffer.from(value).subarray(0, flags.precision).toString("hex");
  const groups = hex.match(flags.space ? /../g : /.+/g) ?? [];
  const text = groups.map((group) => (flags.sharp ? `0x${group}` : group)).join(" ");
  return pad(verb === "X" ? text.toUpperCase() : text, flags);
}

export function printString(value: string, verb: string, flags: Flags): string | undefined {
  if (verb === "x" || verb === "X") return printBytes(value, verb, flags);
  if (!"vsq".includes(verb)) return undefined;
  const { precision } = flags;
  // A character takes at most two code units.
  const text = precision === undefined ? value : [...value.slice(0, 2 * precision)].slice(0, precision).join("");
  if (verb !== "q" && !flags.goSyntax) return pad(text, flags);
  return pad(flags.sharp && canBackquote(text) ? `\`${text}\`` : quote(text, '"', flags.plus === true), flags);
}
