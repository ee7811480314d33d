// Whose a resource is. Both rules are pure, and in each the first case that applies gives the answer.

import { MINUTE, SECOND } from "../../model/clock.ts";
import { CREATION_WINDOW, type Evidence, type Verdict } from "../../model/evidence.ts";
import { isIntentOnly } from "../../model/lifecycle.ts";
import type { ObservedResource } from "../../model/observation.ts";
import type { ExternalResource } from "../../model/record.ts";
import { after } from "./external-resource.ts";

/** How long a new resource may be missing from reads. */
export const READ_LAG = 30 * SECOND;
/** How long its tags may be missing. */
const TAG_LAG = 2 * READ_LAG;
/** Between our clock and the server's. */
const CLIENT_CLOCK_SKEW = 5 * MINUTE;
/** Between two of the server's clocks, one of which may give whole seconds. */
const SERVER_CLOCK_SKEW = SECOND;

export function ownerTagOf(stackId: string, intentId: string): string {
  return `${stackId}/${intentId}`;
}

/** Did the create that was sent under this intent make this resource? */
export function madeByOurCreate(evidence: Evidence, intentId: string | undefined, now: number): Verdict {
  const { create, ownerTag, createdAt, match } = evidence;
  const isAfter = (end = Number.POSITIVE_INFINITY): boolean => (createdAt ?? 0) > end + SERVER_CLOCK_SKEW;

  // 1. The create says so itself.
  if (create.result === "none") return "no";
  if (match?.by === "returnedId") return "yes";

  // 2. The record has its id, so it is ours unless it looks like a later instance.
  if (create.result === "recorded") {
    if (ownerTag === null && (create.hadOwnerTag || isAfter(create.endedAt))) return "no";
    if (ownerTag === null && create.missingSince !== undefined) {
      if (create.tagged) return "no";
      if (now >= create.missingSince + CREATION_WINDOW) return "unknown";
    }
    return create.inconclusive ? "unknown" : "yes";
  }

  // 3. If the create carried the owner tag, or was rejected, only the tag is proof.
  if (create.result === "rejected" || create.tagged) return ownerTag?.endsWith(`/${intentId}`) ? "yes" : "no";

  // 4. The resource was made at another time. After a timeout, an older one may come from an earlier try.
  const isRecent = now < create.at + CREATION_WINDOW;
  if (createdAt !== undefined) {
    if (create.result === "unanswered" && Math.abs(createdAt - create.at) >= CREATION_WINDOW) return "no";
    if (create.result === "ended" && isAfter(create.at)) return "no";
    if (create.result === "timedOut" && !isRecent && createdAt >= create.at + CREATION_WINDOW) return "no";
  }

  // 5. A search must have found it in the request log. Properties count only if all match and it is no older than our create.
  if (match?.by === "search") {
    const { quality, loggedAt, sentAt } = match;
    if (loggedAt === undefined) return "unknown";
    return quality === "identity" || (quality === "exact" && loggedAt >= sentAt - CLIENT_CLOCK_SKEW)
      ? "yes"
      : "unknown";
  }

  // 6. It has the name, and the time fits.
  if (match?.by === "nameOnly") return "unknown";
  if (createdAt !== undefined || isRecent) return "yes";

  // 7. Only the name is left. That is enough while the manifest still has it, and the create is not known to have failed.
  return create.result === "unanswered" && match?.by !== "formerName" ? "yes" : "unknown";
}

export type Ownership =
  | { readonly is: "ours"; readonly intentId: string }
  /** Its owner tag may not show in reads yet. */
  | { readonly is: "awaitingTags" }
  /** Our create may have made it, so the user is asked. `external` is what to store meanwhile. */
  | { readonly is: "unknown"; readonly external: ExternalResource }
  /** `stackId` is the stack in its owner tag. `history` says what became of the resource in the record. */
  | { readonly is: "foreign"; readonly stackId?: string; readonly history?: "taken" | "recreated" };

export interface OwnershipContext {
  readonly now: number;
  readonly stackId: string;
  /** Whether this stack's tag needs no record: its id comes from a name, and the resource's name is not in doubt. */
  readonly tagIsProof: boolean;
  /** Whether the user has said that the resource is ours. */
  readonly confirmed: boolean;
  isAnothersIntent(intentId: string): boolean;
}

/** Whose an existing resource is. A matching name alone proves nothing. */
export function ownershipOf(
  found: Pick<ObservedResource, "ownerTag" | "createdAt" | "evidence" | "readiness" | "stateUpdate">,
  stored: ExternalResource | undefined,
  context: OwnershipContext,
): Ownership {
  const { now } = context;
  const [tagStack, tagIntent = ""] = found.ownerTag ? found.ownerTag.split("/") : [];
  const otherStack = tagStack === context.stackId ? undefined : tagStack;
  const mayOverwrite = [stored?.adoptedFrom, ...(stored?.formerOwnerTags ?? [])].includes(found.ownerTag ?? "");

  // 1. The kind's evidence is inconclusive, or shows that the record is about another resource.
  const verdict = found.evidence && madeByOurCreate(found.evidence, stored?.intentId, now);
  if (verdict === "unknown" && stored && !found.ownerTag)
    return context.confirmed
      ? { is: "ours", intentId: stored.intentId }
      : { is: "unknown", external: after(stored, { type: "ownerUnknown" }) };
  const external = verdict === "no" ? undefined : stored;

  // 2. The record has it. A restored copy carries the old tags, so the fingerprint outranks the tag.
  if (external && !isIntentOnly(external.lifecycle)) {
    const { fingerprint = external.fingerprint } = found.stateUpdate;
    if (external.fingerprint !== undefined && external.fingerprint !== fingerprint)
      return { is: "foreign", stackId: otherStack, history: "recreated" };
    if (otherStack !== undefined && !mayOverwrite) return { is: "foreign", stackId: otherStack, history: "taken" };
    return { is: "ours", intentId: external.intentId };
  }

  // 3. It has an owner tag. With no intent to match, ours is proof only for a named stack, and never on a copy.
  // A create that was sent before its record moved here carried the former stack's.
  if (otherStack !== undefined && !(external && mayOverwrite)) return { is: "foreign", stackId: otherStack };
  if (found.ownerTag) {
    const isProof = (external !== undefined || context.tagIsProof) && !context.isAnothersIntent(tagIntent);
    return isProof ? { is: "ours", intentId: tagIntent } : { is: "foreign" };
  }

  // 4. Its tags may still come.
  if (found.ownerTag === undefined && found.readiness === "Creating") return { is: "awaitingTags" };
  if (!external) return { is: "foreign" };
  const { intentId, since: at, tagged } = external;
  if (tagged && now < at + TAG_LAG) return { is: "awaitingTags" };

  // 5. The reply to our create never came.
  const evidence: Evidence = { create: { result: "unanswered", at, tagged }, createdAt: found.createdAt };
  return (verdict ?? madeByOurCreate(evidence, intentId, now)) === "yes" ? { is: "ours", intentId } : { is: "foreign" };
}
