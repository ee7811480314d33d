import { describe, expect, it } from "vitest";
import { SECOND } from "../../src/model/clock.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { BROKEN, isHealthy, tables } from "./support.ts";

describe("beside 1,000 resources that retry a transient error", () => {
  it.each([
    { action: "CreateTable", rateLimits: [], warmUp: 3 },
    { action: "CreateTable", rateLimits: [{ service: "dynamodb", action: "CreateTable", perSecond: 10 }], warmUp: 140 },
    { action: "DescribeTable", rateLimits: [], warmUp: 20 },
  ])(
    "of $action, a new one waits at most 2 s for each call, with the limits $rateLimits",
    async ({ action, rateLimits, warmUp }) => {
      const healthy = table(ON_DEMAND, { name: "healthy" });
      const alone = (await new Rig().settle([healthy])).calls.filter(isHealthy).map(({ at }) => at);
      const rig = new Rig();
      rig.sandbox.addFault({ match: { action, when: (call) => !isHealthy(call) }, times: Infinity, effect: BROKEN });
      const broken = tables(1000);
      let addedAt = 0;
      await rig.watch(
        broken,
        async (update) => {
          await rig.clock.sleep(warmUp * SECOND);
          addedAt = rig.clock.now();
          await update([...broken, healthy]);
          await rig.clock.sleep(12 * SECOND);
        },
        { rateLimits },
      );
      const times = rig.sandbox.calls.filter(isHealthy).map(({ at }) => at - addedAt);
      expect([rig.condition("Synced", "healthy")?.status, times.length]).toEqual(["True", alone.length]);
      const gapsOf = (all: number[]) => all.map((at, index) => at - (all[index - 1] ?? all[0] ?? 0));
      const delays = gapsOf([0, ...times])
        .slice(1)
        .map((gap, index) => gap - (gapsOf(alone)[index] ?? 0));
      expect(Math.max(...delays)).toBeLessThanOrEqual(2 * SECOND);
      expect(rig.store.records().filter(({ status }) => status.retry)).toHaveLength(1000);
    },
  );
});
