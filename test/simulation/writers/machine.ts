// What one process runs on: its own clock, and whatever freezes it, kills it or cuts it off.
import type { Clock, VirtualClock } from "../../../src/model/clock.ts";
import { StoreError } from "../../../src/model/store.ts";
import type { LeaseClock } from "../../../src/stores/dynamodb/lease.ts";
import type { Trouble } from "./scenario.ts";

export class Machine {
  readonly clock: Clock & LeaseClock;
  isDead = false;
  /** Whether it has frozen with a write to AWS on the point of leaving. */
  hasFrozenAtWrite = false;
  /** How long its troubles have lasted in all. Its last read may be that old. */
  heldUpFor = 0;
  #thawsAt = 0;
  readonly #world: VirtualClock;
  readonly #stop: AbortController;
  readonly #onTrouble: (trouble: Trouble) => void;
  readonly #waiting: Set<Trouble>;
  /** By type: when each trouble that has begun will end. */
  readonly #ends = new Map<Trouble["type"], number>();
  readonly #callsMade = new Map<string, number>();
  #slept = 0;

  constructor(
    world: VirtualClock,
    stop: AbortController,
    skew: number,
    troubles: readonly Trouble[],
    onTrouble: (trouble: Trouble) => void,
  ) {
    this.#world = world;
    this.#stop = stop;
    this.#waiting = new Set(troubles);
    this.#onTrouble = onTrouble;
    this.clock = {
      now: () => world.now() + skew,
      monotonic: () => world.now() - this.#slept,
      sleep: (milliseconds, signal) => world.sleep(milliseconds, signal).then(() => this.thawed()),
      setTimer: (milliseconds, wake) => this.#setTimer(milliseconds, wake),
      hold: (work) => world.hold(work),
      release: (waiting) => world.release(waiting),
      inRealTime: (work) => world.inRealTime(work),
    };
  }

  /** Counts a call under each of its sorts. It gives the function that begins the troubles due before or after it. */
  call(...sorts: string[]): (isAfter: boolean) => void {
    const numbers = new Map(sorts.map((sort) => [sort, this.#callsMade.get(sort) ?? 0]));
    for (const [sort, number] of numbers) this.#callsMade.set(sort, number + 1);
    return (isAfter) => {
      for (const trouble of this.#waiting)
        if (numbers.get(trouble.from.at.of) === trouble.from.at.number && trouble.from.isAfter === isAfter)
          this.#begin(trouble);
    };
  }

  /** How much longer a trouble lasts. */
  leftOf(type: Trouble["type"]): number {
    return Math.max(0, (this.#ends.get(type) ?? 0) - this.#world.now());
  }

  end(type: Trouble["type"]) {
    this.#ends.delete(type);
  }

  async thawed() {
    while (this.isFrozen()) await this.#world.sleep(this.#thawsAt - this.#world.now());
  }

  /** A dead process is one whose every call fails before it has any effect. */
  checkAlive() {
    if (this.isDead) throw new StoreError("killed");
  }

  isFrozen() {
    return this.#world.now() < this.#thawsAt;
  }

  #setTimer(milliseconds: number, wake: () => void) {
    const fire = () => {
      if (this.isFrozen()) cancel = this.#world.setTimer(this.#thawsAt - this.#world.now(), fire);
      else wake();
    };
    let cancel = this.#world.setTimer(milliseconds, fire);
    return () => cancel();
  }

  #begin(trouble: Trouble) {
    const [{ type, lasts }, now] = [trouble, this.#world.now()];
    this.#waiting.delete(trouble);
    if (this.isDead || this.isFrozen()) return;
    this.#onTrouble(trouble);
    this.#ends.set(type, now + lasts);
    this.heldUpFor += lasts;
    if (type === "freeze" || type === "sleep") this.#thawsAt = now + lasts;
    if (type === "sleep") this.#slept += lasts;
    if (type !== "kill") return;
    this.isDead = true;
    this.#stop.abort();
  }
}
