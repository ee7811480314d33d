import { describe, expect, it } from "vitest";
import { StateCache } from "../../src/engine/state-cache.ts";
import { Watcher } from "../../src/engine/watch.ts";
import { MINUTE, SECOND } from "../../src/model/clock.ts";
import type { JsonObject } from "../../src/model/json.ts";
import { GracePeriod, type PendingRemoval } from "../../src/stack/watch/grace-period.ts";
import { eventually, withSandbox } from "../support/cli.ts";
import { capacity, index, ON_DEMAND, policy, table, target } from "../support/manifests.ts";
import { load, Rig } from "../support/rig.ts";

const PERIOD = 30 * SECOND;
const SCALED = [table(capacity(1)), target("Read"), policy("Read")];

class WatchingRig extends Rig {
  readonly pending: PendingRemoval[] = [];

  /** Runs one watch, in which the files hold each set for its time. Undefined is files that cannot be loaded. */
  async watchSets(...sets: [manifests: object[] | undefined, time: number][]) {
    const { runtime, store } = this.process({});
    const [state, from] = [await StateCache.open(store, runtime.kinds), this.sandbox.calls.length];
    const onFault = (error: unknown) => expect.unreachable(String(error));
    const watcher = new Watcher(runtime, state, { poll: 20 * SECOND, onEvent: () => {}, onFault });
    const onPending = (removal: PendingRemoval) => this.pending.push(removal);
    const grace = new GracePeriod(watcher, state, runtime, {
      prune: true,
      period: PERIOD,
      onPending,
      onCancelled: () => {},
    });
    let resources = load([]);
    for (const [manifests, time] of sets) {
      if (manifests) resources = load(manifests);
      await (manifests ? grace.update({ resources }) : grace.suspend());
      for (const end = this.clock.now() + time; this.clock.now() < end; await this.clock.sleep(SECOND))
        if (grace.isDue) await grace.update({ resources });
    }
    await watcher.engine.stop();
    return this.sandbox.calls.slice(from).flatMap(({ write, action }) => (write ? action : []));
  }
}

async function settled(manifests: object[]) {
  const rig = new WatchingRig();
  await rig.settle(manifests);
  return rig;
}

describe("under watch, the grace period", () => {
  const tagged = table({ ...ON_DEMAND, tags: { a: "1", b: "2" }, pointInTimeRecovery: { enabled: true } });
  const indexed = table({ ...ON_DEMAND, globalSecondaryIndex: [index("a"), index("b")] });
  const streams = { ...ON_DEMAND, streamEnabled: true, streamViewType: "NEW_AND_OLD_IMAGES" };

  it.for([
    { missing: "a target and its policy", whole: SCALED, cut: SCALED.slice(0, 1) },
    { missing: "a policy", whole: SCALED, cut: SCALED.slice(0, 2) },
    { missing: "a tag and a setting", whole: [tagged], cut: [table({ ...ON_DEMAND, tags: { a: "1" } })] },
    { missing: "an index", whole: [indexed], cut: [table({ ...ON_DEMAND, globalSecondaryIndex: [index("a")] })] },
    {
      missing: "a replica",
      whole: [table({ ...streams, replica: [{ regionName: "us-east-1" }] })],
      cut: [table(streams)],
    },
  ])("keeps $missing that is missing again and again, and at a restart", async ({ whole, cut }) => {
    const rig = await settled(whole);
    const manifests = rig.store.records().map(({ manifest }) => manifest);
    const moment = PERIOD - 2 * SECOND;
    expect(await rig.watchSets([whole, MINUTE], [cut, moment], [whole, SECOND], [cut, moment])).toEqual([]);
    expect(rig.store.records().map(({ manifest }) => manifest)).toEqual(manifests);
    expect(await rig.watchSets([cut, moment], [whole, 2 * MINUTE])).toEqual([]);
    expect(rig.pending.length).toBeGreaterThanOrEqual(3);
  });

  it("ends, and then the resources and fields that are still missing are removed", async () => {
    const rig = await settled([table({ ...capacity(1), tags: { a: "1" } }), ...SCALED.slice(1)]);
    expect((await rig.watchSets([[table(capacity(1))], 2 * MINUTE])).sort()).toEqual([
      "DeleteScalingPolicy",
      "DeregisterScalableTarget",
      "UntagResource",
    ]);
    expect(rig.pending.map(({ fields }) => fields)).toEqual([["spec.forProvider.tags"], undefined, undefined]);
  });

  it("does not delay new resources, changed values or renames", async () => {
    const rig = await settled(SCALED);
    const renamed = target("Read", undefined, { maxCapacity: 77 }, { name: "renamed" });
    const users = table(ON_DEMAND, { name: "users" });
    const next = [table(capacity(1)), renamed, users];
    await rig.settle(SCALED.slice(0, 2), { prune: true });
    expect((await rig.watchSets([next, PERIOD / 2])).sort()).toEqual(["CreateTable", "RegisterScalableTarget"]);
    expect([await rig.watchSets([next, 2 * MINUTE]), rig.pending]).toEqual([[], []]);
  });

  it("lets an object come back under another name", async () => {
    const rig = await settled(SCALED.slice(0, 2));
    const renamed = [table(capacity(1)), target("Read", undefined, {}, { name: "renamed" })];
    expect(await rig.watchSets([SCALED.slice(0, 1), PERIOD / 2], [renamed, 2 * MINUTE])).toEqual([]);
    expect(rig.record("renamed")?.external).toBeDefined();
  });

  it("stands still while the files cannot be loaded", async () => {
    const rig = await settled(SCALED);
    expect(await rig.watchSets([SCALED.slice(0, 1), SECOND], [undefined, 2 * MINUTE], [SCALED, MINUTE])).toEqual([]);
  });

  it("of a policy is not cut short by the end of its target's", async () => {
    const { region, serviceNamespace, resourceId, scalableDimension } = target("Read").spec.forProvider as JsonObject;
    const references = { resourceIdRef: undefined, scalableDimensionRef: undefined, serviceNamespaceRef: undefined };
    const tracking = policy("Read");
    Object.assign(tracking.spec.forProvider, references, { region, serviceNamespace, resourceId, scalableDimension });
    const [alone, moment] = [[table(capacity(1))], PERIOD - 2 * SECOND];
    const whole = [...alone, target("Read"), tracking];
    const rig = await settled(whole);
    expect(await rig.watchSets([[...alone, tracking], moment], [alone, moment], [whole, MINUTE])).toEqual([]);
  });

  it("is logged by the command, which removes nothing for a file that is empty for a moment", async (test) => {
    const { cli, sandbox, writes } = await withSandbox(test);
    const scaling = JSON.stringify(target("Read"));
    cli.declare(table(capacity(1)));
    cli.write("scaling.yaml", scaling);
    const watch = (period: string) =>
      cli.start(["watch", "-f", "tables.yaml", "scaling.yaml", "--prune", "--grace-period", period]);
    const { output, child, ended } = watch("1h");
    await eventually(() => expect(output.stderr).toContain('"settled","address":"appautoscaling.Target'));
    cli.write("scaling.yaml", "");
    await eventually(() => expect(output.stderr).toMatch(/"removal-pending","address":"appautoscaling.*"notBefore"/));
    cli.write("scaling.yaml", scaling);
    await eventually(() => expect(output.stderr).toContain('"removal-cancelled"'));
    child.kill("SIGTERM");
    await ended;
    expect(writes()).toEqual(["CreateTable", "RegisterScalableTarget"]);

    cli.write("scaling.yaml", "");
    watch("1s");
    await eventually(() => expect(sandbox.scalableTargets()).toEqual([]));
  });
});
