// What the fuzzers share: the seed, awkward values, and ways to damage a valid input.

import fc from "fast-check";
import { expect } from "vitest";

/** A property whose cases are slow takes only a share of `RUNS`. */
export const runs = (usual: number, share = 1) => ({
  seed: Number(process.env.SEED ?? 1),
  numRuns: process.env.RUNS ? Math.ceil(Number(process.env.RUNS) * share) : usual,
});

const builtInMembers = () => [Object, Object.prototype, Array.prototype].map((one) => Reflect.ownKeys(one));

/** Checks a property, and that no case has polluted a prototype. */
export async function fuzz<Case>(usual: number, property: fc.IRawProperty<Case>, share = 1) {
  const before = builtInMembers();
  await fc.assert(property, runs(usual, share));
  expect(builtInMembers()).toEqual(before);
}

export const REFUSED = Symbol("refused");

/** What the message of a crash says, or one that shows a value badly. */
export const UNCLEAR = /^$|Cannot (read|convert)|is not a function|is not iterable|call stack|\[object Object\]/;

/** The result, or `REFUSED` for a clear error of the expected class that quotes no secret. Any other error is thrown. */
export function attempt<Result>(parse: () => Result, expected: abstract new (...args: never[]) => Error) {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof expected) || UNCLEAR.test(error.message) || error.message.includes(SECRET)) throw error;
    return REFUSED;
  }
}

export const SECRET = "hunter2";

export const INHERITED_KEYS = ["__proto__", "constructor", "prototype", "toString", "valueOf", "length"];
export const textOf = (pieces: readonly string[], maxLength = 8) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength });

/** Decoders treat long texts differently, and some drop a leading byte order mark. */
export const unicodeText = fc.oneof(
  textOf([..."a0 .,\"'\\[]{}$\n\0é😀\ufeff\ufffd"]),
  fc.string({ unit: "binary", maxLength: 4 }).map((start) => start + "x".repeat(300)),
  fc.constant("\ufeff".padEnd(300, "x")),
);
export const anyKey = fc.oneof(fc.constantFrom("a", "b", "0", ...INHERITED_KEYS), unicodeText);

/** Unlike `fc.dictionary`, it has a prototype, as what JSON.parse gives does. */
export const mappingOf = <Value>(key: fc.Arbitrary<string>, value: fc.Arbitrary<Value>, maxLength = 3) =>
  fc.array(fc.tuple(key, value), { maxLength }).map(Object.fromEntries);

/** Nests the leaves in lists and mappings. */
export function nested(leaf: fc.Arbitrary<unknown>, key = anyKey) {
  const withLevel = (inner) => fc.oneof(leaf, fc.array(inner, { maxLength: 3 }), mappingOf(key, inner));
  return withLevel(withLevel(withLevel(leaf)));
}

export const finiteNumber = fc
  .oneof(fc.integer(), fc.maxSafeInteger(), fc.double({ noNaN: true, noDefaultInfinity: true }))
  .map((number) => number + 0);
export const anyScalar = fc.oneof(unicodeText, finiteNumber, fc.constantFrom(null, true, false));

const deep = (levels: number) => JSON.parse("[".repeat(levels) + "]".repeat(levels));
const awkwardValue = fc.oneof(
  fc.constantFrom(null, true, false, 0, -1, 0.5, 2 ** 32, 2 ** 63, 1e308, "", "*", "\ud800", ...INHERITED_KEYS),
  fc.constantFrom([], {}, [null], [[]], { toString: 1, valueOf: 1 }, JSON.parse('{"__proto__":{"a":1}}'), deep(150)),
);

export const containersOf = (value) =>
  typeof value === "object" && value ? [value, ...Object.values(value).flatMap(containersOf)] : [];

const edit = fc.record({
  action: fc.constantFrom("drop", "retype", "retype", "add", "copy"),
  place: fc.noBias(fc.nat()),
  source: fc.noBias(fc.nat()),
  key: fc.constantFrom(...INHERITED_KEYS, ""),
  value: awkwardValue,
});

/** Copies of JSON mappings, with a few members dropped, retyped, added, or copied from elsewhere in them. */
export function damagedJson<Value>(valid: fc.Arbitrary<Value>): fc.Arbitrary<Value> {
  return fc.tuple(valid, fc.array(edit, { minLength: 1, maxLength: 3 })).map(([original, edits]) => {
    const root = JSON.parse(JSON.stringify(original));
    const members = containersOf(root).flatMap((holder) => Object.keys(holder).map((name) => [holder, name]));
    for (const { action, place, source, key, value } of edits) {
      const [holder, name] = members[place % members.length] ?? [root, key];
      const [otherHolder, otherName] = members[source % members.length] ?? [root, key];
      const put = structuredClone(
        action === "copy" && Object.hasOwn(otherHolder, otherName) ? otherHolder[otherName] : value,
      );
      if (Array.isArray(holder))
        holder.splice(Number(name), action === "add" ? 0 : 1, ...(action === "drop" ? [] : [put]));
      else if (action === "drop") delete holder[name];
      else
        Object.defineProperty(holder, action === "add" ? key : name, {
          value: put,
          enumerable: true,
          configurable: true,
          writable: true,
        });
    }
    return root;
  });
}

const splices = <Piece>(piece: fc.Arbitrary<Piece>) =>
  fc.array(
    fc.record({
      place: fc.noBias(fc.nat()),
      length: fc.nat(4),
      action: fc.constantFrom("replace", "replace", "repeat", "cut"),
      piece,
    }),
    { minLength: 1, maxLength: 3 },
  );

function spliced(text: string, { place, length, action, piece }): string {
  const at = place % (text.length + 1);
  if (action === "cut") return text.slice(0, at);
  return (
    text.slice(0, at) + (action === "repeat" ? text.slice(at, at + length).repeat(3) : piece) + text.slice(at + length)
  );
}

/** Texts that are cut short, or in which a few characters are repeated, or replaced by a piece of the syntax. */
export function damagedText(valid: fc.Arbitrary<string>, syntax: readonly string[]) {
  const piece = fc.constantFrom("", ...syntax, "\ud800", "\n", "\0", "__proto__", "9".repeat(400));
  return fc.tuple(valid, splices(piece)).map(([text, all]) => all.reduce(spliced, text));
}

export function damagedBytes(valid: fc.Arbitrary<Uint8Array>) {
  const piece = fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes).toString("latin1"));
  return fc
    .tuple(valid, splices(piece))
    .map(([bytes, all]) => Buffer.from(all.reduce(spliced, Buffer.from(bytes).toString("latin1")), "latin1"));
}
