import type { Report } from "../../manifests/dialect.ts";
import { isExclusive } from "../../model/exclusive.ts";
import type { Json } from "../../model/json.ts";
import { type ObservedResource, OWNER_TAG } from "../../model/kind.ts";
import type { Plan, Problem, Step } from "../../model/step.ts";
import { terms } from "../../model/wording.ts";
import type { Comparison, Managed } from "./comparison.ts";
import { foreignMemberNotes } from "./foreign-members.ts";

export type Tags = Readonly<Record<string, string>>;

const TAG_LIMIT = 50;
const PREFIX = "tags.";
/** Stands for the owner tag's value in plans, which would otherwise differ from run to run. */
export const THIS_STACK = "(this stack)";

const isReserved = (key: string): boolean => key.startsWith("aws:");

export function tagFields(tags: Tags | undefined): [string, Json][] {
  return Object.entries(tags ?? {}).map(([key, value]) => [PREFIX + key, value]);
}

/** Whether there may be tags to remove. */
export function managesTags({ owned, exclusive }: Managed): boolean {
  return isExclusive(exclusive, "tags") || owned.some((path) => path.startsWith(PREFIX));
}

export function withOwnerTag(tags: Tags, ownerTag: string | undefined): Tags {
  return ownerTag === undefined ? tags : { ...tags, [OWNER_TAG]: ownerTag };
}

/** Who owns a resource, according to its tags. */
export function ownershipFromTags(tags: Tags | undefined): Pick<ObservedResource, "ownerTag" | "adoptionWarning"> {
  const name = tags?.["crossplane-name"];
  const adoptionWarning = `its tags say that Crossplane manages it as ${tags?.["crossplane-kind"] ?? "the object"}/${name}. Pause or orphan that first, or the two will fight`;
  return {
    ownerTag: tags && (tags[OWNER_TAG] ?? null),
    adoptionWarning: name === undefined ? undefined : adoptionWarning,
  };
}

/** The tags that evenkeel can manage, of those that a manifest declares. */
export function readTags(tags: Tags | undefined, report: Report): Tags {
  const usable = Object.entries(tags ?? {}).filter(([key, value]) => {
    if (isReserved(key) || key === OWNER_TAG) {
      report.warn(["tags", key], `is left out: only ${isReserved(key) ? "AWS" : "evenkeel itself"} sets this tag`);
      return false;
    }
    if (key === "" || [...key].length > 128) report.error(["tags", key], "a tag key must have 1 to 128 characters");
    if ([...value].length > 256) report.error(["tags", key], "a tag value may have at most 256 characters");
    return true;
  });
  if (usable.length > TAG_LIMIT) report.error(["tags"], `has ${usable.length} tags, and AWS allows ${TAG_LIMIT}`);
  return Object.fromEntries(usable);
}

/** Those of the usable tags that `forProvider` itself declares. */
export function declaredTags(usable: Tags, given: Tags = {}): Tags {
  return Object.fromEntries(Object.entries(usable).filter(([key]) => Object.hasOwn(given, key)));
}

export function tagLimitProblem(count: number): Problem | undefined {
  if (count <= TAG_LIMIT) return undefined;
  return {
    cause: `it would have ${count} tags, counting other owners' and ${OWNER_TAG}, and AWS allows ${TAG_LIMIT}`,
    remedy: `Remove a tag, or ${terms().goWithoutOwnerTag}.`,
  };
}

type TagStepDetails = Pick<Step, "id" | "summary" | "changes" | "claims" | "after" | "touches">;

/** How one service's steps set and remove tags. */
export interface Tagger<Request> {
  set(tags: Tags, details: TagStepDetails): Step<Request>;
  remove(keys: string[], details: TagStepDetails): Step<Request>;
}

interface TagSides {
  readonly declared?: Tags;
  readonly live: Tags;
  readonly ownerTag?: string;
  /** For notes, where the tags are a replica's. */
  readonly region?: string;
}

/** Removes only tags that we manage, and sets only those that differ. The two are separate calls (D21). */
export function planTagChanges<Request>(
  comparison: Comparison,
  { declared = {}, live, ownerTag, region }: TagSides,
  tagger: Tagger<Request>,
): Plan<Request> {
  const others = Object.keys(live).filter((key) => key !== OWNER_TAG);
  const removals = comparison.changes(
    others.flatMap((key) => (!isReserved(key) && comparison.removed(PREFIX + key) ? PREFIX + key : [])),
    null,
  );
  const changes = comparison.changes(Object.keys(declared).map((key) => PREFIX + key));
  const tags = Object.fromEntries(changes.map(({ path, to }) => [path.slice(PREFIX.length), String(to)]));
  const setsOwnerTag = ownerTag !== undefined && live[OWNER_TAG] !== ownerTag;
  if (setsOwnerTag) changes.push({ path: PREFIX + OWNER_TAG, from: live[OWNER_TAG] ?? null, to: THIS_STACK });

  const count =
    Object.keys(live).filter((key) => !isReserved(key)).length + changes.filter((c) => c.from === null).length;
  const problem = changes.length > 0 ? tagLimitProblem(count - removals.length) : undefined;
  const touches = ["tags"];
  const keys = removals.map(({ path }) => path.slice(PREFIX.length));
  const remove = tagger.remove(keys, { id: "tags:remove", summary: "remove tags", changes: removals, touches });
  const after = count > TAG_LIMIT ? [remove.id] : [];
  const details = { id: "tags:set", summary: "set tags", changes, claims: comparison.claims(changes), after, touches };
  const steps = problem
    ? [remove]
    : [remove, tagger.set(withOwnerTag(tags, setsOwnerTag ? ownerTag : undefined), details)];
  const foreign = others.filter((key) => comparison.isForeign(PREFIX + key));
  return {
    steps: steps.filter((step) => step.changes.length > 0),
    notes: foreignMemberNotes(region === undefined ? "tags" : `tags in ${region}`, foreign),
    ...(problem && { problems: [problem], unplanned: changes }),
  };
}

/** Takes the owner tag off, if it is there. */
export function planOwnerTagRemoval<Request>(live: Tags | undefined, tagger: Tagger<Request>): Plan<Request> {
  if (live?.[OWNER_TAG] === undefined) return { steps: [] };
  const changes = [{ path: PREFIX + OWNER_TAG, from: THIS_STACK, to: null }];
  return {
    steps: [tagger.remove([OWNER_TAG], { id: "release", summary: "remove the owner tag", changes, touches: ["tags"] })],
  };
}
