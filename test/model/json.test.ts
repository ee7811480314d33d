import fc from "fast-check";
import { expect, it } from "vitest";
import { canonicalJson, sameJson } from "../../src/model/json.ts";

it("takes two values for the same exactly when they are written the same", () => {
  const values = [fc.constantFrom(undefined, null, 0, 1, "1", Number.NaN, new Date(0), () => 1)];
  const small = fc.anything({ values, key: fc.constantFrom("a", "constructor"), maxDepth: 2, maxKeys: 2 });
  const agrees = (a, b) => expect(sameJson(a, b)).toBe(canonicalJson([a]) === canonicalJson([b]));
  const copy = (value) => JSON.parse(canonicalJson([value]))[0];
  const property = fc.property(small, small, (a, b) => {
    agrees([a], [b]);
    agrees([a], [copy(a)]);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
