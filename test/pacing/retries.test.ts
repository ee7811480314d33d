import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import { capacity, ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const DENIED = { error: { code: "AccessDeniedException", message: "not you (Request ID: ABC123)" } };
const BROKEN = { error: { code: "InternalServerError", message: "oops", status: 500 } };
const withRetrySettings = (annotations: Record<string, string>, fields: object = ON_DEMAND) => [
  table({ ...fields }, { annotations }),
];

function failing(effect: typeof DENIED, action = "CreateTable") {
  const rig = new Rig();
  const removeFault = rig.sandbox.addFault({ match: { action }, times: Infinity, effect });
  const tries = () => rig.sandbox.calls.filter((call) => call.action === action).map(({ at }) => at);
  const gaps = () => tries().flatMap((at, index, all) => (index === 0 ? [] : at - (all[index - 1] ?? 0)));
  return { rig, removeFault, tries, gaps };
}

describe("a permanent error", () => {
  it.each(["CreateTable", "DescribeTable"])(
    "in %s is tried at most 24 times a day, restarts included",
    async (action) => {
      const { rig, tries } = failing(DENIED, action);
      for (let restart = 0; restart < 36; restart++) await rig.watch([table()], () => rig.clock.sleep(40 * MINUTE));
      expect(tries().length).toBeLessThanOrEqual(24);
      expect(tries().length).toBeGreaterThan(12);
    },
  );

  it("is tried again at once when the spec or the credentials change", async () => {
    const { rig, tries } = failing(DENIED);
    await rig.watch([table()], async (update) => {
      for (const [next, newCredentials] of [
        [table(), false],
        [table(capacity(1)), false],
        [table(capacity(1)), true],
      ] as const) {
        await rig.clock.sleep(MINUTE);
        await update([next], newCredentials);
      }
      await rig.clock.sleep(MINUTE);
    });
    expect(tries().map((at) => (at - (tries()[0] ?? 0)) / MINUTE)).toEqual([0, 2, 3]);
  });
});

describe("a restart of watch", () => {
  it.each([
    ["ExpiredTokenException", 2],
    ["AccessDeniedException", 1],
  ])("after %s makes %i tries in all", async (code, expected) => {
    const { rig, tries } = failing({ error: { code, message: "no" } });
    for (const _ of [1, 2]) await rig.watch([table()], () => rig.clock.sleep(MINUTE));
    expect(tries()).toHaveLength(expected);
  });
});

describe("errors that alternate", () => {
  it.each([BROKEN.error, { code: "ResourceInUseException", message: "busy" }])(
    "throttling and $code end apply, with an error shown",
    async (error) => {
      const rig = new Rig();
      let turn = 0;
      const throttled = { code: "ThrottlingException", message: "Rate exceeded" };
      rig.sandbox.addFault({
        match: { action: "CreateTable", when: () => turn++ % 2 === 0 },
        times: Infinity,
        effect: { error: throttled },
      });
      rig.sandbox.addFault({ match: { action: "CreateTable" }, times: Infinity, effect: { error } });
      const run = await rig.apply([table()]);
      expect([run.elapsed < 10 * MINUTE, run.refused.length < 40, rig.condition("Synced")?.reason]).toEqual([
        true,
        true,
        "ReconcileError",
      ]);
    },
  );
});

describe("retry-after", () => {
  it("on a failed update does not hold up a destroy", async () => {
    const { rig } = failing(DENIED, "UpdateTable");
    await rig.settle([table(capacity(1))]);
    await rig.apply(withRetrySettings({ "evenkeel.dev/retry-after": "never" }, capacity(2)));
    expect((await rig.destroy()).writes).toEqual(["DeleteTable"]);
  });

  const slow = { "evenkeel.dev/retry-after": "30m" };

  it.each([DENIED, BROKEN])(
    "leaves no shorter gap, across polls, restarts and applies: $error.code",
    async (effect) => {
      const { rig, gaps } = failing(effect);
      const manifests = withRetrySettings({ ...slow, "crossplane.io/poll-interval": "1m" });
      for (let round = 0; round < 30; round++) {
        await rig.watch(manifests, () => rig.clock.sleep(7 * MINUTE));
        expect((await rig.apply(manifests)).elapsed).toBeLessThan(MINUTE);
      }
      expect(gaps().length).toBeGreaterThan(4);
      expect(Math.min(...gaps())).toBeGreaterThanOrEqual(30 * MINUTE);
      expect(Math.max(...gaps())).toBeLessThan(32 * MINUTE);
    },
  );

  it("is lifted by a changed spec, by each new reconcile request and by --retry-now", async () => {
    const { rig, tries } = failing(DENIED);
    const requested = withRetrySettings({ ...slow, "crossplane.io/reconcile-requested-at": "1" }, capacity(1));
    const counts = [];
    for (const [manifests, retryNow] of [
      [withRetrySettings(slow)],
      [withRetrySettings(slow)],
      [withRetrySettings(slow, capacity(1))],
      [requested],
      [requested],
      [requested, true],
    ] as const) {
      await rig.apply(manifests, { retryNow });
      counts.push(tries().length);
    }
    expect(counts).toEqual([1, 1, 2, 3, 3, 4]);
    expect(rig.record()?.status.lastHandledReconcileAt).toBe("1");
  });

  it("never means one try", async () => {
    const { rig, tries } = failing(BROKEN);
    await rig.watch(withRetrySettings({ "evenkeel.dev/retry-after": "never" }), () => rig.clock.sleep(DAY));
    expect([tries().length, rig.record()?.status.retry?.nextAttemptAt]).toEqual([1, undefined]);
  });

  it("keeps the real error and the true readiness in the status while it waits", async () => {
    const { rig, removeFault, tries } = failing(DENIED, "UpdateTable");
    await rig.settle([table(capacity(1))]);
    await rig.watch(withRetrySettings(slow, capacity(2)), async () => {
      await rig.clock.sleep(HOUR + MINUTE);
      const writes = rig.store.writes;
      await rig.clock.sleep(25 * MINUTE);
      const time = (at = 0) => new Date(Math.ceil(at / SECOND) * SECOND).toISOString().replace(/\.\d+/, "");
      const synced = {
        status: "False",
        message: expect.stringMatching(/^UpdateTable: AccessDeniedException: not you\. Allow/),
      };
      expect([rig.condition("Ready")?.status, rig.condition("Synced"), rig.store.writes]).toMatchObject([
        "True",
        synced,
        writes,
      ]);
      expect(rig.record()?.status.retry).toMatchObject({
        attempts: 3,
        lastSyncFailed: time(tries()[2]),
        lastSyncFailedCondition: synced,
        nextAttemptAt: time((tries()[2] ?? 0) + 30 * MINUTE),
      });
      removeFault();
      await rig.clock.sleep(10 * MINUTE);
    });
    expect([rig.table().description.ProvisionedThroughput?.ReadCapacityUnits, rig.record()?.status.retry]).toEqual([
      2,
      undefined,
    ]);
  });
});

describe("retry-max-delay", () => {
  it.each([DENIED, BROKEN])("caps the gap after $error.code", async (effect) => {
    const { rig, gaps } = failing(effect);
    await rig.watch(withRetrySettings({ "evenkeel.dev/retry-max-delay": "2m" }), () => rig.clock.sleep(HOUR));
    expect(Math.max(...gaps())).toBe(120 * SECOND);
  });
});
