import { endsWithin } from "../../engine/background.ts";
import { type Backlog, Scheduler } from "../../engine/pacing/scheduler.ts";
import type { Runtime } from "../../engine/runtime.ts";
import type { Address } from "../../model/address.ts";
import { type Clock, MINUTE, SECOND } from "../../model/clock.ts";
import { retryDelay } from "../kube/retry.ts";

/** A batch begins once no object has changed for this long, so that one `kubectl apply` or `delete` is one batch. */
const QUIET_PERIOD = 250;
/** For how long a batch waits for that, and then for its slowest object. */
export const LONGEST_WAIT = 2 * SECOND;
/** The first batch has every object, and only its objects keep their turns in the poll, so it waits longer. */
const LONGEST_FIRST_WAIT = 10 * SECOND;
/** The scheduler's other keys are the addresses that are to be retried. */
const BATCH = "batch";

interface Steps<Prepared> {
  /** Called for every address in a batch before any is prepared. Those that it adds join the batch. */
  begin(address: Address): void;
  /** All the I/O. It never runs twice at once for one address. */
  prepare(address: Address): Promise<Prepared>;
  /** Called for the whole batch in one tick. One that is still being prepared gets undefined, and another call later. */
  commit(address: Address, prepared: Prepared | undefined): "done" | "retry";
  onBatchEnd(isIdle: boolean): void;
  onFault(error: unknown): void;
}

/** The addresses whose objects must be looked at again. They are taken in batches, and a slow one holds up no other. */
export class WorkQueue<Prepared> {
  readonly #clock: Clock;
  readonly #steps: Steps<Prepared>;
  readonly #signal: AbortSignal;
  readonly #scheduler: Scheduler;
  readonly #waiting = new Set<Address>();
  readonly #preparing = new Set<Address>();
  readonly #failures = new Map<Address, number>();
  #quietAt = 0;
  #longestWait = LONGEST_FIRST_WAIT;

  constructor({ clock, signal }: Pick<Runtime, "clock" | "signal">, steps: Steps<Prepared>) {
    this.#clock = clock;
    this.#steps = steps;
    this.#signal = signal;
    this.#scheduler = new Scheduler(clock, 1, async (key) => (key === BATCH ? this.#runBatch() : this.add(key)));
  }

  /** The first batch runs even if it is empty. */
  run(): Promise<void> {
    this.#scheduler.schedule(BATCH, this.#clock.now());
    return this.#scheduler.run(this.#signal, true);
  }

  add(address: Address): void {
    this.#waiting.add(address);
    this.#scheduler.schedule(BATCH, this.#clock.now() + QUIET_PERIOD);
  }

  /** For a change that others may follow at once. */
  addAndWaitForMore(address: Address): void {
    this.#quietAt = this.#clock.now() + QUIET_PERIOD;
    this.add(address);
  }

  backlog(): Backlog {
    return this.#scheduler.backlog();
  }

  async #runBatch(): Promise<void> {
    const [clock, steps] = [this.#clock, this.#steps];
    const latest = clock.now() + LONGEST_WAIT;
    const timeLeft = (): number => Math.min(this.#quietAt, latest) - clock.now();
    while (timeLeft() > 0 && !this.#signal.aborted) await clock.sleep(timeLeft(), this.#signal);

    for (const address of this.#waiting) steps.begin(address);
    const all = [...this.#waiting];
    const batch = all.filter((address) => !this.#preparing.has(address));
    for (const address of batch) this.#waiting.delete(address);
    const ready = new Map<Address, Prepared>();
    let isLate = false;
    const preparing = batch.map(async (address) => {
      this.#preparing.add(address);
      const prepared = await steps.prepare(address);
      this.#preparing.delete(address);
      if (this.#waiting.has(address)) this.add(address);
      if (isLate) this.#commit(address, prepared);
      else ready.set(address, prepared);
    });
    await endsWithin(clock, this.#longestWait, Promise.all(preparing).catch(steps.onFault));
    isLate = true;
    this.#longestWait = LONGEST_WAIT;
    for (const address of all) this.#commit(address, ready.get(address));
    steps.onBatchEnd(this.#waiting.size + this.#preparing.size === 0);
  }

  #commit(address: Address, prepared: Prepared | undefined): void {
    if (this.#signal.aborted) return;
    if (this.#steps.commit(address, prepared) === "retry") {
      const failures = (this.#failures.get(address) ?? 0) + 1;
      this.#failures.set(address, failures);
      this.#scheduler.schedule(address, this.#clock.now() + retryDelay(failures, MINUTE));
    } else if (prepared) this.#failures.delete(address);
  }
}
