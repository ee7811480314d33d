import type { Address } from "../../model/address.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { StoreError } from "../../model/store.ts";
import type { Context } from "../context.ts";
import { objectAddressOf } from "../store/packing.ts";
import { Conflict } from "../store/secret-client.ts";
import type { Placement } from "./placement.ts";
import { accountAt } from "./shard-status.ts";

const DRAIN_CHECK = 50;

/**
 * - `loading`: its Lease is held, and its records are being read.
 * - `active`: its objects are reconciled.
 * - `draining`: no new work begins, and what has left is recorded. Then its Lease is released.
 * - `lost`: its Lease has been taken away, so nothing more is written.
 */
type State = "loading" | "active" | "draining" | "lost";

/** What a handover needs of the rest of the replica. */
export interface HandoverHooks {
  /** Tries until it works, or the replica stops. */
  loadRecords(addresses: ReadonlySet<Address>): Promise<void>;
  /** Stops the engine's work on an object. */
  stop(address: Address): void;
  /** Decides on an object again. With `afresh`, its records are read again first. */
  requeue(address: Address, afresh: boolean): void;
  /** Whether its status or its connection Secret is being written. */
  isPublishing(address: Address): boolean;
  onDrained(): void;
  endTerm(): void;
  onFault(error: unknown): void;
}

/** Starts and stops this replica's work on whole accounts, and lets no record be written for an account that it lacks. */
export class Handover {
  readonly #context: Context;
  readonly #placement: Placement;
  readonly #hooks: HandoverHooks;
  readonly #states = new Map<string, State>();
  /** The accounts that wait for the next list of the records. */
  readonly #unloaded = new Set<string>();
  #isLoading = false;
  /** The writes to records that are under way. */
  readonly #writes = new Set<{ readonly account: string }>();
  /** Objects that came with an account, until the engine first starts them. */
  readonly #handedOver = new Set<Address>();

  constructor(context: Context, placement: Placement, hooks: HandoverHooks) {
    this.#context = context;
    this.#placement = placement;
    this.#hooks = hooks;
  }

  /** Whether anything here may still be working on the account. */
  has(account: string): boolean {
    return this.#states.has(account);
  }

  stateOf(account: string | undefined): State | undefined {
    return this.#states.get(account ?? "");
  }

  active(): string[] {
    return [...this.#states.keys()].filter((account) => this.stateOf(account) === "active");
  }

  /** True only the first time that it is asked. */
  isHandedOver(address: Address): boolean {
    return this.#handedOver.delete(address);
  }

  /** For accounts whose Leases have just been acquired. */
  takeUp(accounts: readonly string[]): void {
    for (const account of accounts) {
      this.#states.set(account, "loading");
      this.#unloaded.add(account);
      this.#context.settings.log("info", "account-acquired", { account, objects: this.#placement.count(account) });
    }
    if (!this.#isLoading) this.#load().catch(this.#hooks.onFault);
  }

  /**
   * An account in which a child process is at work stays for now, or all its objects would wait for that to end.
   * So does one whose deletions need a deleted Secret, of which no other replica has a copy.
   */
  giveUp(accounts: readonly string[]): void {
    const active = accounts.filter((account) => this.stateOf(account) === "active");
    if (active.length === 0) return;
    const { engine, runtime, configWatcher } = this.#context;
    const needCopies = runtime.signal.aborted ? [] : configWatcher.readersOfLastCopies();
    const staying = new Set([...engine.busy(true), ...needCopies].flatMap((address) => this.#accountsOf(address)));
    for (const account of active) if (!staying.has(account)) this.#drain(account, "draining");
  }

  /** For an account whose Lease does not name this replica. */
  lose(account: string): void {
    const state = this.stateOf(account);
    if (state === undefined) return;
    if (state === "active") this.#drain(account, "lost");
    else this.#states.set(account, "lost");
    // A child process stores no intent before each call, so only the end of the term stops it.
    if (this.#context.engine.busy(true).some((address) => this.#accountsOf(address).includes(account)))
      this.#hooks.endTerm();
  }

  /**
   * Makes a write to a record, if this replica holds the account that the record's resource is in. The intent of each
   * write to AWS is stored before it is sent, so this stops those too. `SecretClient` checks the replica's own term.
   */
  async guard<T>(address: Address, record: ResourceRecord | undefined, write: () => Promise<T>): Promise<T> {
    const location = record?.external?.location;
    const account = location ? accountAt(location) : this.#placement.accountOf(objectAddressOf(address));
    if (account === undefined) return write();
    const [writing, check] = [{ account }, () => this.#check(account, address)];
    check();
    this.#writes.add(writing);
    const result = await write().finally(() => this.#writes.delete(writing));
    check();
    return result;
  }

  #check(account: string, address: Address): void {
    if ((this.stateOf(account) ?? "lost") !== "lost") return;
    const message = `${address} is in account ${account}, which another replica has.`;
    // A conflict makes the object be read again, and so go to that account's shard. A deposed instance cannot go alone.
    throw address === objectAddressOf(address)
      ? new Conflict(message)
      : new StoreError(`${message} Delete that resource by hand, and run "evenkeel forget --cluster ${address}".`);
  }

  /** One list serves all the accounts that have been acquired since the last. */
  async #load(): Promise<void> {
    const { cache, shard, objectAt } = this.#context;
    this.#isLoading = true;
    while (this.#unloaded.size > 0) {
      const accounts = [...this.#unloaded];
      this.#unloaded.clear();
      const all = (): Address[] => accounts.flatMap((account) => this.#placement.addressesIn(account));
      const fresh = new Set(all().filter((address) => !shard.isLoaded(address)));
      // A new account's objects are all new, and it would be wasteful to list every record for them.
      const isKnown = (address: Address): boolean => cache.at(address).some((one) => one.synced ?? one.shard?.instance);
      if ([...fresh].some(isKnown)) await this.#hooks.loadRecords(fresh);
      for (const account of accounts) {
        if (this.stateOf(account) === "loading") this.#states.set(account, "active");
        else this.#drain(account, "lost");
      }
      for (const address of new Set([...fresh, ...all()])) {
        if (fresh.has(address) && objectAt(address)?.synced?.status === "True") this.#handedOver.add(address);
        // What is still in memory from an earlier time as the holder may be out of date.
        this.#hooks.requeue(address, !fresh.has(address));
      }
    }
    this.#isLoading = false;
  }

  #drain(account: string, state: "draining" | "lost"): void {
    this.#states.set(account, state);
    const addresses = this.#placement.addressesIn(account);
    for (const address of addresses) {
      this.#handedOver.delete(address);
      this.#hooks.stop(address);
    }
    this.#finishDraining(account, addresses).catch(this.#hooks.onFault);
  }

  async #finishDraining(account: string, addresses: readonly Address[]): Promise<void> {
    const { kube, engine, settings } = this.#context;
    const isBusy = (): boolean =>
      engine.busy().some((address) => this.#accountsOf(address).includes(account)) ||
      [...this.#writes].some((writing) => writing.account === account) ||
      addresses.some(this.#hooks.isPublishing);
    while (isBusy()) await kube.clock.sleep(DRAIN_CHECK);
    if (this.stateOf(account) === "lost") settings.log("warn", "account-lost", { account });
    else settings.log("info", "account-released", { account });
    this.#states.delete(account);
    for (const address of this.#placement.addressesIn(account)) this.#hooks.requeue(address, false);
    this.#hooks.onDrained();
  }

  /** The account of its object, and that of its resource. They differ once the object has gone. */
  #accountsOf(address: Address): (string | undefined)[] {
    const location = this.#context.shard.state.get(address)?.external?.location;
    return [this.#placement.accountOf(objectAddressOf(address)), location && accountAt(location)];
  }
}
