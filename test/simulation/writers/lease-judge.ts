// Holds the writes of processes that share a state to what the lease promises. It reads the state table's items.
import { gunzipSync } from "node:zlib";
import type { Call } from "../../../src/sandbox/index.ts";
import { Violation } from "../violation.ts";
import { LATE_RECORD, LATE_STEP } from "./excuses.ts";
import type { Process } from "./process.ts";
import { slotOfSort, sortOfAddress, sortOfCall } from "./resources.ts";
import type { Item, ItemChange, StateTable } from "./state-table.ts";

const recordIn = (item: Item) => JSON.parse(gunzipSync(item.data.B as Uint8Array).toString());

/** A step that has been recorded, and not yet sent. */
interface Unsent {
  sort: string;
  effect: string;
  intentId: string;
}

export class LeaseJudge {
  /** The sorts for which a late create was sent after its intent had left the state. */
  readonly unrecorded = new Set<string>();
  readonly #table: StateTable;
  readonly #allow: (slot: string, excuse: string) => void;
  /** By stack, all who have taken its lease, the latest last. */
  readonly #holders = new Map<string, Process[]>();
  /** By process and record. */
  readonly #unsent = new Map<Process, Map<string, Unsent>>();

  constructor(table: StateTable, allow: (slot: string, excuse: string) => void) {
    this.#table = table;
    this.#allow = allow;
  }

  /** Those who have taken the lease since this process did. */
  successorsOf(process: Process): Process[] {
    const holders = this.#holders.get(process.stack) ?? [];
    return holders.slice(holders.lastIndexOf(process) + 1);
  }

  /** It gives true if the change takes the lease from a holder that had not released it. */
  judgeChange(process: Process, change: ItemChange, now: number): boolean {
    if (change.key.startsWith("record#")) this.#judgeRecord(process, change);
    const { key, stack, before, after } = change;
    if (key !== "lease" || before?.epoch.N === after?.epoch.N) return false;
    const holders = this.#holders.get(stack) ?? [];
    if (process.hasOpened || Number(after?.epoch.N) < Number(before?.epoch.N))
      throw new Violation("accountable", `${process.name} wrote over another's lease`);
    const expiresAt = Number(before?.expiresAt.N ?? 0);
    if (expiresAt > now) throw new Violation("accountable", `${process.name} took a lease that had not expired`);
    this.#holders.set(stack, [...holders, process]);
    return expiresAt > 0;
  }

  /** Each write to AWS is recorded first. Only a process that froze in between may send one after it has lost the lease. */
  judgeWrite(process: Process, call: Call) {
    const [sort, sending] = [sortOfCall(call), `${process.name} sent ${call.action}`];
    const unsent = this.#unsent.get(process) ?? new Map<string, Unsent>();
    const [key = "", step] = [...unsent].findLast(([, one]) => one.sort === sort) ?? [];
    if (!step) throw new Violation("accountable", `${sending} with no record of it`);
    unsent.delete(key);
    if (this.successorsOf(process).length === 0) return;
    if (!process.machine.hasFrozenAtWrite) throw new Violation("accountable", `${sending} without the lease`);
    this.#allow(slotOfSort(sort), LATE_STEP);
    const isRecorded = this.recordsOf(process.stack).some(({ holding }) => holding?.intentId === step.intentId);
    if (step.effect === "create" && !isRecorded) this.unrecorded.add(sort);
  }

  recordsOf(stack: string) {
    return this.#table.startingWith(stack, "record#").map(recordIn);
  }

  #judgeRecord(process: Process, { key, before, after }: ItemChange) {
    if (before?.revision.S === after?.revision.S) return;
    const sort = sortOfAddress(key.replace("record#", ""));
    const { sent, intentId } = (after && recordIn(after).holding) ?? {};
    const unsent = this.#unsent.get(process) ?? new Map<string, Unsent>();
    if (sent?.accepted === false) this.#unsent.set(process, unsent.set(key, { sort, effect: sent.effect, intentId }));
    if (!this.successorsOf(process).some(({ hasOpened }) => hasOpened)) return;
    if (before) throw new Violation("accountable", `${process.name} changed ${key} after another had taken over`);
    this.#allow(slotOfSort(sort), LATE_RECORD);
  }
}
