import type { FailureDetails } from "../../../model/failure.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { Change, Problem } from "../../../model/step.ts";
import { undoOrMakeAnew } from "../../../model/wording.ts";
import { unsendableMembers } from "../compare/patch.ts";
import { pathsTo } from "../schema/paths.ts";
import { writeOnlyLeaves } from "../schema/secrets.ts";
import type { TypeSchema } from "../schema/type-schema.ts";

// Explains the values that no patch can carry, because their object has a member that `unsendableMembers` names.

export interface Unpatchable {
  readonly path: string;
  /** The member of its object that is in the way. */
  readonly member: string;
}

/** The declared values that are updatable by the schema, and that every patch must leave out all the same. */
export function unpatchableValues({ root }: TypeSchema, state: JsonObject): Unpatchable[] {
  return writeOnlyLeaves(root, state).flatMap(({ path, shape, route, root: outermost }) => {
    if (shape.is("createOnly")) return [];
    const names = route.split("/").filter(Boolean);
    const holders = names.map((_, depth) =>
      names.slice(0, depth).reduce((outer, name) => outer.property(name), outermost.shape),
    );
    const [member] = holders.flatMap(unsendableMembers);
    return member === undefined ? [] : [{ path, member }];
  });
}

export function unpatchableProblems(values: readonly Unpatchable[], changes: readonly Change[]): Problem[] {
  return values
    .filter(({ path }) => changes.some((change) => pathsTo(change.path).includes(path)))
    .map(({ path, member }) => ({
      cause: `${path} cannot be changed, since Cloud Control refuses its object in a patch both with ${member} and without it`,
      remedy: undoOrMakeAnew(),
    }));
}

/** A top-level member cannot be left out with its object. The patch is still tried, in case AWS has fixed the type. */
export function withUnpatchableRemedy(failure: FailureDetails, { root }: TypeSchema): FailureDetails {
  const member = unsendableMembers(root).find((name) => failure.message.includes(`required key [${name}] not found`));
  if (member === undefined) return failure;
  return {
    ...failure,
    remedy: `Cloud Control refuses a patch that has ${member} too, so none can pass. ${undoOrMakeAnew()}`,
  };
}

/** Whether a patch that only sets or removes the owner tag can pass, and loses no write-only value (C12). */
export function canPatchTagsAlone(schema: TypeSchema): boolean {
  return canPatchTags(schema) && !schema.hasUpdatableWriteOnly;
}

export function canPatchTags({ tagging, root }: TypeSchema): boolean {
  return tagging?.updatable === true && unsendableMembers(root).length === 0;
}
