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
import { flagsOf, inputsOf, refuseWorkspaces, withInputsOf } from "./inputs.ts";
import { checkTarget, targetOf } from "./target.ts";
import { warningsOf } from "./warnings.ts";

/** Plans, and saves the plan if the settings say where. A plan that was stopped is not saved. */
export async function planAndSave(
  { runtime, store, options }: Session<StoreReader>,
  loaded: Loaded,
): Promise<StackPlan & { readonly warnings?: readonly string[] }> {
  const { resources, configSources } = loaded;
  const request = await requestOf(loaded, store, options);
  if (options.out === undefined) return plan(runtime, store, request);
  checkDestination(options.out);
  const { reviewed, ...planned } = await planForReview(runtime, store, request);
  const [target, inputs] = [targetOf(options, configSources, store.stackId), inputsOf(options)];
  if (!runtime.signal.aborted) writePlanFile(options.out, { target, inputs, ...reviewed });
  return { ...planned, warnings: warningsOf(planned, reviewed, resources) };
}

/** What an apply starts from. */
interface ApplyInput<Given> {
  /** With the saved plan's inputs, if they had none of their own. */
  readonly options: Given;
  readonly loaded: Input;
  readonly saved?: SavedPlan;
}

/** Reads the manifests, and the saved plan if there is one. That is checked before the state is opened for writing, which would make one. */
export async function readApplyInput<Given extends Settings>(
  given: Given,
  read: (options: Given) => Promise<Input>,
  note: (message: string) => void,
): Promise<ApplyInput<Given>> {
  if (given.plan === undefined) return { options: given, loaded: await read(given) };
  const saved = readPlanFile(given.plan);
  const hasInput = given.file !== undefined || given.described !== undefined;
  const options = hasInput ? given : withInputsOf(saved, given);
  if (!hasInput) note(`Using the flags of the plan: ${flagsOf(saved.inputs)}`);
  const loaded = await read(options);
  if (!hasInput) refuseWorkspaces(saved, options, loaded);
  const store = await readState(options);
  await checkTarget(saved, options, loaded.configSources, store).finally(() => store.close());
  return { options, loaded, saved };
}

/** What the settings ask for, confined to the saved plan if there is one. */
export async function applyRequestOf(
  { store, options }: Session,
  loaded: Loaded & Partial<Input>,
  saved: SavedPlan | undefined,
): Promise<Request> {
  // The state may have been replaced while this run waited for its lock.
  if (saved) await checkTarget(saved, options, loaded.configSources, store);
  return { ...(await requestOf(loaded, store, options)), exports: loaded.exports, reviewed: saved };
}
