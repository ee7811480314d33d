import { uniqueNameIn } from "../identity.ts";
import type { ResourceClient } from "../resource-client.ts";
import { valueAt } from "../schema/values.ts";
import type { Found } from "../types/overrides.ts";

/** Each candidate costs a read, so a large account is not searched in full. */
const MOST_READS = 50;

/** The resource that has the declared unique name, where its identifier is something else. */
export async function findByUniqueName(client: ResourceClient): Promise<Found | undefined> {
  const { schema, state } = client;
  const wanted = uniqueNameIn(schema, state);
  if (wanted === undefined) return undefined;
  const name = String(valueAt(state, schema.uniqueName?.[0]?.split("/") ?? []));
  const listed = (await client.list()) ?? [];
  // Most ARNs and URLs hold the name.
  const rank = (identifier: string): number => Number(identifier.includes(name)) + Number(identifier.endsWith(name));
  for (const identifier of listed.sort((a, b) => rank(b) - rank(a)).slice(0, MOST_READS)) {
    const found = await client.read(identifier);
    if (found && uniqueNameIn(schema, found.properties) === wanted) return found;
  }
  return undefined;
}
