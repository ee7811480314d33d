import { type Clock, MINUTE, systemClock } from "../../model/clock.ts";
import { systemRandom } from "../../model/random.ts";
import { type Store, StoreBusy } from "../../model/store.ts";

/** Longer than the lease of a process that was killed. */
const LONGEST_WAIT = MINUTE;
const LONGEST_PAUSE = 500;

type Task = (store: Promise<Store>) => Promise<void>;

/** Holds a store's lock or lease only while there is something to write, so that several processes can take turns. */
export class ShortLocks {
  readonly #open: () => Promise<Store>;
  readonly #clock: Clock;
  readonly #queue: Task[] = [];
  #draining: Promise<void> | undefined;

  constructor(open: () => Promise<Store>, clock: Clock) {
    this.#open = open;
    this.#clock = clock;
  }

  /** Work that is asked for together shares one turn. It runs in the order given. */
  use<T>(work: (store: Store) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#queue.push((store) => store.then(work).then(resolve, reject));
      this.#draining ??= this.#clock.hold(this.#drain());
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      const opening = this.#acquire();
      const store = await opening.catch(() => undefined);
      for (const task of this.#queue.splice(0)) await task(opening);
      // Each write was durable when it returned, and a lock that is not given back ends by itself.
      await store?.close().catch(() => undefined);
    }
    this.#draining = undefined;
  }

  /** The holder is another process, so this waits in real time. */
  async #acquire(): Promise<Store> {
    const deadline = systemClock.now() + LONGEST_WAIT;
    for (let pause = 10; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      try {
        return await this.#open();
      } catch (error) {
        if (!(error instanceof StoreBusy) || systemClock.now() > deadline) throw error;
        await systemClock.sleep(pause * (0.5 + systemRandom.fraction()));
      }
    }
  }
}
