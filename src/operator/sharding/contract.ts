import type { Address } from "../../model/address.ts";
import type { Location } from "../../model/location.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import type { Disposition } from "../sync/disposition.ts";
import type { Reading } from "../sync/reading.ts";
import type { ShardStatus } from "./shard-status.ts";

// What the reconciler and the publisher ask of sharding.

export interface Shards {
  readonly remote: Remotes;
  /** Whether there is an object at this address that this replica is not to reconcile now. */
  isRemote(address: Address): boolean;
  /** Whether its account is being given up, so that only what is in memory alone is still to be written. */
  isDraining(address: Address): boolean;
  /** Notes where an object's credentials lead. Returns whether it has to go to that account's shard. */
  isElsewhere(address: Address, location: Location): boolean;
  /** Whether it belongs in another account's shard. Nothing is then done for it but to `move` it. */
  isMisplaced(address: Address): boolean;
  /** Passes a misplaced object to its account's shard. Returns false if a call for it has to end first. */
  move(object: ManagedObject): Promise<boolean>;
  /**
   * Makes the object that has taken over this one's resource say so. That comes before this one stops saying so, or what
   * the resource was built on would seem unused in between.
   */
  reportSuccessors(object: ManagedObject): Promise<void>;
  statusOf(object: ManagedObject, disposition: Partial<Disposition>): ShardStatus;
}

/** The objects of other replicas. */
export interface Remotes {
  /** Tells the engine how another replica's object stands. It does nothing for one of this replica's. */
  mirror(address: Address): void;
  /** Makes an object's decision wait until the outputs that it takes from other replicas' objects are at hand. */
  requireOutputs(reading: Reading): void;
  /** Undefined if the outputs are at hand, or no object here needs them. */
  fetchOutputs(address: Address): Promise<void> | undefined;
  /**
   * The objects in other shards whose external resources were built on this one's. It includes those that this replica
   * has, since their accounts may move at any moment.
   */
  usersOf(used: Address): ManagedObject[];
  /** Whether another replica has said that it cannot reconcile this object. */
  isStopped(address: Address): boolean;
}
