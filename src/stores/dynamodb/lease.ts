import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { type Clock, SECOND, systemClock } from "../../model/clock.ts";
import { formatTime } from "../../model/duration.ts";
import { systemRandom } from "../../model/random.ts";
import { StoreBusy, StoreError } from "../../model/store.ts";
import { messageOf } from "../../model/user-error.ts";
import { RESTORE, stateLost } from "../opening.ts";
import { isNamed } from "./client.ts";
import { type Condition, failedCondition, type Partition } from "./partition.ts";

const KEY = "lease";
const TERM = 30 * SECOND;
const RENEWAL_INTERVAL = 10 * SECOND;
const RENEWAL_RETRY = SECOND;
/** The holder stops this long before anyone may take over, which allows for clocks that differ. */
const MARGIN = 5 * SECOND;
const RELEASE_LIMIT = 5 * SECOND;

/** The wall clock may be set back, and the monotonic one stands still while a machine sleeps, so both are read. */
export interface LeaseClock extends Pick<Clock, "now" | "sleep"> {
  monotonic(): number;
}

export const systemLeaseClock: LeaseClock = { ...systemClock, monotonic: () => performance.now() };

interface Instant {
  readonly wall: number;
  readonly monotonic: number;
}

/** The right to write to one stack. It renews itself until it is released or lost, and once lost it stays so. */
export class Lease {
  /** Higher for each holder than for the one before. */
  readonly epoch: number;
  /** True if the last holder did not finish cleanly, so that writes of its own may still be on their way. */
  readonly takenOver: boolean;
  readonly #items: Partition;
  readonly #clock: LeaseClock;
  readonly #token = systemRandom.id();
  readonly #lost = new AbortController();
  readonly #ended = new AbortController();
  /** When the last accepted renewal was sent. */
  #renewed: Instant;
  #renewalFailure: string | undefined;

  private constructor(items: Partition, clock: LeaseClock, epoch: number, takenOver: boolean) {
    this.epoch = epoch;
    this.takenOver = takenOver;
    this.#items = items;
    this.#clock = clock;
    this.#renewed = this.#now();
    // Every write in progress listens.
    setMaxListeners(0, this.#lost.signal);
  }

  static async acquire(items: Partition, clock: LeaseClock): Promise<Lease> {
    for (;;) {
      const found = await items.get(KEY);
      const [epoch, expiresAt] = found ? [Number(found.epoch?.N), Number(found.expiresAt?.N)] : [0, 0];
      if (!Number.isSafeInteger(epoch) || Number.isNaN(new Date(expiresAt).getTime()))
        throw new StoreError(`Cannot write to the state ${items.name}: its lease is malformed. ${RESTORE}`);
      if (expiresAt > clock.now()) {
        throw new StoreBusy(
          `Another evenkeel (${found?.holder?.S}) is writing to the state ${items.name}. Its lease expires at ` +
            `${formatTime(expiresAt)} unless it is renewed. Wait for it to end, or stop it. "evenkeel status" works meanwhile.`,
        );
      }
      const lease = new Lease(items, clock, epoch + 1, found?.token !== undefined);
      const unchanged: Condition = found
        ? { expression: "#epoch = :epoch AND #expiresAt = :expiresAt", values: { epoch, expiresAt } }
        : { expression: "attribute_not_exists(#key)" };
      try {
        await lease.#extend(items, unchanged);
        void lease.#keep();
        return lease;
      } catch (error) {
        if (!failedCondition(error)) throw error;
      }
    }
  }

  /** Its reason is a `StoreError`. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Throws unless nobody else can hold the lease yet. */
  check(): void {
    if (this.#ended.signal.aborted) this.forfeit("it was released");
    if (this.#timeLeft() <= 0)
      this.forfeit(`it was not renewed in time (${this.#renewalFailure ?? "this process or its network stalled"})`);
    this.lost.throwIfAborted();
  }

  forfeit(cause: string): void {
    const message = `The lease on the state ${this.#items.name} was lost: ${cause}.`;
    this.#lost.abort(new StoreError(`${message} The run has stopped. Run the command again to go on from here.`));
    this.#ended.abort();
  }

  /** Ends the lease because the state itself has gone. */
  abandon(cause: string): void {
    this.#lost.abort(stateLost(this.#items.name, cause));
    this.#ended.abort();
  }

  /** Reads the lease, and gives it up if it is no longer ours. */
  async verify(items: Partition): Promise<void> {
    const found = await items.get(KEY);
    if (!found) this.abandon(`its "${KEY}" item was deleted`);
    else if (found.token?.S !== this.#token) this.forfeit("another evenkeel has taken it");
  }

  /** Gives the lease up if the error says that the table has gone. */
  noteError(error: unknown): void {
    if (isNamed(error, "ResourceNotFoundException")) this.abandon("its table was deleted");
  }

  /** Unless it ends `clean`, the token stays, which tells the next holder to fence the records and delete stray chunks. */
  async release(clean: boolean): Promise<void> {
    this.#ended.abort();
    const token = clean && !this.lost.aborted ? undefined : `${this.#token}-ended`;
    await this.#items
      .until(AbortSignal.timeout(RELEASE_LIMIT))
      .put(KEY, { epoch: this.epoch, expiresAt: 0, token }, this.#ours())
      // It is someone else's by now, or will expire by itself.
      .catch(() => undefined);
  }

  #ours(): Condition {
    return { expression: "#token = :token", values: { token: this.#token } };
  }

  /** Our own token always meets the condition, so that a write whose reply was lost can be sent again. */
  async #extend(items: Partition, otherwise?: Condition): Promise<void> {
    const sent = this.#now();
    const ours = this.#ours();
    const holder = `process ${process.pid} on ${hostname()}`;
    await items.put(
      KEY,
      { epoch: this.epoch, token: this.#token, holder, expiresAt: sent.wall + TERM },
      otherwise
        ? {
            expression: `${ours.expression} OR (${otherwise.expression})`,
            values: { ...ours.values, ...otherwise.values },
          }
        : ours,
    );
    this.#renewed = sent;
    this.#renewalFailure = undefined;
  }

  async #keep(): Promise<void> {
    const { signal } = this.#ended;
    while (!signal.aborted) {
      await this.#clock.sleep(this.#renewalFailure === undefined ? RENEWAL_INTERVAL : RENEWAL_RETRY, signal);
      if (signal.aborted) return;
      const answered = new AbortController();
      try {
        this.check();
        // A renewal that hangs must not keep the run going past the lease.
        await Promise.race([
          this.#extend(this.#items.until(signal)),
          this.#clock.sleep(this.#timeLeft(), answered.signal),
        ]);
        if (!signal.aborted) this.check();
      } catch (error) {
        this.noteError(error);
        if (failedCondition(error) && !signal.aborted) {
          // The read only tells a deleted lease from one that was taken.
          await this.verify(this.#items.until(AbortSignal.timeout(RENEWAL_RETRY))).catch(() => undefined);
          this.forfeit("another evenkeel has taken it");
        }
        this.#renewalFailure = messageOf(error);
      } finally {
        answered.abort();
      }
    }
  }

  #now(): Instant {
    return { wall: this.#clock.now(), monotonic: this.#clock.monotonic() };
  }

  #timeLeft(): number {
    const { wall, monotonic } = this.#now();
    return TERM - MARGIN - Math.max(wall - this.#renewed.wall, monotonic - this.#renewed.monotonic);
  }
}
