import { describe, expect, it } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { unit } from "../support/organizations.ts";
import { Rig } from "../support/rig.ts";
import { BROKEN, isHealthy, tables } from "./support.ts";

const since = (rig: Rig, time: number, action?: string) =>
  rig.sandbox.calls.filter((call) => call.at >= time && (action ?? call.action) === call.action);

describe("a rate limiter", () => {
  it("finds DynamoDB's one change a second: 200 tables in 260 s, with under a tenth of the creates throttled", async () => {
    const rig = new Rig();
    const run = await rig.settle(tables(200));
    expect(rig.sandbox.tables()).toHaveLength(200);
    expect(run.elapsed).toBeLessThanOrEqual(260 * SECOND);
    expect(run.refused.length / (run.refused.length + 200)).toBeLessThan(0.1);
  });

  it("keeps to --rate-limit, for one action or for a whole service", async () => {
    for (const action of ["CreateTable", undefined]) {
      const rig = new Rig({ rateLimits: false });
      const run = await rig.settle(tables(6), { rateLimits: [{ service: "dynamodb", action, perSecond: 0.5 }] });
      const times = run.calls
        .filter((call) => call.service === "dynamodb" && (action ?? call.action) === call.action)
        .map(({ at }) => at);
      expect(Math.min(...times.slice(1).map((at, before) => at - (times[before] ?? 0)))).toBe(2 * SECOND);
    }
  });
});

describe("an organization's writes", () => {
  it("stay spaced apart when the store is slow to record one of them", async () => {
    class SlowStore extends Rig {
      #wasSlow = false;
      protected override async persist<Result>(write: () => Promise<Result>) {
        const result = await write();
        const isIntent = this.store.records().some(({ external }) => external?.sent);
        if (isIntent && !this.#wasSlow) {
          this.#wasSlow = true;
          await this.clock.sleep(200);
        }
        return result;
      }
    }
    const run = await new SlowStore().settle([unit("apps"), unit("tools")]);
    expect(run.writes).toHaveLength(2);
    expect(run.refused).toEqual([]);
  });
});

describe("a service that is down altogether", () => {
  it.each([
    { work: "polls", settled: true, firstTries: 0 },
    { work: "new resources", settled: false, firstTries: 100 },
  ])("gets a few probes for 100 $work, and all settle once it is back", async ({ settled, firstTries }) => {
    const rig = new Rig({ rateLimits: false });
    if (settled) await rig.settle(tables(100));
    const before = rig.sandbox.calls.length;
    const removeFault = rig.sandbox.addFault({ match: { service: "dynamodb" }, times: Infinity, effect: BROKEN });
    await rig.watch(tables(100), async () => {
      await rig.clock.sleep(30 * MINUTE);
      expect(rig.sandbox.calls.length - before).toBeLessThan(firstTries + 60);
      expect(rig.condition("Synced", "table-99")?.message).toContain("InternalServerError");
      removeFault();
      await rig.clock.sleep(15 * MINUTE);
    });
    expect([rig.sandbox.tables().length, rig.condition("Synced", "table-99")?.status]).toEqual([100, "True"]);
  });

  it("is not inferred from 30 broken resources, so a new one is still tried", async () => {
    const rig = new Rig();
    rig.sandbox.addFault({
      match: { action: "DescribeTable", when: (call) => !isHealthy(call) },
      times: Infinity,
      effect: BROKEN,
    });
    await rig.apply([...tables(30), table(ON_DEMAND, { name: "healthy" })]);
    expect(rig.sandbox.tables().map(({ description }) => description.TableName)).toEqual(["healthy"]);
  });

  it("does not use up the only attempt of a resource whose call was held back", async () => {
    const rig = new Rig({ rateLimits: false });
    const manifests = [
      ...tables(30),
      table(ON_DEMAND, { name: "healthy", annotations: { "evenkeel.dev/retry-after": "never" } }),
    ];
    await rig.settle(manifests);
    const removeFault = rig.sandbox.addFault({
      match: { service: "dynamodb", when: (call) => !isHealthy(call) },
      times: Infinity,
      effect: BROKEN,
    });
    await rig.watch(manifests, async () => {
      await rig.clock.sleep(SECOND / 2);
      expect(rig.condition("Synced", "healthy")?.message).toContain("held back");
      removeFault();
      await rig.clock.sleep(10 * MINUTE);
    });
    expect(rig.condition("Synced", "healthy")?.status).toBe("True");
  });
});

describe("polls", () => {
  it("are spread out, follow poll-interval, and write nothing", async () => {
    const rig = new Rig({ rateLimits: false });
    const manifests = [
      ...tables(60),
      table(ON_DEMAND, { name: "healthy", annotations: { "crossplane.io/poll-interval": "2m" } }),
    ];
    await rig.settle(manifests);
    const [start, writes] = [rig.clock.now() + SECOND, rig.store.writes];
    await rig.watch(manifests, () => rig.clock.sleep(HOUR));
    const polls = since(rig, start, "DescribeTable");
    const perMinute = Array.from(
      { length: 60 },
      (_, minute) => polls.filter(({ at }) => Math.floor((at - start) / MINUTE) === minute).length,
    );
    expect(Math.max(...perMinute)).toBeLessThan(20);
    expect(Math.abs(polls.filter(isHealthy).length - 30)).toBeLessThanOrEqual(2);
    expect([since(rig, start).filter(({ write }) => write), rig.store.writes]).toEqual([[], writes]);
  });

  it("slow down when the rate limit cannot carry them, starve nobody, and let new work ahead", async () => {
    const rig = new Rig({ rateLimits: false });
    const manifests = tables(60, { "crossplane.io/poll-interval": "10s" });
    await rig.settle(manifests);
    const start = rig.clock.now();
    const rateLimits = [{ service: "dynamodb", action: "DescribeTable", perSecond: 1 }];
    await rig.watch(
      manifests,
      async (update) => {
        await rig.clock.sleep(5 * MINUTE);
        await update([...manifests, table(ON_DEMAND, { name: "healthy" })]);
        await rig.clock.sleep(3 * SECOND);
        expect(rig.sandbox.tables()).toHaveLength(61);
      },
      { rateLimits },
    );
    const polled = since(rig, start + 3 * MINUTE, "DescribeTable").map(({ input }) => input.TableName);
    expect([new Set(polled).size, polled.length <= 125]).toEqual([61, true]);
  });
});
