// The MessagePack encoding of Terraform's values.

import { decode, ExtData, encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Json } from "../../src/model/json.ts";
import { isKnown, knownLater } from "../../src/model/values.ts";
import type { Type } from "../../src/tfplugin/schema.ts";
import { decodeValue, encodeValue } from "../../src/tfplugin/values.ts";

const keys = fc.string({ unit: "grapheme" });

const { type: types } = fc.letrec<{ type: Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 4 },
    fc.record({ kind: fc.constantFrom("string", "number", "bool") }),
    fc.record({ kind: fc.constantFrom("list", "set", "map"), element: tie("type") }),
    fc.record({
      kind: fc.constant("object"),
      attributes: fc.dictionary(fc.stringMatching(/^[a-z][a-z_]*$/), fc.record({ type: tie("type") }), { maxKeys: 4 }),
    }),
  ),
}));

/** `anywhere` are the values that fit every type. */
function valuesOf(type: Type, anywhere: readonly Json[]): fc.Arbitrary<Json> {
  const inner = (of: Type) => valuesOf(of, anywhere);
  const own = (): fc.Arbitrary<Json> => {
    switch (type.kind) {
      case "string":
        return fc.string({ unit: "grapheme" }).filter(isKnown);
      case "number":
        return fc.oneof(fc.maxSafeInteger(), fc.double({ noNaN: true, noDefaultInfinity: true })).map((n) => n + 0);
      case "bool":
        return fc.boolean();
      case "map":
        return fc.dictionary(keys, inner(type.element), { maxKeys: 3 });
      case "object":
        return fc.record(
          Object.fromEntries(Object.entries(type.attributes).map(([key, one]) => [key, inner(one.type)])),
        );
      default:
        return fc.array(inner(type.element), { maxLength: 3 });
    }
  };
  return fc.oneof({ weight: 5, arbitrary: own() }, { weight: 1, arbitrary: fc.constantFrom(...anywhere) });
}

const [text, number] = [{ kind: "string" }, { kind: "number" }] as const;

describe("a value's encoding", () => {
  it.for([false, true])("gives back any value of any type, with unknowns: %s", (mayBeUnknown) => {
    const anywhere = mayBeUnknown ? [null, knownLater()] : [null];
    const cases = types.chain((type) => fc.tuple(fc.constant(type), valuesOf(type, anywhere)));
    const roundTrips = fc.property(cases, ([type, value]) => {
      expect(decodeValue(type, encodeValue(type, value, { mayBeUnknown }))).toEqual(value);
    });
    fc.assert(roundTrips, { seed: 1, numRuns: 300 });
  });

  it("has every attribute of an object, an empty list for absent blocks, and extension 0 for an unknown", () => {
    const list = { kind: "list", element: text } as const;
    const attributes = { id: { type: text }, zones: { type: list }, rule: { type: list, isBlock: true } };
    const bytes = encodeValue(
      { kind: "object", attributes },
      { id: knownLater("a"), other: 1 },
      { mayBeUnknown: true },
    );
    expect(decode(bytes)).toEqual({ id: new ExtData(0, Uint8Array.of(0)), zones: null, rule: [] });
  });

  it("converts between text and numbers", () => {
    expect(decode(encodeValue(number, "-5.5"))).toBe(-5.5);
    expect(decode(encodeValue(text, 5))).toBe("5");
    expect(decodeValue(number, encode("0.1"))).toBe(0.1);
  });

  it.for(["", "0x10", "Infinity", "1e999", "hunter2"])("refuses %j for a number, and does not quote it", (port) => {
    const type = { kind: "object", attributes: { port: { type: number } } } as const;
    expect(() => encodeValue(type, { port })).toThrow(/^port is not a number$/);
  });
});
