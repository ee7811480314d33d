import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { askIfAllowed } from "../../aws/aws.ts";
import { allPages } from "../../aws/paging.ts";
import { DAY, HOUR, MINUTE } from "../../model/clock.ts";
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
import { mayGoOnAfter, wasLeftBy, wasMadeBy } from "./untagged-create.ts";

type Asker = Pick<ObserveRequest<unknown, unknown>, "isHeld"> & { readonly intentId: string };

/** What seems older than our create by more than this may be someone else's, or a sign that our clock is wrong. */
const USUAL_SKEW = 5 * MINUTE;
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

function inDoubt(resourceClient: ResourceClient, identifiers: readonly string[]): Failure {
  const what = identifiers.length > 0 ? identifiers.join(" or ") : `a ${resourceClient.spec.typeName}`;
  const remedy =
    "Check by other means. Then forget this resource, and give what it made in crossplane.io/external-name.";
  return new Failure({ class: "permanent", message: `A create whose reply was lost may have made ${what}`, remedy });
}

interface Match {
  readonly identifier: string;
  /** False if it only could be ours: no create-only property rules it out. */
  readonly isExact: boolean;
}

/** Our tag proves it. Without tags, the proof is that it is the one resource made just then that has our name or all our properties. */
async function pickOurs(
  resourceClient: ResourceClient,
  candidates: readonly string[],
  privateState: PrivateState,
  intentId: string,
  unreadableCounts: boolean,
  isMadeLater: (found: Found) => Promise<boolean>,
): Promise<Match | undefined> {
  const { schema } = resourceClient;
  // The manifest may have changed since the create was first sent.
  const states = privateState.sent ? [privateState.sent, resourceClient.state] : [resourceClient.state];
  const asDeclared = await Promise.all(
    states.map(async (desired) => ({ desired, readings: await schema.readingsOf(desired) })),
  );
  const matchOf = (found: Found, identifier: string): Match | undefined => {
    if (privateState.marked)
      return resourceClient.hasOwnerTagOf(found, intentId) ? { identifier, isExact: true } : undefined;
    if (resourceClient.ownerTagOf(found) !== null) return undefined;
    const comparison = { schema, live: found.properties, owned: [], hashes: {}, salt: "" };
    const name = uniqueNameIn(schema, found.properties);
    const isNamed = name !== undefined && states.some((state) => uniqueNameIn(schema, state) === name);
    const results = asDeclared.map((one) => compareState({ ...comparison, ...one }));
    if (isNamed || results.some(({ changes }) => changes.length === 0)) return { identifier, isExact: true };
    // Anything else may have been edited since, or sent in another form, or left out of the read.
    const rulesOut = ({ path, from }: Change): boolean =>
      from !== null && !privateState.resentWithChanges?.includes(propertyOf(path));
    return results.some(({ replace }) => !replace.some(rulesOut)) ? { identifier, isExact: false } : undefined;
  };
  const [matches, unreadable, others]: [Match[], string[], Found[]] = [[], [], []];
  for (const identifier of candidates) {
    const found = await resourceClient.read(identifier);
    const match = found && matchOf(found, identifier);
    // Our tag outranks any time.
    if (found && !(match && privateState.marked) && (await isMadeLater(found))) continue;
    if (match) matches.push(match);
    else if (found) others.push(found);
    if (!found && unreadableCounts && (await resourceClient.isListed(identifier)) !== false)
      unreadable.push(identifier);
  }
  const ours = matches.some(({ isExact }) => isExact) ? matches.filter(({ isExact }) => isExact) : matches;
  if (ours.length > 1 || (ours.length === 0 && unreadable.length > 0))
    throw inDoubt(resourceClient, [...ours.map(({ identifier }) => identifier), ...unreadable]);
  if (ours.length === 0 && privateState.marked && unreadableCounts)
    for (const found of others) checkTagsAreReadable(schema, found);
  return ours[0];
}

/**
 * Finds what became of a create whose reply was lost, when it may not be sent again: the resource is to go, or the
 * token has expired. Undefined means that nothing was found that is provably ours.
 */
export async function recover(
  resourceClient: ResourceClient,
  privateState: PrivateState,
  at: number,
  { intentId, isHeld }: Asker,
): Promise<Observation<never> | undefined> {
  const named = resourceClient.schema.identifierOf(resourceClient.state);
  const findable = named !== undefined || resourceClient.overrides.find !== undefined;
  const listing = createsSince(resourceClient, at);
  const asked = findable ? await askIfAllowed(listing) : { answer: await listing };
  const events = "answer" in asked ? asked.answer.filter(({ Identifier }) => (named ?? Identifier) === Identifier) : [];
  const now = resourceClient.now();
  if (events.some(isOpen) || now < at + READ_LAG || (await resourceClient.overrides.isBeingMade?.(resourceClient))) {
    const receipt = { lookAgainAt: nextPoll(undefined, at, now) };
    return { state: "pending", waitingFor: "a create whose reply was lost", receipt };
  }

  const late = events.filter(({ EventTime }) => (EventTime?.getTime() ?? at) >= at + LONGEST_CREATE);
  const timely = privateState.marked ? events : events.filter((event) => !late.includes(event));
  let candidates = timely.flatMap(({ Identifier }) => Identifier ?? []);
  const isForgotten = now > at + REQUESTS_KEPT;
  const isUnlisted = isForgotten || !("answer" in asked);
  if (findable) {
    const byName = named ?? (await resourceClient.overrides.find?.(resourceClient, true));
    candidates =
      byName !== undefined && (privateState.marked || isUnlisted || candidates.includes(byName)) ? [byName] : [];
  } else if (isForgotten) {
    const all = await resourceClient.list();
    if (!all || (!privateState.marked && all.length > MOST_UNTAGGED)) throw inDoubt(resourceClient, []);
    candidates = all;
  }
  const free = [...new Set(candidates)].filter(
    (identifier) => !isHeld(claimOf(resourceClient.spec.typeName, identifier)),
  );
  const isMadeLater = async (found: Found): Promise<boolean> => {
    const isAbout = ({ Identifier }: ProgressEvent): boolean => Identifier === found.identifier;
    if (privateState.marked) return late.some(isAbout);
    const ends = timely.filter(isAbout).map(({ EventTime }) => EventTime?.getTime() ?? now);
    const isOursByTime = timely.some((event) => isAbout(event) && mayGoOnAfter(event.ErrorCode))
      ? wasMadeBy
      : wasLeftBy;
    return ends.length > 0 && (await isOursByTime(resourceClient, found, Math.max(...ends))) === false;
  };
  const match = await pickOurs(
    resourceClient,
    free,
    privateState,
    intentId,
    !findable || timely.length > 0,
    isMadeLater,
  );
  if (!match) return undefined;
  const { identifier: externalName, isExact } = match;
  const seemsOlder = ({ Identifier, EventTime }: ProgressEvent): boolean =>
    Identifier === externalName && (EventTime?.getTime() ?? at) < at - USUAL_SKEW;
  const isProven =
    privateState.marked || (findable ? !isUnlisted : isExact && !isForgotten && !timely.some(seemsOlder));
  const made = { ...privateState, unanswered: undefined, madeAt: now, unproven: !isProven || undefined };
  return storing(resourceClient, { externalName, accepted: isProven, privateState: made });
}
