// What a server makes by itself because of a write. The writer's record keeps the evidence, and other resources read it.
import type { ExternalResource } from "../model/record.ts";
import type { SideEffect } from "../model/side-effect.ts";
import type { Step } from "../model/step.ts";

const MOST_SIDE_EFFECTS = 50;

/** What the holding lists from the moment that the step is sent. */
export function sideEffectsAfter(
  external: ExternalResource,
  step: Step,
  now: number,
): readonly SideEffect[] | undefined {
  if (!step.sideEffect) return external.sideEffects;
  return [...(external.sideEffects ?? []), { at: now, what: step.sideEffect }].slice(-MOST_SIDE_EFFECTS);
}
