import pLimit from "p-limit";
import type { Address } from "../../model/address.ts";
import { isObject, type JsonObject } from "../../model/json.ts";
import type { Context } from "../context.ts";
import { KubeError } from "../kube/client.ts";
import { type KubeObject, listEach, pathOf } from "../kube/objects.ts";
import { retryDelay } from "../kube/retry.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { nameQuery } from "../objects/on-demand-watch.ts";
import type { Reading } from "../sync/reading.ts";

const READS_AT_ONCE = 16;

interface Entry {
  outputs?: JsonObject;
  /** Until the object has been read, or the watch has brought a version of it. */
  isUnread: boolean;
  arriving?: Promise<void>;
}

const keyOf = (address: Address): string => `outputs ${address}`;

/**
 * The `status.atProvider` of just those objects of other replicas that an object here takes values from. The cache keeps
 * no status, so each is read once, and the cache's own watch then keeps it current.
 */
export class RemoteOutputs {
  readonly #context: Context;
  readonly #onRead: (address: Address) => void;
  readonly #entries = new Map<Address, Entry>();
  readonly #limit = pLimit(READS_AT_ONCE);

  constructor(context: Context, onRead: (address: Address) => void) {
    this.#context = context;
    this.#onRead = onRead;
  }

  of(address: Address): JsonObject | undefined {
    return this.#entries.get(address)?.outputs;
  }

  /** Notes that an object takes values from this address, whichever replica has that now. */
  track(address: Address, { track }: Reading): void {
    track(keyOf(address));
  }

  /** Undefined if the outputs are at hand, or no object here needs them. */
  fetch(object: ManagedObject): Promise<void> | undefined {
    const [{ dependents }, { address }] = [this.#context, object];
    const known = this.#entries.get(address);
    if (known || !dependents.isRead(keyOf(address))) return known?.arriving;
    const entry: Entry = { isUnread: true };
    this.#entries.set(address, entry);
    dependents.whenUnread(keyOf(address), () => this.#entries.delete(address));
    entry.arriving = this.#read(object, entry).then(() => {
      entry.arriving = undefined;
      this.#onRead(address);
      dependents.changed(keyOf(address));
    });
    return entry.arriving;
  }

  /** Takes the latest version of an object. Undefined once it has gone. */
  note(address: Address, latest: KubeObject | undefined): void {
    const entry = this.#entries.get(address);
    if (!entry) return;
    const outputs = isObject(latest?.status) ? latest.status.atProvider : undefined;
    entry.outputs = isObject(outputs) ? (outputs as JsonObject) : undefined;
    entry.isUnread = false;
  }

  /** It lists by name, since the operator may list and watch its objects, and not get them. */
  async #read({ api, namespace, name, address }: ManagedObject, entry: Entry): Promise<void> {
    const [{ kube, cache, settings, runtime }, path] = [this.#context, pathOf(api, namespace)];
    const take = (found: KubeObject): void => {
      cache.noteReply(found);
      if (entry.isUnread) this.note(address, found);
    };
    for (let failures = 0; entry.isUnread && !runtime.signal.aborted; failures++) {
      try {
        await this.#limit(() => listEach(kube, path, nameQuery(name), take, { signal: runtime.signal }));
        return;
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        if (!runtime.signal.aborted) settings.log("warn", "watch-failed", { path, message: error.message });
        await kube.clock.sleep(retryDelay(failures), runtime.signal);
      }
    }
  }
}
