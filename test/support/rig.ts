import { DynamoDB } from "@aws-sdk/client-dynamodb";
import type { ApplyRequest } from "../../src/engine/apply.ts";
import { Approvals } from "../../src/engine/diff/approvals.ts";
import { forget } from "../../src/engine/edit-records.ts";
import type { Runtime } from "../../src/engine/runtime.ts";
import { StateCache } from "../../src/engine/state-cache.ts";
import { Watcher } from "../../src/engine/watch.ts";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import type { Resource } from "../../src/model/resource.ts";
import type { Call, SandboxOptions } from "../../src/sandbox/index.ts";
import { Rig as BareRig, ENDPOINT, loadAll, type Manifests, type RunOptions } from "../../src/testing/rig.ts";

export { illegal } from "../../src/testing/inventory.ts";
export type { Manifests, RunOptions };

export const REGION = "eu-west-1";

export const load = (manifests: Manifests) => loadAll(manifests).resources;

/** With a state, it removes each record that has no manifest. */
export function setOf(resources: Resource[], pruned?: StateCache) {
  const declared = new Set(resources.map(({ address }) => address));
  return { resources, remove: pruned?.all().flatMap(({ address }) => (declared.has(address) ? [] : address)) };
}

/** The rig that is published, with what only this project's tests need. */
export class Rig extends BareRig {
  readonly #allowed: Set<string>;

  constructor(options: Partial<SandboxOptions> = {}, original?: Rig) {
    super(options, original);
    this.#allowed = new Set(original ? original.#allowed : []);
  }

  override fork() {
    return new Rig({}, this);
  }

  forget(address: string) {
    return forget(this.store, [address]);
  }

  /** Watches for as long as `during` takes. It may sleep on the clock, and hand the watcher new manifests. */
  async watch(
    manifests: Manifests,
    during: (update: (next: Manifests, newCredentials?: boolean) => Promise<unknown>) => Promise<unknown>,
    options: RunOptions = {},
  ) {
    const { runtime, store } = this.process(options);
    this.configSources = loadAll(manifests).configSources;
    const faults: unknown[] = [];
    const onEvent = options.onEvent ?? (() => undefined);
    const state = await StateCache.open(store, runtime.kinds);
    const onFault = (error: unknown) => faults.push(error);
    const watcher = new Watcher(runtime, state, {
      poll: 10 * MINUTE,
      strictStart: true,
      approvals: new Approvals(options.approvals),
      onEvent,
      onFault,
    });
    const update = (next: Manifests, newCredentials = false) => {
      if (newCredentials) watcher.engine.renewCredentials(undefined, () => undefined);
      return watcher.update(setOf(load(next), options.prune ? state : undefined));
    };
    await update(manifests)
      .then(() => during(update))
      .finally(() => watcher.engine.stop());
    if (faults.length > 0) throw faults[0];
  }

  /** Someone else's client configuration. Their calls are left out of every run's log. */
  outsiderConfig(region = REGION) {
    const credentials = { accessKeyId: "outsider", secretAccessKey: "outsider" };
    return { region, endpoint: ENDPOINT, credentials, maxAttempts: 1, requestHandler: this.sandbox.requestHandler };
  }

  /** Lets someone else act, and lets AWS finish what they started. */
  async outsider(act: (dynamodb: DynamoDB) => Promise<unknown>, region = REGION) {
    this.clock.advance(HOUR);
    await act(new DynamoDB(this.outsiderConfig(region)));
    this.clock.advance(HOUR);
  }

  table(name = "orders", region = REGION) {
    const table = this.sandbox.table(region, name);
    if (!table) throw new Error(`there is no table ${name} in ${region}`);
    return table;
  }

  record(name = "orders") {
    return this.store.records().find(({ address }) => address.endsWith(`/${name}`));
  }

  condition(type: "Ready" | "Synced", name = "orders") {
    return this.record(name)?.status.conditions.find((condition) => condition.type === type);
  }

  /** Every call of every run must be one that `iam-policy` lists, for these manifests or for earlier ones. */
  protected override async inspect({ kinds }: Runtime, { resources }: ApplyRequest, calls: readonly Call[]) {
    for (const { kind: name, initial, policies, exclusivePaths } of resources) {
      const kind = kinds.get(name);
      // Without its schema, a Cloud Control resource has asked only for that.
      const needed = await Promise.resolve()
        .then(() => kind?.permissionsOf?.(initial, exclusivePaths))
        .catch(() => ({ read: ["cloudformation:DescribeType"], write: [], delete: [] }));
      for (const action of needed?.read ?? []) this.#allowed.add(`read ${action}`);
      const writes = [...(needed?.write ?? []), ...(policies.delete ? (needed?.delete ?? []) : [])];
      for (const action of policies.observeOnly ? [] : writes) this.#allowed.add(`write ${action}`);
    }
    const made = calls
      .filter(({ service }) => service !== "sts")
      .map(
        ({ service, action, write }) =>
          `${write ? "write" : "read"} ${service.replace("cloudcontrolapi", "cloudformation")}:${action}`,
      );
    const unlisted = new Set(made.filter((call) => !this.#allowed.has(call)));
    if (unlisted.size > 0) throw new Error(`iam-policy does not list ${[...unlisted].join(", ")}`);
  }
}

/** Applies until the first `action` has been sent and lost on its way, and dies there. */
export async function dropAndDie(rig: Rig, action: string, manifests: object[], options: RunOptions = {}) {
  const stop = new AbortController();
  rig.sandbox.addFault({ match: { action }, effect: "drop" });
  await rig.apply(manifests, { ...options, stop, onEvent: ({ type }) => type === "wrote" && stop.abort() });
}
