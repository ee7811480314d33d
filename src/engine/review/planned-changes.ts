import { append } from "../../model/collections.ts";
import { canonicalJson, sameJson } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import { SENSITIVE } from "../../model/sensitive.ts";
import type { Change } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import { fits } from "./known-later.ts";
import type { ReviewedResource, ReviewedStep } from "./reviewed-plan.ts";

interface Stage {
  /** Whether a write of this plan may have been sent. */
  readonly hasWritten: boolean;
  /** True for an instance that the plan creates. It has no old values that the plan could have shown. */
  readonly isNew: boolean;
}

/** The planned changes of one resource, and the rules for what counts as one of them. */
export class PlannedChanges {
  readonly #byPath = new Map<string, Change[]>();
  readonly #withUnknownPath: Change[] = [];
  readonly #newValues = new Set<string>();
  readonly #stage: Stage;
  readonly #hasGaps: boolean;

  constructor({ steps, hasUnknownInputs = false }: ReviewedResource, stage: Stage) {
    this.#stage = stage;
    // The plan of a new resource leaves out a field that cannot hold a placeholder, such as a number.
    this.#hasGaps = stage.isNew && hasUnknownInputs;
    for (const change of steps.flatMap((step) => step.changes)) {
      if (isKnown(change.path)) append(this.#byPath, change.path, change);
      else this.#withUnknownPath.push(change);
      this.#newValues.add(canonicalJson(change.to));
    }
  }

  at(path: string): Change[] {
    return this.#byPath.get(path) ?? this.#withUnknownPath.filter((change) => fits(change.path, path));
  }

  /** `step` is the planned one with the same id as the change's own. */
  includes(change: Change, step: ReviewedStep | undefined): boolean {
    const { path, from, to } = change;
    const { hasWritten, isNew } = this.#stage;
    const planned = this.at(path);
    // The owner tag is bookkeeping. What matters is that it is not taken from a stack that the plan did not show.
    if (path.includes(OWNER_TAG) && (planned.length > 0 ? from === null : isNew || (hasWritten && to === null)))
      return true;
    const isAltered = hasWritten && step?.follows === true;
    // An earlier step has taken it away so that this one can make it again, as with an index or a stream.
    if (isAltered && (step.changes.length === 0 || (from === null && planned.some((one) => one.to === null))))
      return true;
    if (planned.length === 0) return this.#hasGaps || this.#isWithinOne(path);
    return planned.some((one) => fits(one.to, to) && (isNew || isAltered || this.#startsFrom(one, change)));
  }

  #startsFrom(planned: Change, { from }: Change): boolean {
    if (sameJson(planned.from, from)) return true;
    // The old value is concealed too, once the new one has turned out to be sensitive.
    if (from === SENSITIVE && !isKnown(planned.to)) return true;
    // A field may follow another that the plan has set, as warm throughput follows capacity.
    return this.#stage.hasWritten && this.#newValues.has(canonicalJson(from));
  }

  /** A value that was planned as a whole, since it was new or not known, may be changed part by part. */
  #isWithinOne(path: string): boolean {
    const outer = [...path.matchAll(/[.[]/g)].flatMap(({ index }) => this.at(path.slice(0, index)));
    return outer.some(({ to }) => this.#stage.isNew || !isKnown(to));
  }
}
