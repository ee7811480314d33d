import type { ApplyOptions, ApplyResult, DestroyOptions, PlanOptions, PlanResult, WatchOptions } from "./types.ts";

// The engine is loaded at the first call, so that a program which only describes resources starts quickly.

/** Says what `apply` would do. It only reads, and needs no state. It rejects if it is aborted. */
export async function plan(options: PlanOptions): Promise<PlanResult> {
  return (await import("./calls.ts")).plan(options);
}

/** Makes AWS match, with no prompt. A step that loses data still needs consent. */
export async function apply(options: ApplyOptions): Promise<ApplyResult> {
  return (await import("./calls.ts")).apply(options);
}

/** Applies, and keeps it so until the signal aborts. Files are read again when they change. */
export async function watch(options: WatchOptions): Promise<void> {
  return (await import("./calls.ts")).watch(options);
}

/** Deletes resources that the state holds, unless a policy keeps them. The call is the consent. */
export async function destroy(options: DestroyOptions): Promise<ApplyResult> {
  return (await import("./calls.ts")).destroy(options);
}
