// The parsers of Go's strconv.

import { Fault, quoted } from "./fault.ts";
import { fitsInt64 } from "./value.ts";

export function parseBool(text: string): boolean {
  if (["1", "t", "T", "true", "TRUE", "True"].includes(text)) return true;
  if (["0", "f", "F", "false", "FALSE", "False"].includes(text)) return false;
  throw new Fault(`${quoted(text)} is neither true nor false`);
}

export function parseInt64(text: string): bigint {
  if (!/^[+-]?\d+$/.test(text)) throw new Fault(`${quoted(text)} is not a whole number`);
  if (Math.abs(Number(text)) > 1e19 || !fitsInt64(BigInt(text)))
    throw new Fault(`${quoted(text)} does not fit in 64 bits`);
  return BigInt(text);
}

/** Go leaves a float64 that does not fit to the processor. This is what amd64 gives. */
export function truncate(value: number): bigint {
  return Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : -(2n ** 63n);
}

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i;

function parseHexadecimal(text: string): number | undefined {
  const [, sign, whole, fraction = "", power] = HEXADECIMAL.exec(text) ?? [];
  if (power === undefined) return undefined;
  const digits = (whole + fraction).replace(/^0+/, "");
  // Digits past the twentieth only decide a tie.
  const kept = digits.slice(0, 20) + (/[^0]/.test(digits.slice(20)) ? "1" : "0");
  const exponent = Number(power) + 4 * (digits.length - kept.length - fraction.length);
  const shift = BigInt(Math.min(Math.abs(exponent), 1300));
  const mantissa = BigInt(`0x${kept}`);
  return Number(exponent >= 0 ? `${sign}${mantissa << shift}` : `${sign}${mantissa * 5n ** shift}e-${shift}`);
}

export function parseFloat64(text: string): number {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  // An underscore may stand between digits.
  const separators = /^[+-]?0x/i.test(text) ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=\d)_(?=\d)/g;
  const plain = text.replace(separators, "");
  const value = DECIMAL.test(plain) ? Number(plain) : parseHexadecimal(plain);
  if (value === undefined) throw new Fault(`${quoted(text)} is not a number`);
  if (!Number.isFinite(value)) throw new Fault(`${quoted(text)} does not fit in 64 bits`);
  return value;
}
