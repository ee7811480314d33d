// Templates, the paths inside them, and addresses.

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { manifestsOf } from "../../src/kinds/shared/import/manifests.ts";
import { formatPath } from "../../src/manifests/diagnostic.ts";
import { Directory } from "../../src/manifests/references.ts";
import { fill, partsOf } from "../../src/manifests/templates.ts";
import { AddressResolver, addressOf, matchesWildcards } from "../../src/model/address.ts";
import { parseValuePath, valueAt } from "../../src/model/values.ts";
import { outputAt, ProgramError, templateOf, textOfOutput } from "../../src/program/tokens.ts";
import { load } from "../manifests/load.ts";
import { resource } from "../support/cloud-control.ts";
import {
  anyKey,
  attempt,
  damagedText,
  fuzz,
  mappingOf,
  nested,
  REFUSED,
  SECRET,
  textOf,
  UNCLEAR,
  unicodeText,
} from "../support/fuzz.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";

const [REF, SECRET_REF] = ["${ref:", "${secret:"];
const SYNTAX = [REF, SECRET_REF, ...'$${}#.[]" \\/a', "[0]"];
const PASSWORD = `${SECRET_REF}db#password}`;

function parse(text: string) {
  const errors: string[] = [];
  const parts = partsOf(text, [], { error: (_, message) => errors.push(message), warn: () => undefined });
  return { errors, template: { at: [], parts } };
}

/** The text with each slot in angle brackets. */
function filled(text: string) {
  const { errors, template } = parse(text);
  const value = fill(
    template,
    ({ target, path }) => `<${target} ${path}>`,
    ({ name, key }) => `<${name} ${key}>`,
  );
  return errors.length > 0 ? REFUSED : value;
}

/** Pairs of what is written and what it gives. */
const piece = fc.oneof(
  textOf([..."a{}#:. é", "$a", "ref:"], 3).map((text) => [text, text]),
  fc.constantFrom([`$${REF}a#b}`, `${REF}a#b}`], [`$${SECRET_REF}`, SECRET_REF], [PASSWORD, "<db password>"]),
  fc
    .tuple(
      fc.constantFrom("", " "),
      fc.constantFrom("orders", "table/orders"),
      fc.constantFrom("id", "arn", 'tags["a#b"]', "a[0].b"),
    )
    .map(([space, target, path]) => [`${REF}${space}${target}#${path}${space}}`, `<${target} ${path}>`]),
);
const pieces = fc.array(piece, { maxLength: 5 });
const validTemplate = pieces.map((all) => all.map(([written]) => written).join(""));

describe("a template", () => {
  it("gives its texts and its values in their order", () =>
    fuzz(
      300,
      fc.property(pieces, (all) => {
        expect(filled(all.map(([written]) => written).join(""))).toBe(all.map(([, given]) => given).join(""));
      }),
    ));

  it("that import writes gives back the live text", () =>
    fuzz(
      300,
      fc.property(textOf(SYNTAX), (text) => {
        const live = { kind: "a.A", id: "a", label: "a", body: () => ({ forProvider: { text } }) };
        const [manifest] = manifestsOf([live], { dialect: "evenkeel" });
        expect(filled(manifest.spec.forProvider.text)).toBe(text);
      }),
    ));

  it("that a program makes gives back its texts and its output, unless the program is refused", () =>
    fuzz(
      300,
      fc.property(textOf(SYNTAX, 4), fc.boolean(), textOf(SYNTAX, 4), (before, hasOutput, after) => {
        const output = hasOutput ? textOfOutput(outputAt("orders", ["arn"])) : "";
        const written = attempt(() => templateOf(before + output + after, "field"), ProgramError);
        if (written === REFUSED) expect([hasOutput, before.includes("$")]).toEqual([true, true]);
        else expect(filled(written)).toBe(`${before}${hasOutput ? "<orders arn>" : ""}${after}`);
      }),
    ));

  it("escapes a secret as deeply as JSON texts are nested around it", () => {
    const text = textOf([PASSWORD, PASSWORD, ...'a1"\\', "7391000", "e0", "73910001e0"], 3);
    const document = mappingOf(text, fc.oneof(text, fc.array(text, { maxLength: 2 })), 2);
    const password = unicodeText.map((rest) => SECRET + rest);
    return fuzz(
      300,
      fc.property(document, text, fc.nat(2), password, (inner, beside, levels, secret) => {
        const written = (put: string) => {
          const escaped = (one: string) => JSON.stringify(one.replaceAll(PASSWORD, () => put));
          let json = JSON.stringify(inner).replaceAll(PASSWORD, () => JSON.stringify(put).slice(1, -1));
          for (let level = 0; level < levels; level++) json = `[${escaped(beside)},${JSON.stringify(json)}]`;
          return json;
        };
        expect(
          fill(
            parse(written(PASSWORD)).template,
            () => undefined,
            () => secret,
          ),
        ).toBe(written(secret));
      }),
    );
  });

  it("that is damaged loads or is refused at its line, and its secret is never shown", () => {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { password: SECRET } };
    const text = fc.oneof(
      damagedText(validTemplate, SYNTAX),
      fc.constantFrom(`${SECRET_REF}${SECRET}}`, `${SECRET_REF}${SECRET}`),
    );
    return fuzz(
      80,
      fc.property(text, (Name) => {
        const { diagnostics, resources } = load([
          secret,
          table(ON_DEMAND),
          resource("queue", "Test::Shop::Queue", { Name }),
        ]);
        const errors = diagnostics.filter(({ severity }) => severity === "error");
        for (const { line, field, message } of errors) {
          expect([typeof line, field]).toEqual(["number", "spec.forProvider.desiredState.Name"]);
          expect(message).not.toMatch(UNCLEAR);
        }
        if (errors.length === 0) expect([resources.length, filled(Name)]).toEqual([2, expect.any(String)]);
        expect(JSON.stringify([diagnostics, errors.length === 0 && resources])).not.toContain(SECRET);
      }),
    );
  });
});

describe("a path into a value", () => {
  // The syntax has no escapes.
  const plainKey = anyKey.filter((key) => !JSON.stringify(key).includes("\\"));
  const keys = fc.array(fc.oneof(plainKey, fc.nat(3)), { minLength: 1, maxLength: 4 });

  it("is read back as messages and inputs write it", () =>
    fuzz(
      300,
      fc.property(keys, (path) => {
        expect(parseValuePath(formatPath(path))).toEqual(path);
      }),
    ));

  it("that is damaged is refused, or has lost none of its letters", () =>
    fuzz(
      300,
      fc.property(damagedText(fc.constantFrom("a.b", 'a[0]["b.c"].d'), SYNTAX), (text) => {
        const letters = (one: string) => one.replace(/[^a-z]/g, "");
        const path = parseValuePath(text);
        if (path) expect(letters(path.filter((key) => typeof key === "string").join(""))).toBe(letters(text));
      }),
    ));

  it("finds only a value's own members, also inside JSON text", () => {
    const key = fc.constantFrom("a", "0", "length", "constructor", "__proto__");
    const path = fc.array(fc.oneof(key, fc.constantFrom(0, 1, 2 ** 32)), { minLength: 1, maxLength: 3 });
    const child = (outer, one) =>
      typeof outer === "object" && Array.isArray(outer) === (typeof one === "number")
        ? new Map(Object.entries(outer)).get(String(one))
        : undefined;
    return fuzz(
      300,
      fc.property(nested(fc.constantFrom("x", 0, false), key), path, (root, all) => {
        const expected = all.reduce(child, root);
        expect([valueAt(root, all), valueAt(JSON.stringify(root), all)]).toEqual([expected, expected]);
      }),
    );
  });
});

describe("references to objects", () => {
  const labels = mappingOf(fc.constantFrom("a", "a=1,b", "b", "__proto__"), fc.constantFrom("1", "1,b=1", ""), 2);
  const kind = fc.constantFrom("a.Table", "b.Table", "a.Key");
  const name = fc.constantFrom("x", "xy", "a.table", "constructor");
  const namespace = fc.constantFrom(undefined, "x", "team");
  const entry = fc
    .record({ kind, name, namespace, labels, controller: fc.constantFrom(undefined, "one") })
    .map((one) => ({ ...one, address: addressOf(one.kind, one.name, one.namespace) }));
  const entries = fc.uniqueArray(entry, { minLength: 1, selector: ({ address }) => address });
  const addressesOf = (some) => some.map(({ address }) => address);
  const asRegExp = (pattern: string) => new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`);

  it("find by a Ref or a Selector what a search of every object finds", () =>
    fuzz(
      200,
      fc.property(entries, entry, fc.boolean(), (all, wanted, matchControllerRef) => {
        const matches = (referring) => new Directory(all).lookUp(wanted, [wanted.kind], referring).matches;
        const near = all.filter((one) => one.kind === wanted.kind && one.namespace === wanted.namespace);
        const selected = near
          .filter((one) => Object.entries(wanted.labels).every(([key, value]) => one.labels[key] === value))
          .filter((one) => !matchControllerRef || one.controller === wanted.controller);
        expect(matches({ ref: { name: wanted.name } })).toEqual(
          addressesOf(near.filter((one) => one.name === wanted.name)),
        );
        expect(matches({ selector: { matchLabels: wanted.labels, matchControllerRef } })).toEqual(
          addressesOf(selected).sort(),
        );
      }),
    ));

  it("find by a short address or a pattern what a search of every object finds", () => {
    const text = textOf(["*", "*", "/", "x", "y", "Table/", "a.", "a.Key/", "team/", "constructor"], 4);
    return fuzz(
      300,
      fc.property(entries, text, (all, given) => {
        const isMeant = (one) => {
          const names = [one.name, one.namespace ? `${one.namespace}/${one.name}` : one.name];
          const forms = ["", `${one.kind}/`, `${one.kind.slice(2)}/`].flatMap((start) =>
            names.map((end) => start + end),
          );
          return forms
            .filter((form) => given.includes("/") || !form.includes("/"))
            .some((form) => asRegExp(given.toLowerCase()).test(form.toLowerCase()));
        };
        const exact = all.filter(({ address }) => address === given);
        const expected = addressesOf(exact.length > 0 ? exact : all.filter(isMeant));
        expect(new AddressResolver(addressesOf(all)).candidatesFor(given)).toEqual(expected);
      }),
    );
  });

  it("match wildcards as a regular expression does", () =>
    fuzz(
      500,
      fc.property(textOf([..."ab.**"], 5), textOf([..."aab."], 5), (pattern, text) => {
        expect(matchesWildcards(pattern, text)).toBe(asRegExp(pattern).test(text));
      }),
    ));
});
