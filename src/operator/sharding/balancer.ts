import pLimit from "p-limit";
import { Scheduler } from "../../engine/pacing/scheduler.ts";
import { SECOND } from "../../model/clock.ts";
import type { Context } from "../context.ts";
import { KubeError } from "../kube/client.ts";
import { assign } from "./assign.ts";
import type { Handover } from "./handover.ts";
import { LeaseTable } from "./lease-table.ts";
import type { Placement } from "./placement.ts";
import type { Replica } from "./replica.ts";
import { NO_ACCOUNT } from "./shard-status.ts";

const WRITES_AT_ONCE = 8;
/** Lets a burst of changes come to one round. */
const COALESCING_DELAY = 50;
const ROUND = "round";

/** Acquires and releases the accounts' Leases, so that this replica has its share. */
export class Balancer {
  readonly #context: Context;
  readonly #replica: Replica;
  readonly #placement: Placement;
  readonly #handover: Handover;
  readonly #leases: LeaseTable;
  readonly #rounds: Scheduler;
  readonly #limit = pLimit(WRITES_AT_ONCE);
  #failure: string | undefined;

  constructor(context: Context, replica: Replica, placement: Placement, handover: Handover) {
    this.#context = context;
    this.#replica = replica;
    this.#placement = placement;
    this.#handover = handover;
    this.#rounds = new Scheduler(context.kube.clock, 1, () => this.#round());
    this.#leases = new LeaseTable(context.settings, replica, (account) => {
      if (account !== undefined && this.#leases.holderOf(account) !== replica.identity) handover.lose(account);
      this.request();
    });
  }

  /** It goes on while the replica is stopping, so that one long write keeps only its own account from moving. */
  async run(signal: AbortSignal): Promise<void> {
    await this.#leases.follow(signal);
    this.request();
    await this.#rounds.run(signal, true);
  }

  request(delay = COALESCING_DELAY): void {
    this.#rounds.schedule(ROUND, this.#context.kube.clock.now() + delay);
  }

  whyNotReady(): string | undefined {
    return this.#leases.refusal() ?? this.#failure;
  }

  /** How many of the accounts that have objects no replica holds. */
  unassigned(): number {
    const replicas = new Set(this.#leases.acceptingReplicas());
    return this.#placement.accounts().filter((account) => !replicas.has(this.#leases.holderOf(account) ?? "")).length;
  }

  async #round(): Promise<void> {
    const [leases, { settings, runtime }] = [this.#leases, this.#context];
    const failures: string[] = [];
    const each = async <Item>(items: readonly Item[], write: (item: Item) => Promise<unknown>): Promise<void> => {
      const attempt = (item: Item): Promise<unknown> =>
        write(item).catch((error: unknown) => {
          if (!(error instanceof KubeError)) throw error;
          failures.push(error.message);
        });
      await Promise.all(items.map((item) => this.#limit(attempt, item)));
    };
    await each(leases.unconfirmed(), (lease) => leases.confirm(lease));
    await each([!runtime.signal.aborted], (isAccepting) => leases.announce(isAccepting));
    await each(leases.expired(), async (lease) => {
      if (await leases.vacate(lease)) settings.log("warn", "replica-expired", { identity: lease.spec.holderIdentity });
    });

    const { gains, surplus } = this.#changes();
    this.#handover.giveUp(surplus);
    await each(
      surplus.filter((account) => !this.#handover.has(account)),
      (account) => leases.release(account),
    );
    const acquired: string[] = [];
    await each(gains, async (account) => {
      if (this.#isAvailable(account) && (await leases.acquire(account))) acquired.push(account);
    });
    this.#handover.takeUp(acquired.filter((account) => leases.holderOf(account) === this.#replica.identity));

    const isUsed = (account: string): boolean => account === NO_ACCOUNT || this.#placement.count(account) > 0;
    if (this.#handover.has(NO_ACCOUNT)) await each(leases.unneeded(isUsed), (lease) => leases.remove(lease));
    const [failure] = failures;
    if (failure !== undefined && failure !== this.#failure) settings.log("warn", "lease-failed", { message: failure });
    this.#failure = failure;
    // A Lease runs out with no event.
    this.request(SECOND);
  }

  /** The accounts that this replica is to have and lacks, and those that it holds and is not to have. */
  #changes(): { readonly gains: string[]; readonly surplus: string[] } {
    const [leases, { identity }] = [this.#leases, this.#replica];
    const holders = new Map(this.#placement.accounts().map((account) => [account, leases.holderOf(account)]));
    const assignment = assign(holders, leases.acceptingReplicas());
    const isOurs = (account: string): boolean => assignment.get(account) === identity;
    // After a change from a single leader, an account is taken with all its objects, so that each claim is seen.
    const mayGain = (account: string): boolean => account === NO_ACCOUNT || !this.#placement.isMigrating();
    return {
      gains: [...assignment.keys()].filter((one) => isOurs(one) && mayGain(one) && !this.#handover.has(one)),
      surplus: leases.accounts().filter((account) => !isOurs(account) && leases.holderOf(account) === identity),
    };
  }

  /** Its Lease names this replica already if the reply to an earlier write was lost. */
  #isAvailable(account: string): boolean {
    const { identity } = this.#replica;
    return !this.#context.runtime.signal.aborted && (this.#leases.holderOf(account) ?? identity) === identity;
  }
}
