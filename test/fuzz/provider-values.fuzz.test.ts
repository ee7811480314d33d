// Terraform's types and values, as they go to a provider and come back.

import { encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { knownLater } from "../../src/model/values.ts";
import { schemaOf } from "../../src/tfplugin/schema.ts";
import { DecodingError, decodeValue, EncodingError, encodeValue } from "../../src/tfplugin/values.ts";
import {
  anyKey,
  attempt,
  damagedBytes,
  damagedJson,
  finiteNumber,
  fuzz,
  mappingOf,
  REFUSED,
  SECRET,
  unicodeText,
} from "../support/fuzz.ts";

/** A type, as a provider's schema writes it. */
const { type: typeJson } = fc.letrec((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("string", "number", "bool"),
    fc.tuple(fc.constantFrom("list", "set", "map"), tie("type")),
    fc.tuple(fc.constant("object"), mappingOf(fc.constantFrom("id", "name", "constructor", "length"), tie("type"))),
  ),
}));

const typeOf = (json) =>
  schemaOf({ block: { attributes: [{ name: "root", type: Buffer.from(JSON.stringify(json)) }] } }).type;
const PRIMITIVES = { string: fc.oneof(unicodeText, fc.constant(SECRET)), number: finiteNumber, bool: fc.boolean() };

/** `anywhere` are the values that fit every type. */
function valuesOf(json, anywhere) {
  const [kind, inner] = [json].flat();
  const own = () => {
    if (inner === undefined) return PRIMITIVES[kind];
    if (kind === "map") return mappingOf(anyKey, valuesOf(inner, anywhere));
    if (kind !== "object") return fc.array(valuesOf(inner, anywhere), { maxLength: 3 });
    const members = Object.entries(inner).map(([name, one]) => fc.tuple(fc.constant(name), valuesOf(one, anywhere)));
    return fc.tuple(...members).map(Object.fromEntries);
  };
  return fc.oneof({ weight: 6, arbitrary: own() }, fc.constantFrom(...anywhere));
}

const casesOf = (change, anywhere = [null]) =>
  typeJson.chain((json) => {
    const type = typeOf(json);
    return fc.tuple(
      fc.constant(type),
      change(
        valuesOf(json, anywhere).map((root) => ({ root })),
        type,
      ),
    );
  });

function hasType(type, value): boolean {
  if (value === null || value === knownLater()) return true;
  if (type.kind === "number") return Number.isFinite(value);
  if (type.kind === "string" || type.kind === "bool") return (typeof value).startsWith(type.kind);
  if (type.kind === "list" || type.kind === "set")
    return Array.isArray(value) && value.every((one) => hasType(type.element, one));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  if (type.kind === "map") return Object.values(value).every((one) => hasType(type.element, one));
  return Object.entries(type.attributes).every(([name, attribute]) => hasType(attribute.type, value[name]));
}

describe("a provider's value", () => {
  it("comes back as it was sent, with its unknowns", () =>
    fuzz(
      400,
      fc.property(
        casesOf((values) => values, [null, knownLater()]),
        ([type, value]) => {
          const bytes = encodeValue(type, value, { mayBeUnknown: true });
          expect(JSON.stringify(decodeValue(type, bytes))).toBe(JSON.stringify(value));
        },
      ),
    ));

  it("is the same whether a null attribute is given or left out", () => {
    const withoutNulls = (type, value) => {
      if (type.kind !== "object" || value === null) return value;
      const given = Object.entries(value).filter(([, member]) => member !== null);
      return Object.fromEntries(
        given.map(([name, member]) => [name, withoutNulls(type.attributes[name].type, member)]),
      );
    };
    return fuzz(
      200,
      fc.property(
        casesOf((values) => values),
        ([type, value]) => {
          expect(encodeValue(type, withoutNulls(type, value))).toEqual(encodeValue(type, value));
        },
      ),
    );
  });

  it("that is damaged is refused without being quoted, or is sent with its type, as UTF-8", () =>
    fuzz(
      300,
      fc.property(casesOf(damagedJson), ([type, value]) => {
        const bytes = attempt(() => encodeValue(type, value), EncodingError);
        if (bytes === REFUSED) return;
        const sent = decodeValue(type, bytes);
        expect([hasType(type, sent), encodeValue(type, sent)]).toEqual([true, bytes]);
      }),
    ));

  it("in a damaged reply is refused without being quoted, or has its type", () => {
    const replies = (values, type) =>
      fc.oneof(
        damagedBytes(values.map((value) => encodeValue(type, value))),
        damagedJson(values).map((value) => encode(value, { maxDepth: 1000 })),
        fc.constantFrom(Number.NaN, Number.POSITIVE_INFINITY, "", "0x10", new Date(0)).map((root) => encode({ root })),
      );
    return fuzz(
      400,
      fc.property(casesOf(replies), ([type, bytes]) => {
        const value = attempt(() => decodeValue(type, bytes), DecodingError);
        expect(value === REFUSED || hasType(type, value)).toBe(true);
      }),
    );
  });
});
