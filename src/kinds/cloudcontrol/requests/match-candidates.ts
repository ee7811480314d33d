// Among the resources that a lost create may have made, finds the one that it did.

import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { HOUR } from "../../../model/clock.ts";
import type { Evidence, SearchMatch } from "../../../model/evidence.ts";
import { Failure } from "../../../model/failure.ts";
import { situations } from "../../../model/situations.ts";
import type { Change } from "../../../model/step.ts";
import { compareState } from "../compare/compare-state.ts";
import { uniqueNameIn } from "../identity.ts";
import { checkTagsAreReadable } from "../planning/notes.ts";
import type { PrivateState } from "../private-state.ts";
import type { ResourceClient } from "../resource-client.ts";
import { propertyOf } from "../schema/paths.ts";
import type { Found } from "../types/overrides.ts";
import { evidenceOf, mayGoOnAfter, type OwnershipRule } from "./untagged-create.ts";

/** A request is listed by the time of its last event, and a handler has two hours unless its schema says otherwise. */
const LONGEST_CREATE = 2 * HOUR;

/** Whether the request ended too long after our create was sent to be that create. */
export function isLate({ EventTime }: ProgressEvent, sentAt: number): boolean {
  return (EventTime?.getTime() ?? sentAt) >= sentAt + LONGEST_CREATE;
}

/** With no single resource to offer for adoption, the user must name it. */
export function ambiguousCreate(client: ResourceClient, identifiers: readonly string[]): Failure {
  const what = identifiers.length > 0 ? identifiers.join(" or ") : `a ${client.spec.typeName}`;
  const remedy = situations().ambiguousCreate();
  return new Failure({ class: "permanent", message: `A create whose reply was lost may have made ${what}`, remedy });
}

/** How well an untagged resource matches what was sent. Undefined if a create-only property rules it out. */
async function matchQuality(
  { schema, state }: ResourceClient,
  { sent, resentWithChanges }: PrivateState,
  found: Found,
): Promise<"exact" | "partial" | undefined> {
  // The manifest may have changed since the create was first sent.
  const states = sent ? [sent, state] : [state];
  const name = uniqueNameIn(schema, found.properties);
  if (name !== undefined && states.some((desired) => uniqueNameIn(schema, desired) === name)) return "exact";
  const input = { schema, live: found.properties, owned: [], hashes: {}, salt: "" };
  const results = await Promise.all(
    states.map(async (desired) => compareState({ ...input, desired, readings: await schema.readingsOf(desired) })),
  );
  if (results.some(({ changes }) => changes.length === 0)) return "exact";
  // Anything else may have been edited since, or sent in another form, or left out of the read.
  const rulesOut = ({ path, from }: Change): boolean => from !== null && !resentWithChanges?.includes(propertyOf(path));
  return results.some(({ replace }) => !replace.some(rulesOut)) ? "partial" : undefined;
}

/** Where to look for what a lost create made. */
interface Candidates {
  readonly identifiers: readonly string[];
  /** When our create was sent. */
  readonly sentAt: number;
  /** The logged creates that may be ours. */
  readonly events: readonly ProgressEvent[];
  /** False if the request log has expired or may not be read. */
  readonly isLogComplete: boolean;
  /** True if the manifest can name only one resource. */
  readonly isNamed: boolean;
}

interface Match {
  readonly identifier: string;
  readonly isExact: boolean;
  readonly isProven: boolean;
}

/** Undefined if the resource cannot be what a create with no owner tag made. */
async function matchUntagged(
  client: ResourceClient,
  rule: OwnershipRule,
  privateState: PrivateState,
  { sentAt, events, isLogComplete, isNamed }: Candidates,
  found: Found,
): Promise<Omit<Match, "identifier"> | undefined> {
  const own = events.filter(({ Identifier }) => Identifier === found.identifier);
  const endedAt = Math.max(...own.map(({ EventTime }) => EventTime?.getTime() ?? client.now()));
  const result = own.some(({ ErrorCode }) => mayGoOnAfter(ErrorCode)) ? "timedOut" : "ended";
  const evidence: Evidence =
    own.length > 0
      ? await evidenceOf(client, rule, found, { result, at: endedAt, tagged: false })
      : { create: { result: "unanswered", at: sentAt, tagged: false } };
  // What has an owner tag is some record's already.
  const quality = client.ownerTagOf(found) === null && (await matchQuality(client, privateState, found));
  if (!quality) return undefined;
  const loggedAt = isLogComplete
    ? Math.min(sentAt, ...own.map(({ EventTime }) => EventTime?.getTime() ?? sentAt))
    : undefined;
  const match: SearchMatch = { by: "search", quality: isNamed ? "identity" : quality, sentAt, loggedAt };
  const verdict = rule.madeByOurCreate({ ...evidence, match });
  return verdict === "no" ? undefined : { isExact: quality === "exact", isProven: verdict === "yes" };
}

/** Reads each candidate, and returns the one that matches best. It throws if there is no single best one. */
export async function bestMatch(
  client: ResourceClient,
  rule: OwnershipRule,
  privateState: PrivateState,
  candidates: Candidates,
): Promise<Match | undefined> {
  const { identifiers, sentAt, events, isNamed } = candidates;
  const tagged = privateState.marked === true;
  const matchTagged = (found: Found): Omit<Match, "identifier"> | undefined => {
    const create = { result: "unanswered", at: sentAt, tagged } as const;
    const verdict = rule.madeByOurCreate({ create, ownerTag: client.ownerTagOf(found) });
    return verdict === "yes" ? { isExact: true, isProven: true } : undefined;
  };
  // A name that no logged create has used is not expected to exist.
  const shouldExist = !isNamed || events.length > 0;
  const [matches, unreadable, others]: [Match[], string[], Found[]] = [[], [], []];
  for (const identifier of identifiers) {
    const found = await client.read(identifier);
    if (!found) {
      if (shouldExist && (await client.isListed(identifier)) !== false) unreadable.push(identifier);
      continue;
    }
    const match = tagged ? matchTagged(found) : await matchUntagged(client, rule, privateState, candidates, found);
    if (match) matches.push({ ...match, identifier });
    else if (!events.some((event) => event.Identifier === found.identifier && isLate(event, sentAt)))
      others.push(found);
  }
  const best = matches.some(({ isExact }) => isExact) ? matches.filter(({ isExact }) => isExact) : matches;
  if (best.length > 1 || (best.length === 0 && unreadable.length > 0))
    throw ambiguousCreate(client, [...best.map(({ identifier }) => identifier), ...unreadable]);
  // One of the others may have our tag, if reads leave tags out.
  if (best.length === 0 && tagged && shouldExist)
    for (const found of others) checkTagsAreReadable(client.schema, found);
  return best[0];
}
