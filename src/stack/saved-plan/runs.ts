import { plan, planForReview, type StackPlan } from "../../engine/plan.ts";
import { recordsIn, type StoreReader } from "../../model/store.ts";
import { isSameSet } from "../compose/rounds.ts";
import { type Input, withRendering } from "../input/read.ts";
import { requestOf } from "../request.ts";
import type { Request } from "../results.ts";
import type { Session } from "../session.ts";
import type { Settings } from "../settings.ts";
import { readState } from "../state/open.ts";
import { checkDestination, readPlanFile, writePlanFile } from "./file.ts";
import type { SavedPlan } from "./format.ts";
import { flagsOf, inputsOf, refuseWorkspaces, withInputsOf } from "./inputs.ts";
import { checkTarget, targetOf } from "./target.ts";
import { warningsOf } from "./warnings.ts";

/** Plans, and saves the plan if the settings say where. A plan that was stopped is not saved. */
export async function planAndSave(
  session: Session<StoreReader>,
  given: Input,
): Promise<StackPlan & { readonly warnings?: readonly string[]; readonly input: Input }> {
  const { runtime, store, options } = session;
  const input = withRendering(given, await given.claims?.prepare(session));
  const { resources, configSources } = input;
  const request = await requestOf(input, store, options);
  if (options.out === undefined) return { ...(await plan(runtime, store, request)), input };
  checkDestination(options.out);
  const { reviewed, ...planned } = await planForReview(runtime, store, request);
  const [target, inputs] = [targetOf(options, configSources, store.stackId), inputsOf(options)];
  if (!runtime.signal.aborted) writePlanFile(options.out, { target, inputs, ...reviewed });
  return { ...planned, input, warnings: warningsOf(planned, reviewed, resources) };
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
export async function applyRequestOf(session: Session, given: Input, saved: SavedPlan | undefined): Promise<Request> {
  const [{ store, options }, { claims }] = [session, given];
  // The state may have been replaced while this run waited for its lock.
  if (saved) await checkTarget(saved, options, given.configSources, store);
  const requestFor = async (input: Input): Promise<Request> => {
    session.supply(input.configSources, options.providerConfig);
    return { ...(await requestOf(input, store, options)), exports: input.exports, composites: input.composites };
  };
  if (!claims) return { ...(await requestFor(given)), reviewed: saved };
  let applied = await claims.prepare(session);
  const nextRound: Request["nextRound"] = async () => {
    const before = applied;
    applied = await claims.renderAgain(session, await recordsIn(store));
    const request = isSameSet(before, applied) ? undefined : await requestFor(withRendering(given, applied));
    return { composites: applied.composites, request };
  };
  return { ...(await requestFor(withRendering(given, applied))), reviewed: saved, nextRound };
}
