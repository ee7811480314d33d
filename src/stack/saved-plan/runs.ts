import { plan, planForReview, type StackPlan } from "../../engine/plan.ts";
import type { Loaded } from "../../manifests/load.ts";
import type { StoreReader } from "../../model/store.ts";
import type { Input } from "../input.ts";
import { readState } from "../open-state.ts";
import { requestOf } from "../request.ts";
import type { Request } from "../results.ts";
import type { Session } from "../session.ts";
import type { Settings } from "../settings.ts";
import { checkDestination, readPlanFile, writePlanFile } from "./file.ts";
import type { SavedPlan } from "./format.ts";
import { checkTarget, targetOf } from "./target.ts";

/** Plans, and saves the plan if the settings say where. A plan that was stopped is not saved. */
export async function planAndSave(
  { runtime, store, options }: Session<StoreReader>,
  loaded: Loaded,
): Promise<StackPlan> {
  const request = await requestOf(loaded.resources, store, options);
  if (options.out === undefined) return plan(runtime, store, request);
  checkDestination(options.out);
  const planned = await planForReview(runtime, store, request);
  if (!runtime.signal.aborted)
    writePlanFile(options.out, planned.reviewed, targetOf(options, loaded.configSources, store.stackId));
  return planned;
}

/** The saved plan that the settings name, if any. It is checked before the state is opened for writing, which would make one. */
export async function savedPlanOf(options: Settings, { configSources }: Loaded): Promise<SavedPlan | undefined> {
  if (options.plan === undefined) return undefined;
  const saved = readPlanFile(options.plan);
  const store = await readState(options);
  await checkTarget(saved, options, configSources, store).finally(() => store.close());
  return saved;
}

/** What the settings ask for, confined to the saved plan if there is one. */
export async function applyRequestOf(
  { store, options }: Session,
  { resources, configSources, exports }: Loaded & Partial<Input>,
  saved: SavedPlan | undefined,
): Promise<Request> {
  // The state may have been replaced while this run waited for its lock.
  if (saved) await checkTarget(saved, options, configSources, store);
  return { ...(await requestOf(resources, store, options)), exports, reviewed: saved };
}
