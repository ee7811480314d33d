import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Backlog } from "../../engine/pacing/scheduler.ts";
import type { Api } from "../../model/api.ts";
import { type Clock, SECOND } from "../../model/clock.ts";
import type { FailureDetails } from "../../model/failure.ts";
import type { ApiKind } from "../crds/served.ts";
import type { ManagedObject } from "../objects/managed-object.ts";

const MANAGED = "crossplane_managed_resource_";
const BUCKETS = [1, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];

export interface ShardStats {
  /** The accounts that this replica has, each with the number of its objects. */
  readonly accounts: ReadonlyMap<string, number>;
  readonly unassigned: number;
}

/** What the leader knows at one moment. */
export interface LeaderStats extends Pick<Backlog, "depth" | "lag"> {
  readonly objects: readonly ManagedObject[];
  readonly blocked: number;
  readonly held: number;
  readonly shards?: ShardStats;
}

const gvkOf = ({ group, version, kind }: ApiKind): string => `${group}/${version}, Kind=${kind}`;

export class Metrics {
  readonly #registry = new Registry();
  readonly #kinds: readonly ApiKind[];
  readonly #clock: Clock;
  readonly #exists = this.#gauge(`${MANAGED}exists`, "Managed objects", ["gvk"]);
  readonly #ready = this.#gauge(`${MANAGED}ready`, "Managed objects that are Ready", ["gvk"]);
  readonly #synced = this.#gauge(`${MANAGED}synced`, "Managed objects that are Synced", ["gvk"]);
  readonly #firstReconcile = this.#histogram(
    "first_time_to_reconcile_seconds",
    "From an object's creation to its first status",
  );
  readonly #firstReady = this.#histogram(
    "first_time_to_readiness_seconds",
    "From an object's creation until it is first Ready",
  );
  readonly #deletion = this.#histogram("deletion_seconds", "From an object's deletion until it has gone");
  readonly #drift = this.#histogram("drift_seconds", "From the last check that found no drift until drift was fixed");
  readonly #calls = this.#counter("evenkeel_calls_total", "Calls to AWS", ["service", "action", "result"]);
  readonly #throttles = this.#counter("evenkeel_throttles_total", "Calls that AWS throttled", ["service"]);
  readonly #depth = this.#gauge("evenkeel_queue_depth", "Resources that wait for a worker or a rate limit");
  readonly #lag = this.#gauge(
    "evenkeel_poll_lag_seconds",
    "For how long the oldest check or change has waited, or has run without an end",
  );
  readonly #blocked = this.#gauge("evenkeel_blocked_resources", "Objects that will not settle until a person acts");
  readonly #held = this.#gauge("evenkeel_held_deletions", "Deletions that wait for approval under --deletion-brake");
  readonly #leader = this.#gauge("evenkeel_leader", "1 on the leader and on each sharded replica, and 0 on a standby");
  readonly #accounts = this.#gauge("evenkeel_account_objects", "Objects in each account that this replica has", [
    "account",
  ]);
  readonly #unassigned = this.#gauge("evenkeel_unassigned_accounts", "Accounts that no replica has, under --shard-by");
  /** The uids of objects that were seen without a status, and have not been Ready yet. */
  readonly #neverReady = new Set<string>();

  constructor(kinds: readonly ApiKind[], clock: Clock) {
    this.#clock = clock;
    this.#kinds = kinds;
    collectDefaultMetrics({ register: this.#registry });
  }

  noteCall({ service, action }: Api, failure: FailureDetails | undefined): void {
    const throttled = failure?.class === "throttled";
    this.#calls.inc({ service, action, result: throttled ? "throttled" : failure ? "error" : "ok" });
    this.#throttles.inc({ service }, throttled ? 1 : 0);
  }

  /** An object that another replica counts is still followed, since it may come to this one. */
  noteChange(now: ManagedObject | undefined, before: ManagedObject | undefined, isCounted = true): void {
    if (now && !now.synced) this.#neverReady.add(now.uid);
    const isFirstReady = now?.isReady && this.#neverReady.delete(now.uid);
    if (!now && before) this.#neverReady.delete(before.uid);
    if (!isCounted) return;
    if (now?.synced && before && !before.synced) this.#since(this.#firstReconcile, now, now.createdAt);
    if (isFirstReady) this.#since(this.#firstReady, now, now.createdAt);
    if (!now && before?.deletedAt !== undefined) this.#since(this.#deletion, before, before.deletedAt);
  }

  noteDrift(object: ManagedObject, lastInSync: number): void {
    this.#since(this.#drift, object, lastInSync);
  }

  /** A standby has no stats. */
  async render(stats: LeaderStats | undefined): Promise<{ readonly type: string; readonly text: string }> {
    for (const gauge of [this.#exists, this.#ready, this.#synced, this.#accounts]) gauge.reset();
    for (const api of stats ? this.#kinds : []) {
      const [objects = [], labels] = [stats?.objects.filter((object) => object.api === api), { gvk: gvkOf(api) }];
      this.#exists.set(labels, objects.length);
      this.#ready.set(labels, objects.filter(({ isReady }) => isReady).length);
      this.#synced.set(labels, objects.filter(({ synced }) => synced?.status === "True").length);
    }
    for (const [account, count] of stats?.shards?.accounts ?? []) this.#accounts.set({ account }, count);
    this.#unassigned.set(stats?.shards?.unassigned ?? 0);
    this.#leader.set(stats ? 1 : 0);
    this.#depth.set(stats?.depth ?? 0);
    this.#lag.set((stats?.lag ?? 0) / SECOND);
    this.#blocked.set(stats?.blocked ?? 0);
    this.#held.set(stats?.held ?? 0);
    return { type: this.#registry.contentType, text: await this.#registry.metrics() };
  }

  #since(histogram: Histogram, { api }: ManagedObject, start: number): void {
    histogram.observe({ gvk: gvkOf(api) }, Math.max(0, this.#clock.now() - start) / SECOND);
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.#registry] });
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #histogram(name: string, help: string): Histogram {
    return new Histogram({
      name: MANAGED + name,
      help,
      labelNames: ["gvk"],
      buckets: BUCKETS,
      registers: [this.#registry],
    });
  }
}
