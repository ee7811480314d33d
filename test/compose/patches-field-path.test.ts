// The right values in these tables are what crossplane-runtime gave, with mergo 1.0.2.

import fc from "fast-check";
import { expect, test } from "vitest";
import { getValue, parseFieldPath, setValue } from "../../src/compose/patches/field-path.ts";
import { merge } from "../../src/compose/patches/merge.ts";
import { frozen, orError } from "./patches-support.ts";

test.each([
  ["a.b[0].c", ["a", "b", 0, "c"]],
  ["a[b.c/d]", ["a", "b.c/d"]],
  ["a['b.c']", ["a", "b.c"]],
  ["a.0", ["a", "0"]],
  ["a['0']", ["a", "0"]],
  ["a[*]b", ["a", "*", "b"]],
  ["a[4294967296]", ["a", "4294967296"]],
  [".a", "ERROR"],
  ["a.", "ERROR"],
  ["a..b", "ERROR"],
  ["a.[0]", "ERROR"],
  ["a[]", "ERROR"],
  ["a[0", "ERROR"],
  ["a]", "ERROR"],
  ["a[b[0]]", "ERROR"],
])("the field path %j parses as %j", (text, expected) => {
  expect(orError(() => parseFieldPath(text))).toEqual(expected);
});

test.each([
  [{ a: 1, b: "" }, { a: 2, b: "x", c: 3 }, true, false, { a: 1, b: "x", c: 3 }],
  [{ a: 1, b: "" }, { a: 2, b: "x", c: 3 }, false, false, { a: 2, b: "x", c: 3 }],
  [{ a: 1, b: "" }, { a: 2, b: "x", c: 3 }, false, true, { a: 2, b: "x", c: 3 }],
  [{ a: { x: 1 } }, { a: { x: null, y: false } }, true, false, { a: { x: 1, y: false } }],
  [{ a: { x: 1 } }, { a: { x: null, y: false } }, false, false, { a: { x: null, y: false } }],
  [{ a: { x: 1 } }, { a: { x: null, y: false } }, false, true, { a: { x: null, y: false } }],
  [[1, 2], [2, 3], true, false, [1, 2]],
  [[1, 2], [2, 3], false, false, [2, 3]],
  [[1, 2], [2, 3], false, true, [1, 2, 3]],
  [{ a: [1] }, { a: [1] }, true, false, { a: [1] }],
  [{ a: [1] }, { a: [1] }, false, false, { a: [1] }],
  [{ a: [1] }, { a: [1] }, false, true, { a: [1, 1] }],
  ["x", ["y"], true, false, "x"],
  ["x", ["y"], false, false, ["y"]],
  ["x", ["y"], false, true, "ERROR"],
  ["x", { a: 1 }, true, false, "x"],
  ["x", { a: 1 }, false, false, { a: 1 }],
  ["x", { a: 1 }, false, true, { a: 1 }],
  [true, false, true, false, true],
  [true, false, false, false, false],
  [true, false, false, true, false],
  [{}, { a: true, b: null }, true, false, { a: true }],
  [[], [], true, false, []],
  [[], [], false, false, []],
  [[], [], false, true, null],
])("%j merges with %j (keepMapValues: %s, appendSlice: %s)", (current, patch, keepMapValues, appendSlice, expected) => {
  expect(orError(() => merge(frozen(current), frozen(patch), { keepMapValues, appendSlice }))).toEqual(expected);
});

test("a missing field is not found, and a parent of the wrong type is a fault", () => {
  const root = { text: "x", nothing: null, list: [] };
  for (const path of ["other.a", "nothing.a", "list[0]", "constructor"])
    expect(getValue(root, parseFieldPath(path))).toBeUndefined();
  expect(() => getValue(root, ["text", "a"])).toThrow("text is not an object");
  expect(() => getValue(root, ["nothing", 0])).toThrow("nothing is not a list");
  expect(() => setValue(root, ["nothing", "a"], 1)).toThrow("nothing is not an object");
});

test("setting a field adds its parents and pads a list", () => {
  expect(setValue(frozen({ a: [1] }), ["a", 2, "b"], "x")).toEqual({ a: [1, null, { b: "x" }] });
  expect(() => setValue({}, ["a", 999_999_999], 1)).toThrow("limit of 1024");
});

test("__proto__ is an ordinary key", () => {
  const set = setValue({}, ["__proto__", "a"], 1);
  expect(JSON.stringify(merge({ b: 2 }, set, { keepMapValues: true, appendSlice: false }))).toBe(
    '{"b":2,"__proto__":{"a":1}}',
  );
  expect({}.a).toBeUndefined();
});

test("any text is refused, or is a path at which a value can be set and read back", () => {
  const path = fc.string({ unit: fc.constantFrom(..."ab..[]'*é", "[0]", "[2]", "[a.b]", "__proto__"), maxLength: 8 });
  const property = fc.property(path, (rest) => {
    const keys = orError(() => parseFieldPath(`spec${rest}`));
    return keys === "ERROR" || getValue(setValue(frozen({}), keys, "x"), keys) === "x";
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
