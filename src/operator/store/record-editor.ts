import pLimit from "p-limit";
import type { Address } from "../../model/address.ts";
import { MINUTE } from "../../model/clock.ts";
import { sameJson } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { UserError } from "../../model/user-error.ts";
import { isRunningTofu } from "../objects/workspace-records.ts";
import { ClusterStore } from "./cluster-store.ts";
import { objectAddressOf } from "./packing.ts";
import { Conflict, type SecretClient } from "./secret-client.ts";

const EDITS_AT_ONCE = 16;
const RECHECK_DELAY = 250;
/** Longer than any call to AWS may take. After it, the reply is lost, and the record says all that anyone knows. */
const LONGEST_CALL = 2 * MINUTE;

/** Returns the record to store, or undefined for none. It is pure, since it runs again after each conflict. */
type Change = (record: ResourceRecord | undefined) => ResourceRecord | undefined;

export function checkNotRunning(record: ResourceRecord): void {
  if (isRunningTofu(record))
    throw new UserError(
      `A run of OpenTofu for ${record.address} has not been seen to end, so its state is not in the record yet. ` +
        'Wait until "evenkeel status" shows its result. If the run was killed, apply the Workspace again first.',
    );
}

/**
 * Changes the operator's records from outside, beside any leader. A leader stores each write's intent before it sends
 * the write, on the condition that the record is unchanged. So once an edit is stored, no further write leaves.
 */
export class RecordEditor {
  readonly stackId: string;
  readonly secrets: SecretClient;
  /** Told when an edit begins to wait. */
  onWait: ((address: Address) => void) | undefined;
  readonly #store: ClusterStore;
  readonly #limit = pLimit(EDITS_AT_ONCE);

  constructor(secrets: SecretClient, stackId: string) {
    this.stackId = stackId;
    this.secrets = secrets;
    this.#store = new ClusterStore(secrets, stackId);
  }

  async list(): Promise<ResourceRecord[]> {
    const records = (await this.#store.list()).map(({ record }) => record);
    return records.sort((a, b) => (a.address < b.address ? -1 : 1));
  }

  /** Returns the record as it is afterwards. It waits for the reply to a write that has left, or that would be lost. */
  async edit(address: Address, change: Change): Promise<ResourceRecord | undefined> {
    const { clock } = this.secrets;
    let awaited: { readonly call: unknown; readonly since: number } | undefined;
    for (;;) {
      const stored = await this.#store.get(address);
      const next = change(stored?.record);
      if (sameJson(next, stored?.record)) return next;
      if (stored && !stored.record.fence) {
        const { external, history } = stored.record;
        checkNotRunning(stored.record);
        if (external?.sent?.accepted === false) {
          const call = [external.sent.id, history.at(-1)?.at];
          if (!awaited) this.onWait?.(address);
          if (!awaited || !sameJson(awaited.call, call)) awaited = { call, since: clock.now() };
          if (clock.now() < awaited.since + LONGEST_CALL) {
            await clock.sleep(RECHECK_DELAY);
            continue;
          }
        }
      }
      try {
        if (next) await this.#store.put(next, stored?.revision);
        else if (stored) await this.#store.remove(address, stored.revision);
        return next;
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
      }
    }
  }

  /**
   * Works on the records of deposed instances first, since the operator goes by an object's own record. After a
   * failure it begins no more work, and throws once the rest has ended.
   */
  async each(records: readonly ResourceRecord[], work: (record: ResourceRecord) => Promise<unknown>): Promise<void> {
    const failures: unknown[] = [];
    for (const isDeposed of [true, false]) {
      const wave = records.filter(({ address }) => (objectAddressOf(address) !== address) === isDeposed);
      const attempt = async (record: ResourceRecord): Promise<unknown> =>
        failures.length > 0 || work(record).catch((error: unknown) => failures.push(error));
      await Promise.all(wave.map((record) => this.#limit(attempt, record)));
    }
    if (failures.length > 0) throw failures[0];
  }
}
