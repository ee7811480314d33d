import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import { isIntentOnly } from "../../model/lifecycle.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import { isKnown } from "../../model/values.ts";
import { heldClaimOf, type Located, type Move } from "./claims.ts";

// When a successor is made first, the old instance is deposed: it gets a record of its own, and is removed like any other.

/** No name can hold a tilde, so no manifest has this address. */
export function deposedRecordOf(record: ResourceRecord, external: ExternalResource): ResourceRecord {
  const address = `${record.address}~${external.intentId.slice(0, 8)}`;
  return { ...record, address, external, replacedBy: record.address, failures: {}, history: [] };
}

/** Whether a read has shown that every create under this intent came to nothing. */
function cameToNothing({ lifecycle, sent, privateState }: ExternalResource): boolean {
  return isIntentOnly(lifecycle) && !sent && !privateState;
}

/** The consent to a replacement covers the old one's deletion, if the successor is the one agreed to, and was made well. */
export function isDeletionAgreed(deposed: ResourceRecord, successor: ResourceRecord | undefined): boolean {
  return successor?.specDigest === deposed.specDigest && !successor.external?.lifecycle.tainted;
}

function reinstatement({ address, external, status }: ResourceRecord, main: ResourceRecord): Move {
  const taker = { ...main, external, status: { ...main.status, atProvider: status.atProvider } };
  return { from: address, to: main.address, giver: undefined, taker };
}

/** A deposed instance whose successor was never made goes back to its manifest, which may since have been put back. */
export function* reinstatements(records: ReadonlyMap<Address, ResourceRecord>): Generator<Move> {
  for (const old of [...records.values()]) {
    const { external, replacedBy } = old;
    const main = replacedBy === undefined ? undefined : records.get(replacedBy);
    if (!main || !external) continue;
    // The same intent in both means a kill between the two writes.
    if (main.external && main.external.intentId !== external.intentId && !cameToNothing(main.external)) continue;
    yield reinstatement(old, main);
  }
}

/** Where the server chooses the id, the keys that a resource provides say which one is meant: a unit's parent and name. */
function isNamedBy({ kind, resource, claim }: Located, old: ResourceRecord, main: ResourceRecord): boolean {
  if (claim !== heldClaimOf(main)) return claim !== undefined && claim === heldClaimOf(old);
  // A name or an id that the manifest gives outranks the keys, or the two would be swapped without end.
  if ((kind.identify(resource.spec).name ?? kind.identify(resource.spec).id) !== undefined) return false;
  const [wanted, before, now] = [resource, old.external, main.external].map((one) => one?.links.provides.join("\n"));
  return Boolean(wanted) && isKnown(wanted) && wanted === before && wanted !== now;
}

/** A manifest that names its deposed instance again, after the successor was made, swaps the two. */
export function* reversals(
  located: readonly Located[],
  records: ReadonlyMap<Address, ResourceRecord>,
): Generator<Move> {
  const deposed = new Map<Address | undefined, ResourceRecord[]>();
  for (const record of records.values())
    if (record.replacedBy !== undefined) append(deposed, record.replacedBy, record);
  for (const entry of located) {
    const main = records.get(entry.resource.address);
    const old = main && deposed.get(main.address)?.find((record) => isNamedBy(entry, record, main));
    if (!main?.external || !old) continue;
    // Nobody has agreed to this one's deletion, so its digest must match no spec.
    const taker = { ...deposedRecordOf(main, main.external), specDigest: "" };
    yield { from: main.address, to: taker.address, giver: { ...main, external: undefined }, taker };
    yield reinstatement(old, main);
  }
}
