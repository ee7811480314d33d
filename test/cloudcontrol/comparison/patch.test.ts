import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compare, drift, patched, tags, widget } from "./widget.ts";

const OWNER = { "evenkeel.dev/owner": "stack/intent" };
const patchOf = async (desired, live, options) => (await compare(desired, live, options)).patchFor();

describe("a patch", () => {
  it("touches only what differs, and adds what is absent", async () => {
    const desired = { Name: "a", Size: "2", Stream: { View: "new", Shards: 1 } };
    expect(await patchOf(desired, { Name: "a", Arn: "arn", Stream: { View: "old", Shards: 1 } })).toEqual([
      { op: "add", path: "/Size", value: 2 },
      { op: "replace", path: "/Stream/View", value: "new" },
    ]);
  });

  it("escapes keys", async () => {
    expect(await patchOf({ Settings: { "a/b~": 1 } }, { Settings: {} })).toEqual([
      { op: "add", path: "/Settings/a~1b~0", value: 1 },
    ]);
  });

  it("replaces a list whole, with others' members and without read-only parts", async () => {
    const live = {
      Indexes: [
        { IndexName: "theirs", Status: "ACTIVE" },
        { IndexName: "i", Read: 1, Write: 7 },
      ],
    };
    expect(await patchOf({ Indexes: [{ IndexName: "i", Read: 2 }] }, live)).toEqual([
      { op: "replace", path: "/Indexes", value: [{ IndexName: "theirs" }, { IndexName: "i", Read: 2, Write: 7 }] },
    ]);
  });

  it("carries one member's change at a time, and remembers the removal still to come", async () => {
    const live = { Indexes: [{ IndexName: "old" }] };
    const desired = { Indexes: [{ IndexName: "new" }] };
    const first = await compare(desired, live, { before: live });
    const addition = first.changes.filter(({ path }) => path === "Indexes[new]");
    const next = patched(live, first.patchFor(addition));
    expect(next.Indexes).toEqual([{ IndexName: "old" }, { IndexName: "new" }]);
    expect(await drift(desired, next, { owned: first.ownedAfter(addition) })).toEqual(["Indexes[old]"]);
  });

  it("sends an exempt path at its live value", async () => {
    const index = (Read, Write) => ({ Indexes: [{ IndexName: "i", Read, Write }] });
    const result = await compare(index(1, 2), index(50, 1), { leaveAlone: (path) => path.endsWith(".Read") });
    expect(result.leftAlone).toEqual([{ path: "Indexes[i].Read", from: 50, to: 1 }]);
    expect(patched(index(50, 1), result.patchFor())).toEqual(index(50, 2));
  });

  it("sets or removes the owner tag only when asked", async () => {
    const live = { Tags: tags({ a: "1", ...OWNER }) };
    const result = await compare({}, live);
    expect(result.patchFor([], { ownerTag: "stack/intent" })).toEqual([]);
    expect(patched(live, result.patchFor([], { ownerTag: null }))).toEqual({ Tags: tags({ a: "1" }) });
    expect(widget.tagsOf(patched(live, result.patchFor([], { ownerTag: "b" })))["evenkeel.dev/owner"]).toBe("b");
  });
});

describe("write-only values", () => {
  const before = { Size: 1, Password: "first-secret", Seed: "seed", Users: [{ Name: "u", Password: "user-secret" }] };
  const live = { Size: 1, Users: [{ Name: "u" }] };

  it("cause no write by themselves, even when the read masks them", async () => {
    expect(await patchOf(before, { ...live, Password: "x", Script: "****" }, { before })).toEqual([]);
  });

  it("are added again to every patch, unless create-only", async () => {
    expect(await patchOf({ ...before, Size: 2 }, live, { before })).toEqual([
      { op: "replace", path: "/Size", value: 2 },
      { op: "add", path: "/Password", value: "first-secret" },
      { op: "add", path: "/Users", value: before.Users },
    ]);
  });

  it("change by hash, and never show", async () => {
    const Users = [...before.Users, { Name: "v", Password: "third-secret" }];
    const result = await compare({ ...before, Password: "second-secret", Seed: "other", Users }, live, { before });
    expect(result.changes.map(({ path }) => path)).toEqual(["Password", "Seed", "Users[v]"]);
    expect(result.replace.map(({ path }) => path)).toEqual(["Seed"]);
    expect(JSON.stringify(result)).not.toMatch(/secret|other/);
  });

  it("are sent when first declared, but not on adoption", async () => {
    expect(await drift({ Size: 1, Password: "p" }, live, { before: { Size: 1 } })).toEqual(["Password"]);
    expect(await drift({ Size: 1, Password: "p" }, live)).toEqual([]);
  });
});

describe("what the manifest no longer declares", () => {
  const after = async (before, desired, live = before) => patched(live, await patchOf(desired, live, { before }));

  it("goes, while others' tags, AWS's and the owner tag stay", async () => {
    const others = { b: "2", "aws:c": "3", ...OWNER };
    const live = { Note: "n", Size: 1, Tags: tags({ a: "1", ...others }) };
    expect(await after({ Note: "n", Tags: tags({ a: "1" }) }, {}, live)).toEqual({ Size: 1, Tags: tags(others) });
  });

  it("goes from a map, a document and a member without a name", async () => {
    expect(await after({ Settings: { a: 1 } }, {}, { Settings: { a: 1, b: 2 } })).toEqual({ Settings: { b: 2 } });
    expect(await after({ Policy: '{"a":1,"b":2}' }, { Policy: '{"a":1}' })).toEqual({ Policy: '{"a":1}' });
    const live = { Rules: [{ Port: 1, Note: "n", Weight: 3 }] };
    expect(await after({ Rules: [{ Port: 1, Note: "n" }] }, { Rules: [{ Port: 1 }] }, live)).toEqual({
      Rules: [{ Port: 1, Weight: 3 }],
    });
  });

  it("goes from a list whose members had no names", async () => {
    expect(await after({ Users: [{ Group: "g" }] }, { Users: [] })).toEqual({ Users: [] });
  });

  it("takes with it an object that requires it", async () => {
    expect(await after({ Stream: { View: "v" } }, {}, { Stream: { View: "v", Shards: 1 } })).toEqual({});
  });

  it("is no longer managed, and stays, if it is the default, create-only, a protection, or now initial", async () => {
    const before = { Timeout: 30, Zone: "z", DeletionProtection: true, Indexes: [{ IndexName: "i", Read: 1 }] };
    const result = await compare({}, before, { before, initial: { Indexes: before.Indexes } });
    expect(result).toMatchObject({ changes: [], owned: [] });
  });

  it("is removed only once when AWS keeps returning it", async () => {
    const first = await compare({}, { Size: 5 }, { before: { Size: 5 } });
    expect(first.patchFor()).toEqual([{ op: "remove", path: "/Size" }]);
    expect(first.ownedAfter([])).toEqual(["Size"]);
    expect(await drift({}, { Size: 5 }, { owned: first.owned })).toEqual([]);
  });
});

it("settles any edit with one patch, and keeps what others own", async () => {
  const [word, count] = [fc.constantFrom("a", "b", "c.d", "e]"), fc.integer({ min: 0, max: 2 })];
  const some = (model, requiredKeys = []) => fc.record(model, { requiredKeys, noNullPrototype: true });
  const state = some({
    Size: count,
    Public: fc.boolean(),
    Stream: some({ View: word, Shards: count }, ["View"]),
    Settings: fc.dictionary(word, fc.oneof(count, fc.array(word, { maxLength: 2 })), { noNullPrototype: true }),
    Subnets: fc.array(word, { maxLength: 3 }),
    Hops: fc.array(word, { maxLength: 3 }),
    Rules: fc.array(some({ Port: count, Cidr: word, Weight: count }), { maxLength: 3 }),
    Indexes: fc.uniqueArray(some({ IndexName: word, Read: count, Write: count }, ["IndexName"]), {
      selector: (index) => index.IndexName,
    }),
    Tags: fc.dictionary(word, word).map(tags),
  });
  const property = fc.asyncProperty(state, state, state, async (before, drifted, desired) => {
    const Tags = [...(drifted.Tags ?? []), ...tags({ theirs: "1", ...OWNER })];
    const Indexes = [{ IndexName: "theirs", Read: 9, Status: "ACTIVE" }, ...(drifted.Indexes ?? [])];
    const live = { ...drifted, Arn: "arn", Note: "theirs", Tags, Indexes };
    const first = await compare(desired, live, { before });
    const next = patched(live, first.patchFor());
    expect(first.patchFor().length > 0).toBe(first.changes.length > 0);
    expect(await drift(desired, next, { owned: first.owned })).toEqual([]);
    expect(next).toMatchObject({ Arn: "arn", Note: "theirs" });
    expect(widget.tagsOf(next)).toMatchObject({ theirs: "1", ...OWNER });
    expect(next.Indexes[0]).toMatchObject({ IndexName: "theirs", Read: 9 });
  });
  await fc.assert(property, { seed: 20_260_801, numRuns: 1000 });
});
