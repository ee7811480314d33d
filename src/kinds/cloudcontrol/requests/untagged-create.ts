// Gathers the evidence about a create that carried no owner tag.
import type { Evidence, Match, SentCreate } from "../../../model/evidence.ts";
import type { JsonObject } from "../../../model/json.ts";
import type { ObserveRequest } from "../../../model/kind.ts";
import { compareState } from "../compare/compare-state.ts";
import type { ResourceClient } from "../resource-client.ts";
import type { Found } from "../types/overrides.ts";

export type OwnershipRule = Pick<ObserveRequest<unknown, unknown>, "madeByOurCreate">;

/** Whether a create that failed with this code may yet make its resource (C25). */
export function mayGoOnAfter(errorCode: string | undefined): boolean {
  return errorCode === "NotStabilized" || errorCode === "ServiceTimeout";
}

/** The creation time may cost a read, which is made only if the request has a definite end or the rule needs it. */
export async function evidenceOf(
  client: ResourceClient,
  rule: OwnershipRule,
  found: Found,
  create: SentCreate,
): Promise<Evidence> {
  const evidence = { create, ownerTag: client.ownerTagOf(found) };
  const needsTime = !create.tagged && (create.result === "ended" || rule.madeByOurCreate(evidence) === "unknown");
  if (!needsTime) return evidence;
  return {
    ...evidence,
    createdAt: found.createdAt ?? (await client.overrides.creationTimeOf?.(client, found.identifier)),
  };
}

/** Compares the read with what our create sent. A value that is missing may not have been set yet. */
export async function matchByName({ schema }: ResourceClient, found: Found, desired: JsonObject = {}): Promise<Match> {
  const readings = await schema.readingsOf(desired);
  const input = { schema, desired, readings, live: found.properties, owned: [], hashes: {}, salt: "" };
  return { by: compareState(input).readDifferences.some(({ from }) => from !== null) ? "nameOnly" : "name" };
}
