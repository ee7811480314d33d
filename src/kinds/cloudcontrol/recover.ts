import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { askIfAllowed } from "../../aws/aws.ts";
import { allPages } from "../../aws/paging.ts";
import { DAY, HOUR, MINUTE } from "../../model/clock.ts";
import { Failure } from "../../model/failure.ts";
import { CREATION_WINDOW, type Observation, type ObserveRequest } from "../../model/kind.ts";
import { compareState } from "./compare/compare-state.ts";
import { isOpen, nextPoll, READ_LAG, storing } from "./follow-request.ts";
import { claimOf } from "./identity.ts";
import type { Memo } from "./memo.ts";
import type { Site } from "./site.ts";
import type { Found } from "./types/profile.ts";

type Asker = Pick<ObserveRequest<unknown, unknown>, "isHeld"> & { readonly intentId: string };

/** What seems older than our create by more than this may be someone else's, or a sign that our clock is wrong. */
const USUAL_SKEW = 5 * MINUTE;
/** A request is listed by the time of its last event, and a handler has two hours unless its schema says otherwise. */
const LONGEST_CREATE = 2 * HOUR;
/** Requests are kept seven days (C5). */
const REQUESTS_KEPT = 7 * DAY - HOUR;

async function createsSince(site: Site, since: number): Promise<ProgressEvent[]> {
  const ResourceRequestStatusFilter = { Operations: ["CREATE" as const] };
  const events = await allPages(
    (NextToken) =>
      site.ask("ListResourceRequests", (client) =>
        client.listResourceRequests({ ResourceRequestStatusFilter, NextToken }),
      ),
    (page) => page.ResourceRequestStatusSummaries,
  );
  return events.filter(
    ({ TypeName, EventTime, ErrorCode }) =>
      TypeName === site.spec.typeName &&
      ErrorCode !== "AlreadyExists" &&
      (EventTime?.getTime() ?? since) > since - CREATION_WINDOW,
  );
}

function inDoubt(site: Site, identifiers: readonly string[]): Failure {
  const what = identifiers.length > 0 ? identifiers.join(" or ") : `a ${site.spec.typeName}`;
  const remedy =
    "Check by other means. Then forget this resource, and give what it made in crossplane.io/external-name.";
  return new Failure({ class: "permanent", message: `A create whose reply was lost may have made ${what}`, remedy });
}

/** Our tag proves it. Without tags, the proof is that it is the one resource made just then that is as we declared. */
async function pickOurs(
  site: Site,
  candidates: readonly string[],
  memo: Memo,
  intentId: string,
  unreadableCounts: boolean,
): Promise<string | undefined> {
  const { schema } = site;
  // The manifest may have changed since the create was first sent.
  const states = memo.sent ? [memo.sent, site.state] : [site.state];
  const asDeclared = await Promise.all(
    states.map(async (desired) => ({ desired, readings: await schema.readingsOf(desired) })),
  );
  const isOurs = (found: Found): boolean => {
    if (memo.marked) return site.hasMarkOf(found, intentId);
    const comparison = { schema, live: found.properties, owned: [], hashes: {}, salt: "" };
    return (
      site.markOf(found) === null &&
      asDeclared.some((one) => compareState({ ...comparison, ...one }).changes.length === 0)
    );
  };
  const [ours, unreadable]: [string[], string[]] = [[], []];
  for (const identifier of candidates) {
    const found = await site.read(identifier);
    if (found && isOurs(found)) ours.push(identifier);
    if (!found && unreadableCounts && (await site.isListed(identifier)) !== false) unreadable.push(identifier);
  }
  if (ours.length > 1 || (ours.length === 0 && unreadable.length > 0)) throw inDoubt(site, [...ours, ...unreadable]);
  return ours[0];
}

/**
 * Finds what became of a create whose reply was lost, when it may not be sent again: the resource is to go, or the
 * token has expired. Undefined means that nothing was found that is provably ours.
 */
export async function recover(
  site: Site,
  memo: Memo,
  at: number,
  { intentId, isHeld }: Asker,
): Promise<Observation<never> | undefined> {
  const named = site.schema.identifierOf(site.state);
  const findable = named !== undefined || site.profile.find !== undefined;
  const listing = createsSince(site, at);
  const asked = findable ? await askIfAllowed(listing) : { answer: await listing };
  const events = "answer" in asked ? asked.answer.filter(({ Identifier }) => (named ?? Identifier) === Identifier) : [];
  const now = site.now();
  if (events.some(isOpen) || now < at + READ_LAG || (await site.profile.isBeingMade?.(site))) {
    const receipt = { lookAgainAt: nextPoll(undefined, at, now) };
    return { state: "pending", waitingFor: "a create whose reply was lost", receipt };
  }

  const timely = events.filter(({ EventTime }) => memo.marked || (EventTime?.getTime() ?? at) < at + LONGEST_CREATE);
  let candidates = timely.flatMap(({ Identifier }) => Identifier ?? []);
  if (findable) {
    const byName = named ?? (await site.profile.find?.(site, true));
    candidates = byName !== undefined && (memo.marked || candidates.includes(byName)) ? [byName] : [];
  } else if (now > at + REQUESTS_KEPT) {
    const all = memo.marked ? await site.list() : undefined;
    if (!all) throw inDoubt(site, []);
    candidates = all;
  }
  const free = [...new Set(candidates)].filter((identifier) => !isHeld(claimOf(site.spec.typeName, identifier)));
  const externalName = await pickOurs(site, free, memo, intentId, !findable || timely.length > 0);
  if (externalName === undefined) return undefined;
  const seemsOlder = ({ Identifier, EventTime }: ProgressEvent): boolean =>
    Identifier === externalName && (EventTime?.getTime() ?? at) < at - USUAL_SKEW;
  if (!memo.marked && !findable && timely.some(seemsOlder)) throw inDoubt(site, [externalName]);
  return storing(site, { externalName, accepted: true, memo: { ...memo, unanswered: undefined, madeAt: now } });
}
