// Refuses a claim whose rendering would not end, or would be too large.

import { formatCount } from "../../model/limits.ts";
import type { Composition } from "../definitions/registry.ts";
import { MOST_COMPOSED } from "../step.ts";
import { type Finding, type Position, Stopped } from "./rendering.ts";

const DEEPEST_NESTING = 20;
/** A value takes two runs to pass from one resource to the next. */
export const MOST_RUNS = 100;
/** How often resources may be rendered, over all the runs of all the composite resources of a claim. */
const MOST_WORK = 200_000;

const refusal = (message: string, place: Finding["place"]): Stopped =>
  new Stopped({ severity: "invalid", message, place });

export function tooManyRuns(composition: Composition): Stopped {
  const message = `its resources are still changing after ${MOST_RUNS} runs. A value must not be computed from itself.`;
  return refusal(message, { composition, at: ["spec"] });
}

/** `chain` goes from the claim's Composition down. One may use itself, as long as that ends. */
export function checkNesting(chain: readonly Composition[], place: Position | undefined): void {
  if (chain.length <= DEEPEST_NESTING) return;
  const limit = `composite resources may be nested ${DEEPEST_NESTING} deep`;
  const names = chain.map(({ name }) => name);
  for (const [end, name] of names.entries()) {
    const start = names.indexOf(name);
    if (start === end) continue;
    const cycle = names.slice(start, end + 1).join(" -> ");
    throw refusal(`${limit}, and these Compositions form a cycle: ${cycle}. Remove one link.`, place);
  }
  throw refusal(`${limit}, and these go deeper: ${names.join(" -> ")}`, place);
}

/** Counts the resources of one rendering. */
export class ResourceCounter {
  readonly #ids = new Set<string>();
  #work = 0;

  add(id: string, place: Position): void {
    if (this.#ids.add(id).size > MOST_COMPOSED) {
      const most = formatCount(MOST_COMPOSED);
      throw refusal(`a claim may compose ${most} resources, and this one composes more. Split it.`, place);
    }
    if (++this.#work > MOST_WORK) {
      const cause = "its nested composite resources keep changing each other's values";
      throw refusal(`${cause}, so rendering it would take too long.`, place);
    }
  }
}
