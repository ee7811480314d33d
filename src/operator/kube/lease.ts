import { SECOND } from "../../model/clock.ts";
import { StoreError } from "../../model/store.ts";
import { hasStatus, type Kube, KubeError } from "./client.ts";
import { type KubeObject, LEASES, pathOf } from "./objects.ts";

const STANDBY_CHECK = SECOND;
/** The leader stops after this share of the duration, and the others wait for all of it. The rest is the margin. */
const TRUSTED_SHARE = 2 / 3;
const RENEWALS_PER_DURATION = 6;
/** How often a write to a shared Lease is repeated at once, when another holder has just renewed it. */
const SHARED_RETRIES = 5;

export interface Lease extends KubeObject {
  readonly spec: {
    readonly holderIdentity?: string;
    readonly leaseDurationSeconds?: number;
    readonly acquireTime?: string;
    readonly leaseTransitions?: number;
  };
}

export interface LeaseOptions {
  readonly namespace: string;
  readonly name: string;
  /** Unique to this process, unless the Lease is shared. */
  readonly identity: string;
  readonly duration: number;
  /** What a new Lease is made with. */
  readonly metadata?: Pick<KubeObject["metadata"], "labels" | "annotations">;
  /** Several processes renew it under one identity, and each has a term of its own. Resigning does not release it. */
  readonly isShared?: boolean;
}

interface ElectionOptions extends LeaseOptions {
  /** Told when the term will end unless it is renewed again, by `monotonicNow`. */
  onRenewal(until: number): void;
  /** Told of each request: undefined when it was answered. */
  onContact(error: KubeError | undefined): void;
  /** In place of `monotonicNow`. */
  readonly now?: () => number;
}

/** One unbroken time as the leader. */
export interface Term {
  /** Aborts when another may be the leader. */
  readonly lost: AbortSignal;
  /** Throws unless the term certainly lasts. It reads the clock, since no timer has run in a process that was frozen. */
  check(): void;
  /** Lets the next leader in at once. */
  resign(): Promise<void>;
}

/** In milliseconds, and the same on every thread. */
export const monotonicNow = (): number => Number(process.hrtime.bigint() / 1000n) / 1000;

export const deposed = (): StoreError => new StoreError("This operator is no longer the leader.");

export const microTime = (): string => new Date().toISOString().replace("Z", "000Z");

/** Leader election by a Lease. No two machines' clocks are compared: each times the Lease from when it saw it change. */
export class Election {
  readonly #kube: Kube;
  readonly #options: ElectionOptions;
  readonly #path: string;
  readonly #now: () => number;
  #seen: { readonly version: string; readonly at: number } | undefined;

  constructor(kube: Kube, options: ElectionOptions) {
    this.#kube = kube;
    this.#options = options;
    this.#now = options.now ?? monotonicNow;
    this.#path = pathOf(LEASES, options.namespace, options.name);
  }

  /** Waits to become the leader. Undefined if it is stopped first. */
  async win(signal: AbortSignal): Promise<Omit<Term, "check"> | undefined> {
    while (!signal.aborted) {
      const askedAt = this.#now();
      if ((await this.#claim(true, signal)) === "held") return this.#hold(askedAt);
      await this.#kube.clock.sleep(STANDBY_CHECK, signal);
    }
    return undefined;
  }

  #hold(since: number): Omit<Term, "check"> {
    const { duration, onRenewal } = this.#options;
    const ended = new AbortController();
    let until = since + duration * TRUSTED_SHARE;
    onRenewal(until);
    const lose = (): void => ended.abort(deposed());
    const lasts = (): boolean => {
      if (this.#now() >= until) lose();
      return !ended.signal.aborted;
    };
    const watchdog = setInterval(lasts, duration / 30);
    const renewing = (async (): Promise<void> => {
      for (;;) {
        await this.#kube.clock.sleep(duration / RENEWALS_PER_DURATION, ended.signal);
        const askedAt = this.#now();
        if (!lasts()) return clearInterval(watchdog);
        const result = await this.#claim(false, ended.signal);
        if (result === "another's") lose();
        if (result !== "held" || !lasts()) continue;
        until = askedAt + duration * TRUSTED_SHARE;
        onRenewal(until);
      }
    })();
    return {
      lost: ended.signal,
      resign: async () => {
        lose();
        await renewing;
        // If this fails, the Lease runs out by itself.
        if (!this.#options.isShared) await this.#release().catch(() => undefined);
      },
    };
  }

  async #claim(mayTakeOver: boolean, signal: AbortSignal, retries = 0): Promise<"held" | "another's" | "unknown"> {
    const { namespace, name, identity, duration, metadata, isShared, onContact } = this.#options;
    const sending = { signal, timeout: duration / 3 };
    try {
      const lease = await this.#kube.find<Lease>(this.#path, sending);
      const isOurs = lease?.spec.holderIdentity === identity;
      if (!isOurs && (!mayTakeOver || !this.#isFree(lease))) {
        onContact(undefined);
        return "another's";
      }
      // It must outlast the term of every holder, whatever duration each was given.
      const shortest = isShared && isOurs ? (lease.spec.leaseDurationSeconds ?? 0) : 0;
      const spec = {
        holderIdentity: identity,
        leaseDurationSeconds: Math.max(shortest, Math.ceil(duration / SECOND)),
        acquireTime: isOurs ? lease.spec.acquireTime : microTime(),
        renewTime: microTime(),
        leaseTransitions: (lease?.spec.leaseTransitions ?? 0) + (isOurs || !lease ? 0 : 1),
      };
      if (lease) await this.#kube.send("PUT", this.#path, { ...sending, body: { ...lease, spec } });
      else
        await this.#kube.send("POST", pathOf(LEASES, namespace), {
          ...sending,
          body: { metadata: { name, ...metadata }, spec },
        });
      onContact(undefined);
      return "held";
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      if (isShared && hasStatus(error, 409) && retries < SHARED_RETRIES)
        return this.#claim(mayTakeOver, signal, retries + 1);
      if (!hasStatus(error, 409) && !signal.aborted) onContact(error);
      return "unknown";
    }
  }

  /** A Lease that has been deleted may still have a holder who believes in it, so it has to run out too. */
  #isFree(lease: Lease | undefined): boolean {
    const [version = "", now] = [lease?.metadata.resourceVersion, this.#now()];
    if (lease ? !lease.spec.holderIdentity : !this.#seen) return true;
    if (this.#seen?.version !== version) this.#seen = { version, at: now };
    const seconds = lease?.spec.leaseDurationSeconds;
    return now - this.#seen.at >= (seconds === undefined ? this.#options.duration : seconds * SECOND);
  }

  async #release(): Promise<void> {
    const timeout = 2 * SECOND;
    const lease = await this.#kube.find<Lease>(this.#path, { timeout });
    if (lease?.spec.holderIdentity !== this.#options.identity) return;
    await this.#kube.send("PUT", this.#path, {
      timeout,
      body: { ...lease, spec: { ...lease.spec, holderIdentity: "" } },
    });
  }
}
