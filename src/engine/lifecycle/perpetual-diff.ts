import { digestOf } from "../../model/json.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Change, Problem } from "../../model/step.ts";

// A difference that survives our own create would survive a replacement too, so it is never a reason for one.

const hiddenValues = new WeakMap<Change, string>();

/** Tells a concealed change from one to another value, by a salted digest that is not shown with it. */
export function noteHiddenValue(change: Change, digest: string): void {
  hiddenValues.set(change, digest);
}

const keyOf = (change: Change): string => digestOf([change.path, hiddenValues.get(change) ?? change.to]);

export function survivedCreation(external: ExternalResource | undefined, change: Change): boolean {
  return external?.survivedCreation?.includes(keyOf(change)) ?? false;
}

/** Notes the differences of a resource that was created from the very spec that it differs from. */
export function withSurvivors(
  external: ExternalResource,
  specDigest: string,
  replace: readonly Change[] = [],
): ExternalResource {
  const added =
    external.lifecycle.createdFrom === specDigest ? replace.filter((one) => !survivedCreation(external, one)) : [];
  if (added.length === 0) return external;
  return { ...external, survivedCreation: [...(external.survivedCreation ?? []), ...added.map(keyOf)] };
}

/** For a kind that can plan nothing else while such a difference stands. */
export function perpetualDiffProblem(changes: readonly Change[]): Problem {
  const fields = changes.map(({ path }) => path).join(", ");
  return {
    cause: `${fields} has not read back as declared since evenkeel created the resource, so replacing it would not help`,
    remedy: "Declare the value that reads show, or find out what changes it.",
  };
}
