import { endsWithin, GRACE } from "../../engine/background.ts";
import type { Address } from "../../model/address.ts";
import { systemClock } from "../../model/clock.ts";
import { UserError } from "../../model/user-error.ts";
import { type Notice, retrying } from "./disposition.ts";

const WRITES_AT_ONCE = 16;

interface Listener {
  /** A write that was not waited for has ended. */
  onUpdateDue(): void;
  onFault(error: unknown): void;
}

/** The writes to records that a sync makes itself. One that fails or is slow stops only its own object. */
export class RecordWrites {
  readonly #listener: Listener;
  readonly #running = new Set<Address>();

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  isRunning(object: Address): boolean {
    return this.#running.has(object);
  }

  /** Returns those that have not been made: with a notice if they failed, and with none if they go on. */
  async make(writes: readonly (readonly [Address, () => Promise<void>])[]): Promise<Map<Address, Notice | undefined>> {
    const { onUpdateDue, onFault } = this.#listener;
    const faults = new Map<Address, Notice | undefined>(writes.map(([address]) => [address, undefined]));
    for (const address of faults.keys()) this.#running.add(address);
    const queue = writes.values();
    let isLate = false;
    const work = async (): Promise<void> => {
      for (const [address, write] of queue) {
        await write().then(
          () => faults.delete(address),
          (error: unknown) =>
            error instanceof UserError ? faults.set(address, retrying(error.message)) : onFault(error),
        );
        this.#running.delete(address);
        if (isLate) onUpdateDue();
      }
    };
    isLate = !(await endsWithin(systemClock, GRACE, Promise.all(Array.from({ length: WRITES_AT_ONCE }, work))));
    return new Map(faults);
  }
}
