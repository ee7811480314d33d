import type { Report } from "../../manifests/dialect.ts";
import type { Json } from "../../model/json.ts";
import { OWNER_TAG } from "../../model/kind.ts";
import type { Change, Problem } from "../../model/step.ts";
import type { Comparison } from "./comparison.ts";

export type Tags = Readonly<Record<string, string>>;

export const TAG_LIMIT = 50;
const PREFIX = "tags.";
/** Stands for the owner tag's value in plans, which would otherwise differ from run to run. */
const THIS_STACK = "(this stack)";

const isReserved = (key: string): boolean => key.startsWith("aws:");

export function tagFields(tags: Tags | undefined): [string, Json][] {
  return Object.entries(tags ?? {}).map(([key, value]) => [PREFIX + key, value]);
}

export function ownsTags(owned: readonly string[]): boolean {
  return owned.some((path) => path.startsWith(PREFIX));
}

export function withMark(tags: Tags, mark: string | undefined): Tags {
  return mark === undefined ? tags : { ...tags, [OWNER_TAG]: mark };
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

export function tagLimitProblem(count: number): Problem | undefined {
  if (count <= TAG_LIMIT) return undefined;
  return {
    cause: `it would have ${count} tags, counting other owners' and ${OWNER_TAG}, and AWS allows ${TAG_LIMIT}`,
    remedy: "Remove a tag, or pass --no-owner-tag.",
  };
}

export interface TagChanges {
  readonly remove: { readonly keys: string[]; readonly changes: Change[] };
  readonly set: { readonly tags: Tags; readonly changes: Change[] };
  /** Whether the new tags fit only once the old ones are gone. */
  readonly needsRoom: boolean;
  readonly problem?: Problem;
}

/** Removes only tags that we set, and sets only those that differ. */
export function diffTags(comparison: Comparison, declared: Tags, live: Tags, mark: string | undefined): TagChanges {
  const removals = comparison.changes(
    Object.keys(live).flatMap((key) => (comparison.removed(PREFIX + key) ? PREFIX + key : [])),
    null,
  );
  const changes = comparison.changes(Object.keys(declared).map((key) => PREFIX + key));
  const tags = Object.fromEntries(changes.map(({ path, to }) => [path.slice(PREFIX.length), String(to)]));
  const remark = mark !== undefined && live[OWNER_TAG] !== mark;
  if (remark) changes.push({ path: PREFIX + OWNER_TAG, from: live[OWNER_TAG] ?? null, to: THIS_STACK });

  const count =
    Object.keys(live).filter((key) => !isReserved(key)).length + changes.filter((c) => c.from === null).length;
  return {
    remove: { keys: removals.map(({ path }) => path.slice(PREFIX.length)), changes: removals },
    set: { tags: withMark(tags, remark ? mark : undefined), changes },
    needsRoom: count > TAG_LIMIT,
    problem: changes.length > 0 ? tagLimitProblem(count - removals.length) : undefined,
  };
}

/** The change that takes the owner tag off, if it is there. */
export function markRemoval(live: Tags | undefined): Change | undefined {
  return live?.[OWNER_TAG] === undefined ? undefined : { path: PREFIX + OWNER_TAG, from: THIS_STACK, to: null };
}
