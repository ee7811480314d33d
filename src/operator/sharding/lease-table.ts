import { SECOND } from "../../model/clock.ts";
import { cached } from "../../model/collections.ts";
import { hasStatus, type Kube } from "../kube/client.ts";
import { inform } from "../kube/informer.ts";
import { type Lease, microTime } from "../kube/lease.ts";
import { LEASES, pathOf } from "../kube/objects.ts";
import { type Settings, shardNameOf } from "../settings.ts";
import {
  ACCEPTING_KEY,
  accountLeaseName,
  accountOfLease,
  metadataOf,
  refusalOf,
  replicaLeaseName,
  selectorOf,
} from "./lease-format.ts";
import type { Replica } from "./replica.ts";

/** Stands for the holder of an account that no replica may take yet. */
const UNKNOWN_HOLDER = "unknown";

/**
 * The Leases of the replicas and of the accounts, as last seen. Every write is conditional on that version.
 * An account's Lease is never renewed. It is valid for as long as its holder's own Lease is.
 */
export class LeaseTable {
  readonly #kube: Kube;
  readonly #settings: Settings;
  readonly #replica: Replica;
  readonly #group: string;
  readonly #onChange: (account: string | undefined) => void;
  /** By name, with when this version was first seen. */
  readonly #leases = new Map<string, { readonly lease: Lease; readonly since: number }>();
  /** By name, until when the holder of a Lease that someone has deleted may still believe in it. */
  readonly #believedUntil = new Map<string, number>();
  #listFailure: string | undefined;

  /** `onChange` is told which account's Lease has changed, or undefined for a replica's. */
  constructor(settings: Settings, replica: Replica, onChange: (account: string | undefined) => void) {
    this.#kube = replica.kube;
    this.#settings = settings;
    this.#replica = replica;
    this.#group = shardNameOf(settings);
    this.#onChange = onChange;
  }

  /** Resolves at the end of the first list. */
  follow(signal: AbortSignal): Promise<void> {
    const path = this.#pathOf();
    return inform(this.#kube, {
      path,
      query: { labelSelector: selectorOf(this.#group) },
      signal,
      onObject: (lease) => this.#take(lease as Lease),
      onGone: (uid) => this.#drop(this.#all().find(({ metadata }) => metadata.uid === uid)),
      onList: (error) => {
        this.#listFailure = error?.message;
      },
      onError: ({ message }) => this.#settings.log("warn", "watch-failed", { path, message }),
    });
  }

  /** Why the Leases cannot all be used, if that is so. */
  refusal(): string | undefined {
    return this.#listFailure ?? this.#all().map(refusalOf).find(Boolean);
  }

  /** The accounts that have a Lease. */
  accounts(): string[] {
    return this.#all().flatMap((lease) => accountOfLease(this.#group, lease) ?? []);
  }

  acceptingReplicas(): string[] {
    const accepting = this.#replicaLeases().filter(({ metadata }) => metadata.annotations?.[ACCEPTING_KEY] === "true");
    return accepting.flatMap(({ spec }) => spec.holderIdentity || []);
  }

  /** Undefined if the account is free. */
  holderOf(account: string): string | undefined {
    const [name, now] = [accountLeaseName(this.#group, account), this.#replica.now()];
    const lease = this.#get(name);
    if (!lease) return now < (this.#believedUntil.get(name) ?? now) ? UNKNOWN_HOLDER : undefined;
    if (refusalOf(lease)) return UNKNOWN_HOLDER;
    const { holderIdentity: holder } = lease.spec;
    if (!holder) return undefined;
    const ownName = replicaLeaseName(this.#group, holder);
    const own = this.#get(ownName);
    if (own) return own.spec.holderIdentity || undefined;
    return now < cached(this.#believedUntil, ownName, () => now + this.#durationOf(lease)) ? holder : undefined;
  }

  /** The replicas' Leases that have not changed for their whole duration, by this replica's clock. */
  expired(): Lease[] {
    const hasRunOut = (lease: Lease): boolean =>
      this.#replica.now() - (this.#leases.get(lease.metadata.name)?.since ?? 0) >= this.#durationOf(lease);
    return this.#replicaLeases().filter((lease) => lease.spec.holderIdentity && hasRunOut(lease));
  }

  /** The free Leases of accounts that have no objects, and those of former replicas that no account's Lease names. */
  unneeded(isUsed: (account: string) => boolean): Lease[] {
    const idle = this.accounts().filter((account) => !isUsed(account) && this.holderOf(account) === undefined);
    const holders = new Set(this.#all().map(({ spec }) => spec.holderIdentity ?? ""));
    const named = new Set([...holders].map((holder) => replicaLeaseName(this.#group, holder)));
    return [
      ...idle.flatMap((account) => this.#get(accountLeaseName(this.#group, account)) ?? []),
      ...this.#replicaLeases().filter(({ metadata }) => !named.has(metadata.name)),
    ];
  }

  /**
   * The Leases to read directly, because the watch has stopped bringing this replica's own renewals. It must learn that
   * an account's Lease has been deleted before the others have waited that out.
   */
  unconfirmed(): Lease[] {
    const { identity } = this.#replica;
    const own = this.#leases.get(replicaLeaseName(this.#group, identity));
    if (own && this.#replica.now() - own.since < this.#settings.leaseDuration / 2) return [];
    return this.#all().filter(({ spec }) => spec.holderIdentity === identity);
  }

  confirm({ metadata: { name } }: Lease): Promise<void> {
    return this.#reread(name);
  }

  /** For an account that is free. Returns whether this replica now holds it. */
  async acquire(account: string): Promise<boolean> {
    const [name, { identity }] = [accountLeaseName(this.#group, account), this.#replica];
    const lease = this.#get(name);
    const former = lease?.spec.holderIdentity && replicaLeaseName(this.#group, lease.spec.holderIdentity);
    // A watch that has fallen behind must not make a replica seem to have gone.
    if (former && !this.#get(former)) await this.#reread(former);
    if (this.#get(name) !== lease || (this.holderOf(account) ?? identity) !== identity) return false;
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(this.#settings.leaseDuration / SECOND),
      acquireTime: microTime(),
      leaseTransitions: lease ? (lease.spec.leaseTransitions ?? 0) + 1 : 0,
    };
    const body = { metadata: lease?.metadata ?? { name, ...metadataOf(this.#group) }, spec };
    return (await this.#write(lease ? "PUT" : "POST", name, body)) && this.holderOf(account) === identity;
  }

  async release(account: string): Promise<void> {
    const lease = this.#get(accountLeaseName(this.#group, account));
    if (lease?.spec.holderIdentity === this.#replica.identity) await this.vacate(lease);
  }

  /** For a replica's Lease, this frees all its accounts at once, and makes its next renewal fail. */
  vacate(lease: Lease): Promise<boolean> {
    return this.#write("PUT", lease.metadata.name, { ...lease, spec: { ...lease.spec, holderIdentity: "" } });
  }

  async remove({ metadata: { name, resourceVersion } }: Lease): Promise<void> {
    await this.#write("DELETE", name, { preconditions: { resourceVersion } });
  }

  /** Tells the other replicas whether to leave this one a share of the accounts. */
  async announce(isAccepting: boolean): Promise<void> {
    const lease = this.#get(replicaLeaseName(this.#group, this.#replica.identity));
    if (!lease || lease.metadata.annotations?.[ACCEPTING_KEY] === String(isAccepting)) return;
    const annotations = { ...lease.metadata.annotations, [ACCEPTING_KEY]: String(isAccepting) };
    await this.#write("PUT", lease.metadata.name, { ...lease, metadata: { ...lease.metadata, annotations } });
  }

  /** Returns false if someone else has written first. */
  async #write(method: "POST" | "PUT" | "DELETE", name: string, body: object): Promise<boolean> {
    const [path, before] = [this.#pathOf(method === "POST" ? undefined : name), this.#get(name)];
    try {
      const reply = await this.#kube.send<Lease>(method, path, { body, timeout: this.#settings.leaseDuration / 3 });
      if (method !== "DELETE") this.#take(reply);
      else if (this.#get(name) === before) this.#drop(before);
      return true;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
      await this.#reread(name);
      return false;
    }
  }

  async #reread(name: string): Promise<void> {
    const before = this.#get(name);
    const found = await this.#kube.find<Lease>(this.#pathOf(name), { timeout: this.#settings.leaseDuration / 3 });
    if (this.#get(name) !== before) return;
    if (found) this.#set(found);
    else this.#drop(before);
  }

  /** The reply to a write may come before or after the same version does in the watch. */
  #take(lease: Lease): void {
    const { name, resourceVersion } = lease.metadata;
    if (Number(resourceVersion) > Number(this.#get(name)?.metadata.resourceVersion ?? 0)) this.#set(lease);
  }

  #set(lease: Lease): void {
    const [{ name }, refusal] = [lease.metadata, refusalOf(lease)];
    if (refusal) this.#settings.log("error", "lease-failed", { message: refusal });
    this.#leases.set(name, { lease, since: this.#replica.now() });
    this.#believedUntil.delete(name);
    this.#onChange(accountOfLease(this.#group, lease));
  }

  #drop(lease: Lease | undefined): void {
    if (!lease) return;
    const [{ name }, account] = [lease.metadata, accountOfLease(this.#group, lease)];
    const isHeld = account !== undefined && this.holderOf(account) !== undefined;
    if (isHeld) this.#believedUntil.set(name, this.#replica.now() + this.#durationOf(lease));
    this.#leases.delete(name);
    this.#onChange(account);
  }

  #get(name: string): Lease | undefined {
    return this.#leases.get(name)?.lease;
  }

  #all(): Lease[] {
    return [...this.#leases.values()].map(({ lease }) => lease);
  }

  #replicaLeases(): Lease[] {
    return this.#all().filter((lease) => accountOfLease(this.#group, lease) === undefined && !refusalOf(lease));
  }

  #durationOf({ spec: { leaseDurationSeconds: seconds } }: Lease): number {
    return seconds === undefined ? this.#settings.leaseDuration : seconds * SECOND;
  }

  #pathOf(name?: string): string {
    return pathOf(LEASES, this.#settings.home, name);
  }
}
