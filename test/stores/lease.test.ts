import { describe, expect, it } from "vitest";
import { eventually } from "../support/cli.ts";
import { withStateTable } from "./dynalite.ts";
import { ADDRESS, largeRecord, record } from "./records.ts";

const START = Date.UTC(2030, 0, 1);
const isHead = ({ key }) => key.startsWith("record#");

/** Its timers fire only in `run`, so moving `wall` or `steady` alone is a stall. */
function clockAt(seconds = 0) {
  const sleepers = new Set<{ at: number; wake: () => void }>();
  const clock = {
    wall: seconds * 1000,
    steady: 0,
    now: () => START + clock.wall,
    monotonic: () => clock.steady,
    sleep: (delay: number, signal: AbortSignal) =>
      new Promise<void>((resolve) => {
        const wake = () => {
          sleepers.delete(sleeper);
          resolve();
        };
        const sleeper = { at: clock.steady + delay, wake };
        sleepers.add(sleeper);
        signal.addEventListener("abort", wake);
      }),
    untilAsleepFor: (delay: number) =>
      eventually(() => expect([...sleepers].map(({ at }) => at - clock.steady)).toEqual([delay * 1000])),
    run: async (delay: number) => {
      await clock.untilAsleepFor(delay);
      clock.wall += delay * 1000;
      clock.steady += delay * 1000;
      for (const { wake } of sleepers) wake();
      await new Promise(setImmediate);
    },
  };
  return clock;
}

describe("a lease", () => {
  it("goes to one of several writers that start together, on a table that none has made", async (test) => {
    const { open } = await withStateTable(test);
    const results = await Promise.allSettled([1, 2, 3, 4].map(() => open({ clock: clockAt() })));
    const refusals = results.flatMap((result) => (result.status === "rejected" ? [result.reason.message] : []));
    expect(refusals).toEqual(Array(3).fill(expect.stringMatching(/Another evenkeel.*expires at 2030-01-01.00:00:30/)));
  });

  it("lasts for as long as it is renewed, though one renewal fails", async (test) => {
    const { open, network } = await withStateTable(test);
    const clock = clockAt();
    const store = await open({ clock });
    network.dispositionOf = () => "deny";
    await clock.run(10);
    await clock.untilAsleepFor(1);
    network.dispositionOf = () => undefined;
    for (const delay of [1, 10, 10, 10]) await clock.run(delay);
    await clock.untilAsleepFor(10);
    await expect(open({ clock: clockAt(70) })).rejects.toThrow("Another evenkeel");
    await store.put(record(1), undefined);
    expect(await store.list()).toHaveLength(1);
  });

  it("is lost before its term ends when a renewal hangs", async (test) => {
    const { open, holdNext } = await withStateTable(test);
    const clock = clockAt();
    const store = await open({ clock });
    const held = holdNext(({ key }) => key === "lease");
    await clock.run(10);
    await held;
    await clock.run(15);
    expect(store.lost.reason.message).toMatch(/lease.*was lost: it was not renewed in time/);
  });

  it("is lost at the next renewal to a writer whose clock is ahead, and is not released from under it", async (test) => {
    const { open } = await withStateTable(test);
    const clock = clockAt();
    const store = await open({ clock });
    await open({ clock: clockAt(60) });
    await clock.run(10);
    await eventually(() => expect(store.lost.reason.message).toContain("another evenkeel has taken it"));
    await store.close();
    await expect(open({ clock: clockAt(61) })).rejects.toThrow("Another evenkeel");
  });
});

describe("a stalled holder", () => {
  it.for(["wall", "steady"])("sends nothing more once its %s clock nears the end of the term", async (which, test) => {
    const { open, calls } = await withStateTable(test);
    const clock = clockAt();
    const store = await open({ clock });
    const revision = await store.put(record(1), undefined);
    calls.length = 0;
    clock[which] = 26_000;
    await expect(store.put(record(2), revision)).rejects.toThrow(/lease.*was lost/);
    clock[which] = 0;
    await expect(store.remove(ADDRESS, revision)).rejects.toThrow(/lease.*was lost/);
    expect(calls).toEqual([]);
  });

  it("is not told that a write succeeded if the lease ran out meanwhile", async (test) => {
    const { open, holdNext } = await withStateTable(test);
    const clock = clockAt();
    const store = await open({ clock });
    const held = holdNext(isHead);
    const writing = store.put(record(1), undefined);
    const resume = await held;
    clock.wall = 26_000;
    resume();
    await expect(writing).rejects.toThrow(/lease.*was lost/);
  });

  it.for(["put", "remove"])("has a %s that is on its way refused after a takeover", async (action, test) => {
    const { open, holdNext } = await withStateTable(test);
    const stalled = await open({ clock: clockAt() });
    const revision = await stalled.put(record(1), undefined);
    const held = holdNext(isHead);
    const late = action === "put" ? stalled.put(record(9), revision) : stalled.remove(ADDRESS, revision);
    const resume = await held;
    const next = await open({ clock: clockAt(31) });
    resume();
    await expect(late).rejects.toThrow("changed by someone else");
    expect(await next.list()).toEqual([{ record: record(1), revision }]);
    await next.put(record(2), revision);
  });

  it("is fenced by the writer after one whose takeover failed", async (test) => {
    const { open, network } = await withStateTable(test);
    const stalled = await open({ clock: clockAt() });
    const revision = await stalled.put(record(1), undefined);
    network.dispositionOf = ({ action }) => (action === "UpdateItem" ? "deny" : undefined);
    await expect(open({ clock: clockAt(31) })).rejects.toThrow("dynamodb:UpdateItem");
    network.dispositionOf = () => undefined;
    await open({ clock: clockAt(32) });
    await expect(stalled.put(record(9), revision)).rejects.toThrow("changed by someone else");
  });

  it("has the chunks of its unfinished write deleted, and no others", async (test) => {
    const { open, holdNext, keys } = await withStateTable(test);
    const stalled = await open({ clock: clockAt() });
    const revision = await stalled.put(largeRecord(1), undefined);
    const before = await keys();
    const held = holdNext(isHead);
    const late = stalled.put(largeRecord(9), revision);
    const resume = await held;
    expect((await keys()).length).toBeGreaterThan(before.length);
    await open({ clock: clockAt(31) });
    resume();
    await expect(late).rejects.toThrow("changed by someone else");
    expect(await keys()).toEqual(before);
  });

  it("leaves a whole record, not a broken one, when its first write of it lands late", async (test) => {
    const { open, holdNext } = await withStateTable(test);
    const stalled = await open({ clock: clockAt() });
    const held = holdNext(isHead);
    const late = stalled.put(largeRecord(7), undefined);
    const resume = await held;
    const next = await open({ clock: clockAt(31) });
    resume();
    await late;
    expect((await next.list()).map((stored) => stored.record.generation)).toEqual([7]);
  });
});
