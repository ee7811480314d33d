import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { askIfAllowed } from "../../aws/aws.ts";
import { allPages } from "../../aws/paging.ts";
import { DAY, HOUR } from "../../model/clock.ts";
import type { Evidence, SearchMatch } from "../../model/evidence.ts";
import { Failure } from "../../model/failure.ts";
import { CREATION_WINDOW, type Observation, type ObserveRequest } from "../../model/kind.ts";
import type { Change } from "../../model/step.ts";
import { compareState } from "./compare/compare-state.ts";
import { isOpen, nextPoll, READ_LAG, storing } from "./follow-request.ts";
import { claimOf, uniqueNameIn } from "./identity.ts";
import { checkTagsAreReadable } from "./notes.ts";
import type { PrivateState } from "./private-state.ts";
import type { ResourceClient } from "./resource-client.ts";
import { propertyOf } from "./schema/paths.ts";
import type { Found } from "./types/overrides.ts";
import { evidenceOf, mayGoOnAfter } from "./untagged-create.ts";

type Search = Pick<ObserveRequest<unknown, unknown>, "isHeld" | "madeByOurCreate">;

/** A request is listed by the time of its last event, and a handler has two hours unless its schema says otherwise. */
const LONGEST_CREATE = 2 * HOUR;
/** Requests are kept seven days (C5). */
const REQUESTS_KEPT = 7 * DAY - HOUR;
/** Each costs a read, and among so many a match by properties alone says little. */
const MOST_UNTAGGED = 50;

async function createsSince(resourceClient: ResourceClient, since: number): Promise<ProgressEvent[]> {
  const ResourceRequestStatusFilter = { Operations: ["CREATE" as const] };
  const events = await allPages(
    (NextToken) =>
      resourceClient.ask("ListResourceRequests", (client) =>
        client.listResourceRequests({ ResourceRequestStatusFilter, NextToken }),
      ),
    (page) => page.ResourceRequestStatusSummaries,
  );
  return events.filter(
    ({ TypeName, EventTime, ErrorCode }) =>
      TypeName === resourceClient.spec.typeName &&
      ErrorCode !== "AlreadyExists" &&
      (EventTime?.getTime() ?? since) > since - CREATION_WINDOW,
  );
}

/** Whether the request ended too long after our create was sent to be that create. */
function isLate({ EventTime }: ProgressEvent, sentAt: number): boolean {
  return (EventTime?.getTime() ?? sentAt) >= sentAt + LONGEST_CREATE;
}

/** With no single resource to offer for adoption, the user must name it. */
function ambiguousCreate(resourceClient: ResourceClient, identifiers: readonly string[]): Failure {
  const what = identifiers.length > 0 ? identifiers.join(" or ") : `a ${resourceClient.spec.typeName}`;
  const remedy =
    "Check by other means. Then forget this resource, and give what it made in crossplane.io/external-name.";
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
  resourceClient: ResourceClient,
  search: Search,
  privateState: PrivateState,
  { sentAt, events, isLogComplete, isNamed }: Candidates,
  found: Found,
): Promise<Omit<Match, "identifier"> | undefined> {
  const own = events.filter(({ Identifier }) => Identifier === found.identifier);
  const endedAt = Math.max(...own.map(({ EventTime }) => EventTime?.getTime() ?? resourceClient.now()));
  const result = own.some(({ ErrorCode }) => mayGoOnAfter(ErrorCode)) ? "timedOut" : "ended";
  const evidence: Evidence =
    own.length > 0
      ? await evidenceOf(resourceClient, search, found, { result, at: endedAt, tagged: false })
      : { create: { result: "unanswered", at: sentAt, tagged: false } };
  // What has an owner tag is some record's already.
  const quality =
    resourceClient.ownerTagOf(found) === null && (await matchQuality(resourceClient, privateState, found));
  if (!quality) return undefined;
  const loggedAt = isLogComplete
    ? Math.min(sentAt, ...own.map(({ EventTime }) => EventTime?.getTime() ?? sentAt))
    : undefined;
  const match: SearchMatch = { by: "search", quality: isNamed ? "identity" : quality, sentAt, loggedAt };
  const verdict = search.madeByOurCreate({ ...evidence, match });
  return verdict === "no" ? undefined : { isExact: quality === "exact", isProven: verdict === "yes" };
}

/** Reads each candidate, and returns the one that matches best. It throws if there is no single best one. */
async function bestMatch(
  resourceClient: ResourceClient,
  search: Search,
  privateState: PrivateState,
  candidates: Candidates,
): Promise<Match | undefined> {
  const { identifiers, sentAt, events, isNamed } = candidates;
  const tagged = privateState.marked === true;
  const matchTagged = (found: Found): Omit<Match, "identifier"> | undefined => {
    const create = { result: "unanswered", at: sentAt, tagged } as const;
    const verdict = search.madeByOurCreate({ create, ownerTag: resourceClient.ownerTagOf(found) });
    return verdict === "yes" ? { isExact: true, isProven: true } : undefined;
  };
  // A name that no logged create has used is not expected to exist.
  const shouldExist = !isNamed || events.length > 0;
  const [matches, unreadable, others]: [Match[], string[], Found[]] = [[], [], []];
  for (const identifier of identifiers) {
    const found = await resourceClient.read(identifier);
    if (!found) {
      if (shouldExist && (await resourceClient.isListed(identifier)) !== false) unreadable.push(identifier);
      continue;
    }
    const match = tagged
      ? matchTagged(found)
      : await matchUntagged(resourceClient, search, privateState, candidates, found);
    if (match) matches.push({ ...match, identifier });
    else if (!events.some((event) => event.Identifier === found.identifier && isLate(event, sentAt)))
      others.push(found);
  }
  const best = matches.some(({ isExact }) => isExact) ? matches.filter(({ isExact }) => isExact) : matches;
  if (best.length > 1 || (best.length === 0 && unreadable.length > 0))
    throw ambiguousCreate(resourceClient, [...best.map(({ identifier }) => identifier), ...unreadable]);
  // One of the others may have our tag, if reads leave tags out.
  if (best.length === 0 && tagged && shouldExist)
    for (const found of others) checkTagsAreReadable(resourceClient.schema, found);
  return best[0];
}

/**
 * Finds what became of a create whose reply was lost, when it may not be sent again: the resource is to go, or the
 * token has expired. Undefined means that nothing was found that is provably ours.
 */
export async function recover(
  resourceClient: ResourceClient,
  privateState: PrivateState,
  at: number,
  search: Search,
): Promise<Observation<never> | undefined> {
  const named = resourceClient.schema.identifierOf(resourceClient.state);
  const findable = named !== undefined || resourceClient.overrides.find !== undefined;
  const listing = createsSince(resourceClient, at);
  const asked = findable ? await askIfAllowed(listing) : { answer: await listing };
  const events = "answer" in asked ? asked.answer.filter(({ Identifier }) => (named ?? Identifier) === Identifier) : [];
  const now = resourceClient.now();
  if (events.some(isOpen) || now < at + READ_LAG || (await resourceClient.overrides.isBeingMade?.(resourceClient))) {
    const stateUpdate = { lookAgainAt: nextPoll(undefined, at, now) };
    return { state: "pending", waitingFor: "a create whose reply was lost", stateUpdate };
  }

  // Our tag outranks any time.
  const timely = events.filter((event) => privateState.marked || !isLate(event, at));
  let candidates = timely.flatMap(({ Identifier }) => Identifier ?? []);
  const isForgotten = now > at + REQUESTS_KEPT;
  const isUnlisted = isForgotten || !("answer" in asked);
  if (findable) {
    const byName = named ?? (await resourceClient.overrides.find?.(resourceClient, true));
    candidates =
      byName !== undefined && (privateState.marked || isUnlisted || candidates.includes(byName)) ? [byName] : [];
  } else if (isForgotten) {
    const all = await resourceClient.list();
    if (!all || (!privateState.marked && all.length > MOST_UNTAGGED)) throw ambiguousCreate(resourceClient, []);
    candidates = all;
  }
  const free = [...new Set(candidates)].filter(
    (identifier) => !search.isHeld(claimOf(resourceClient.spec.typeName, identifier)),
  );
  const match = await bestMatch(resourceClient, search, privateState, {
    identifiers: free,
    sentAt: at,
    events: timely,
    isLogComplete: !isUnlisted,
    isNamed: findable,
  });
  if (!match) return undefined;
  const { identifier: externalName, isProven } = match;
  const made = { ...privateState, unanswered: undefined, madeAt: now, unproven: !isProven || undefined };
  return storing(resourceClient, { externalName, accepted: isProven, privateState: made });
}
