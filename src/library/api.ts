import { isInProgram } from "../program/collect.ts";
import { EvenkeelError } from "./error.ts";
import type { ApplyOptions, ApplyResult, DestroyOptions, PlanOptions, PlanResult, WatchOptions } from "./types.ts";

/** The engine is loaded at the first call, so that a program which only describes resources starts quickly. */
function calls(): Promise<typeof import("./calls.ts")> {
  // Or `evenkeel plan --sandbox -f deploy.ts` would deploy.
  if (isInProgram())
    throw new EvenkeelError(
      "A program only declares resources, so it cannot call the library. Run this file with node.",
    );
  return import("./calls.ts");
}

/** Says what `apply` would do. It only reads, and needs no state. It rejects if it is aborted. */
export async function plan(options: PlanOptions): Promise<PlanResult> {
  return (await calls()).plan(options);
}

/** Makes AWS match, with no prompt. A step that loses data still needs consent. */
export async function apply(options: ApplyOptions): Promise<ApplyResult> {
  return (await calls()).apply(options);
}

/** Applies, and keeps it so until the signal aborts. Files are read again when they change. */
export async function watch(options: WatchOptions): Promise<void> {
  return (await calls()).watch(options);
}

/** Deletes resources that the state holds, unless a policy keeps them. The call is the consent. */
export async function destroy(options: DestroyOptions): Promise<ApplyResult> {
  return (await calls()).destroy(options);
}
