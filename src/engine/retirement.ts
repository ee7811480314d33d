import type { Address } from "../model/address.ts";
import type { Holding, ResourceRecord } from "../model/record.ts";
import { heldClaimOf, type Located } from "./claims.ts";
import type { Handover } from "./handovers.ts";

// When a successor is made first, the old incarnation gets a record of its own, and is removed like any other.

/** No name can hold a tilde, so no manifest has this address. */
export function retiredRecordOf(record: ResourceRecord, holding: Holding): ResourceRecord {
  const address = `${record.address}~${holding.intentId.slice(0, 8)}`;
  return { ...record, address, holding, replacedBy: record.address, failures: {}, history: [] };
}

/** Whether a read has shown that every create under this intent came to nothing. */
function cameToNothing({ stage, sent, memo }: Holding): boolean {
  return stage === "intended" && !sent && !memo;
}

/** The consent to a replacement covers the old one's deletion, if the successor is the one agreed to, and was made well. */
export function isDeletionAgreed(retired: ResourceRecord, successor: ResourceRecord | undefined): boolean {
  return successor?.specDigest === retired.specDigest && !successor.holding?.halfBuilt;
}

/** An old incarnation whose successor was never made goes back to its manifest, which may since have been put back. */
export function* reinstatements(records: ReadonlyMap<Address, ResourceRecord>): Generator<Handover> {
  for (const { address, holding, replacedBy, status } of [...records.values()]) {
    const main = replacedBy === undefined ? undefined : records.get(replacedBy);
    if (!main || !holding) continue;
    // The same intent in both means a kill between the two writes.
    if (main.holding && main.holding.intentId !== holding.intentId && !cameToNothing(main.holding)) continue;
    const taker = { ...main, holding, status: { ...main.status, atProvider: status.atProvider } };
    yield { from: address, to: main.address, giver: undefined, taker };
  }
}

/**
 * A manifest that names its old incarnation again, after the successor was made, sets the successor aside. That frees
 * its record to take the old one back.
 */
export function* reversals(
  located: readonly Located[],
  records: ReadonlyMap<Address, ResourceRecord>,
): Generator<Handover> {
  const retired = [...records.values()].filter(({ replacedBy }) => replacedBy !== undefined);
  for (const { resource, claim } of located) {
    const main = records.get(resource.address);
    if (!main?.holding || claim === undefined || heldClaimOf(main) === claim) continue;
    if (!retired.some((old) => old.replacedBy === main.address && heldClaimOf(old) === claim)) continue;
    // Nobody has agreed to this one's deletion, so its digest must match no spec.
    const taker = { ...retiredRecordOf(main, main.holding), specDigest: "" };
    yield { from: main.address, to: taker.address, giver: { ...main, holding: undefined }, taker };
  }
}
