import { Scheduler } from "../../engine/pacing/scheduler.ts";
import type { Address } from "../../model/address.ts";
import { MINUTE } from "../../model/clock.ts";
import { StoreError } from "../../model/store.ts";
import type { Context } from "../context.ts";
import { inform } from "../kube/informer.ts";
import { pathOf, SECRETS } from "../kube/objects.ts";
import { retryDelay } from "../kube/retry.ts";
import type { RewritePolicy } from "./cluster-store.ts";
import { claimStackId, STACK } from "./notes.ts";
import { addressIn, objectAddressOf, SECRET_TYPE, secretNameOf } from "./packing.ts";

const CHECKS_AT_ONCE = 8;

/** The lost records of this operator's own objects are written again, and that is reported. */
export function rewritePolicyOf({ settings, shard, events, objectAt }: Context): RewritePolicy {
  return {
    covers: (address) => shard.isLoaded(objectAddressOf(address)) && objectAt(address) !== undefined,
    onRewrite: (address, how) => {
      const message = `Its record's Secret was ${how}, and has been written again from the operator's memory.`;
      const object = objectAt(address);
      settings.log("warn", "record-rewritten", { address, message });
      if (object) events.record(object, "Warning", "RecordRewritten", message);
    },
  };
}

/** Notices when the operator's Secrets are deleted or replaced. A settled object writes nothing, so it would not. */
export class RecordWatch {
  readonly queue: Scheduler;
  readonly #context: Context;
  readonly #onChanged: (address: Address) => void;
  /** By uid. For a Secret that is no part of a record, its name. */
  readonly #addresses = new Map<string, Address>();
  /** The latest version of each record's first Secret. */
  readonly #versions = new Map<Address, string>();
  /** What is to be checked, with the version that was seen. There is none after a deletion. */
  readonly #due = new Map<Address, { readonly version?: string; readonly failures: number }>();

  /** `onChanged` is told when someone else has stored a record that is not older than the one in memory. */
  constructor(context: Context, onChanged: (address: Address) => void) {
    this.#context = context;
    this.#onChanged = onChanged;
    this.queue = new Scheduler(context.kube.clock, CHECKS_AT_ONCE, (address) => this.#check(address));
  }

  /** Resolves at the end of the first list. No record may be read before that, or its deletion could be missed. */
  follow(): Promise<void> {
    const { kube, secrets, settings, runtime } = this.#context;
    const path = pathOf(SECRETS, secrets.namespace);
    return inform(kube, {
      path,
      query: { fieldSelector: `type=${SECRET_TYPE}` },
      metadataOnly: true,
      signal: runtime.signal,
      onObject: (secret) => {
        const [address, { uid, name, resourceVersion }] = [addressIn(secret), secret.metadata];
        this.#addresses.set(uid, address);
        if (name !== secretNameOf(address)) return;
        this.#versions.set(address, resourceVersion);
        this.compare(address);
      },
      onGone: (uid) => {
        const address = this.#addresses.get(uid);
        this.#addresses.delete(uid);
        if (address === undefined) return;
        this.#versions.delete(address);
        this.#request(address, undefined);
      },
      onError: ({ message }) => settings.log("warn", "watch-failed", { path, message }),
    });
  }

  /** Also for a record that has just been loaded, since a change during the load had nothing to be compared with. */
  compare(address: Address): void {
    const version = this.#versions.get(address);
    if (version !== undefined && this.#context.shard.store.isNewer(address, version)) this.#request(address, version);
  }

  #request(address: Address, version: string | undefined): void {
    // A later version of the first Secret says nothing about a part that has been deleted.
    const earlier = this.#due.get(address);
    this.#due.set(address, { version: earlier && earlier.version === undefined ? undefined : version, failures: 0 });
    this.queue.schedule(address, this.#context.kube.clock.now());
  }

  async #check(address: Address): Promise<void> {
    const { secrets, shard, settings } = this.#context;
    const { version, failures = 0 } = this.#due.get(address) ?? {};
    this.#due.delete(address);
    try {
      if (address === STACK) await claimStackId(secrets, shard.store.stackId);
      else if ((await shard.store.verify(address, version)) === "changed") this.#onChanged(address);
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      settings.log("error", "record-not-checked", { address, message: error.message });
      this.#due.set(address, { failures: failures + 1 });
      this.queue.schedule(address, this.#context.kube.clock.now() + retryDelay(failures, MINUTE));
    }
  }
}
