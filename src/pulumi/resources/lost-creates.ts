// With the store gone, a resource that has no name can be found only by its owner tag, among the recent creates.

import { askIfAllowed } from "../../aws/aws.ts";
import { isOpen } from "../../kinds/cloudcontrol/requests/follow-request.ts";
import { createsSince } from "../../kinds/cloudcontrol/requests/recover.ts";
import type { ResourceClient } from "../../kinds/cloudcontrol/resource-client.ts";
import { SECOND } from "../../model/clock.ts";

/** Each costs a read. */
const MOST_CANDIDATES = 200;
const POLL = 5 * SECOND;

/** The identifier for each owner tag. It is asked once for a type, before this process creates any of that type. */
export async function recentCreatesByOwnerTag(client: ResourceClient): Promise<ReadonlyMap<string, string>> {
  const asked = await askIfAllowed(createsSince(client, 0));
  let events = "answer" in asked ? asked.answer : [];
  const tokens = new Set(events.map(({ RequestToken }) => RequestToken));
  // One that is still running may be ours, and cannot be read yet.
  while (events.some(isOpen) && !client.caller.signal.aborted) {
    await client.aws.clock.sleep(POLL, client.caller.signal);
    events = (await createsSince(client, 0)).filter(({ RequestToken }) => tokens.has(RequestToken));
  }
  const newestFirst = events.sort((a, b) => Number(b.EventTime) - Number(a.EventTime));
  const identifiers = [...new Set(newestFirst.flatMap(({ Identifier }) => Identifier ?? []))];
  const byTag = new Map<string, string>();
  for (const identifier of identifiers.slice(0, MOST_CANDIDATES)) {
    const read = await askIfAllowed(client.read(identifier));
    const tag = "answer" in read && read.answer && client.ownerTagOf(read.answer);
    if (tag) byTag.set(tag, identifier);
  }
  return byTag;
}
