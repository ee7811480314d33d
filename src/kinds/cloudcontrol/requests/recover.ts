import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { askIfAllowed } from "../../../aws/aws.ts";
import { allPages } from "../../../aws/paging.ts";
import { DAY, HOUR } from "../../../model/clock.ts";
import { CREATION_WINDOW, type Observation, type ObserveRequest } from "../../../model/kind.ts";
import { claimForIdentifier } from "../identity.ts";
import type { PrivateState } from "../private-state.ts";
import type { ResourceClient } from "../resource-client.ts";
import { isOpen, nextPoll, pendingUpdate, READ_LAG } from "./follow-request.ts";
import { ambiguousCreate, bestMatch, isLate } from "./match-candidates.ts";

type Search = Pick<ObserveRequest<unknown, unknown>, "isHeld" | "madeByOurCreate">;

/** Requests are kept seven days (C5). */
const REQUESTS_KEPT = 7 * DAY - HOUR;
/** Each costs a read, and among so many a match by properties alone says little. */
const MOST_UNTAGGED = 50;

export async function createsSince(client: ResourceClient, since: number): Promise<ProgressEvent[]> {
  const ResourceRequestStatusFilter = { Operations: ["CREATE" as const] };
  const events = await allPages(
    (NextToken) =>
      client.ask("ListResourceRequests", (sdk) => sdk.listResourceRequests({ ResourceRequestStatusFilter, NextToken })),
    (page) => page.ResourceRequestStatusSummaries,
  );
  return events.filter(
    ({ TypeName, EventTime, ErrorCode }) =>
      TypeName === client.spec.typeName &&
      ErrorCode !== "AlreadyExists" &&
      (EventTime?.getTime() ?? since) > since - CREATION_WINDOW,
  );
}

/**
 * Finds what became of a create whose reply was lost, when it may not be sent again: the resource is to go, or the
 * token has expired. Undefined means that nothing was found that may be ours.
 */
export async function recover(
  client: ResourceClient,
  privateState: PrivateState,
  at: number,
  search: Search,
): Promise<Observation<never> | undefined> {
  const named = client.schema.identifierOf(client.state);
  const findable = named !== undefined || client.overrides.find !== undefined;
  const listing = createsSince(client, at);
  const asked = findable ? await askIfAllowed(listing) : { answer: await listing };
  const events = "answer" in asked ? asked.answer.filter(({ Identifier }) => (named ?? Identifier) === Identifier) : [];
  const now = client.now();
  if (events.some(isOpen) || now < at + READ_LAG || (await client.overrides.isBeingCreated?.(client))) {
    const stateUpdate = { lookAgainAt: nextPoll(undefined, at, now) };
    return { state: "pending", waitingFor: "a create whose reply was lost", stateUpdate };
  }

  // Our tag outranks any time.
  const timely = events.filter((event) => privateState.marked || !isLate(event, at));
  let candidates = timely.flatMap(({ Identifier }) => Identifier ?? []);
  const isForgotten = now > at + REQUESTS_KEPT;
  const isUnlisted = isForgotten || !("answer" in asked);
  if (findable) {
    const byName = named ?? (await client.overrides.find?.(client, true));
    candidates =
      byName !== undefined && (privateState.marked || isUnlisted || candidates.includes(byName)) ? [byName] : [];
  } else if (isForgotten) {
    const all = await client.list();
    if (!all || (!privateState.marked && all.length > MOST_UNTAGGED)) throw ambiguousCreate(client, []);
    candidates = all;
  }
  const free = [...new Set(candidates)].filter(
    (identifier) => !search.isHeld(claimForIdentifier(client.spec.typeName, identifier)),
  );
  const match = await bestMatch(client, search, privateState, {
    identifiers: free,
    sentAt: at,
    events: timely,
    isLogComplete: !isUnlisted,
    isNamed: findable,
  });
  if (!match) return undefined;
  const { identifier: externalName, isProven } = match;
  const made = { ...privateState, unanswered: undefined, madeAt: now, unproven: !isProven || undefined };
  return pendingUpdate(client, { externalName, accepted: isProven, privateState: made });
}
