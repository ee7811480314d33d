import type { JsonObject } from "../../../model/json.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { terms } from "../../../model/wording.ts";
import type { StateComparison } from "../compare/compare-state.ts";
import { createOnlyDigests } from "../compare/unreturned.ts";
import type { PrivateState } from "../private-state.ts";
import { overlaps } from "../schema/paths.ts";
import type { TypeSchema } from "../schema/type-schema.ts";

// Only an edit of the manifest calls for a replacement. A read that differs by itself may be showing the same value
// in a form that no rule knows.

/** Those of the create-only differences whose declared value is as it was at the create or the adoption. */
export function uneditedChanges(
  schema: TypeSchema,
  state: JsonObject,
  { createdWith, adoptedWith }: PrivateState,
  changes: readonly Change[],
  { readDifferences }: StateComparison,
): Change[] {
  if (changes.length === 0) return [];
  const [before, now] = [{ ...adoptedWith, ...createdWith }, createOnlyDigests(schema, state)];
  const paths = Object.keys({ ...before, ...now });
  return changes.filter((change) => {
    const fields = paths.filter((path) => overlaps(path, change.path));
    return readDifferences.includes(change) && fields.every((path) => before[path] === now[path]);
  });
}

export function uneditedProblems(changes: readonly Change[]): Problem[] {
  if (changes.length === 0) return [];
  const fields = changes.map(({ path }) => path).join(", ");
  return [
    {
      cause: `${fields} does not read as declared and cannot change in place. The ${terms().declaration}'s value was not edited, so the resource is not replaced`,
      remedy: `Declare the value that reads show. To have a new resource instead, ${terms().makeAnew("this one")}.`,
    },
  ];
}
