// strconv.FormatFloat. JavaScript's own methods round ties away from zero, and stop at 100 digits.

/** The number 0.`digits` × 10^`point`. The digits end in no zero, so zero has none. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

/** Asks for as few digits as identify the number. */
export const SHORTEST = -1;

const ZERO: Decimal = { digits: "", point: 0 };

function decimal(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return end === 0 ? ZERO : { digits: digits.slice(0, end), point };
}

/** The number is `mantissa` × 2^`exponent`. */
function binaryOf(value: number): { mantissa: bigint; exponent: number } {
  const view = new DataView(new ArrayBuffer(8));
  view.setFloat64(0, value);
  const bits = view.getBigUint64(0);
  const biased = Number(bits >> 52n);
  const fraction = BigInt.asUintN(52, bits);
  if (biased === 0) return { mantissa: fraction, exponent: -1074 };
  return { mantissa: fraction + (1n << 52n), exponent: biased - 1075 };
}

function exactly(value: number): Decimal {
  const { mantissa, exponent } = binaryOf(value);
  const digits = String(exponent >= 0 ? mantissa << BigInt(exponent) : mantissa * 5n ** BigInt(-exponent));
  return decimal(digits, digits.length + Math.min(exponent, 0));
}

function shortest(value: number): Decimal {
  const [digits = "", exponent] = value.toExponential().split("e");
  return decimal(digits.replace(".", ""), Number(exponent) + 1);
}

/** Keeps `count` digits. A tie goes to the even one. */
function rounded({ digits, point }: Decimal, count: number): Decimal {
  if (count >= digits.length) return { digits, point };
  if (count < 0) return ZERO;
  const kept = BigInt(digits.slice(0, count));
  const dropped = digits.slice(count);
  const isUp = dropped === "5" ? kept % 2n === 1n : dropped > "5";
  const result = String(isUp ? kept + 1n : kept);
  return decimal(result, point + result.length - count);
}

function exponentText(exponent: number, width: number): string {
  return (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(width, "0");
}

function scientific({ digits, point }: Decimal, decimals: number): string {
  const fraction = decimals > 0 ? `.${digits.slice(1).padEnd(decimals, "0")}` : "";
  return `${digits[0] ?? "0"}${fraction}e${exponentText(digits === "" ? 0 : point - 1, 2)}`;
}

function fixed({ digits, point }: Decimal, decimals: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point < 0 ? "0".repeat(-point) + digits : digits.slice(point);
  return decimals > 0 ? `${whole}.${fraction.padEnd(decimals, "0")}` : whole;
}

function general(value: number, precision: number): string {
  const significant = precision === SHORTEST ? 6 : Math.max(precision, 1);
  const number = precision === SHORTEST ? shortest(value) : rounded(exactly(value), significant);
  const exponent = number.point - 1;
  if (exponent < -4 || exponent >= significant) return scientific(number, number.digits.length - 1);
  return fixed(number, number.digits.length - number.point);
}

function hexadecimal(value: number, precision: number): string {
  let { mantissa, exponent } = binaryOf(value);
  const shift = 53 - mantissa.toString(2).length;
  mantissa <<= BigInt(shift);
  exponent = value === 0 ? 0 : exponent + 52 - shift;
  if (precision !== SHORTEST && precision < 13) {
    const unit = 1n << BigInt(52 - 4 * precision);
    const twiceDropped = (mantissa % unit) * 2n;
    const isUp = twiceDropped > unit || (twiceDropped === unit && (mantissa / unit) % 2n === 1n);
    mantissa = (mantissa / unit + (isUp ? 1n : 0n)) * unit;
    if (mantissa === 1n << 53n) [mantissa, exponent] = [mantissa / 2n, exponent + 1];
  }
  const digits = mantissa.toString(16).padStart(14, "0");
  const fraction = digits.slice(1).replace(/0+$/, "").padEnd(precision, "0");
  return `0x${digits[0]}${fraction === "" ? "" : "."}${fraction}p${exponentText(exponent, 2)}`;
}

function magnitude(value: number, format: string, precision: number): string {
  if (format === "g") return general(value, precision);
  if (format === "x") return hexadecimal(value, precision);
  if (format === "b") {
    const { mantissa, exponent } = binaryOf(value);
    return `${mantissa}p${exponentText(exponent, 1)}`;
  }
  if (format === "e") return scientific(rounded(exactly(value), precision + 1), precision);
  if (precision === SHORTEST) {
    const number = shortest(value);
    return fixed(number, number.digits.length - number.point);
  }
  const number = exactly(value);
  return fixed(rounded(number, number.point + precision), precision);
}

/** `format` is one of `bfeEgGxX`. With `e`, the precision must be given. */
export function formatFloat(value: number, format: string, precision: number): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "+Inf" : "-Inf";
  const lower = format.toLowerCase();
  const text = (value < 0 || Object.is(value, -0) ? "-" : "") + magnitude(Math.abs(value), lower, precision);
  return format === lower ? text : text.toUpperCase();
}
