import { setMaxListeners } from "node:events";
import { sameJson } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import { scopeOf } from "./graph/claims.ts";
import type { Job } from "./graph/job.ts";
import { declare, declareRemoval, makeDue, resetBackoff } from "./lifecycle/declare.ts";
import { RateLimitedCaller } from "./pacing/caller.ts";
import type { ReadConcurrency } from "./pacing/read-concurrency.ts";
import type { Scheduler } from "./pacing/scheduler.ts";
import type { Pass } from "./reconcile/context.ts";
import type { Run } from "./run.ts";

/** The passes that lead one resource to its next final outcome. */
export interface Attempt extends Pick<Pass, "runtime" | "caller" | "authorization" | "memory"> {
  readonly stop: AbortController;
  /** The record when the attempt began. Its deletion guard holds throughout. */
  readonly initial: ResourceRecord | undefined;
}

export function newAttempt(
  { runtime, state, policy, activity }: Run,
  job: Job,
  scheduler: Scheduler,
  reads: ReadConcurrency | undefined,
): Attempt {
  const { address, location } = job;
  const stop = new AbortController();
  // One observation may make many reads at once.
  setMaxListeners(0, stop.signal);
  const caller = new RateLimitedCaller({
    rateLimiters: runtime.rateLimiters,
    signal: stop.signal,
    scope: location ? scopeOf(location) : "",
    idle: (waiting) => scheduler.untimed(address, scheduler.idle(address, waiting)),
    away: (work) => scheduler.idle(address, activity.long(address, work)),
    untimed: (waiting) => scheduler.untimed(address, waiting),
    onRead: (api) => reads?.begin(api),
    beforeWrite: () => scheduler.confine(address),
  });
  stop.signal.addEventListener("abort", () => caller.finish());
  return {
    runtime: { ...runtime, signal: stop.signal },
    caller,
    authorization: policy.authorizationOf(job),
    memory: { startTick: 0 },
    stop,
    initial: state.get(address),
  };
}

/** What has happened since a resource was last started. */
export interface Restart {
  hasReconciled?: boolean;
  hasNewCredentials?: boolean;
}

/** The record that a pass starts from: the stored one, brought up to date with the manifest or the removal. */
export function nextRecordOf({ runtime, state, graph, policy }: Run, job: Job, restart: Restart): ResourceRecord {
  const stored = state.get(job.address);
  const retryPolicy = graph.nodeOf(job.successor ?? "")?.declaration?.resource.retryPolicy;
  let record = job.resource ? declare(stored, job.resource) : stored && declareRemoval(stored, retryPolicy);
  if (!record) throw new Error(`${job.address} has neither a manifest nor a record`);
  if (restart.hasReconciled) return record;

  // In the first pass, new terms of removal, or new credentials, earn another try of what had failed.
  const desired = graph.nodeOf(job.address)?.desired;
  const withTerms = { ...record, ...(desired?.type === "absent" && desired.removal.terms) };
  if (!sameJson(withTerms, record)) record = resetBackoff(withTerms);
  const principal = job.location?.principal ?? record.principal;
  if (restart.hasNewCredentials || (record.principal ?? principal) !== principal)
    record = makeDue(record, runtime.clock.now());
  Object.assign(restart, { hasReconciled: true, hasNewCredentials: false });
  return policy.onFirstReconcile?.({ ...record, principal }) ?? { ...record, principal };
}
