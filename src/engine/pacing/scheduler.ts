import { setMaxListeners } from "node:events";
import { Heap } from "heap-js";
import type { Clock } from "../../model/clock.ts";
import { ROUTINE_SHARE } from "./rate-limiter.ts";

interface Entry {
  readonly key: string;
  readonly at: number;
  readonly order: number;
  readonly urgent: boolean;
}

export interface Backlog {
  /** How many keys are due, or are waiting in the middle of their work. */
  readonly depth: number;
  /** For how long the oldest has been due, or has been running without an end. */
  readonly lag: number;
  /** For how long each key has been running, unless it is waiting for a rate limit or a child process. */
  readonly running: ReadonlyMap<string, number>;
}

const byTime = (a: Entry, b: Entry): number => a.at - b.at || a.order - b.order;

/**
 * Runs keys when they are due, a bounded number at once. It knows time and concurrency, and nothing of resources.
 * A key has at most one entry and is never run twice at once; a key that waits holds no worker.
 */
export class Scheduler {
  readonly #clock: Clock;
  readonly #parallel: number;
  readonly #work: (key: string, urgent: boolean) => Promise<void>;
  readonly #wider: (() => number) | undefined;
  readonly #urgent = new Heap<Entry>(byTime);
  readonly #routine = new Heap<Entry>(byTime);
  // The heaps may hold superseded entries; this says which one counts.
  readonly #entries = new Map<string, Entry>();
  /** For each running key: when it began or last ended an untimed wait, and how many such waits it is in. */
  readonly #running = new Map<string, { since: number; waits: number }>();
  /** The running keys that hold no worker, each with the number of its waits. */
  readonly #idle = new Map<string, number>();
  /** The running keys that are confined to `parallel`, and those that wait to be. */
  readonly #confined = new Set<string>();
  readonly #toConfine = new Map<string, () => void>();
  #scheduled = 0;
  #started = 0;
  #wake: (() => void) | undefined;
  #crash: { readonly error: unknown } | undefined;

  /** `wider` may allow more keys at once than `parallel`, for as long as none of them is confined. */
  constructor(
    clock: Clock,
    parallel: number,
    work: (key: string, urgent: boolean) => Promise<void>,
    wider?: () => number,
  ) {
    this.#wider = wider;
    this.#clock = clock;
    this.#parallel = parallel;
    this.#work = work;
  }

  /** Keeps the earlier of this time and any that the key already has. */
  schedule(key: string, at: number, urgent = true): void {
    const existing = this.#entries.get(key);
    if (existing && existing.at <= at) return;
    const entry: Entry = { key, at, urgent, order: this.#scheduled++ };
    this.#entries.set(key, entry);
    if (!this.#running.has(key)) this.#enqueue(entry);
    this.#wake?.();
  }

  cancel(key: string): void {
    this.#entries.delete(key);
  }

  backlog(): Backlog {
    const now = this.#clock.now();
    const due = [...this.#entries.values()].filter(({ at }) => at <= now);
    const running = new Map<string, number>();
    let lag = due.reduce((most, { at }) => Math.max(most, now - at), 0);
    for (const [key, { since, waits }] of this.#running) {
      if (waits > 0) continue;
      running.set(key, now - since);
      lag = Math.max(lag, now - since);
    }
    return { depth: due.length + this.#idle.size, lag, running };
  }

  /** Leaves a wait out of the lag, because it may be long without the key being stuck. */
  async untimed<T>(key: string, waiting: Promise<T>): Promise<T> {
    const timing = this.#running.get(key) ?? { since: 0, waits: 0 };
    timing.waits++;
    try {
      return await waiting;
    } finally {
      timing.waits--;
      timing.since = this.#clock.now();
    }
  }

  /** Frees a key's worker during a wait. Several waits at once free the same worker. */
  idle<T>(key: string, waiting: Promise<T>): Promise<T> {
    this.#idle.set(key, (this.#idle.get(key) ?? 0) + 1);
    this.#leaveConfinement(key);
    this.#wake?.();
    return waiting.finally(() => {
      const waits = (this.#idle.get(key) ?? 1) - 1;
      if (waits > 0) this.#idle.set(key, waits);
      else this.#idle.delete(key);
    });
  }

  /**
   * Waits until fewer than `parallel` keys are confined. The key then is too, until it ends or frees its worker. It keeps its
   * worker during this wait, so that no more keys are started only to join it.
   */
  async confine(key: string): Promise<void> {
    if (!this.#wider || this.#confined.has(key)) return;
    if (this.#confined.size < this.#parallel) this.#confined.add(key);
    else await new Promise<void>((resolve) => this.#toConfine.set(key, resolve));
  }

  /** Runs until no key is left, unless `endless`. After an abort or an error, it waits only for the running keys. */
  async run(signal: AbortSignal, endless = false): Promise<void> {
    const wake = (): void => this.#wake?.();
    // Every running key may listen to it too.
    setMaxListeners(0, signal);
    signal.addEventListener("abort", wake);
    for (;;) {
      const stopped = signal.aborted || this.#crash !== undefined;
      const nextDue = stopped ? undefined : this.#startDue();
      if (nextDue === undefined && this.#running.size === 0 && (stopped || !endless)) break;
      await this.#pauseUntil(nextDue);
    }
    signal.removeEventListener("abort", wake);
    if (this.#crash) throw this.#crash.error;
  }

  #leaveConfinement(key: string): void {
    const [next] = this.#toConfine;
    if (!this.#confined.delete(key) || !next) return;
    const [nextKey, resume] = next;
    this.#toConfine.delete(nextKey);
    this.#confined.add(nextKey);
    resume();
  }

  #enqueue(entry: Entry): void {
    (entry.urgent ? this.#urgent : this.#routine).push(entry);
  }

  #firstOf(heap: Heap<Entry>): Entry | undefined {
    for (let entry = heap.peek(); entry; entry = heap.peek()) {
      if (this.#entries.get(entry.key) === entry) return entry;
      heap.pop();
    }
    return undefined;
  }

  #busyWorkers(): number {
    return this.#running.size - this.#idle.size;
  }

  /** Returns when the next key is due. Undefined if there is none, or no worker is free. */
  #startDue(): number | undefined {
    const widest = this.#wider && this.#confined.size === 0 ? this.#wider() : this.#parallel;
    // `wider` goes by the keys that have begun their work, and the next ones may call a service that has earned less.
    const limit = Math.min(widest, this.#busyWorkers() + this.#parallel);
    while (this.#busyWorkers() < limit) {
      const heaps =
        this.#started % ROUTINE_SHARE === ROUTINE_SHARE - 1
          ? [this.#routine, this.#urgent]
          : [this.#urgent, this.#routine];
      const times = heaps.map((heap) => this.#firstOf(heap)?.at ?? Number.POSITIVE_INFINITY);
      const entry = heaps[times.findIndex((at) => at <= this.#clock.now())]?.pop();
      if (!entry) return times.some(Number.isFinite) ? Math.min(...times) : undefined;
      this.#started++;
      void this.#start(entry);
    }
    return undefined;
  }

  async #start({ key, urgent }: Entry): Promise<void> {
    this.#entries.delete(key);
    this.#running.set(key, { since: this.#clock.now(), waits: 0 });
    try {
      await this.#work(key, urgent);
    } catch (error) {
      this.#crash ??= { error };
    }
    this.#running.delete(key);
    this.#leaveConfinement(key);
    const next = this.#entries.get(key);
    if (next) this.#enqueue(next);
    this.#wake?.();
  }

  async #pauseUntil(time: number | undefined): Promise<void> {
    await new Promise<void>((resolve) => {
      const cancel = time === undefined ? undefined : this.#clock.setTimer(time - this.#clock.now(), resolve);
      this.#wake = () => {
        cancel?.();
        resolve();
      };
    });
    this.#wake = undefined;
  }
}
