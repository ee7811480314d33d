import type { Address } from "../model/address.ts";
import { NEVER } from "../model/clock.ts";
import { formatTime } from "../model/duration.ts";
import { detailsOf } from "../model/failure.ts";
import type { Observation, ObservedResource } from "../model/kind.ts";
import type { Location } from "../model/location.ts";
import type { Outcome } from "../model/outcome.ts";
import type { ResourceRecord, StoredFailure } from "../model/record.ts";
import { unknownInputs } from "../model/resource.ts";
import type { Problem } from "../model/step.ts";
import type { Store, StoreReader } from "../model/store.ts";
import { UserError } from "../model/user-error.ts";
import { retryNow } from "../model/wording.ts";
import { type ApplyRequest, submit } from "./apply.ts";
import { outputErrors, storedOutputErrors } from "./check-outputs.ts";
import { Approvals, type UnusedApproval } from "./diff/approvals.ts";
import { blocked, type Diff } from "./diff/diff.ts";
import { keptWithParent } from "./graph/dependency-tracker.ts";
import { suggestMoves } from "./graph/suggest-moves.ts";
import { resetBackoff } from "./lifecycle/declare.ts";
import { isRoutine, nextFailure } from "./pacing/backoff.ts";
import type { Pass } from "./reconcile/context.ts";
import { readDiff } from "./reconcile/observe.ts";
import { type ResourcePlan, resourcePlanOf } from "./reconcile/resource-plan.ts";
import { PlanRecorder } from "./review/recorder.ts";
import type { ReviewedPlan } from "./review/reviewed-plan.ts";
import type { RunPolicy } from "./run.ts";
import type { Runtime } from "./runtime.ts";

const TRANSIENT_ATTEMPTS = 4;
/** Stands in owner tags until the first apply gives the stack an id. */
const UNNAMED_STACK = "(new stack)";

export interface PlanRequest
  extends Pick<ApplyRequest, "resources" | "remove" | "adopt" | "mustAdopt" | "approvals" | "retryNow"> {
  /** What to put after a suggested command so that it uses this state. Null for a state that no command can edit. */
  readonly stateFlags?: string | null;
  /** True for the operator's records, where a resource passes between namespaces only by adoption. */
  readonly multiTenant?: boolean;
  /** Told of each resource that a read finds. */
  onFound?(address: Address, found: ObservedResource): void;
}

export interface StackPlan {
  readonly resources: readonly ResourcePlan[];
  readonly locations: readonly Location[];
  /** In the state, but not in the files. */
  readonly leftAlone: readonly Address[];
  readonly unusedApprovals: readonly UnusedApproval[];
  /** For `ApplyRequest.observed`. */
  readonly observed: ReadonlyMap<Address, Observation>;
}

/** Where a read is as unwelcome as a write, a plan keeps to the user's retry policy too. */
function reasonNotToRead({ failures, policies }: ResourceRecord, now: number): Problem | undefined {
  const failure = Object.values(failures).find(
    (one) => one.holdsAll && (one.byUser || one.binding) && one.notBefore > now,
  );
  if (!failure || policies.paused) return undefined;
  const until = failure.notBefore === NEVER ? "" : ` before ${formatTime(failure.notBefore)}`;
  return {
    cause: failure.message,
    remedy: `Nothing is run for it${until}, unless its spec changes. To try now, ${retryNow("pass --retry-now")}.`,
  };
}

/** The pass of a plan: it reads as `apply` does, and reports every step instead of sending the first. */
class Planner {
  readonly plans = new Map<Address, ResourcePlan>();
  readonly observed = new Map<Address, Observation>();
  readonly #failures = new Map<Address, StoredFailure>();
  readonly #recorder: PlanRecorder | undefined;
  readonly #onFound: PlanRequest["onFound"];

  constructor(recorder: PlanRecorder | undefined, onFound: PlanRequest["onFound"]) {
    this.#recorder = recorder;
    this.#onFound = onFound;
  }

  async reconcile(pass: Pass, record: ResourceRecord): Promise<Outcome> {
    const { clock, random } = pass.runtime;
    const { address, resource, parents } = pass.job;
    const problem =
      reasonNotToRead(record, clock.now()) ?? (record.policies.paused ? undefined : this.#missingInput(pass));
    let diff: Diff;
    try {
      diff = problem ? blocked(record.external, problem) : await readDiff(pass, record);
    } catch (error) {
      const failure = nextFailure(this.#failures.get(address), detailsOf(error), clock.now(), random);
      this.#failures.set(address, failure);
      if (isRoutine(failure) || (failure.class === "transient" && failure.attempts < TRANSIENT_ATTEMPTS))
        return { type: "waiting", until: failure.notBefore, reason: failure.message };
      diff = blocked(record.external, { cause: failure.message, remedy: failure.remedy });
    }
    const stuck = resource ? undefined : parents.find((parent) => this.plans.get(parent)?.action === "blocked");
    if (stuck && diff.steps.length > 0) diff = blocked(record.external, keptWithParent(stuck));
    this.plans.set(address, resourcePlanOf(pass, record, diff));
    this.#recorder?.noteDiff(pass, diff);
    if (diff.observation?.state === "present") this.#onFound?.(address, diff.observation);
    if (diff.action === "none" && diff.observation) this.observed.set(address, diff.observation);
    return { type: "settled" };
  }

  /** An input that has no value, from a source that is to stay as it is. */
  #missingInput({ job, tracker, values }: Pass): Problem | undefined {
    const input = unknownInputs(job.resource).find(
      ({ from, isOptional, awaitsRender }) =>
        !isOptional && !awaitsRender && this.plans.get(from)?.action === "none" && !tracker.of(from).coming,
    );
    return input && values.lackOf(input);
  }
}

/** The run that `apply` would start, on a copy of the state, with nothing sent. */
export async function plan(
  runtime: Runtime,
  reader: StoreReader,
  request: PlanRequest,
  recorder?: PlanRecorder,
): Promise<StackPlan> {
  const { stateFlags = "", multiTenant, adopt } = request;
  const copy: Store = {
    stackId: reader.stackId ?? UNNAMED_STACK,
    list: () => reader.list(),
    put: async () => "",
    remove: async () => {},
    close: async () => {},
  };
  const planner = new Planner(recorder, request.onFound);
  const approvals = new Approvals(request.approvals);
  const policy: RunPolicy = {
    mode: "plan",
    multiTenant,
    strictStart: true,
    reconcile: (pass, record) => planner.reconcile(pass, request.retryNow ? resetBackoff(record) : record),
    checkMove: recorder?.noteMove.bind(recorder),
    authorizationOf: (job) => ({
      adopt: adopt?.has(job.address),
      mustAdopt: request.mustAdopt?.has(job.address),
      consent: approvals.consentOf(job, { blanket: false }),
    }),
  };
  const engine = await submit(runtime, copy, policy, request);
  await engine.drain();

  // It is checked last, since AWS returns some properties that their schemas leave out.
  const bound = request.resources.flatMap(({ address }) => engine.graph.nodeOf(address)?.declaration?.resource ?? []);
  const errors = outputErrors(runtime, bound);
  if (errors.length > 0 && !runtime.signal.aborted)
    throw new UserError(["The manifests refer to outputs that do not exist. Nothing was done.", ...errors].join("\n"));
  const plans = engine.addresses().flatMap((address) => planner.plans.get(address) ?? []);
  const moves = stateFlags === null ? undefined : suggestMoves(engine.graph, plans, stateFlags);
  const resources = plans.map((one) => ({ ...one, notes: one.notes.concat(moves?.get(one.address) ?? []) }));
  const leftAlone = engine.graph.leftAlone();
  const unusedApprovals = approvals.unused(engine.addresses(), leftAlone);
  return { resources, locations: engine.locations(), leftAlone, unusedApprovals, observed: planner.observed };
}

/** A plan that an apply can be confined to. */
export async function planForReview(
  runtime: Runtime,
  reader: StoreReader,
  request: PlanRequest,
): Promise<StackPlan & { readonly reviewed: ReviewedPlan }> {
  const recorder = new PlanRecorder(runtime.random.id(), await reader.metadata?.());
  const planned = await plan(runtime, reader, request, recorder);
  return { ...planned, reviewed: recorder.result(planned.resources.map(({ address }) => address)) };
}

/** Throws what `plan` would about outputs, so that `apply` can refuse before its first write. It seldom has to plan. */
export async function checkOutputs(runtime: Runtime, store: StoreReader, request: PlanRequest): Promise<void> {
  if ((await storedOutputErrors(runtime, request.resources, store)).length > 0) await plan(runtime, store, request);
}
