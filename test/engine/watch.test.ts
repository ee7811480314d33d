import { describe, expect, it } from "vitest";
import { Engine } from "../../src/engine/engine.ts";
import { StateCache } from "../../src/engine/state-cache.ts";
import { Watcher, watchPolicy } from "../../src/engine/watch.ts";
import { MINUTE } from "../../src/model/clock.ts";
import { KindRegistry } from "../../src/model/kind-registry.ts";
import { callsDuring } from "../support/call-count.ts";
import { ref } from "../support/cloud-control.ts";
import { type Extras, manifest, ON_DEMAND, replica, table } from "../support/manifests.ts";
import { load, REGION, Rig, setOf } from "../support/rig.ts";

const ORPHAN = { deletionPolicy: "Orphan" };
const CONSENT = { prune: true, allowDestroy: "*" };
const named = (name: string, fields: object = {}, { annotations, spec }: Extras = {}) =>
  table(
    { ...ON_DEMAND, ...fields },
    { name, spec, annotations: { "crossplane.io/external-name": "orders", ...annotations } },
  );
const ours = (name: string, fields: object = {}, extras: Extras = {}) => ({
  ...table({ ...ON_DEMAND, ...fields }, { name, ...extras }),
  apiVersion: "dynamodb.evenkeel.dev/v1beta1",
});
const within = (namespace: string, object: { metadata: object }) => ({
  ...object,
  apiVersion: "dynamodb.evenkeel.dev/v1beta1",
  metadata: { ...object.metadata, namespace },
});
const tableNames = (rig: Rig) => rig.sandbox.tables().map(({ description }) => description.TableName);

/** Holds the calls that match until they are released, and drives a watch as the operator does. */
class WatchRig extends Rig {
  stalls: RegExp | undefined;
  stalled = 0;

  async #stall(call: string) {
    if (this.stalls?.test(call)) this.stalled++;
    while (this.stalls?.test(call)) await this.clock.sleep(MINUTE);
  }

  async watching(during: (update: (manifests: object[]) => Promise<void>, watcher: Watcher) => Promise<void>) {
    const { runtime: real, store } = this.process({});
    const kinds = new KindRegistry(async (name) => {
      await real.kinds.load([name]);
      const kind = real.kinds.require(name);
      return {
        ...kind,
        observe: (request) => this.#stall(`observe ${request.address}`).then(() => kind.observe(request)),
        prepare: kind.prepare && ((...given) => this.#stall("prepare").then(() => kind.prepare(...given))),
      };
    });
    const runtime = { ...real, kinds };
    const faults: unknown[] = [];
    const options = { poll: 10 * MINUTE, multiTenant: true, onFault: faults.push.bind(faults) };
    const state = await StateCache.open(store, runtime.kinds);
    const watcher = new Watcher(runtime, state, options);
    const update = async (manifests: object[]) => {
      await Promise.race([watcher.update(setOf(load(manifests), state)), this.clock.sleep(MINUTE)]);
      await this.clock.sleep(15 * MINUTE);
    };
    await during(update, watcher).finally(() => {
      this.stalls = undefined;
      return watcher.engine.stop();
    });
    expect(faults).toEqual([]);
  }
}

describe("a manifest that takes over an orphaned table", () => {
  it.for([
    ["deletionPolicy", { spec: ORPHAN }],
    ["protect", { annotations: { "evenkeel.dev/protect": "true" } }],
  ] as const)("neither replaces nor deletes it before it has managed it, under %s", async ([, keeping]) => {
    const rig = new Rig();
    await rig.settle([named("old", {}, keeping)]);
    const { problems } = await rig.apply([named("new", { hashKey: "other" })], CONSENT);
    expect(problems).toContain("dynamodb.Table/new has never managed it");
    await rig.destroy();
    expect([tableNames(rig), rig.store.records()]).toEqual([["orders"], []]);
  });

  it("deletes it by its own policy once it has", async () => {
    const rig = new Rig();
    await rig.settle([named("old", {}, { spec: ORPHAN })]);
    expect((await rig.settle([named("new")], CONSENT)).writes).toEqual([]);
    const edited = rig.fork();
    expect((await edited.settle([named("new", { hashKey: "other" })], CONSENT)).writes).toContain("DeleteTable");
    expect((await rig.destroy()).writes).toEqual(["DeleteTable"]);
  });
});

describe("among tenants", () => {
  it.for([false, true])("a table passes to another namespace only by adoption: %s", async (adopt) => {
    const rig = new WatchRig();
    await rig.watching(async (update) => {
      await update([within("a", named("old"))]);
      const annotations = { "evenkeel.dev/adopt": String(adopt) };
      await update([within("b", named("new", { tags: { team: "b" } }, { annotations }))]);
    });
    expect([rig.record("new")?.external !== undefined, rig.table().tags.team]).toEqual([
      adopt,
      adopt ? "b" : undefined,
    ]);
  });

  it("an inline replica does not pass to another namespace's TableReplica", async () => {
    const rig = new WatchRig();
    await rig.watching(async (update) => {
      await update([within("a", table({ ...ON_DEMAND, replica: [{ regionName: "us-east-1" }] }))]);
      const byArn = { globalTableArnRef: undefined, globalTableArn: rig.table().description.TableArn };
      await update([within("a", table()), within("b", replica("us-east-1", byArn))]);
    });
    expect(rig.record("orders-us-east-1")?.external).toBeUndefined();
    expect(rig.condition("Synced", "orders-us-east-1")?.message).toContain("adopt");
  });
});

describe("while one call is stuck, a watch", () => {
  it.for([
    ["edited", named("orders", { tags: { edited: "yes" } })],
    ["renamed", named("renamed", { tags: { edited: "yes" } })],
  ] as const)("takes up the others, and the one that was %s when its call ends", async ([, next]) => {
    const rig = new WatchRig();
    await rig.watching(async (update, watcher) => {
      await update([named("orders")]);
      rig.stalls = /observe .*orders/;
      await rig.clock.sleep(30 * MINUTE);
      expect(watcher.engine.backlog().lag).toBeGreaterThan(15 * MINUTE);
      await update([next, ours("other")]);
      expect([tableNames(rig), rig.table().tags.edited]).toEqual([["orders", "other"], undefined]);
      rig.stalls = undefined;
      await rig.clock.sleep(5 * MINUTE);
      expect([rig.table().tags.edited, rig.store.records().length]).toEqual(["yes", 2]);
    });
    expect(rig.sandbox.calls.filter(({ action }) => action === "DeleteTable")).toEqual([]);
  });

  it("takes up the others, though a type's schema has not come", async () => {
    const rig = new WatchRig();
    const fields = { region: REGION, typeName: "AWS::EC2::VPC", desiredState: { CidrBlock: "10.0.0.0/16" } };
    rig.stalls = /prepare/;
    await rig.watching(async (update) => {
      await update([manifest("cloudcontrol.evenkeel.dev/v1beta1", "Resource", fields, { name: "vpc" }), ours("other")]);
      expect([tableNames(rig), rig.stalled, rig.sandbox.cloudResources()]).toEqual([["other"], 1, []]);
      rig.stalls = undefined;
      await rig.clock.sleep(5 * MINUTE);
      expect(rig.sandbox.cloudResources()).toHaveLength(1);
    });
  });
});

describe("the cost of many related resources", () => {
  const range = (size: number) => Array.from({ length: size }, (_, at) => at);
  const after = (names: string) => ({ annotations: { "evenkeel.dev/depends-on": names } });

  it("is a few reads and a short message for the one that waits for them all", async () => {
    const rig = new Rig();
    // A chain, so that they come and go one at a time.
    const users = range(40).map((at) =>
      ours(`user-${at}`, { tags: { hub: ref("table/hub#arn") } }, after(at ? `user-${at - 1}` : "")),
    );
    await rig.settle([ours("hub"), ...users]);
    const reasons: string[] = [];
    await rig.destroy({
      onEvent: (event) => {
        if (
          event.type === "outcome" &&
          event.address.endsWith("/hub") &&
          event.outcome.type === "waiting" &&
          event.outcome.on
        )
          reasons.push(event.outcome.reason);
      },
    });
    expect(tableNames(rig)).toEqual([]);
    expect(reasons[0]).toMatch(/, and 30 more to be removed$/);
    expect(reasons.length).toBeLessThan(20);
  });

  it.for([
    ["many cycles", (at: number) => at ^ 1],
    ["one long cycle", (at: number, size: number) => (at + 1) % size],
  ] as const)("grows no faster than their number, with %s", async ([, next]) => {
    const costOf = async (size: number) => {
      const [sample] = load([ours("sample")]);
      const { runtime, store } = new WatchRig().process({});
      const state = await StateCache.open(store, runtime.kinds);
      const engine = new Engine(runtime, state, watchPolicy(runtime, { poll: MINUTE, onFault: expect.unreachable }));
      const calls = await callsDuring(() => {
        for (const at of range(size)) {
          const spec = { ...sample.spec, name: `table-${at}` };
          engine.upsert({
            ...sample,
            spec,
            links: { provides: [] },
            address: `${at}`,
            dependsOn: [`${next(at, size)}`],
          });
        }
        return engine.admitted();
      });
      const faults = range(size).map((at) => engine.graph.faultOf(`${at}`));
      await engine.stop();
      expect(faults.filter((fault) => fault?.type === "cycle")).toHaveLength(size);
      return calls + JSON.stringify(faults).length / 100;
    };
    expect((await costOf(400)) / (await costOf(100))).toBeLessThan(5);
  });
});
