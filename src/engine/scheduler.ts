import { setMaxListeners } from "node:events";
import { Heap } from "heap-js";
import type { Clock } from "../model/clock.ts";

interface Entry {
  readonly key: string;
  readonly at: number;
  readonly order: number;
}

/**
 * Runs keys when they are due, a bounded number at once. It knows time and concurrency, and nothing of resources.
 * A key has at most one entry and is never run twice at once; a key that waits holds no worker.
 */
export class Scheduler {
  readonly #clock: Clock;
  readonly #parallel: number;
  readonly #work: (key: string) => Promise<void>;
  readonly #heap = new Heap<Entry>((a, b) => a.at - b.at || a.order - b.order);
  // The heap may hold superseded entries; this says which one counts.
  readonly #entries = new Map<string, Entry>();
  readonly #running = new Set<string>();
  #scheduled = 0;
  #nudge: (() => void) | undefined;
  #fault: { readonly error: unknown } | undefined;

  constructor(clock: Clock, parallel: number, work: (key: string) => Promise<void>) {
    this.#clock = clock;
    this.#parallel = parallel;
    this.#work = work;
  }

  /** Keeps the earlier of this time and any that the key already has. */
  schedule(key: string, at: number): void {
    const existing = this.#entries.get(key);
    if (existing && existing.at <= at) return;
    const entry: Entry = { key, at, order: this.#scheduled++ };
    this.#entries.set(key, entry);
    if (!this.#running.has(key)) this.#heap.push(entry);
    this.#nudge?.();
  }

  /** Ends when nothing is left, or, once the signal aborts or some work throws, when nothing is running. */
  async run(signal: AbortSignal): Promise<void> {
    const nudge = (): void => this.#nudge?.();
    // Every running key may listen to it too.
    setMaxListeners(0, signal);
    signal.addEventListener("abort", nudge);
    for (;;) {
      const nextDue = signal.aborted || this.#fault ? undefined : this.#startDue();
      if (nextDue === undefined && this.#running.size === 0) break;
      await this.#pauseUntil(nextDue);
    }
    signal.removeEventListener("abort", nudge);
    if (this.#fault) throw this.#fault.error;
  }

  /** Returns when to look again, or undefined if only the end of running work can change anything. */
  #startDue(): number | undefined {
    while (this.#running.size < this.#parallel) {
      const entry = this.#heap.peek();
      if (!entry) return undefined;
      const counts = this.#entries.get(entry.key) === entry;
      if (counts && entry.at > this.#clock.now()) return entry.at;
      this.#heap.pop();
      if (counts) void this.#start(entry.key);
    }
    return undefined;
  }

  async #start(key: string): Promise<void> {
    this.#entries.delete(key);
    this.#running.add(key);
    try {
      await this.#work(key);
    } catch (error) {
      this.#fault ??= { error };
    }
    this.#running.delete(key);
    const next = this.#entries.get(key);
    if (next) this.#heap.push(next);
    this.#nudge?.();
  }

  async #pauseUntil(time: number | undefined): Promise<void> {
    if (time === undefined) {
      await new Promise<void>((resolve) => {
        this.#nudge = resolve;
      });
    } else {
      const pause = new AbortController();
      this.#nudge = () => pause.abort("nudged");
      await this.#clock.sleep(time - this.#clock.now(), pause.signal);
    }
    this.#nudge = undefined;
  }
}
