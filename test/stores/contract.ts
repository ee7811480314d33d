import { describe, expect, it, type TestContext } from "vitest";
import { digestOf } from "../../src/model/json.ts";
import { type Store, StoreError, type StoreReader } from "../../src/model/store.ts";
import { ADDRESS, largeRecord, record } from "./records.ts";

/** One state, empty at first. */
export interface State {
  /** The id is for a state that is new. */
  open(newStackId: string): Store | Promise<Store>;
  read(): StoreReader | Promise<StoreReader>;
}

/** What a store may lack. */
interface Traits {
  /** It keeps out a second writer by itself. */
  readonly exclusive?: boolean;
  /** It checks the shape of what it reads. */
  readonly checked?: boolean;
}

/** What every store must do. */
export function storeContract(
  name: string,
  newState: (test: TestContext) => State | Promise<State>,
  { exclusive = true, checked = true }: Traits = {},
) {
  const contract = (behaviour: string, body: (store: Store, state: State) => Promise<void>) =>
    it(behaviour, async (test) => {
      const state = await newState(test);
      const store = await state.open("first");
      await body(store, state).finally(() => store.close());
    });
  const read = async (state: State) => {
    const reader = await state.read();
    return reader.list().finally(() => reader.close());
  };

  describe(name, () => {
    contract("changes nothing unless the revision is the expected one", async (store) => {
      const first = await store.put(record(1), undefined);
      await expect(store.put(record(9), undefined)).rejects.toThrow(StoreError);
      const second = await store.put(record(2), first);
      await expect(store.put(record(9), first)).rejects.toThrow(StoreError);
      await expect(store.remove(ADDRESS, first)).rejects.toThrow(StoreError);
      expect(await store.list()).toEqual([{ record: record(2), revision: second }]);
    });

    contract("takes a removed record for one that never was", async (store) => {
      const revision = await store.put(record(1), undefined);
      await store.remove(ADDRESS, revision);
      await expect(store.put(record(9), revision)).rejects.toThrow(StoreError);
      await expect(store.remove(ADDRESS, revision)).rejects.toThrow(StoreError);
      expect(await store.list()).toEqual([]);
      await store.put(record(2), undefined);
      expect(await store.list()).toMatchObject([{ record: record(2) }]);
    });

    // The stores of the command line, to which saved plans are applied.
    if (exclusive)
      contract("keeps its plan key, and has a new tombstone after each removal", async (store, state) => {
        const seen = [await store.metadata?.()];
        for (const generation of [1, 2]) {
          await store.remove(ADDRESS, await store.put(record(generation), undefined));
          const reader = await state.read();
          seen.push(await reader.metadata?.().finally(() => reader.close()));
        }
        expect(new Set(seen.map((metadata) => metadata?.tombstones.get(ADDRESS))).size).toBe(3);
        expect([...new Set(seen.map((metadata) => metadata?.planKey))]).toEqual([expect.stringMatching(/.{16}/)]);
      });

    contract("accepts one of several writes that expect the same revision", async (store) => {
      const revision = await store.put(record(1), undefined);
      const results = await Promise.allSettled([2, 3, 4].map((generation) => store.put(record(generation), revision)));
      const accepted = results.flatMap((result, at) =>
        result.status === "fulfilled" ? [{ record: record(at + 2), revision: result.value }] : [],
      );
      expect(accepted).toHaveLength(1);
      expect(await store.list()).toEqual(accepted);
    });

    contract("keeps apart addresses that begin alike", async (store) => {
      const addresses = [ADDRESS, `${ADDRESS}-2`, `${ADDRESS}/orders`, `${ADDRESS}#old`];
      const [revision] = await Promise.all(addresses.map((address) => store.put(record(1, address), undefined)));
      await store.remove(ADDRESS, revision);
      expect((await store.list()).map((stored) => stored.record.address).sort()).toEqual(addresses.slice(1).sort());
    });

    contract("holds a record of several megabytes as it grows and shrinks", async (store) => {
      let revision: string | undefined;
      for (const next of [largeRecord(1), largeRecord(2, 5_000_000), record(3)]) {
        revision = await store.put(next, revision);
        expect(digestOf(await store.list())).toBe(digestOf([{ record: next, revision }]));
      }
    });

    contract("lists every record of a state that is too large for one reply", async (store) => {
      for (let at = 0; at < 12; at++) await store.put(largeRecord(1, 200_000, `${ADDRESS}-${at}`), undefined);
      expect((await store.list()).length).toBe(12);
    });

    contract("shows a reader each write, while the writer is open", async (store, state) => {
      const revision = await store.put(record(1), undefined);
      expect(await read(state)).toEqual([{ record: record(1), revision }]);
      await store.remove(ADDRESS, revision);
      expect(await read(state)).toEqual([]);
    });

    it("keeps its records, their revisions and its stack id for the next writer", async (test) => {
      const state = await newState(test);
      const first = await state.open("first");
      const revision = await first.put(record(1), undefined);
      await first.close();
      const second = await state.open("second");
      await second.put(record(2), revision);
      await second.close();
      expect([second.stackId, await read(state)]).toMatchObject(["first", [{ record: record(2) }]]);
    });

    if (exclusive) {
      contract("keeps out a second writer, and says who the first is", async (_store, state) => {
        await expect(async () => state.open("second")).rejects.toThrow(`Another evenkeel (process ${process.pid}`);
      });
    }

    if (checked) {
      contract("names the address and the field of a malformed record", async (store, state) => {
        await store.put({ ...record(1), policies: { ...record(1).policies, protect: "yes" } }, undefined);
        await expect(store.list()).rejects.toThrow(StoreError);
        await expect(read(state)).rejects.toThrow(`${ADDRESS} is malformed (policies.protect`);
      });
    }
  });
}
