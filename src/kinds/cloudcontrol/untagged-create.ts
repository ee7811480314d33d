import { SECOND } from "../../model/clock.ts";
import type { JsonObject } from "../../model/json.ts";
import { CREATION_WINDOW } from "../../model/kind.ts";
import { compareState } from "./compare/compare-state.ts";
import type { ResourceClient } from "./resource-client.ts";
import type { Found } from "./types/overrides.ts";

/** Between two of AWS's services, one of which may give whole seconds. */
const SERVICE_CLOCK_SKEW = 2 * SECOND;

async function creationTimeOf(resourceClient: ResourceClient, found: Found): Promise<number | undefined> {
  return found.createdAt ?? resourceClient.overrides.creationTimeOf?.(resourceClient, found.identifier);
}

/**
 * Whether a create of ours with no owner tag, which ended at this time, made what now has its name. Undefined if it is
 * too long ago to say, and the service does not tell when the resource was created.
 */
export async function wasMadeBy(
  resourceClient: ResourceClient,
  found: Found,
  endedAt: number,
): Promise<boolean | undefined> {
  if (resourceClient.now() < endedAt + CREATION_WINDOW) return true;
  const createdAt = await creationTimeOf(resourceClient, found);
  return createdAt === undefined ? undefined : createdAt < endedAt + CREATION_WINDOW;
}

/** Whether a create that failed with this code may yet make its resource (C25). */
export function mayGoOnAfter(errorCode: string | undefined): boolean {
  return errorCode === "NotStabilized" || errorCode === "ServiceTimeout";
}

/** Like `wasMadeBy`, for a create that has ended at this time by AWS's clock, after which it made nothing more. */
export async function wasLeftBy(
  resourceClient: ResourceClient,
  found: Found,
  endedAt: number,
): Promise<boolean | undefined> {
  const createdAt = await creationTimeOf(resourceClient, found);
  return createdAt === undefined
    ? wasMadeBy(resourceClient, found, endedAt)
    : createdAt <= endedAt + SERVICE_CLOCK_SKEW;
}

/** Whether the read shows another value than our create sent. One that is missing may not have been set yet. */
export async function contradicts(
  { schema }: ResourceClient,
  found: Found,
  desired: JsonObject = {},
): Promise<boolean> {
  const readings = await schema.readingsOf(desired);
  const input = { schema, desired, readings, live: found.properties, owned: [], hashes: {}, salt: "" };
  return compareState(input).readDifferences.some(({ from }) => from !== null);
}
