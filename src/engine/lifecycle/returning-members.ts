// A member of an exclusive list that keeps coming back is removed every time, or persistence would defeat the list.
// The count only tells the user that something else adds it.

import { DAY } from "../../model/clock.ts";
import { isWithinExclusive } from "../../model/exclusive.ts";
import type { ExternalResource, RemovedMember } from "../../model/record.ts";
import type { Change } from "../../model/step.ts";

const REPORTED_FROM = 3;
/** A member that stays away for this long is counted afresh. */
const QUIET_PERIOD = DAY;

/** Follows the undeclared members from one plan to the next. A removal that fails is no return. */
export function withReturnsCounted(
  external: ExternalResource,
  changes: readonly Change[],
  exclusivePaths: readonly string[] = [],
  now: number,
): ExternalResource {
  const present = new Set(
    changes.flatMap(({ path, to }) => (to === null && isWithinExclusive(exclusivePaths, path) ? path : [])),
  );
  if (present.size === 0 && !external.removedMembers) return external;
  const members = new Map<string, RemovedMember>([...present].map((path) => [path, { returns: 0 }]));
  for (const [path, { returns, goneAt }] of Object.entries(external.removedMembers ?? {})) {
    if (goneAt !== undefined && now >= goneAt + QUIET_PERIOD) continue;
    if (present.has(path)) members.set(path, { returns: goneAt === undefined ? returns : returns + 1 });
    else members.set(path, { returns, goneAt: goneAt ?? now });
  }
  return { ...external, removedMembers: members.size > 0 ? Object.fromEntries(members) : undefined };
}

export function returnNotes({ removedMembers = {} }: ExternalResource): string[] {
  return Object.entries(removedMembers).flatMap(([path, { returns }]) =>
    returns >= REPORTED_FROM
      ? `${path} has come back ${returns} times after its removal. Stop whatever adds it, or declare it`
      : [],
  );
}
