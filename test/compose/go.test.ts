// The right values in these tables are what Go 1.26 and Kubernetes' apimachinery gave.

import fc from "fast-check";
import { expect, test } from "vitest";
import { Fault } from "../../src/compose/go/fault.ts";
import { formatFloat, SHORTEST } from "../../src/compose/go/float.ts";
import { marshal } from "../../src/compose/go/json.ts";
import { parseQuantity } from "../../src/compose/go/quantity.ts";
import { compileRegexp } from "../../src/compose/go/regexp.ts";
import { sprint, sprintf } from "../../src/compose/go/sprintf.ts";
import { parseFloat64, parseInt64 } from "../../src/compose/go/strconv.ts";
import { adler32, toLower, toUpper } from "../../src/compose/go/strings.ts";
import { orError } from "./patches-support.ts";

test.each([
  ["%v %v", [1000000, 1000000n], "1e+06 1000000"],
  ["%v %v %v", [999999, 0.00001, 0.0001], "999999 1e-05 0.0001"],
  ["%d", [5], "%!d(float64=5)"],
  ["%d", ["x"], "%!d(string=x)"],
  ["%s", [5n], "%!s(int64=5)"],
  ["%s %v", [null, null], "%!s(<nil>) <nil>"],
  ["%s-%s", ["a"], "a-%!s(MISSING)"],
  ["%s", ["a", 1n, null], "a%!(EXTRA int64=1, <nil>)"],
  ["100%", [], "100%!(NOVERB)"],
  ["%%%s", ["a"], "%a"],
  ["%[2]s %[1]s %s", ["a", "b"], "b a b"],
  ["%[3]s %[x]d", ["a"], "%!s(BADINDEX) %!d(BADINDEX)"],
  ["%[1]2d", [1n], "%!d(BADINDEX)"],
  ["%*d|%-*d|", [4n, 1n, 3n, 2n], "   1|2  |"],
  ["%*d %.*f", [4, 1n, "x", 1], "%!(BADWIDTH)1 %!(BADPREC)1.000000"],
  ["%.0f %.0f %.1f %.2f", [0.5, 2.5, 0.25, 9.995], "0 2 0.2 9.99"],
  ["%.30f", [0.1], "0.100000000000000005551115123126"],
  ["%f", [1e22], "10000000000000000000000.000000"],
  ["%e %.2E", [1234.5678, 1e-100], "1.234568e+03 1.00E-100"],
  ["%g %.3g %#g", [1e21, 1234.5, 1], "1e+21 1.23e+03 1.00000"],
  ["%+08.2f|% f", [3.1372, 1], "+0003.14| 1.000000"],
  ["%x %.1X %b", [1.5, 255, 1], "0x1.8p+00 0X1.0P+08 4503599627370496p-52"],
  ["%05d|%-5d|%+d|%.3d", [-42n, 7n, 7n, 7n], "-0042|7    |+7|007"],
  ["%#x %X %#o %O %#b", [255n, 255n, 8n, 8n, 5n], "0xff FF 010 0o10 0b101"],
  ["%c %q %#U", [233n, 10n, 128512n], "é '\\n' U+1F600 '😀'"],
  ["%5s|%-5s|%.2s|%05s", ["é", "a", "世界x", "a"], "    é|a    |世界|0000a"],
  ["%q %+q %#q", ['a"\n\u0001é', "é😀", 'a"'], '"a\\"\\n\\x01é" "\\u00e9\\U0001f600" `a"`'],
  ["%x % #X", ["hé", "hi"], "68c3a9 0X68 0X69"],
  ["%t %d", [true, false], "true %!d(bool=false)"],
  ["%v", [{ b: [1n, null, "x"], a: {}, B: 1.5 }], "map[B:1.5 a:map[] b:[1 <nil> x]]"],
  ["%s", [["a", 1n, null]], "[a %!s(int64=1) <nil>]"],
  ["%q", [{ k: ["a"] }], 'map["k":["a"]]'],
  ["%#v", [{ a: [1n, "x", null] }], 'map[string]interface {}{"a":[]interface {}{1, "x", interface {}(nil)}}'],
  ["%T %T %T", [[], 1, null], "[]interface {} float64 <nil>"],
  ["%w", [["a"]], "%!w([]interface {}=[a])"],
])("Sprintf formats %j as Go does", (format, operands, expected) => {
  expect(sprintf(format, operands).text).toBe(expected);
});

test.each([
  [
    { "9": 9007199254740993n, "10": 1000000, b: 1e21, a: 1e-7 },
    '{"10":1000000,"9":9007199254740993,"a":1e-7,"b":1e+21}',
  ],
  [["<a&b> ", "\b\u0001"], '["\\u003ca\\u0026b\\u003e\\u2028","\\b\\u0001"]'],
])("Marshal sorts and escapes as Go does, case %#", (value, expected) => {
  expect(marshal(value)).toBe(expected);
});

test.each([
  ["1e3", "1000"],
  [".5", "0.5"],
  ["5.", "5"],
  ["1_000.5", "1000.5"],
  ["0x1.8p1", "3"],
  ["-Inf", "-Inf"],
  ["1e-7", "0.0000001"],
  ["1e999", "ERROR"],
  ["0x10", "ERROR"],
  [" 1", "ERROR"],
  ["", "ERROR"],
  ["1__0", "ERROR"],
])("ParseFloat reads %j as %s", (text, expected) => {
  expect(orError(() => formatFloat(parseFloat64(text), "f", SHORTEST))).toBe(expected);
});

test.each([
  ["+7", "7"],
  ["007", "7"],
  ["-9223372036854775808", "-9223372036854775808"],
  ["9223372036854775808", "ERROR"],
  ["1.0", "ERROR"],
  ["1_0", "ERROR"],
])("ParseInt reads %j as %s", (text, expected) => {
  expect(orError(() => String(parseInt64(text)))).toBe(expected);
});

test.each([
  ["500m", "0.5"],
  ["10Gi", "1.073741824e+10"],
  ["1.5Gi", "1.610612736e+09"],
  ["1.1", "1.1"],
  ["2e3", "2000"],
  ["0.1n", "1e-09"],
  ["9Ei", "9.223372036854776e+18"],
  ["-3k", "-3000"],
  ["1K", "ERROR"],
  ["Ei", "ERROR"],
  ["", "ERROR"],
])("the quantity %j is %s", (text, expected) => {
  expect(orError(() => sprint(parseQuantity(text)))).toBe(expected);
});

test.each([
  ["^arn:aws:iam::(\\d+):", "arn:aws:iam::42:role/a", ["arn:aws:iam::42:", "42"]],
  ["(?i)(?P<x>[[:alpha:]]+)\\z", "1aB", ["aB", "aB"]],
  ["(a)|b", "b", ["b", ""]],
  ["a$", "a\n", []],
  ["(?=a)", "a", "ERROR"],
  ["(a)\\1", "aa", "ERROR"],
])("the regular expression %j matches as in Go", (pattern, text, expected) => {
  const groups = () => [0, 1].flatMap((group) => compileRegexp(pattern).group(text, group) ?? []);
  expect(orError(groups)).toEqual(expected);
});

test.each([
  ["Straße", ["STRAßE", "straße", "212730722"]],
  ["ΟΔΟΣ İ ᾀ", ["ΟΔΟΣ İ ᾈ", "οδοσ i ᾀ", "1336281473"]],
])("the case and the checksum of %j are Go's", (text, expected) => {
  expect([toUpper(text), toLower(text), String(adler32(text))]).toEqual(expected);
});

test("a regular expression that would backtrack for ever finishes", () => {
  expect(compileRegexp("^(a+)+$").matches(`${"a".repeat(5000)}b`)).toBe(false);
});

test("a huge width, and widths that add up, are refused", () => {
  expect(() => sprintf("%999999999d", [1n])).toThrow("above the limit of 1,000,000");
  expect(() => sprintf("%[1]s".repeat(2000), ["x".repeat(1000)])).toThrow("larger than the limit");
  expect(() => sprintf("%999999v", [Array(10_000).fill(1)])).toThrow("larger than the limit");
});

test("any format gives text or a fault, and a complaint is part of the text", () => {
  const format = fc.string({ unit: fc.constantFrom(..."%%%%[]12.*#0+- svdqxfgeUcTpé😀"), maxLength: 16 });
  const operand = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.bigInt(-300n, 300n), fc.double());
  const property = fc.property(format, fc.array(operand, { maxLength: 3 }), (template, operands) => {
    try {
      const { text, complaint } = sprintf(template, operands);
      return text.includes(complaint ?? "") && text.startsWith(template.split("%")[0]);
    } catch (error) {
      return error instanceof Fault;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("any float survives formatting and parsing", () => {
  const survives = (value, format) => Object.is(parseFloat64(sprintf(format, [value]).text), value);
  fc.assert(fc.property(fc.double(), fc.constantFrom("%v", "%.17g", "%.16e", "%x"), survives), {
    seed: 1,
    numRuns: 1000,
  });
});
