import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import type { Location } from "../../model/location.ts";
import type { Context } from "../context.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { isFinalized, isTerminating } from "../sync/deletion.ts";
import { accountAt, NO_ACCOUNT } from "./shard-status.ts";

/** In Lease durations: for how long the accounts wait when no further object of a single leader's is being placed. */
const MIGRATION_PATIENCE = 4;

/** Objects of one address share a record, so they are in one shard: that of the oldest that has been placed. */
function accountAmong(objects: readonly ManagedObject[]): string | undefined {
  const placed = objects.filter(({ shard }) => shard);
  const [oldest] = placed.sort((a, b) => a.createdAt - b.createdAt || (a.uid < b.uid ? -1 : 1));
  return oldest?.shard?.account ?? (objects.length > 0 ? NO_ACCOUNT : undefined);
}

/** Whether a single leader wrote its status, and it has yet to be placed. */
const isInherited = (object: ManagedObject | undefined): boolean =>
  object?.synced !== undefined && !object.shard && !isFinalized(object);

/**
 * Which account's shard each object is in. The object's status says so, and so every replica has the same answer with no
 * call to AWS. Only the replica that has the object asks where it belongs, and passes it on if that is elsewhere.
 */
export class Placement {
  readonly #context: Context;
  readonly #addresses = new Map<string, Set<Address>>();
  /** The objects that have no resource yet, and whose credentials lead to another account than their shard's. */
  readonly #located = new Map<Address, string>();
  #inherited = 0;
  #lastProgress = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Undefined for an address that has no object. */
  accountOf(address: Address): string | undefined {
    return accountAmong(this.#context.cache.at(address));
  }

  /** Those that need a replica. */
  accounts(): string[] {
    return [...new Set([NO_ACCOUNT, ...this.#addresses.keys()])];
  }

  addressesIn(account: string): Address[] {
    return [...(this.#addresses.get(account) ?? [])];
  }

  count(account: string): number {
    return this.#addresses.get(account)?.size ?? 0;
  }

  /** Whether objects that a single leader had are still being placed. */
  isMigrating(): boolean {
    const { kube, settings } = this.#context;
    return this.#inherited > 0 && kube.clock.now() - this.#lastProgress < MIGRATION_PATIENCE * settings.leaseDuration;
  }

  /** Takes a change that the cache already has. Returns the address's account before and after it. */
  noteChange(
    { address, uid }: ManagedObject,
    now: ManagedObject | undefined,
    before: ManagedObject | undefined,
  ): { readonly from: string | undefined; readonly to: string | undefined } {
    if (isInherited(now) !== isInherited(before)) {
      this.#inherited += isInherited(now) ? 1 : -1;
      this.#lastProgress = this.#context.kube.clock.now();
    }
    const objects = this.#context.cache.at(address);
    const others = objects.filter((object) => object.uid !== uid);
    const [from, to] = [accountAmong(before ? [...others, before] : others), accountAmong(objects)];
    if (from === to) return { from, to };
    this.#located.delete(address);
    if (from !== undefined && this.#addresses.get(from)?.delete(address) && this.count(from) === 0)
      this.#addresses.delete(from);
    if (to !== undefined) cached(this.#addresses, to, () => new Set()).add(address);
    return { from, to };
  }

  /** Notes where an object's credentials lead. Returns whether it has to go there. */
  noteLocation(address: Address, location: Location): boolean {
    // A resource stays in the account that it was made in. The engine refuses credentials that lead elsewhere.
    const stays = this.#context.shard.state.get(address)?.external || accountAt(location) === this.accountOf(address);
    if (stays) this.#located.delete(address);
    else this.#located.set(address, accountAt(location));
    return !stays;
  }

  /** For an object whose records are loaded: the account that it belongs in, unless it is there already. */
  destinationOf(address: Address): string | undefined {
    const { shard, objectAt } = this.#context;
    const object = objectAt(address);
    // Once the object is being deleted, a deposed instance may be all that is left.
    const records = object && isTerminating(object) ? shard.of(address) : [shard.state.get(address)];
    const location = records.find((record) => record?.external)?.external?.location;
    const account = location ? accountAt(location) : this.#located.get(address);
    return account === this.accountOf(address) ? undefined : account;
  }

  forgetLocation(address: Address): void {
    this.#located.delete(address);
  }
}
