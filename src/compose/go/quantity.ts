// A Kubernetes quantity, such as 500m or 10Gi, as AsApproximateFloat64 gives it.

import { Fault, quoted } from "./fault.ts";

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const POWERS: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const LARGEST_BINARY = 2n ** 63n - 1n;
const MOST_DIGITS = 300;

/** Kubernetes multiplies two floats, and the result shows that rounding. */
const approximate = (digits: bigint, power: number): number => Number(digits) * Number(`1e${power}`);

export function parseQuantity(text: string): number {
  const match = text === "" ? null : QUANTITY.exec(text);
  if (!match) throw new Fault(`${quoted(text)} is not a quantity, such as 500m or 10Gi`);
  const [, sign, written = "", fraction = "", binary, metric, exponent] = match;
  const power = (metric ? (POWERS[metric] ?? 0) : Number(exponent ?? 0)) - fraction.length;
  if (text.length > MOST_DIGITS || Math.abs(power) > MOST_DIGITS)
    throw new Fault(`the quantity ${quoted(text)} has more than ${MOST_DIGITS} digits`);
  const whole = written.replace(/^0+/, "") || "0";
  const bits = binary ? 10 * ("KMGTPE".indexOf(binary) + 1) : 0;
  const digits = BigInt(whole + fraction) << BigInt(bits);
  const signed = (value: number): number => (sign === "-" && value !== 0 ? -value : value);

  const isShort = binary ? fraction === "" && whole.length + (bits * 3) / 10 <= 14 : (whole + fraction).length <= 18;
  if (isShort && power >= -9) return signed(approximate(digits, power));

  if (written + fraction === "") throw new Fault(`the quantity ${quoted(text)} has no digits`);
  // Any other is rounded up to a whole number of billionths.
  const scale = 10n ** BigInt(Math.abs(power + 9));
  const billionths = power >= -9 ? digits * scale : (digits + scale - 1n) / scale;
  if (binary && billionths > LARGEST_BINARY * 10n ** 9n) return signed(Number(LARGEST_BINARY));
  return signed(approximate(billionths, -9));
}
