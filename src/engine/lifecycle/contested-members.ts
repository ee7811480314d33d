// A member of an exclusive list that keeps coming back has another manager. Removing it again would only interrupt it.

import { HOUR } from "../../model/clock.ts";
import { isWithinExclusive } from "../../model/exclusive.ts";
import type { ExternalResource, RemovedMember } from "../../model/record.ts";
import type { Change, Plan, Problem } from "../../model/step.ts";
import { retryNow } from "../../model/wording.ts";

const REMOVAL_LIMIT = 5;
/** A member that stays away for this long is counted afresh. */
const QUIET_PERIOD = 24 * HOUR;

type Entry = [path: string, member: RemovedMember];

function withEntries(external: ExternalResource, entries: readonly Entry[]): ExternalResource {
  return { ...external, removedMembers: entries.length > 0 ? Object.fromEntries(entries) : undefined };
}

/** Counts the removals from exclusive lists and maps among the changes of a write. */
export function countRemovals(
  external: ExternalResource,
  changes: readonly Change[],
  exclusivePaths: readonly string[] = [],
  now: number,
): ExternalResource {
  const removals = changes.filter(({ path, to }) => to === null && isWithinExclusive(exclusivePaths, path));
  if (removals.length === 0) return external;
  const counted = new Map(Object.entries(external.removedMembers ?? {}));
  for (const { path } of removals) counted.set(path, { count: (counted.get(path)?.count ?? 0) + 1, at: now });
  return withEntries(external, [...counted]);
}

/** Given a plan that removes every undeclared member, marks those that are back once too often, and forgets old counts. */
export function withContested(external: ExternalResource, { steps }: Plan, now: number): ExternalResource {
  if (!external.removedMembers) return external;
  const present = new Set(steps.flatMap(({ changes }) => changes.flatMap(({ path, to }) => (to === null ? path : []))));
  const entries = Object.entries(external.removedMembers).flatMap(([path, member]): Entry[] => {
    if (member.isContested) return present.has(path) ? [[path, member]] : [];
    if (now >= member.at + QUIET_PERIOD) return [];
    // Until the last removal has shown, the member has not come back.
    const isContested = member.count >= REMOVAL_LIMIT && present.has(path) && !external.sent;
    return [[path, isContested ? { ...member, isContested } : member]];
  });
  return withEntries(external, entries);
}

export function contestedPaths(external: ExternalResource | undefined): string[] {
  return Object.entries(external?.removedMembers ?? {}).flatMap(([path, { isContested }]) => (isContested ? path : []));
}

export function contestedProblem(path: string): Problem {
  return {
    cause: `${path} has been removed ${REMOVAL_LIMIT} times and is back, so it is now left in place`,
    remedy: `Declare it, or stop whatever adds it and ${retryNow("run again with --retry-now")}.`,
  };
}
