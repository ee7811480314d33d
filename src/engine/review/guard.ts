import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import { digestOf } from "../../model/json.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { AppliedPlan, ResourceRecord } from "../../model/record.ts";
import type { Problem } from "../../model/step.ts";
import type { StateMetadata } from "../../model/store.ts";
import { type Diff, diffOf } from "../diff/diff.ts";
import type { Move } from "../graph/moves.ts";
import type { LocatedResource } from "../graph/node.ts";
import type { Pass } from "../reconcile/context.ts";
import type { Decision } from "../reconcile/decide.ts";
import type { StateCache } from "../state-cache.ts";
import { declarationDifference, stepDifferences } from "./differences.ts";
import { PlanDigests, revisionOf } from "./digests.ts";
import { knownInputsOf, reviewedResourceOf } from "./recorder.ts";
import type { ReviewedPlan, ReviewedResource } from "./reviewed-plan.ts";

const MOST_DIFFERENCES = 10;
const REMEDY = "Make a new plan, and review that.";
const NOT_PLANNED = "it is not in the plan";
const STALE = "another run has changed it since the plan was made";
const APPLIED = "this plan has already been applied to it";

const stampedRevisionOf = (record: ResourceRecord): string => digestOf([revisionOf(record), record.removing ?? false]);

const hasWork = ({ steps, action }: ReviewedResource): boolean => steps.length > 0 || action === "adopt";

/** The deletion of a replaced instance was shown with its successor, where it may not have counted as a loss. */
function removalOfDeposed(successor: ReviewedResource): ReviewedResource {
  const steps = successor.steps.map((step) => (step.effect === "delete" ? { ...step, loses: step.loses ?? "" } : step));
  return { ...successor, manifest: undefined, steps };
}

/** A resource that is blocked once it has been adopted is stored as adopted too. */
function adopts({ action, external, unadopted }: Diff, stored: ResourceRecord | undefined): boolean {
  if (!external || unadopted) return false;
  return action === "adopt" || (action === "blocked" && external.intentId !== stored?.external?.intentId);
}

function stopped(causes: readonly string[], remedy = REMEDY): Outcome {
  const more = causes.length - MOST_DIFFERENCES;
  const shown = [...causes.slice(0, MOST_DIFFERENCES), ...(more > 0 ? [`and ${more} more differences`] : [])];
  return {
    type: "blocked",
    problems: shown.map((cause, at) => (at < shown.length - 1 ? { cause } : { cause, remedy })),
  };
}

/** What it reads while the resource is busy, or a write has yet to show, is not what it will act on. */
function isProvisional({ action }: Decision): boolean {
  return action.type === "end" && (!!action.lateFailure || (action.outcome.type === "waiting" && !action.outcome.on));
}

/**
 * Confines an apply to a reviewed plan. It sees each decision before that is executed, and each move before that is stored.
 * For a resource that it stops, nothing is sent and nothing is stored.
 */
export class PlanGuard {
  readonly #plan: ReviewedPlan;
  readonly #planned: ReadonlyMap<Address, ReviewedResource>;
  readonly #moves: ReadonlyMap<string, string>;
  readonly #digests: PlanDigests;
  /** Why the plan does not apply to the record as the run found it. Null where it does. */
  readonly #staleness = new Map<Address, string | null>();

  constructor(plan: ReviewedPlan, metadata: StateMetadata = { tombstones: new Map() }) {
    this.#plan = plan;
    this.#planned = new Map(plan.resources.map((resource) => [resource.address, resource]));
    this.#moves = new Map(plan.moves.map(({ from, to, record }) => [`${from} ${to}`, record]));
    // The state may have been given its key since the plan was made.
    this.#digests = new PlanDigests(plan.id, { ...metadata, planKey: plan.keyId && metadata.planKey });
  }

  /** The decision to execute, or the outcome of a resource that differs from its plan. */
  check(pass: Pass, decision: Decision): Decision | Outcome {
    const { job, state } = pass;
    const { record, diff = diffOf(undefined) } = decision;
    const stored = state.get(job.address);
    const now = reviewedResourceOf(pass, diff, this.#digests);
    const own = this.#planned.get(job.address);
    // The old instance of a replacement gets its record only during the apply.
    const successor = this.#progressOf(stored) && this.#planned.get(stored?.replacedBy ?? "");
    const planned = own ?? (successor && removalOfDeposed(successor));
    const edit = planned ? declarationDifference(planned, now) : NOT_PLANNED;
    const objection = edit ?? this.#stalenessOf(job.address, stored, planned?.record);
    const differences = isProvisional(decision) ? [] : this.#differences(pass, decision, planned, now);
    const isAdopting = adopts(diff, stored);
    const isShown =
      planned?.action === "adopt" || (planned?.action === diff.action && planned.instance === now.instance);
    if (isAdopting && !isShown) differences.unshift("the plan did not show its adoption");
    if (!objection) return differences.length > 0 ? stopped(differences) : this.#stamped(pass, decision);

    // Others may have applied it since. That is no obstacle, as long as nothing about it would change now.
    const isDeclaredSo = job.resource && stored && stampedRevisionOf(stored) === stampedRevisionOf(record);
    const isIdle = isDeclaredSo && !isAdopting && (now.steps.length === 0 || isProvisional(decision));
    if (isIdle && !(edit && planned && hasWork(planned))) return decision;
    return stopped([objection, ...differences]);
  }

  /** The move to store, or why it must not be. */
  checkMove(move: Move, state: StateCache, declared: LocatedResource | undefined): Move | Problem {
    const { from, taker } = move;
    const { address: to } = taker;
    // Such a move only sets or lifts a deletion guard.
    if (from === to) return move;
    const [record, planned] = [this.#moves.get(`${from} ${to}`), this.#planned.get(to)];
    const deposed = state.get(from);
    // A kill in the middle of this plan's replacement has left the old instance deposed, with no successor.
    const isReinstated = deposed?.replacedBy === to && this.#progressOf(deposed) !== undefined;
    if (record === undefined && !isReinstated)
      return { cause: `the plan did not show ${to} taking over from ${from}`, remedy: REMEDY };
    const manifest = declared && this.#digests.ofManifest(declared.kind, declared.resource);
    const cause =
      (planned && declarationDifference(planned, { ...planned, manifest })) ??
      this.#stalenessOf(from, state.get(from), record) ??
      (planned && this.#stalenessOf(to, state.get(to), planned.record));
    if (cause) return { cause, remedy: REMEDY };
    const { giver } = move;
    const stamped = (one: ResourceRecord): ResourceRecord => this.#stamp(one, this.#progressOf(one) ?? "declared");
    return { from, taker: stamped(taker), giver: giver && stamped(giver) };
  }

  /** For the resources that the plan would change, and that the run has not touched. */
  outcomesOfMissing(touched: ReadonlySet<Address>, leftAlone: readonly Address[]): [Address, Outcome][] {
    const kept = new Set(leftAlone);
    return this.#plan.resources.flatMap((planned): [Address, Outcome][] => {
      const { address, manifest } = planned;
      if (touched.has(address)) return [];
      if (manifest)
        return hasWork(planned) ? [[address, stopped(["its manifest has gone since the plan was made"])]] : [];
      return kept.has(address)
        ? [[address, stopped(["the plan removes it, and this run does not"], "Pass --prune.")]]
        : [];
    });
  }

  #differences(pass: Pass, { diff }: Decision, planned: ReviewedResource | undefined, now: ReviewedResource): string[] {
    if (!planned) return [];
    if (diff?.leftBehind && planned.action === "delete") return [`the plan deletes it, and now ${diff.leftBehind}`];
    const { job, state } = pass;
    const hasWritten = (this.#progressOf(state.get(job.address)) ?? "declared") !== "declared";
    if (!job.resource) return stepDifferences({ ...planned, knownInputs: undefined }, now, { hasWritten, inputs: {} });
    const inputs = planned.knownInputs ? knownInputsOf(job.resource, this.#digests) : {};
    return stepDifferences(planned, now, { hasWritten, inputs });
  }

  #progressOf(record: ResourceRecord | undefined): AppliedPlan["progress"] | undefined {
    return record?.appliedPlan?.id === this.#plan.id ? record.appliedPlan.progress : undefined;
  }

  #stalenessOf(address: Address, stored: ResourceRecord | undefined, planned: string | undefined): string | undefined {
    const staleness = cached(this.#staleness, address, () => {
      const progress = this.#progressOf(stored);
      if (!stored || !progress) return this.#digests.ofRecord(address, stored) === planned ? null : STALE;
      if (stored.appliedPlan?.revision !== stampedRevisionOf(stored)) return STALE;
      return progress === "done" ? APPLIED : null;
    });
    return staleness ?? undefined;
  }

  #stamp(record: ResourceRecord, progress: AppliedPlan["progress"]): ResourceRecord {
    return { ...record, appliedPlan: { id: this.#plan.id, revision: stampedRevisionOf(record), progress } };
  }

  /** Notes the plan in a record that it changes. One that stays as it is costs no write to the state. */
  #stamped({ job, state, tracker }: Pass, decision: Decision): Decision {
    const { record, action } = decision;
    const stored = state.get(job.address);
    const progress = this.#progressOf(stored);
    const writing = this.#stamp(record, "writing");
    if (action.type === "depose") return { ...decision, record: writing };
    if (action.type === "write") {
      const unsent = this.#stamp(record, progress ?? "declared");
      return { ...decision, record: unsent, action: { ...action, appliedPlan: writing.appliedPlan } };
    }
    const isSame =
      stored && revisionOf(stored) === revisionOf(record) && stored.external?.intentId === record.external?.intentId;
    if (isSame && !progress) return decision;
    // Until its dependencies have settled, a value that it takes from them may still change.
    const isDone =
      action.type === "end" &&
      action.outcome.type === "settled" &&
      job.dependencies.every((address) => tracker.of(address).phase === "settled");
    return { ...decision, record: this.#stamp(record, isDone ? "done" : (progress ?? "declared")) };
  }
}
