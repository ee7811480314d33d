import { MINUTE } from "../../model/clock.ts";
import type { Condition, ResourceRecord } from "../../model/record.ts";

/** A failure that is transient counts as stalled once it has gone on, or will go on, for this long. */
export const STALLED_AFTER = 15 * MINUTE;

/**
 * The condition that kstatus reads, and so Flux, Helm and kpt. Without one they go by `Ready` alone, which stays true
 * while an edit fails. An object has at most one, and none once it is settled.
 */
export interface Progress extends Omit<Condition, "type"> {
  readonly type: "Reconciling" | "Stalled";
}

/** The conditions that an object has now. */
export interface Shown {
  readonly synced: Condition | undefined;
  readonly progress: Progress | undefined;
}

export function isProgress(condition: { readonly type: string }): condition is Progress {
  return condition.type === "Reconciling" || condition.type === "Stalled";
}

/** Whether the record's `Synced=False` will stand until someone acts, or for a long time. */
export function isStalled({ status, failures, generation }: ResourceRecord): boolean {
  const synced = status.conditions.find(({ type }) => type === "Synced");
  // Flux gives up at the first Stalled that it sees, so an earlier spec's failure must not count against its fix.
  if (synced?.observedGeneration !== generation) return false;
  if (synced.reason !== "ReconcileError") return synced.reason === "Drifted";
  if (!status.retry || status.approvalDigest) return true;
  return Object.values(failures).some(
    (failure) => failure.class === "permanent" || failure.notBefore - failure.since >= STALLED_AFTER,
  );
}

/** Pausing changes no generation, so the object's own status says whether this one had been applied. */
function wasApplied({ synced, progress }: Shown, generation: number): boolean {
  if (progress || synced?.observedGeneration !== generation) return false;
  return synced.status !== "False" || synced.reason === "ReconcilePaused";
}

export function progressOf(
  { ready, synced, stalled }: { readonly ready: Condition; readonly synced?: Condition; readonly stalled: boolean },
  shown: Shown,
  now: string,
): Progress | undefined {
  const { observedGeneration } = ready;
  const isPending =
    synced?.reason === "ReconcilePaused" ? !wasApplied(shown, observedGeneration) : synced?.status === "False";
  if (synced && !isPending && ready.status === "True") return undefined;
  const { reason, message } = synced && isPending ? synced : ready;
  const type = stalled ? "Stalled" : "Reconciling";
  const lastTransitionTime = shown.progress?.type === type ? shown.progress.lastTransitionTime : now;
  return { type, status: "True", reason, message, lastTransitionTime, observedGeneration };
}
