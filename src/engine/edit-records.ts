import type { Address } from "../model/address.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Store } from "../model/store.ts";
import { UserError } from "../model/user-error.ts";
import { StateCache } from "./state-cache.ts";

// Changes to the state alone. Neither makes any call.

/** `exportState` saves what must outlast a record, and says where. Returns what it said, by address. */
export async function forget(
  store: Store,
  addresses: Iterable<Address>,
  exportState?: (record: ResourceRecord) => Promise<string | undefined>,
): Promise<Map<Address, string | undefined>> {
  const state = await StateCache.open(store);
  const notes = new Map<Address, string | undefined>();
  for (const address of addresses) {
    const record = state.get(address);
    notes.set(address, record && (await exportState?.(record)));
    await state.remove(address);
  }
  return notes;
}

/** Throws unless a record may take that address. The same resource is there already after a kill. */
export function checkMove(record: ResourceRecord, to: Address, occupant: ResourceRecord | undefined): void {
  const { address: from, kind, external } = record;
  if (!to.startsWith(`${kind}/`)) throw new UserError(`${from} can only move to another ${kind}, not to ${to}.`);
  if (from === to || (occupant?.external && occupant.external.intentId !== external?.intentId))
    throw new UserError(`${to} already holds a resource. Forget or destroy it first, or choose another address.`);
}

/** Gives a record another address. The new one is written before the old one goes, so a kill loses nothing. */
export async function move(
  store: Store,
  from: Address,
  to: Address,
  annotations?: Readonly<Record<string, string>>,
): Promise<void> {
  const state = await StateCache.open(store);
  const record = state.get(from);
  if (!record) throw new UserError(`No resource "${from}" is in the state.`);
  checkMove(record, to, state.get(to));
  const [name = "", namespace] = to.split("/").slice(1).toReversed();
  const { metadata } = record.manifest;
  const annotated = annotations && { annotations: { ...metadata.annotations, ...annotations } };
  await state.save({
    ...record,
    address: to,
    manifest: { ...record.manifest, metadata: { ...metadata, ...annotated, name, namespace } },
  });
  const moved = (address: Address): Address => (address === from ? to : address);
  for (const other of state.all()) {
    await state.save({
      ...other,
      dependsOn: other.dependsOn.map(moved),
      replacedBy: other.replacedBy && moved(other.replacedBy),
    });
  }
  await state.remove(from);
}
