import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { Accounts } from "../../src/aws/accounts.ts";
import { type ApplyRequest, apply } from "../../src/engine/apply.ts";
import { Budgets } from "../../src/engine/budgets.ts";
import { forget } from "../../src/engine/edit-records.ts";
import { Ledger } from "../../src/engine/ledger.ts";
import { plan } from "../../src/engine/plan.ts";
import type { Runtime } from "../../src/engine/runtime.ts";
import { Watcher } from "../../src/engine/watch.ts";
import { findAccess } from "../../src/kinds/aws-config/access.ts";
import { catalogue, createKinds } from "../../src/kinds/registry.ts";
import type { WorkspaceHost } from "../../src/kinds/workspace/host.ts";
import { Companions } from "../../src/manifests/companions.ts";
import { formatDiagnostic } from "../../src/manifests/diagnostic.ts";
import { loadManifests } from "../../src/manifests/load.ts";
import { resolvePatterns } from "../../src/model/address.ts";
import type { RateLimit } from "../../src/model/api.ts";
import { HOUR, MINUTE, VirtualClock } from "../../src/model/clock.ts";
import { digestOf } from "../../src/model/json.ts";
import { describeProblems } from "../../src/model/outcome.ts";
import type { Resource } from "../../src/model/resource.ts";
import { type Store, StoreError } from "../../src/model/store.ts";
import { type Call, Sandbox, type SandboxOptions } from "../../src/sandbox/index.ts";
import { MemoryStore } from "./memory-store.ts";

export const REGION = "eu-west-1";
const ENDPOINT = "http://127.0.0.1";
const START = Date.UTC(2026, 2, 2, 9);

export type Manifests = string | readonly object[];

export interface RunOptions extends Pick<ApplyRequest, "approvals" | "retryNow" | "onEvent"> {
  adopt?: string;
  allowDestroy?: string;
  prune?: boolean;
  ownerTag?: boolean;
  stackIsNamed?: boolean;
  rateLimits?: RateLimit[];
  account?: string;
  workspaces?: Omit<WorkspaceHost, "signal">;
  store?: MemoryStore;
  stop?: AbortController;
  /** Dies at this point. There is one before and one after every call and every store write. */
  killAt?: number;
  /** Dies just after the first call for which this is true. */
  killAfter?: (call: Call) => boolean;
}

export const load = (manifests: Manifests) => loadAll(manifests).resources;

function loadAll(manifests: Manifests) {
  const text = typeof manifests === "string" ? manifests : JSON.stringify(manifests);
  const loaded = loadManifests([{ file: "test.yaml", text }], { catalogue, otherProviderConfigs: "accept" });
  const errors = loaded.diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(errors.map(formatDiagnostic).join("\n"));
  return loaded;
}

/** The real engine, kinds and SDK, against the sandbox on a virtual clock. Each run is a process of its own. */
export class Rig {
  readonly clock: VirtualClock;
  readonly store: MemoryStore;
  readonly sandbox: Sandbox;
  #draws: number;
  #companions = new Companions();
  readonly #allowed: Set<string>;

  constructor(options: Partial<SandboxOptions> = {}, original?: Rig) {
    this.clock = new VirtualClock(original?.clock.now() ?? START);
    this.store = original?.store.copy() ?? new MemoryStore("stack-a");
    this.sandbox = new Sandbox({ clock: this.clock, world: original?.sandbox.snapshot(), ...options });
    this.#allowed = new Set(original ? original.#allowed : []);
    this.#draws = original ? original.#draws : 0;
  }

  /** Another world that goes on from this moment. */
  fork() {
    return new Rig({}, this);
  }

  async plan(manifests: Manifests, options: RunOptions = {}) {
    const request = this.#request(manifests, options);
    const { runtime, store } = this.#process(options);
    return (await plan(runtime, store, request)).resources;
  }

  apply(manifests: Manifests, options: RunOptions = {}) {
    return this.#run(this.#request(manifests, options), options);
  }

  destroy(options: RunOptions & { only?: string } = {}) {
    const stored = (options.store ?? this.store).records().map(({ address }) => address);
    const remove = resolvePatterns([options.only ?? "*"], stored, "in the state");
    return this.#run({ resources: [], remove, allowDestroy: new Set(stored) }, options);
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
    const { runtime, store } = this.#process(options);
    this.#companions = loadAll(manifests).companions;
    const faults: unknown[] = [];
    const onEvent = options.onEvent ?? (() => undefined);
    const watcher = new Watcher(runtime, await Ledger.open(store, runtime.kinds), {
      poll: 10 * MINUTE,
      prune: options.prune ?? false,
      onEvent,
      onFault: (error) => faults.push(error),
    });
    await watcher.update({ resources: load(manifests) });
    await during(async (next, newCredentials) => {
      const resources = load(next);
      if (newCredentials) await watcher.suspend();
      return watcher.update({
        resources,
        renewed: new Set(newCredentials ? resources.map(({ address }) => address) : []),
      });
    }).finally(() => watcher.stop());
    if (faults.length > 0) throw faults[0];
  }

  /** Applies, and fails the test unless everything settles. */
  async settle(manifests: Manifests, options: RunOptions = {}) {
    const run = await this.apply(manifests, options);
    if (!run.settled) throw new Error(`did not settle: ${run.problems}`);
    return run;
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

  #request(manifests: Manifests, options: RunOptions): ApplyRequest {
    const { resources, companions } = loadAll(manifests);
    this.#companions = companions;
    const stored = (options.store ?? this.store).records().map(({ address }) => address);
    const known = [...new Set([...resources.map(({ address }) => address), ...stored])];
    const named = (pattern?: string) => resolvePatterns(pattern ? [pattern] : [], known, "known");
    const { approvals, retryNow, onEvent } = options;
    const remove = new Set(options.prune ? stored : []);
    return {
      resources,
      remove,
      adopt: named(options.adopt),
      allowDestroy: named(options.allowDestroy),
      approvals,
      retryNow,
      onEvent,
    };
  }

  async #run(request: ApplyRequest, options: RunOptions) {
    const { runtime, store, life } = this.#process(options);
    const [firstCall, startedAt] = [this.sandbox.calls.length, this.clock.now()];
    const result = await apply(runtime, store, request).catch((error) => {
      if (!life.dead) throw error;
    });
    const outcomes = [...(result?.outcomes.values() ?? [])];
    const calls = this.sandbox.calls.slice(firstCall).filter((call) => call.accessKeyId !== "outsider");
    await this.#checkPermissions(runtime, request.resources, calls);
    const accepted = calls.filter((call) => call.write && !call.error);
    return {
      killed: life.dead,
      points: life.points,
      elapsed: this.clock.now() - startedAt,
      outcomes,
      outcome: outcomes[0],
      leftAlone: result?.leftAlone,
      settled: !life.dead && outcomes.every((outcome) => outcome?.type === "settled"),
      problems: outcomes
        .map((outcome) => (outcome && "problems" in outcome ? describeProblems(outcome.problems) : ""))
        .join(" ")
        .trim(),
      calls,
      accepted,
      writes: accepted.map((call) => call.action),
      refused: calls.filter((call) => call.write && call.error),
    };
  }

  /** Every call of every run must be one that `iam-policy` lists, for these manifests or for earlier ones. */
  async #checkPermissions({ kinds }: Runtime, resources: readonly Resource[], calls: readonly Call[]) {
    for (const { kind: name, initial, policies } of resources) {
      const kind = kinds.find((other) => other.name === name);
      // Without its schema, a Cloud Control resource has asked only for that.
      const needed = await Promise.resolve()
        .then(() => kind?.permissionsOf?.(initial))
        .catch(() => ({ read: ["cloudformation:DescribeType"], write: [] }));
      for (const action of needed?.read ?? []) this.#allowed.add(`read ${action}`);
      for (const action of policies.observeOnly ? [] : (needed?.write ?? [])) this.#allowed.add(`write ${action}`);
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

  #process(options: RunOptions) {
    const { sandbox, clock } = this;
    const { stop = new AbortController(), store: real = this.store } = options;
    const life = { points: 0, dead: false };
    // A dead process is modelled as one whose every call and store write fails before it has any effect.
    const point = (fatal = false) => {
      life.dead ||= life.points++ === options.killAt || fatal;
      if (!life.dead) return;
      stop.abort();
      throw new StoreError("killed");
    };
    const mortal = async <T>(work: () => Promise<T>, fatal?: () => boolean) => {
      point();
      const working = work();
      const dies = fatal?.();
      const result = await working;
      point(dies);
      return result;
    };
    const store: Store = {
      stackId: real.stackId,
      list: () => real.list(),
      put: (record, expected) => mortal(() => real.put(record, expected)),
      remove: (address, expected) => mortal(() => real.remove(address, expected)),
      close: () => real.close(),
    };
    const isFatal = () => sandbox.calls.slice(-1).some((call) => options.killAfter?.(call));
    const accounts = new Accounts(
      {
        clock,
        endpointUrl: ENDPOINT,
        credentials: { accessKeyId: options.account ?? "evenkeel", secretAccessKey: "test" },
        requestHandler: {
          ...sandbox.requestHandler,
          handle: (request: never) => mortal(() => sandbox.requestHandler.handle(request), isFatal),
        },
      },
      (key) => (this.#companions.configAt("aws", key) ? findAccess(key, this.#companions) : undefined),
    );
    const id = () => digestOf(this.#draws++);
    const runtime: Runtime = {
      kinds: createKinds(accounts, {
        workspaces: options.workspaces && { ...options.workspaces, signal: stop.signal },
      }),
      clock,
      random: { id, fraction: () => Number.parseInt(id().slice(0, 8), 16) / 2 ** 32 },
      budgets: new Budgets(clock, options.rateLimits),
      parallel: 10,
      ownerTag: options.ownerTag ?? true,
      stackIsNamed: options.stackIsNamed ?? false,
      signal: stop.signal,
    };
    return { runtime, store, life };
  }
}

/** The refusals that a correct client never earns: all but those that timing alone can cause. */
export function illegal(refused: readonly Call[]) {
  const timing =
    /rate of control plane|Rate exceeded|tags are being updated|within the previous 15000|Backups are being enabled|another request is already in progress|conflicts with another attempt|can be in progress at a time|Concurrent operation found/;
  return refused
    .filter((call) => !timing.test(call.error?.message ?? ""))
    .map((call) => `${call.action}: ${call.error?.message}`);
}
