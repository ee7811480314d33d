import { readdirSync } from "node:fs";
import fc from "fast-check";
import { loadAll } from "js-yaml";
import { describe, expect, it } from "vitest";
import { formatTime, parseDuration } from "../../src/model/duration.ts";
import { containersOf, runs } from "../support/fuzz.ts";
import { example } from "../support/manifests.ts";
import { load } from "./load.ts";

const TEXTS = readdirSync(new URL("../../examples", import.meta.url))
  .filter((name) => name.endsWith(".yaml"))
  .map(example)
  .concat(`apiVersion: v1
kind: Secret
metadata: { name: keys, namespace: default }
stringData: { credentials: text }
---
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata: { name: default }
spec: { credentials: { source: Secret, secretRef: { name: keys, namespace: default, key: credentials } } }
---
apiVersion: kms.aws.upbound.io/v1beta1
kind: Key
metadata: { name: key, labels: { a: b }, ownerReferences: [{ controller: true, kind: A, name: a }] }
status: { atProvider: { arn: "arn:aws:kms:eu-west-1:123456789012:key/a" } }
---
apiVersion: dynamodb.aws.upbound.io/v1beta2
kind: Table
metadata: { name: orders, labels: { a: b }, ownerReferences: [{ controller: true, kind: A, name: a }] }
spec:
  providerConfigRef: { name: default }
  forProvider:
    region: eu-west-1
    hashKey: id
    attribute: [{ name: id, type: S }]
    billingMode: PAY_PER_REQUEST
    serverSideEncryption: { enabled: true, kmsKeyArnSelector: { matchLabels: { a: b } } }
`);
const DOLLAR = "$";
const AWKWARD = [
  ...["__proto__", "constructor", "toString", "", "*", "~", "0", "1e999", "\u0000", "\ud800", "a".repeat(300)],
  ...["{ref:", "{ref:orders#id}", "{ref:x#a[", "{ref:#}"].map((text) => DOLLAR + text),
];
const SYNTAX = [
  ..."[]{}:,-?&*!|>'\"#%@`\t\r\n",
  "---\n",
  "<<: *a\n",
  "&a ",
  "*a",
  "!!binary ",
  "!!set ",
  "? [a]\n: b\n",
  "\ufeff",
  ...AWKWARD,
];

/** Each diagnostic must say where and what, and without one there must be resources that can be stored. */
function expectClear(input: string | object) {
  const { diagnostics, resources } = load(input);
  for (const { file, line, message } of diagnostics) {
    expect([file, typeof line]).toEqual(["a.yaml", "number"]);
    expect(message).not.toMatch(/^$|Cannot read prop|is not a function|is not iterable|call stack|\[object Object\]/);
  }
  expect(() => JSON.stringify(resources)).not.toThrow();
}

/** Every mapping and list in a value. */

describe("the manifest reader gives a result or a clear error", () => {
  it("for any text", () => {
    const text = fc.string({
      unit: fc.oneof(
        fc.constantFrom(...SYNTAX, "kind: ", "apiVersion: ", " ", "a"),
        fc.string({ unit: "binary", maxLength: 2 }),
      ),
      size: "medium",
    });
    fc.assert(fc.property(text, expectClear), runs(500));
  });

  it("for examples whose text is damaged", () => {
    const splice = fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom(...SYNTAX));
    const damaged = fc
      .tuple(fc.constantFrom(...TEXTS), fc.array(splice, { minLength: 1, maxLength: 3 }))
      .map(([whole, splices]) =>
        splices.reduce(
          (text, [at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut),
          whole,
        ),
      );
    fc.assert(fc.property(damaged, expectClear), runs(500));
  });

  it("for examples, in any dialect, with any value in any place", () => {
    const key = fc.constantFrom(
      ...AWKWARD,
      "name",
      "initProvider",
      "annotations",
      "replica",
      "tags",
      "items",
      "evenkeel.dev/depends-on",
    );
    const value = fc.oneof(
      fc.constantFrom(...AWKWARD, null, -1, 0.5, 2 ** 53, true),
      fc.constant({ toString: 1 }),
      fc.anything({ key, maxDepth: 2, maxKeys: 2 }),
    );
    const change = fc.tuple(fc.nat(), fc.oneof(fc.nat(), key), value);
    const group = fc.constantFrom("aws.upbound.io", "aws.m.upbound.io", "evenkeel.dev");
    const changed = fc
      .tuple(fc.constantFrom(...TEXTS), group, fc.array(change, { minLength: 1, maxLength: 3 }))
      .map(([text, suffix, changes]) => {
        const items = loadAll(
          suffix === "aws.upbound.io" ? text : text.replace(/aws\.upbound\.io\/v1beta\d/g, `${suffix}/v1beta1`),
        );
        for (const [place, member, put] of changes) {
          const containers = items.flatMap(containersOf);
          const container = containers[place % containers.length];
          const keys = Object.keys(container);
          const name = typeof member === "number" ? (keys[member % keys.length] ?? 0) : member;
          Object.defineProperty(container, name, { value: structuredClone(put), enumerable: true, configurable: true });
        }
        return items.map((item) => JSON.stringify(item, null, 1)).join("\n---\n");
      });
    fc.assert(fc.property(changed, expectClear), runs(1500));
  });
});

describe("the duration parser", () => {
  it("gives nothing, or a length that any date can take", () => {
    const text = fc.string({ unit: fc.constantFrom(..."0159.-+e hmsunµ", "ms", "9".repeat(400), "\n") });
    const property = fc.property(fc.oneof(text, fc.string({ unit: "binary" })), (given) => {
      const length = parseDuration(given);
      if (length === undefined) return;
      expect(given).toMatch(/^(0|([\d.]+(ns|us|µs|μs|ms|s|m|h))+)$/);
      expect([length >= 0, formatTime(Date.UTC(2100, 0) + length)]).toEqual([true, expect.stringMatching(/Z$/)]);
    });
    fc.assert(property, runs(20_000));
  });

  it("adds up its terms", () => {
    const term = fc.tuple(fc.nat(9999), fc.constantFrom(["ms", 1], ["s", 1000], ["m", 60_000], ["h", 3_600_000]));
    const property = fc.property(fc.array(term, { minLength: 1 }), (terms) => {
      const text = terms.map(([amount, [unit]]) => amount + unit).join("");
      expect(parseDuration(text)).toBe(terms.reduce((sum, [amount, [, scale]]) => sum + amount * scale, 0));
    });
    fc.assert(property, runs(500));
  });
});
