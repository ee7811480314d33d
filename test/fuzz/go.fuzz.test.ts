// The parsers of numbers and quantities that Compositions use. JavaScript's own arithmetic is their model.

import fc from "fast-check";
import { expect, it } from "vitest";
import { Fault } from "../../src/compose/go/fault.ts";
import { parseQuantity } from "../../src/compose/go/quantity.ts";
import { parseFloat64, parseInt64 } from "../../src/compose/go/strconv.ts";
import { fromBase64 } from "../../src/compose/go/strings.ts";
import { attempt, damagedText, fuzz, REFUSED, unicodeText } from "../support/fuzz.ts";

const SCALES = {
  "": 1,
  n: 1e-9,
  m: 1e-3,
  k: 1e3,
  G: 1e9,
  E: 1e18,
  e2: 100,
  "E-2": 0.01,
  Ki: 1024,
  Gi: 2 ** 30,
  Ei: 2 ** 60,
};
const UNITS = Object.entries(SCALES).filter(([unit]) => unit !== "n" && unit !== "Ei");
const SYNTAX = [..."+-._eEpxi09 ", "0x", "inf", "1e-400"];

it("a quantity is its number times its unit", () =>
  fuzz(
    300,
    fc.property(fc.integer(), fc.nat(3), fc.constantFrom(...UNITS), (whole, decimals, [unit, scale]) => {
      const number = ((whole % 1e8) / 10 ** decimals).toFixed(decimals);
      const expected = Number(number) * scale;
      expect(Math.abs(parseQuantity(number + unit) - expected)).toBeLessThanOrEqual(Math.abs(expected) * 1e-12);
    }),
  ));

it("a damaged quantity is refused, or is its number times its unit", () =>
  fuzz(
    300,
    fc.property(damagedText(fc.constantFrom("1.5Gi", "-500m", "12e2", "0.25"), SYNTAX), (text) => {
      const value = attempt(() => parseQuantity(text), Fault);
      if (value === REFUSED) return;
      const [, number, unit] = /^([+-]?[\d.]*)(.*)$/s.exec(text);
      // Kubernetes takes a quantity with no digits for zero, and rounds up to billionths.
      const expected = (Number(number) || 0) * (SCALES[unit] ?? Number(`1${unit}`));
      if (Math.abs(expected) < 2 ** 63)
        expect(Math.abs(value - expected)).toBeLessThanOrEqual(1e-9 + Math.abs(expected) * 1e-12);
    }),
  ));

it("a damaged number is refused, or is what JavaScript reads", () =>
  fuzz(
    500,
    fc.property(damagedText(fc.constantFrom("-9223372036854775808", "1_000.5e3", "0x1.8p3", "12"), SYNTAX), (text) => {
      const [whole, float] = [attempt(() => parseInt64(text), Fault), attempt(() => parseFloat64(text), Fault)];
      const fits = /^[+-]?\d+$/.test(text) && BigInt(text) >= -(2n ** 63n) && BigInt(text) < 2n ** 63n;
      expect(whole).toBe(fits ? BigInt(text) : REFUSED);
      if (float !== REFUSED && !/x|inf/.test(text)) expect(float).toBe(Number(text.replaceAll("_", "")));
    }),
  ));

it("damaged base64 is refused, or is what atob reads", () => {
  const valid = unicodeText.map((text) => Buffer.from(text).toString("base64"));
  return fuzz(
    200,
    fc.property(damagedText(valid, [..."=-_ A"]), (text) => {
      const value = attempt(() => fromBase64(text), Fault);
      if (value !== REFUSED) expect(value).toBe(Buffer.from(atob(text), "latin1").toString());
    }),
  );
});
