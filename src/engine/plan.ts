import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import { formatTime } from "../model/duration.ts";
import { detailsOf } from "../model/failure.ts";
import type { Observation } from "../model/kind.ts";
import type { Location } from "../model/location.ts";
import type { ResourceRecord, StoredFailure } from "../model/record.ts";
import type { Problem } from "../model/step.ts";
import type { StoreReader } from "../model/store.ts";
import { UserError } from "../model/user-error.ts";
import type { ApplyRequest } from "./apply.ts";
import { outputErrors, storedOutputErrors } from "./check-outputs.ts";
import { isComing, keptWithParent } from "./graph/dependency-tracker.ts";
import { suggestMoves } from "./graph/suggest-moves.ts";
import { unknownInputs } from "./graph/values.ts";
import { type Assignment, assignJobs, callerFor, type Job, locationsOf } from "./jobs.ts";
import { declare, declareRemoval, resetBackoff } from "./lifecycle/declare.ts";
import { isRoutine, nextFailure } from "./pacing/backoff.ts";
import { Scheduler } from "./pacing/scheduler.ts";
import { assess } from "./reconcile/assess.ts";
import { blocked, type Diff } from "./reconcile/diff.ts";
import { type ResourcePlan, resourcePlanOf } from "./reconcile/resource-plan.ts";
import type { Runtime } from "./runtime.ts";

const TRANSIENT_ATTEMPTS = 4;
/** Stands in owner tags until the first apply gives the stack an id. */
const UNNAMED_STACK = "(new stack)";

export interface PlanRequest extends Pick<ApplyRequest, "resources" | "remove" | "adopt" | "retryNow"> {
  /** What to put after a suggested command so that it uses this state. Null for a state that no command can edit. */
  readonly stateFlags?: string | null;
  /** True for the operator's records, where a resource passes between namespaces only by adoption. */
  readonly multiTenant?: boolean;
}

export interface StackPlan {
  readonly resources: readonly ResourcePlan[];
  readonly locations: readonly Location[];
  /** In the state, but not in the files. */
  readonly leftAlone: readonly Address[];
  /** For `ApplyRequest.observed`. */
  readonly observed: ReadonlyMap<Address, Observation>;
}

/** Where a read is as unwelcome as a write, a plan keeps to the user's pace too. */
function restOf({ failures, policies }: ResourceRecord, now: number): Problem | undefined {
  const failure = Object.values(failures).find(
    (one) => one.holdsAll && (one.byUser || one.binding) && one.notBefore > now,
  );
  if (!failure || policies.paused) return undefined;
  const until = failure.notBefore === NEVER ? "" : ` before ${formatTime(failure.notBefore)}`;
  return {
    cause: failure.message,
    remedy: `Nothing is run for it${until}, unless its spec changes, or with apply --retry-now.`,
  };
}

/** A resource is planned after those whose plans, or ids, may change its own. */
const predecessorsOf = (job: Job): readonly Address[] =>
  job.resource ? job.dependencies : [...job.parents, ...job.unnamed];

class Planner {
  readonly #runtime: Runtime;
  readonly #stackId: string;
  readonly #request: PlanRequest;
  readonly #assignment: Assignment;
  readonly #jobAt: ReadonlyMap<Address, Job>;
  readonly #followers: ReadonlyMap<Address, Job[]>;
  /** For each job, how many of its predecessors have no plan yet. */
  readonly #unplanned = new Map<Address, number>();
  readonly #scheduler: Scheduler;
  readonly #failures = new Map<Address, StoredFailure>();
  readonly #plans = new Map<Address, ResourcePlan>();
  readonly #observed = new Map<Address, Observation>();
  readonly #disowned = new Set<Address>();
  readonly #coming = new Set<Address>();

  constructor(runtime: Runtime, stackId: string, request: PlanRequest, assignment: Assignment) {
    const { jobs } = assignment;
    this.#runtime = runtime;
    this.#stackId = stackId;
    this.#request = request;
    this.#assignment = assignment;
    this.#jobAt = new Map(jobs.map((job) => [job.address, job]));
    this.#followers = new Map(jobs.map((job) => [job.address, []]));
    for (const job of jobs) {
      const predecessors = predecessorsOf(job);
      this.#unplanned.set(job.address, predecessors.length);
      for (const other of predecessors) this.#followers.get(other)?.push(job);
    }
    this.#scheduler = new Scheduler(runtime.clock, runtime.parallel, (address) => this.#plan(address));
  }

  async run(): Promise<StackPlan> {
    const { jobs, leftAlone } = this.#assignment;
    for (const { address } of jobs) this.#scheduleIfDue(address);
    await this.#scheduler.run(this.#runtime.signal);
    const { stateFlags = "" } = this.#request;
    const moves = stateFlags === null ? undefined : suggestMoves(this.#assignment, this.#plans, stateFlags);
    const withMove = (planned: ResourcePlan): ResourcePlan => {
      const note = moves?.get(planned.address);
      return note === undefined ? planned : { ...planned, notes: [...planned.notes, note] };
    };
    return {
      resources: jobs.flatMap((job) => this.#plans.get(job.address) ?? []).map(withMove),
      locations: locationsOf(jobs),
      leftAlone,
      observed: this.#observed,
    };
  }

  #scheduleIfDue(address: Address): void {
    if (this.#unplanned.get(address) === 0) this.#scheduler.schedule(address, this.#runtime.clock.now());
  }

  async #plan(address: Address): Promise<void> {
    const { clock, random } = this.#runtime;
    const { records, values } = this.#assignment;
    const job = this.#jobAt.get(address);
    if (job?.resource) job.resource = values.bind(job.resource);
    const stored = records.get(address);
    const declared = job?.resource ? declare(stored, job.resource) : stored && declareRemoval(stored);
    if (!job || !declared) return;
    const record = this.#request.retryNow ? resetBackoff(declared) : declared;
    let diff: Diff;
    try {
      diff = await this.#assess(job, record);
    } catch (error) {
      const failure = nextFailure(this.#failures.get(address), detailsOf(error), clock.now(), random);
      this.#failures.set(address, failure);
      if (isRoutine(failure) || (failure.class === "transient" && failure.attempts < TRANSIENT_ATTEMPTS)) {
        return this.#scheduler.schedule(address, failure.notBefore);
      }
      diff = blocked(record.external, { cause: failure.message, remedy: failure.remedy });
    }
    const stuck = job.resource
      ? undefined
      : job.parents.find((parent) => this.#plans.get(parent)?.action === "blocked");
    if (stuck && diff.steps.length > 0) diff = blocked(record.external, keptWithParent(stuck));
    this.#conclude(job, record, diff);
  }

  #assess(job: Job, record: ResourceRecord): Diff | Promise<Diff> {
    const { values } = this.#assignment;
    const resting = restOf(record, this.#runtime.clock.now());
    if (resting) return blocked(record.external, resting);
    const lacking = unknownInputs(job.resource).find(
      ({ from }) => this.#plans.get(from)?.action === "none" && !this.#coming.has(from),
    );
    if (lacking && !record.policies.paused) return blocked(record.external, values.lackOf(lacking));
    return assess({
      runtime: this.#runtime,
      stackId: this.#stackId,
      job,
      values,
      caller: callerFor(this.#runtime, job, this.#scheduler),
      record,
      recordOf: (address) => this.#assignment.records.get(address),
      parentComing: job.parents.some((parent) => this.#coming.has(parent)),
      parentDisowned: job.parents.some((parent) => this.#disowned.has(parent)),
      adopt: this.#request.adopt?.has(job.address) ?? false,
    });
  }

  #conclude(job: Job, record: ResourceRecord, diff: Diff): void {
    const { address } = job;
    const { values } = this.#assignment;
    this.#plans.set(address, resourcePlanOf(job, record, diff, this.#runtime.clock.now()));
    if (diff.action === "none" && diff.observation) this.#observed.set(address, diff.observation);
    values.learn(address, diff);
    values.expectChange(address, diff.changing ?? []);
    if (diff.disowned) this.#disowned.add(address);
    if (job.resource && isComing(diff)) this.#coming.add(address);
    for (const follower of this.#followers.get(address) ?? []) {
      this.#unplanned.set(follower.address, (this.#unplanned.get(follower.address) ?? 0) - 1);
      this.#scheduleIfDue(follower.address);
    }
  }
}

/** The assessment that `apply` starts with, for every resource, with nothing sent and nothing stored. */
export async function plan(runtime: Runtime, store: StoreReader, request: PlanRequest): Promise<StackPlan> {
  const stored = (await store.list()).map((entry) => entry.record);
  const assignment = await assignJobs(runtime, request.resources, stored, request);
  const planned = await new Planner(runtime, store.stackId ?? UNNAMED_STACK, request, assignment).run();
  // It is checked last, since AWS returns some properties that their schemas leave out.
  const errors = outputErrors(
    runtime,
    assignment.jobs.flatMap(({ resource }) => resource ?? []),
  );
  if (errors.length === 0 || runtime.signal.aborted) return planned;
  throw new UserError(["The manifests refer to outputs that do not exist. Nothing was done.", ...errors].join("\n"));
}

/** Throws what `plan` would about outputs, so that `apply` can refuse before its first write. It seldom has to plan. */
export async function checkOutputs(runtime: Runtime, store: StoreReader, request: PlanRequest): Promise<void> {
  const readRecords = async (): Promise<Map<Address, ResourceRecord>> =>
    new Map((await store.list()).map(({ record }) => [record.address, record]));
  if ((await storedOutputErrors(runtime, request.resources, readRecords)).length > 0)
    await plan(runtime, store, request);
}
