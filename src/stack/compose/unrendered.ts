// A claim that is not rendered has not been removed, so `--prune` must leave its resources.

import { possibleAddressesOf } from "../../compose/identity/names.ts";
import { lineageOf } from "../../compose/identity/stored.ts";
import type { ParsedSource } from "../../manifests/load.ts";
import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Settings } from "../settings.ts";
import { recordsUnlessOffline } from "../state/stored.ts";

/** Without its group, so that a misspelt `apiVersion` does not count as a removal. */
const keyOf = (claim: Address): string => claim.slice(claim.indexOf(".") + 1);

/** The keys under which an object could be a claim. */
export const claimKeysOf = (object: unknown): string[] => possibleAddressesOf(object, "default").map(keyOf);

/** Undefined for a record that was not composed. */
export function claimKeyOf(record: ResourceRecord): string | undefined {
  const lineage = lineageOf(record);
  return lineage && keyOf(lineage.claim);
}

/** `rendered` has the addresses of the claims, and is undefined without `--compose`. */
export async function unrenderedAddresses(
  options: Settings,
  parsed: readonly ParsedSource[],
  rendered: readonly Address[] | undefined,
): Promise<Address[]> {
  if (!options.prune) return [];
  const composed = (await recordsUnlessOffline(options)).filter((record) => claimKeyOf(record) !== undefined);
  if (composed.length === 0 || !rendered) return composed.map(({ address }) => address);
  const skipped = new Set(parsed.flatMap(({ documents }) => documents.flatMap(({ value }) => claimKeysOf(value))));
  for (const address of rendered) skipped.delete(keyOf(address));
  return composed.flatMap((record) => (skipped.has(claimKeyOf(record) ?? "") ? record.address : []));
}
