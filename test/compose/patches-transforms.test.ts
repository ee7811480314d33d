import { describe, expect, test } from "vitest";
import { Unknown } from "../../src/compose/value.ts";
import { FORMS, format, later, patched, text } from "./patches-support.ts";

function transformed(form, value, transforms) {
  const { spec, results } = patched(form, [{ fromFieldPath: "spec.value", transforms }], {
    composite: { spec: { value } },
  });
  return { value: spec?.value, results };
}

const to = (toType, format) => ({ type: "convert", convert: { toType, format } });
const as = (convert) => text("Convert", { convert });
const math = (type, options) => ({ type: "math", math: { type, ...options } });
const map = { type: "map", map: { small: 1e6, large: { size: 2 } } };
const patterns = [
  { type: "literal", literal: "us", result: 1 },
  { type: "regexp", regexp: "^u", result: 2 },
];
const match = (options) => ({ type: "match", match: { patterns, ...options } });

describe.each(FORMS)("in the %s form", (form) => {
  test.each([
    ["large", [map], { size: 2 }],
    ["small", [map, format("%v")], "1e+06"],
    ["us", [match()], 1],
    ["uk", [match()], 2],
    ["de", [match()], null],
    ["de", [match({ fallbackValue: false })], false],
    ["de", [match({ fallbackTo: "Input" })], "de"],
    [1.5, [math("Multiply", { multiply: 3 })], 4.5],
    [1, [math("ClampMin", { clampMin: 5 }), format("%d")], "5"],
    [5.5, [math("ClampMax", { clampMax: 5 })], 5.5],
    [6, [math("ClampMax", { clampMax: 5 })], 5],
    ["aB", [as("ToUpper")], "AB"],
    ["aB", [as("ToLower")], "ab"],
    [{ b: "<", a: 1 }, [as("ToJson")], '{"a":1,"b":"\\u003c"}'],
    ["é", [as("ToBase64")], "w6k="],
    ["w6\nk=", [as("FromBase64")], "é"],
    ["abc", [as("ToSha1")], "a9993e364706816aba3e25717850c26c9cd0d89d"],
    ["abc", [as("ToSha256"), format("%.8s")], "ba7816bf"],
    ["abc", [as("ToSha512"), format("%.8s")], "ddaf35a1"],
    [{}, [as("ToSha256"), format("%.8s")], "44136fa3"],
    ["Wikipedia", [as("ToAdler32")], "300286872"],
    ["aab", [text("TrimPrefix", { trim: "a" })], "ab"],
    ["abb", [text("TrimSuffix", { trim: "b" })], "ab"],
    ["a:42", [text("Regexp", { regexp: { match: ":(\\d+)", group: 1 } })], "42"],
    [["a", 1, true], [text("Join", { join: { separator: "," } })], "a,1,true"],
    [1e6, [to("string")], "1000000"],
    [-2.9, [to("int"), format("%d")], "-2"],
    ["9007199254740993", [to("int64"), to("string")], "9007199254740993"],
    ["T", [to("bool")], true],
    [2, [to("bool")], false],
    [true, [to("float64")], 1],
    ["1Ki", [to("float64", "quantity")], 1024],
    ['{"a":[1]}', [to("object", "json")], { a: [1] }],
    ["[1]", [to("array", "json")], [1]],
  ])("%j through %j is %j", (value, transforms, expected) => {
    expect(transformed(form, value, transforms)).toEqual({ value: expected, results: [] });
  });

  test.each([
    ["smal", map, 'Did you mean "small"?'],
    ["constructor", map, 'It has "small", "large"'],
    [1, map, "takes text, but its input is 1"],
    [true, match(), "takes text"],
    ["1", math("Multiply", { multiply: 2 }), "takes a number"],
    ["w6k", as("FromBase64"), "not valid base64"],
    ["a", text("Regexp", { regexp: { match: "a", group: 1 } }), "no match for group 1"],
    ["a", text("Join", { join: { separator: "," } }), "takes a list"],
    ["1.5", to("int"), "not a whole number"],
    ["NaN", to("float64"), "JSON cannot hold"],
    ["1Gi", to("int64", "quantity"), "no conversion from string to int64"],
    ["[]", to("object", "json"), "not an object"],
    [{}, to("object"), "its input is an object"],
  ])("%j through %j is a fault at the transform", (value, transform, message) => {
    const at = ["spec", "resources", 0, "patches", 0, "transforms", 0];
    expect(transformed(form, value, [transform]).results).toEqual([
      { severity: "invalid", at, message: expect.stringContaining(message) },
    ]);
  });

  test("text that doubles at each transform is refused", () => {
    const { results } = transformed(form, "x", Array(60).fill(format("%[1]s%[1]s")));
    expect(results).toMatchObject([{ severity: "invalid", message: expect.stringContaining("larger than the limit") }]);
  });

  test("Format and Join keep the text around unknowns, and other transforms do not", () => {
    const transforms = [text("Join", { join: { separator: "," } }), format("[%s]")];
    const list = [later("a"), "x", later("b")];
    const kept = transformed(form, list, transforms).value;
    expect(kept).toBeInstanceOf(Unknown);
    expect(kept.text).toBe("[(known later: a),x,(known later: b)]");
    const hidden = transformed(form, list, [...transforms, map, format("<%d>")]).value;
    expect(hidden.text).toBe("<(known later)>");
    expect(hidden.origins.map(({ from }) => from)).toEqual(["a", "b"]);
  });
});

test("a composite resource's numbers are int64 in the legacy form, and float64 in the function", () => {
  const transforms = [format("%[1]v %[1]d")];
  expect(transformed("legacy", 1e6, transforms)).toEqual({ value: "1000000 1000000", results: [] });
  expect(transformed("function", 1e6, transforms)).toMatchObject({
    value: "1e+06 %!d(float64=1e+06)",
    results: [{ severity: "warning", message: expect.stringContaining("use %.0f") }],
  });
});

test("only the function leaves part of a long separator at the end", () => {
  const join = [text("Join", { join: { separator: ", " } })];
  expect(FORMS.map((form) => transformed(form, ["a", "b"], join).value)).toEqual(["a, b,", "a, b"]);
});

test("only the function has Replace, which takes its text literally", () => {
  const replace = [text("Replace", { replace: { search: ".", replace: "$&" } })];
  expect(transformed("function", "a.b.c", replace).value).toBe("a$&b$&c");
  expect(transformed("legacy", "a", replace).results).toMatchObject([{ severity: "invalid" }]);
});
