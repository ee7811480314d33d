// One run of evenkeel, for the suites that have a child process. A killed run freezes: its timers never fire and its
// calls never return. So it interrupts no child and tidies no folder, as a run that throws would.
import { RateLimiters } from "../../src/engine/pacing/rate-limiters.ts";
import type { Runtime } from "../../src/engine/runtime.ts";
import { type Clock, VirtualClock } from "../../src/model/clock.ts";
import { digestOf } from "../../src/model/json.ts";
import { type Store, StoreError } from "../../src/model/store.ts";
import { UserError } from "../../src/model/user-error.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import type { StoryLine } from "./transcript.ts";

export const never = () => new Promise<never>(() => undefined);

/** What outlasts each run. */
export class Bed {
  readonly clock = new VirtualClock(Date.UTC(2026, 2, 2, 9));
  readonly store = new MemoryStore("stack-a");
  readonly counts = new Map<string, number>();
  readonly story: StoryLine[] = [];
  /** In the form of the sandbox's calls. */
  readonly calls = [];
  /** The first thing that a judge threw in the middle of a run. */
  violation: unknown;
  #draws = 0;

  count(name: string) {
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
  }

  tell(text: string) {
    this.story.push({ call: this.calls.length, text });
  }

  draw() {
    return digestOf(this.#draws++);
  }

  /** What is thrown inside a call would be taken for a fault of the child's, so it is kept until the run ends. */
  judging(judge: () => void) {
    try {
      judge();
    } catch (error) {
      this.violation ??= error;
    }
  }
}

/** It strikes the nth write to the store. */
export interface StoreFault {
  at: number;
  type: "fail" | "kill";
  lands: boolean;
}

/** A run that sets more timers than this will never end. */
const MOST_TIMERS = 200_000;

export class EvenkeelProcess {
  readonly stop = new AbortController();
  readonly clock: Clock;
  readonly store: Store;
  isOver = false;
  hasStoreFailed = false;
  onStore: (record) => void = () => undefined;
  readonly #bed: Bed;
  readonly #storeFault: StoreFault | undefined;
  readonly #killed: Promise<undefined>;
  #noteKill = (_: undefined) => {};
  #storeWrites = 0;
  #timers = 0;

  constructor(bed: Bed, storeFault?: StoreFault) {
    const { clock, store } = bed;
    this.#bed = bed;
    this.#storeFault = storeFault;
    this.#killed = new Promise((resolve) => {
      this.#noteKill = resolve;
    });
    this.clock = {
      now: () => clock.now(),
      sleep: (milliseconds, signal) => this.unlessOver(() => clock.sleep(milliseconds, signal)),
      setTimer: (milliseconds, wake) => {
        if (++this.#timers > MOST_TIMERS) this.kill();
        return clock.setTimer(milliseconds, () => this.isOver || wake());
      },
      hold: (work) => clock.hold(Promise.race([work, this.#killed])).then(() => work),
      release: (waiting) => clock.release(waiting),
      // The children are on the virtual clock too.
      inRealTime: (work) => work,
    };
    this.store = {
      stackId: store.stackId,
      list: () => store.list(),
      metadata: () => store.metadata(),
      put: (record, expected) => {
        bed.judging(() => this.onStore(record));
        return this.#persist(() => store.put(record, expected));
      },
      remove: (address, expected) => this.#persist(() => store.remove(address, expected)),
      close: () => store.close(),
    };
  }

  get isEndless() {
    return this.#timers > MOST_TIMERS;
  }

  kill() {
    this.isOver = true;
    this.#noteKill(undefined);
  }

  async unlessOver<T>(work: () => Promise<T>): Promise<T> {
    if (this.isOver) return never();
    return work().finally(() => this.isOver && never());
  }

  runtime(kinds: Runtime["kinds"], useOwnerTag = true): Runtime {
    const { clock, stop } = this;
    const id = () => this.#bed.draw();
    const random = { id, fraction: () => Number.parseInt(id().slice(0, 8), 16) / 2 ** 32 };
    const rateLimiters = new RateLimiters(clock);
    return { kinds, clock, random, rateLimiters, parallel: 10, useOwnerTag, stackIsNamed: false, signal: stop.signal };
  }

  /** The result, or undefined if the run was cut short. */
  async run<T>(work: Promise<T>): Promise<T | undefined> {
    const result = await Promise.race([work, this.#killed]).catch((error) => {
      const isExpected = this.hasStoreFailed ? error instanceof UserError : this.stop.signal.aborted;
      if (!isExpected) throw error;
      return undefined;
    });
    const isWhole = !this.isOver && !this.stop.signal.aborted && !this.hasStoreFailed;
    this.kill();
    return isWhole ? result : undefined;
  }

  #persist<T>(write: () => Promise<T>): Promise<T> {
    return this.unlessOver(async () => {
      const fault = this.#storeWrites++ === this.#storeFault?.at ? this.#storeFault : undefined;
      if (!fault) return write();
      this.#bed.count(fault.type === "kill" ? "killed at a store write" : "failed store write");
      this.#bed.tell(`a store write ${fault.lands ? "lands" : "is lost"}: ${fault.type}`);
      const writing = fault.lands && write();
      if (fault.type === "kill") this.kill();
      else this.hasStoreFailed = true;
      await writing;
      throw new StoreError("the disk has failed");
    });
  }
}
