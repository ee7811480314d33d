import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { askIfAllowed } from "../../aws/aws.ts";
import { MINUTE } from "../../model/clock.ts";
import { Failure } from "../../model/failure.ts";
import type { Observation } from "../../model/kind.ts";
import { compareState } from "./compare/compare-state.ts";
import { readingsOf } from "./compare/readings.ts";
import { isOpen, nextPoll, READ_LAG, storing } from "./follow-request.ts";
import type { Memo } from "./memo.ts";
import type { Site } from "./site.ts";

/** Allows for our clock differing from the server's. */
const SKEW = 5 * MINUTE;

async function createsSince(site: Site, since: number): Promise<ProgressEvent[]> {
  const events: ProgressEvent[] = [];
  let NextToken: string | undefined;
  do {
    const input = { ResourceRequestStatusFilter: { Operations: ["CREATE" as const] }, NextToken };
    const page = await site.ask("ListResourceRequests", (client) => client.listResourceRequests(input));
    events.push(...(page.ResourceRequestStatusSummaries ?? []));
    ({ NextToken } = page);
  } while (NextToken);
  return events.filter(
    ({ TypeName, EventTime, ErrorCode }) =>
      TypeName === site.spec.typeName &&
      ErrorCode !== "AlreadyExists" &&
      (EventTime?.getTime() ?? since) > since - SKEW,
  );
}

/** Our tag proves it. Without tags, the proof is that it is the one new resource that is just as we declared. */
async function pickOurs(site: Site, identifiers: readonly string[], memo: Memo, intentId: string): Promise<string[]> {
  const { schema, state: desired } = site;
  const readings = await readingsOf(schema, desired);
  const ours: string[] = [];
  for (const identifier of identifiers) {
    const found = await site.read(identifier);
    if (!found) continue;
    const comparison = { schema, desired, readings, live: found.properties, owned: [], hashes: {}, salt: "" };
    const mark = site.markOf(found);
    if (memo.marked ? mark?.endsWith(`/${intentId}`) : !mark && compareState(comparison).changes.length === 0)
      ours.push(identifier);
  }
  return ours;
}

/**
 * Finds what became of a create whose reply was lost, when it may not be sent again: the resource is to go, or the
 * token has expired. Undefined means that only its name is left to go by.
 */
export async function recover(
  site: Site,
  memo: Memo,
  at: number,
  intentId: string,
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

  const identifiers = [...new Set(events.flatMap(({ Identifier }) => Identifier ?? []))];
  const byName = findable ? (named ?? (await site.profile.find?.(site, true))) : undefined;
  const ours = findable ? identifiers.filter((id) => id === byName) : await pickOurs(site, identifiers, memo, intentId);
  if (ours.length > 1) {
    const message = `A create whose reply was lost may have made any of ${ours.join(", ")}`;
    throw new Failure({
      class: "permanent",
      message,
      remedy: "Delete the extra one by other means, or forget this resource.",
    });
  }
  const [externalName] = ours;
  if (externalName === undefined) return undefined;
  return storing(site, { externalName, accepted: true, memo: { ...memo, unanswered: undefined, madeAt: now } });
}
