import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import { StoreError } from "../../src/model/store.ts";
import type { Call } from "../../src/sandbox/index.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { capacity, index, ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const tables = (amount: number) => Array.from({ length: amount }, (_, at) => table(ON_DEMAND, { name: `table-${at}` }));
const serverFault = { error: { code: "InternalServerError", message: "oops", status: 500 } };
const forTable = (name: string) => (call: Call) => call.input.TableName === name;

describe("resources", () => {
  it("run concurrently, and one that waits holds no worker", async () => {
    const rig = new Rig({ rateLimits: false });
    const run = await rig.settle(tables(40));
    expect(new Set(run.accepted.map(({ at }) => at)).size).toBe(1);
    expect(rig.sandbox.tables()).toHaveLength(40);
  });

  it("all settle under DynamoDB's rate limit, with no failure shown", async () => {
    const rig = new Rig();
    const shown = new Set<string>();
    const run = await rig.settle(tables(40), {
      onEvent: (event) => event.type === "outcome" && shown.add(event.outcome.type),
    });
    expect([run.writes.length, run.refused.length > 0, [...shown].sort()]).toEqual([40, true, ["settled", "waiting"]]);
  });
});

describe("a permanent error", () => {
  it("is tried once in each apply, stops no other resource, and keeps its request id out of status", async () => {
    const rig = new Rig();
    const effect = {
      error: { code: "ValidationException", message: "not so (Request ID: 4KBNVRGD25RG1KEO9UT4V3FQDJ)" },
    };
    rig.sandbox.addFault({ match: { action: "CreateTable", when: forTable("table-0") }, times: Infinity, effect });
    for (const created of [2, 0]) {
      const run = await rig.apply(tables(3));
      expect([run.refused.length, run.writes.length]).toEqual([1, created]);
      expect(rig.condition("Synced", "table-0")?.message).toBe("CreateTable: ValidationException: not so.");
    }
    expect(rig.record("table-0")?.history).toEqual([expect.objectContaining({ requestId: expect.any(String) })]);
    expect(rig.record("table-0")?.external).toBeUndefined();
  });
});

describe("a passing error", () => {
  it("is sent once by the SDK, retried with growing delays, and given up after some minutes", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { action: "DescribeTable" }, times: Infinity, effect: serverFault });
    const run = await rig.apply([table()]);
    const times = run.calls.filter(({ action }) => action === "DescribeTable").map(({ at }) => at);
    const gaps = times.slice(1).map((at, before) => at - (times[before] ?? 0));
    expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
    expect([(gaps[0] ?? 0) >= SECOND, gaps.length < 10, run.elapsed <= 3 * MINUTE]).toEqual([true, true, true]);
    expect(rig.record()?.status.retry).toMatchObject({ attempts: times.length });
  });

  it("on a write is followed by a read, so that a write which did happen is not repeated", async () => {
    const rig = new Rig();
    await rig.settle([table(capacity(1))]);
    rig.sandbox.addFault({ match: { action: "UpdateTable" }, effect: serverFault });
    rig.sandbox.addFault({ match: { action: "UpdateTable" }, effect: "lose-reply" });
    const run = await rig.settle([table(capacity(2))]);
    expect(run.calls.filter((call) => call.write).map((call) => call.error?.code)).toEqual([
      "InternalServerError",
      undefined,
    ]);
  });
});

describe("a store that cannot be written", () => {
  it("stops every write to AWS", async () => {
    const rig = new Rig();
    const store = new MemoryStore("full");
    store.put = () => Promise.reject(new StoreError("the disk is full"));
    const run = await rig.apply(tables(2), { store });
    expect([run.calls.filter((call) => call.write), run.problems]).toEqual([
      [],
      expect.stringContaining("disk is full"),
    ]);
  });
});

describe("a run that is stopped", () => {
  it("records the write that has left, sends no other, and the next run goes on", async () => {
    const rig = new Rig();
    await rig.settle([table()]);
    const manifests = [table({ ...ON_DEMAND, globalSecondaryIndex: [index("a"), index("b")] })];
    const stop = new AbortController();
    const first = await rig.apply(manifests, { stop, onEvent: (event) => event.type === "wrote" && stop.abort() });
    expect([first.writes, first.settled, rig.condition("Synced")?.status]).toEqual([["UpdateTable"], false, "False"]);
    const second = await rig.settle(manifests);
    expect([second.writes, second.refused]).toEqual([["UpdateTable"], []]);
  });
});
