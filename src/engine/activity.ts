import type { Address } from "../model/address.ts";

/** The work that one run has in hand, so that a reload can wait for the calls and not for a child process. */
export class Activity {
  readonly #working = new Map<Address, Promise<void>>();
  readonly #long = new Set<Address>();
  #onChange: (() => void) | undefined;

  track(address: Address, work: Promise<void>): Promise<void> {
    const ended = (): void => {
      this.#working.delete(address);
      this.#onChange?.();
    };
    this.#working.set(address, work.then(ended, ended));
    return work;
  }

  async long<T>(address: Address, work: Promise<T>): Promise<T> {
    this.#long.add(address);
    this.#onChange?.();
    try {
      return await work;
    } finally {
      this.#long.delete(address);
    }
  }

  async allButLong(): Promise<ReadonlyMap<Address, Promise<void>>> {
    while (this.#working.size > this.#long.size) {
      await new Promise<void>((resolve) => {
        this.#onChange = resolve;
      });
    }
    return new Map(this.#working);
  }
}
