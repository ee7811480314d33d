import type { Address } from "../../model/address.ts";
import { MINUTE } from "../../model/clock.ts";
import { UserError } from "../../model/user-error.ts";
import type { Context } from "../context.ts";
import { retryDelay } from "../kube/retry.ts";

/** Loads the records of many objects with one list, and tries until that works or the term ends. */
export class RecordLoader {
  readonly #context: Context;
  #failure: { readonly since: number; readonly message: string } | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Why the records cannot be listed, if that is so. */
  failure(): string | undefined {
    return this.#failure?.message;
  }

  failingFor(): number {
    return this.#failure ? this.#context.runtime.clock.now() - this.#failure.since : 0;
  }

  async load(addresses: ReadonlySet<Address>): Promise<void> {
    const [{ settings, shard }, { clock, signal }] = [this.#context, this.#context.runtime];
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        await shard.loadAll(addresses);
        this.#failure = undefined;
        return;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.#failure = { since: this.#failure?.since ?? clock.now(), message: error.message };
        if (!signal.aborted) settings.log("error", "not-loaded", { message: error.message });
        await clock.sleep(retryDelay(failures, MINUTE), signal);
      }
    }
  }
}
