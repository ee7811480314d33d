import type { Address } from "../../model/address.ts";
import { digestOf } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import { describeLocation } from "../../model/location.ts";
import { type Resource, unknownInputs } from "../../model/resource.ts";
import { SENSITIVE, SensitiveValue, WRITE_ONLY } from "../../model/sensitive.ts";
import type { Change, Step } from "../../model/step.ts";
import type { StateMetadata } from "../../model/store.ts";
import type { Input } from "../../model/values.ts";
import type { Diff } from "../diff/diff.ts";
import type { Move } from "../graph/moves.ts";
import type { Pass } from "../reconcile/context.ts";
import { feasibleSteps } from "../reconcile/resource-plan.ts";
import type { StateCache } from "../state-cache.ts";
import { instanceOf, keyIdOf, PlanDigests, sourceOf } from "./digests.ts";
import type { ReviewedMove, ReviewedPlan, ReviewedResource, ReviewedStep } from "./reviewed-plan.ts";

/** The second half of an owner tag is drawn afresh by each run. */
function withoutIntentId(change: Change): Change {
  if (!change.path.includes(OWNER_TAG)) return change;
  const { path, from, to } = change;
  return { path, from: typeof from === "string" ? from.replace(/\/.*/s, "") : from, to: to && "(this stack)" };
}

function concealsNewValue({ to }: Change): boolean {
  const text = JSON.stringify(to);
  return text.includes(WRITE_ONLY) || text.includes(SENSITIVE);
}

function reviewedStepOf(step: Step, steps: readonly Step[], digests: PlanDigests): ReviewedStep {
  const { id, effect, call, summary, changes, loses, provisional, commit, contentHash } = step;
  return {
    // The later steps of a replacement lose their prefix once the earlier ones are done.
    id: id.replace(/^(new|old):/, ""),
    effect,
    call,
    summary,
    changes: changes.map(withoutIntentId),
    loses,
    provisional,
    commit,
    follows: steps.some((other) => step.after?.includes(other.id)) || undefined,
    content: contentHash && digests.ofSecret(contentHash),
  };
}

export function knownInputsOf({ inputs }: Resource, digests: PlanDigests): Record<string, string> {
  const known = inputs.filter(({ value }) => value !== undefined);
  const digest = ({ value }: Input): string =>
    value instanceof SensitiveValue
      ? (digests.ofSecret(value.reveal()) ?? digestOf(value.concealed))
      : (digests.ofSecret(value) ?? digestOf(value));
  return Object.fromEntries(known.map((input) => [sourceOf(input), digest(input)]));
}

/** What one pass has found. A plan records it, and an apply compares its own with that. */
export function reviewedResourceOf({ job, state }: Pass, diff: Diff, digests: PlanDigests): ReviewedResource {
  const { address, kind, resource, location } = job;
  const hasUnknownInputs = unknownInputs(resource).length > 0;
  const hidesInputs =
    hasUnknownInputs ||
    resource?.inputs.some(({ value }) => value instanceof SensitiveValue) ||
    (resource?.inputs.length && diff.steps.some(({ changes }) => changes.some(concealsNewValue)));
  return {
    address,
    action: diff.action,
    steps: feasibleSteps(job, diff).steps.map((step, _at, all) => reviewedStepOf(step, all, digests)),
    location: location && describeLocation(location),
    name: resource && diff.observation && kind.identify(resource.spec).name,
    manifest: resource && digests.ofManifest(kind, resource),
    hasUnknownInputs: hasUnknownInputs || undefined,
    knownInputs: resource && hidesInputs ? knownInputsOf(resource, digests) : undefined,
    record: digests.ofRecord(address, state.get(address)),
    instance: instanceOf(diff),
  };
}

/** Collects what a plan shows, so that an apply can be confined to it. */
export class PlanRecorder {
  readonly #id: string;
  readonly #keyId: string | undefined;
  readonly #digests: PlanDigests;
  readonly #resources = new Map<Address, ReviewedResource>();
  readonly #moves: ReviewedMove[] = [];

  constructor(id: string, metadata: StateMetadata = { tombstones: new Map() }) {
    this.#id = id;
    this.#keyId = keyIdOf(metadata);
    this.#digests = new PlanDigests(id, metadata);
  }

  noteDiff(pass: Pass, diff: Diff): void {
    this.#resources.set(pass.job.address, reviewedResourceOf(pass, diff, this.#digests));
  }

  /** Called before the move is stored, so that both records are seen as the state has them. */
  noteMove(move: Move, state: StateCache): Move {
    const [from, to] = [move.from, move.taker.address];
    this.#digests.ofRecord(to, state.get(to));
    if (from !== to) this.#moves.push({ from, to, record: this.#digests.ofRecord(from, state.get(from)) });
    return move;
  }

  /** In the order of the addresses. */
  result(addresses: readonly Address[]): ReviewedPlan {
    const resources = addresses.flatMap((address) => this.#resources.get(address) ?? []);
    return { id: this.#id, keyId: this.#keyId, resources, moves: this.#moves };
  }
}
