// A Composition's field paths, patches and transforms.

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Fault } from "../../src/compose/go/fault.ts";
import { expandWildcards, getValue, parseFieldPath, setValue } from "../../src/compose/patches/field-path.ts";
import { checkPatches } from "../../src/compose/patches/index.ts";
import { BASE, combine, FORMS, format, frozen, patched, render, text } from "../compose/patches-support.ts";
import {
  attempt,
  damagedJson,
  damagedText,
  fuzz,
  mappingOf,
  nested,
  REFUSED,
  UNCLEAR,
  unicodeText,
} from "../support/fuzz.ts";

const key = fc.constantFrom("a", "b", "0", "a.b/c", "length", "constructor", "__proto__");
const keys = fc.array(fc.oneof(key, fc.nat(2)), { maxLength: 3 }).map((rest) => ["spec", ...rest]);
const tree = nested(fc.constantFrom("x", 0, false), key);
const root = tree.map((spec) => frozen({ spec }));

/** Each of the ways to write a key. */
function written(path, styles: readonly number[] = []) {
  const segment = (one, at) => {
    if (typeof one === "number" || one === "*") return `[${one}]`;
    const ways = [
      `['${one}']`,
      `["${one}"]`,
      ...(one === "0" ? [] : [`[${one}]`]),
      ...(one.includes(".") ? [] : [`.${one}`]),
    ];
    return ways[(styles[at] ?? 0) % ways.length];
  };
  return path.map(segment).join("").replace(/^\./, "");
}

/** The model of a value: each of its parts, with its path. */
const partsOf = (value, path = []) => [
  [path, value],
  ...Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([name, member]) =>
    partsOf(member, [...path, Array.isArray(value) ? Number(name) : name]),
  ),
];
const startsWith = (path, start) => start.every((one, at) => path[at] === one);
const isSame = (path, other) => path.length === other.length && startsWith(path, other);

describe("a field path", () => {
  const styled = fc.tuple(keys, fc.array(fc.nat(3), { minLength: 4, maxLength: 4 }));

  it("has the same keys however they are written", () =>
    fuzz(
      200,
      fc.property(styled, ([path, styles]) => {
        expect(parseFieldPath(written(path, styles))).toEqual(path);
      }),
    ));

  it("that is damaged is refused, or has lost none of its letters", () => {
    const valid = styled.map(([path, styles]) => written(path, styles));
    const letters = (one: string) => one.replace(/[^a-z]/g, "");
    return fuzz(
      300,
      fc.property(damagedText(valid, [..."..[]'\"*-", "[4294967295]", ".a".repeat(200)]), (given) => {
        const path = attempt(() => parseFieldPath(given), Fault);
        if (path === REFUSED) return;
        expect(letters(path.join(""))).toBe(letters(given));
        expect(path.length).toBeLessThanOrEqual(100);
        const set = attempt(() => setValue({}, path, "x"), Fault);
        if (set !== REFUSED && path.length > 0) expect(getValue(set, path)).toBe("x");
      }),
    );
  });

  it("reads the part at that path, and nothing that is inherited", () =>
    fuzz(
      200,
      fc.property(root, keys, (object, path) => {
        for (const [at, part] of partsOf(object)) expect(getValue(object, at)).toBe(part);
        if (!partsOf(object).some(([at]) => isSame(at, path)))
          expect([undefined, REFUSED]).toContain(attempt(() => getValue(object, path), Fault));
      }),
    ));

  it("sets that part and no other, unless a parent has another type", () =>
    fuzz(
      200,
      fc.property(root, keys, (object, path) => {
        const isInTheWay = ([at, part]) =>
          at.length < path.length &&
          startsWith(path, at) &&
          (typeof part !== "object" || Array.isArray(part) !== (typeof path[at.length] === "number"));
        const set = attempt(() => setValue(object, path, "new"), Fault);
        expect(set === REFUSED).toBe(partsOf(object).some(isInTheWay));
        if (set === REFUSED) return;
        const others = (value) =>
          partsOf(value).filter(([at, part]) => part !== null && !startsWith(path, at) && !startsWith(at, path));
        expect([getValue(set, path), others(set)]).toEqual(["new", others(object)]);
      }),
    ));

  it("with wildcards matches every part that a search finds", () => {
    const patterns = fc.array(fc.oneof(fc.constant("*"), key), { minLength: 1, maxLength: 2 });
    return fuzz(
      200,
      fc.property(root, patterns, (object, rest) => {
        const pattern = ["spec", ...rest];
        const found = attempt(() => expandWildcards(object, pattern), Fault);
        const fits = (at) =>
          at.length === pattern.length && pattern.every((one, depth) => one === "*" || one === at[depth]);
        if (found !== REFUSED)
          expect(found).toEqual(
            partsOf(object)
              .map(([at]) => at)
              .filter(fits),
          );
      }),
    );
  });
});

const convert = (toType, how?) => ({ type: "convert", convert: { toType, ...(how && { format: how }) } });
const conversion = (name) => text("Convert", { convert: name });
const TRANSFORMS = [
  ...["%s-a", "%05d", "%[1]v%[1]q", "%.2f", "%999999v"].map(format),
  ...["ToUpper", "ToLower", "ToJson", "ToBase64", "FromBase64", "ToSha256", "ToAdler32"].map(conversion),
  ...["string", "int", "bool", "float64"].map((type) => convert(type)),
  convert("object", "json"),
  convert("float64", "quantity"),
  text("TrimPrefix", { trim: "1" }),
  text("Regexp", { regexp: { match: "^(\\d+)(.*)$", group: 1 } }),
  text("Join", { join: { separator: "," } }),
  { type: "math", math: { type: "Multiply", multiply: 2 ** 62 } },
  { type: "math", math: { type: "ClampMax", clampMax: 5 } },
  { type: "map", map: { 10: "ten", x: { a: 1 } } },
  { type: "match", match: { patterns: [{ type: "regexp", regexp: "^1", result: 1 }], fallbackTo: "Input" } },
];
const COMPOSITE = {
  spec: {
    text: "10",
    size: "1Gi",
    number: 1e308,
    count: 7,
    json: '{"a":[1e999]}',
    list: ["a", 1],
    map: { toString: 1 },
    none: null,
  },
};

describe("patches", () => {
  const form = fc.constantFrom(...FORMS);
  const through = (how, value, transforms) =>
    patched(how, [{ fromFieldPath: "spec.in", toFieldPath: "spec.out", transforms }], {
      composite: { spec: { in: value } },
    }).spec?.out;

  it("copy any value from any field to any other", () =>
    fuzz(
      150,
      fc.property(form, keys, keys, tree, (how, from, to, value) => {
        const place = (path) =>
          path.reduceRight(
            (inner, one) => (typeof one === "number" ? [...Array(one).fill(null), inner] : { [one]: inner }),
            value,
          );
        const { spec } = patched(how, [{ fromFieldPath: written(from), toFieldPath: written(to) }], {
          composite: place(from),
        });
        expect(JSON.stringify({ spec })).toBe(JSON.stringify(place(to)));
      }),
    ));

  it("give back a value that is encoded and decoded", () => {
    const numbers = fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0);
    const cases = fc.oneof(
      fc.tuple(unicodeText, fc.constant([conversion("ToBase64"), conversion("FromBase64")])),
      fc.tuple(
        mappingOf(key, fc.oneof(tree, unicodeText)),
        fc.constant([conversion("ToJson"), convert("object", "json")]),
      ),
      fc.tuple(numbers, fc.constant([convert("string"), convert("float64")])),
      fc.tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String), fc.constant([convert("int64"), format("%d")])),
    );
    return fuzz(
      200,
      fc.property(form, cases, (how, [value, transforms]) => {
        expect(through(how, value, transforms)).toEqual(value);
      }),
    );
  });

  const source = fc.constantFrom(...Object.keys(COMPOSITE.spec).map((name) => `spec.${name}`), "spec", "spec.list[1]");
  const common = {
    toFieldPath: fc.constantFrom("spec.out", "spec.rules[*].a", "spec.rules", "spec.rules[1024]", "metadata.name"),
    transforms: fc.array(fc.constantFrom(...TRANSFORMS), { minLength: 1, maxLength: 2 }),
  };
  const policy = fc.constantFrom(
    {},
    { fromFieldPath: "Required" },
    { toFieldPath: "MergeObjectsAppendArrays" },
    { mergeOptions: { appendSlice: true } },
  );
  const patch = fc.oneof(
    fc.record({
      type: fc.constantFrom("FromCompositeFieldPath", "ToCompositeFieldPath", "ToEnvironmentFieldPath"),
      fromFieldPath: source,
      policy,
      ...common,
    }),
    fc.record({
      type: fc.constant("CombineFromComposite"),
      combine: source.map((one) => combine("%s-%v", one, "spec.count")),
      ...common,
    }),
  );
  // A run stops at the first patch that fails.
  const first = fc.oneof({ weight: 4, arbitrary: fc.constant({ fromFieldPath: "spec.text" }) }, patch);
  const input = fc.tuple(first, patch).map(([shared, own]) => ({
    patchSets: [{ name: "shared", patches: [shared] }],
    environment: { patches: [{ fromFieldPath: "spec.map", toFieldPath: "map" }] },
    resources: [
      {
        name: "queue",
        base: { ...BASE, spec: { rules: [{ a: 1 }] } },
        patches: [{ type: "PatchSet", patchSetName: "shared" }, own],
        readinessChecks: [{ type: "MatchString", fieldPath: "spec.text", matchString: "10" }],
        connectionDetails: [{ name: "url", type: "FromFieldPath", fromFieldPath: "spec.text" }],
      },
    ],
  }));
  const withDamagedText = fc
    .tuple(
      input,
      damagedText(fc.constantFrom("%[1]*.2f", "^(a+|b){2,3}\\pL$"), [..."%[]*.(){}\\|?", "(?P<", "(".repeat(2000)]),
    )
    .map(([whole, given]) => {
      const transforms = [given.startsWith("%") ? format(given) : text("Regexp", { regexp: { match: given } })];
      return { ...whole, patchSets: [{ name: "shared", patches: [{ fromFieldPath: "spec.text", transforms }] }] };
    });
  // An alias in YAML puts one object in two places.
  const withAlias = damagedJson(input).map((whole) => ({
    ...whole,
    resources: [whole.resources, whole.resources].flat(),
  }));

  it.for([
    ["valid", input],
    ["damaged", fc.oneof(damagedJson(input), withAlias, withDamagedText)],
  ])("that are %s give JSON, or a clear result with its place", ([, inputs]) =>
    fuzz(
      300,
      fc.property(form, inputs, (how, given) => {
        const { desired, results } = render(how, given, { composite: COMPOSITE, observed: { queue: COMPOSITE } });
        for (const { at, message } of [...results, ...checkPatches(given, ["spec"], how)]) {
          expect(at[0]).toBe("spec");
          expect(message).not.toMatch(UNCLEAR);
          expect(message.length).toBeLessThan(2000);
        }
        const objects = [desired.composite, ...[...desired.resources.values()].map(({ resource }) => resource)];
        const isJson = ([, part]) => typeof part !== "bigint" && (typeof part !== "number" || Number.isFinite(part));
        expect(partsOf(objects).every(isJson)).toBe(true);
        if (desired.resources.size === 0) expect(results.length > 0 || !given.resources?.[0]).toBe(true);
      }),
    ),
  );
});
