import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { systemClock } from "../../src/model/clock.ts";
import { SENSITIVE } from "../../src/model/sensitive.ts";
import { shareEqual } from "../../src/operator/objects/share-equal.ts";
import { ClusterStore } from "../../src/operator/store/cluster-store.ts";
import { RecordCache } from "../../src/operator/store/record-cache.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

describe("sharing equal parts", () => {
  const key = fc.constantFrom("a", "b", "length", "0", "__proto__");
  const value = fc.anything({
    key,
    values: [fc.constantFrom(0, -0, 1, "a", null, undefined)],
    maxKeys: 3,
    maxDepth: 3,
    withDate: true,
  });

  it("changes neither value, nor the order of their keys", () => {
    const property = fc.property(value, value, (one, other) => {
      const before = [fc.stringify(one), fc.stringify(other)];
      expect([fc.stringify(shareEqual(one, other)), fc.stringify(other)]).toEqual(before);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it("reuses what is equal, and nothing else", () => {
    const like = { keys: { hash: ["id"] }, tags: { team: "a" }, noted: { [Symbol("note")]: 1 } };
    const shared = shareEqual({ keys: { hash: ["id"] }, tags: { team: "b" }, noted: {} }, like);
    expect(Object.keys(like).filter((name) => shared[name] === like[name])).toEqual(["keys"]);
  });
});

describe("the cache of records", () => {
  const recordOf = (given = {}) => ({ address: "busy", kind: "Thing", status: {}, failures: {}, ...given });

  it("gives back each record as it was, however often it has been compressed", async () => {
    const rig = new Rig();
    await rig.settle(
      ["orders", "carts", "users"].map((name) =>
        table({ ...ON_DEMAND, tags: { name: `${name} \u65e5\u672c` } }, { name }),
      ),
    );
    const [records, cache] = [rig.store.records(), new RecordCache(1)];
    const entries = records.map((record) => cache.add(record, "1"));
    for (let round = 0; round < 2; round++) expect(entries.map(({ record }) => record)).toEqual(records);
    expect(entries[2].compressed.length).toBeLessThan(JSON.stringify(records[2]).length / 5);
  });

  it("keeps the very object of outputs that are concealed, since errors are concealed by what it stands for", () => {
    const [cache, record] = [new RecordCache(1), recordOf({ status: { atProvider: { password: SENSITIVE } } })];
    const entry = cache.add(record, "1");
    cache.add(recordOf(), "2");
    expect(entry.record.status.atProvider).toBe(record.status.atProvider);
  });

  it("keeps no record's private state in the dictionary, which outlasts it", () => {
    const [cache, record] = [new RecordCache(1), recordOf({ external: { privateState: { state: "hunter2" } } })];
    const entry = cache.add(record, "1");
    cache.add(recordOf(), "2");
    expect([entry.dictionary.includes("hunter2"), entry.record]).toEqual([false, record]);
  });

  it("gives no room to versions that were replaced or removed, which stay readable", async () => {
    let version = 0;
    const secrets = { clock: systemClock, write: async () => String(++version), remove: async () => undefined };
    const store = new ClusterStore(secrets, "stack", new RecordCache(3));
    await store.put(recordOf({ address: "quiet" }), undefined);
    const versions = [];
    for (const generation of [0, 1, 2, 3, 4, 5]) {
      const revision = await store.put(recordOf({ generation }), versions.at(-1)?.revision);
      versions.push(store.compact("busy"));
      if (generation % 2 === 1) await store.remove("busy", revision);
    }
    expect(store.compact("quiet").compressed).toBeUndefined();
    expect(versions.map(({ record }) => record.generation)).toEqual([0, 1, 2, 3, 4, 5]);
  });
});
