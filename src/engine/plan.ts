import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import { formatTime } from "../model/duration.ts";
import { detailsOf } from "../model/failure.ts";
import type { Observation } from "../model/kind.ts";
import type { Place } from "../model/place.ts";
import type { ResourceRecord, StoredFailure } from "../model/record.ts";
import type { Problem } from "../model/step.ts";
import type { StoreReader } from "../model/store.ts";
import type { ApplyRequest } from "./apply.ts";
import { assess } from "./assess.ts";
import { type Assessment, blocked } from "./assessment.ts";
import { isRoutine, nextFailure } from "./backoff.ts";
import { declare, declareRemoval, forgive } from "./declare.ts";
import { assignJobs, type Job, placesOf, spenderFor } from "./jobs.ts";
import { isComing, keptWithParent } from "./peers.ts";
import { type ResourcePlan, resourcePlanOf } from "./resource-plan.ts";
import type { Runtime } from "./runtime.ts";
import { Scheduler } from "./scheduler.ts";
import { unknownInputs } from "./values.ts";

const PASSING_ATTEMPTS = 4;
/** Stands in owner tags until the first apply gives the stack an id. */
const UNNAMED_STACK = "(new stack)";

export type PlanRequest = Pick<ApplyRequest, "resources" | "remove" | "adopt" | "retryNow">;

export interface StackPlan {
  readonly resources: readonly ResourcePlan[];
  readonly places: readonly Place[];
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

/** The assessment that `apply` starts with, for every resource, with nothing sent and nothing stored. */
export async function plan(runtime: Runtime, store: StoreReader, request: PlanRequest): Promise<StackPlan> {
  const { clock, random, signal } = runtime;
  const stored = (await store.list()).map((entry) => entry.record);
  const { jobs, records, values, leftAlone } = await assignJobs(runtime, request.resources, stored, request);
  const stackId = store.stackId ?? UNNAMED_STACK;
  const jobAt = new Map(jobs.map((job) => [job.address, job]));
  const failures = new Map<Address, StoredFailure>();
  const plans = new Map<Address, ResourcePlan>();
  const observed = new Map<Address, Observation>();

  const disowned = new Set<Address>();
  const coming = new Set<Address>();
  // A resource is planned after those whose plans, or ids, may change its own.
  const predecessorsOf = (job: Job): readonly Address[] =>
    job.resource ? job.dependencies : [...job.parents, ...job.unnamed];
  const isDue = (job: Job): boolean => predecessorsOf(job).every((other) => plans.has(other));
  const parts = new Map<Address, Job[]>(jobs.map((job) => [job.address, []]));
  for (const job of jobs) for (const other of predecessorsOf(job)) parts.get(other)?.push(job);

  const scheduler: Scheduler = new Scheduler(clock, runtime.parallel, async (address) => {
    const job = jobAt.get(address);
    if (job?.resource) job.resource = values.bind(job.resource);
    const stored = records.get(address);
    const declared = job?.resource ? declare(stored, job.resource) : stored && declareRemoval(stored);
    if (!job || !declared) return;
    const record = request.retryNow ? forgive(declared) : declared;
    let assessment: Assessment;
    const lacking = unknownInputs(job.resource).find(
      ({ from }) => plans.get(from)?.action === "none" && !coming.has(from),
    );
    const resting = restOf(record, clock.now());
    try {
      const parentComing = job.parents.some((parent) => coming.has(parent));
      assessment = resting
        ? blocked(record.holding, resting)
        : lacking && !record.policies.paused
          ? blocked(record.holding, values.lackOf(lacking))
          : await assess({
              runtime,
              stackId,
              job,
              values,
              caller: spenderFor(runtime, job, scheduler),
              record,
              parentComing,
              parentDisowned: job.parents.some((parent) => disowned.has(parent)),
              adopt: request.adopt?.has(address) ?? false,
            });
    } catch (error) {
      const failure = nextFailure(failures.get(address), detailsOf(error), clock.now(), random);
      failures.set(address, failure);
      if (isRoutine(failure) || (failure.class === "passing" && failure.attempts < PASSING_ATTEMPTS)) {
        return scheduler.schedule(address, failure.notBefore);
      }
      assessment = blocked(record.holding, { cause: failure.message, remedy: failure.remedy });
    }
    const stuck = job.resource ? undefined : job.parents.find((parent) => plans.get(parent)?.action === "blocked");
    if (stuck && assessment.steps.length > 0) assessment = blocked(record.holding, keptWithParent(stuck));
    plans.set(address, resourcePlanOf(job, record, assessment, clock.now()));
    if (assessment.action === "none" && assessment.observation) observed.set(address, assessment.observation);
    values.learn(address, assessment);
    values.expectChange(address, assessment.changing ?? []);
    if (assessment.disowned) disowned.add(address);
    if (job.resource && isComing(assessment)) coming.add(address);
    for (const part of parts.get(address)?.filter(isDue) ?? []) scheduler.schedule(part.address, clock.now());
  });
  for (const { address } of jobs.filter(isDue)) scheduler.schedule(address, clock.now());
  await scheduler.run(signal);
  return {
    resources: jobs.flatMap((job) => plans.get(job.address) ?? []),
    places: placesOf(jobs),
    leftAlone,
    observed,
  };
}
