import type { Address } from "../model/address.ts";
import type { Clock } from "../model/clock.ts";
import { append } from "../model/collections.ts";

/** Whether the work ends in time. It goes on either way, and its error is thrown only if it comes in time. */
export function endsWithin(clock: Clock, limit: number, work: Promise<unknown>): Promise<boolean> {
  const waited = new AbortController();
  const waiting = clock.sleep(limit, waited.signal).then(() => false);
  return Promise.race([work.then(() => true), waiting]).finally(() => waited.abort("ended"));
}

/** The work that a run has in hand, so that a reload can wait for the calls and not for a child process. */
export class Activity {
  /** A count, since a move may be being stored while a worker reports that the resource waits for it. */
  readonly #working = new Map<Address, number>();
  readonly #long = new Set<Address>();
  readonly #listeners = new Map<Address, (() => void)[]>();

  track(address: Address, work: Promise<void>): Promise<void> {
    const ended = (): void => {
      const left = (this.#working.get(address) ?? 1) - 1;
      if (left > 0) this.#working.set(address, left);
      else this.#working.delete(address);
      this.#changed(address);
    };
    this.#working.set(address, (this.#working.get(address) ?? 0) + 1);
    work.then(ended, ended);
    return work;
  }

  long<T>(address: Address, work: Promise<T>): Promise<T> {
    this.#long.add(address);
    this.#changed(address);
    return work.finally(() => this.#long.delete(address));
  }

  isBusy(address: Address): boolean {
    return this.#working.has(address);
  }

  addresses(onlyLong: boolean): Address[] {
    return [...(onlyLong ? this.#long : this.#working).keys()];
  }

  /** Waits until none of these is being worked on, or with `butLong`, until all that are have gone on to long work. */
  async quiet(addresses: Iterable<Address>, butLong: boolean): Promise<void> {
    for (const address of addresses)
      while (this.isBusy(address) && !(butLong && this.#long.has(address)))
        await new Promise<void>((resolve) => append(this.#listeners, address, resolve));
  }

  #changed(address: Address): void {
    for (const listener of this.#listeners.get(address) ?? []) listener();
    this.#listeners.delete(address);
  }
}
