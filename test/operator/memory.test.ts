import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { shareEqual } from "../../src/operator/objects/share-equal.ts";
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
});
