import { readFileSync } from "node:fs";
import { Failure } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import type { Observation, ObservedResource, ObserveRequest } from "../../model/kind.ts";
import { isKnown, knownLater } from "../../model/values.ts";
import { lossKeyOf } from "./approval.ts";
import type { LeftState, StateVersions } from "./host.ts";
import { outputsOf } from "./outputs.ts";
import type { PrivateState } from "./private-state.ts";
import type { Scrubber } from "./secrets/scrubber.ts";
import type { WorkspaceSpec } from "./spec.ts";
import { isEmpty, NO_STATE, parseState, type State } from "./state/state-file.ts";
import { checkIsLatest, versionOf } from "./state/state-version.ts";
import { notInState, onlyInHeld, reportUntracked } from "./state/untracked.ts";
import { readSavedPlan, type SavedPlan } from "./tofu/saved-plan.ts";
import { partitionValues } from "./tofu/variables.ts";
import { isUnrecordedState, stateClaim } from "./whose-state.ts";
import type { WorkingDir } from "./working-dir/working-dir.ts";

export interface LiveWorkspace {
  readonly toolName: string;
  /** Undefined when there is nothing to change, or nothing was planned. */
  readonly saved?: SavedPlan;
  readonly resources: readonly string[];
  /** For a removal: tells what the state holds from anything else. */
  readonly destructionKey?: string;
  /** The backend that is to be given the state which evenkeel holds. */
  readonly pushTo?: string;
  /** Outputs that are not marked sensitive, and hold a secret. */
  readonly withheld?: readonly string[];
  /** What it has learnt to be secret, for the apply. */
  readonly scrubber?: Scrubber;
}

export type Request = ObserveRequest<WorkspaceSpec, LiveWorkspace>;

/** A digest of what is being asked of the Workspace. */
export const goalOf = ({ spec, removing }: Request): string => digestOf([spec, removing]);

const UNPLANNED: SavedPlan = {
  changes: [{ path: "plan", from: null, to: knownLater() }],
  provisional: true,
  destroys: [],
  creates: [],
  imports: [],
  summary: "whatever its plan shows once its inputs are known",
  outputs: [],
};

function observed(
  { spec, address }: Request,
  live: LiveWorkspace,
  privateState: PrivateState,
): ObservedResource<LiveWorkspace> {
  return {
    state: "present",
    live,
    stateUpdate: { externalName: spec.name, claim: stateClaim(address, privateState), privateState },
    readiness: privateState.applied ? "Available" : "Creating",
    ownerTag: null,
    atProvider: { outputs: privateState.outputs ?? {}, backend: privateState.backend, commit: privateState.commit },
  };
}

/** What can be said without running anything. */
export function observeFromPrivateState(request: Request, privateState: PrivateState): Observation<LiveWorkspace> {
  const live = { toolName: request.spec.prefers, resources: [], saved: isKnown(request.spec) ? undefined : UNPLANNED };
  return request.privateState === undefined
    ? { state: "absent", creationContext: live, certain: true }
    : observed(request, live, privateState);
}

async function makePlan(dir: WorkingDir, privateState: PrivateState, state: State): Promise<SavedPlan | undefined> {
  const { folder, spec } = dir;
  const [, options] = partitionValues(spec.arguments.plan);
  // The apply takes the lock, and refuses a plan whose state has changed since.
  const args = ["-json", "-input=false", "-lock=false", "-detailed-exitcode", `-out=${folder.plan}`, ...options];
  let result = await dir.cli.run("plan", args);
  if (result.code === 1 && /(tofu|terraform) init|initialization required/i.test(result.transcript.errorText)) {
    await dir.initialise(privateState, true);
    result = await dir.cli.run("plan", args);
  }
  if (result.code === 0) return undefined;
  if (result.code !== 2) throw dir.cli.failure("plan", result);
  const json = await dir.cli.capture("show", "-json", folder.plan);
  return { ...readSavedPlan(json, dir, privateState, state), file: readFileSync(folder.plan) };
}

async function readState(dir: WorkingDir, privateState: PrivateState): Promise<State> {
  if (dir.backend === undefined && privateState.state === undefined) return NO_STATE;
  const pulling = dir.cli.capture("state pull").catch(async (error: unknown) => {
    if (!(error instanceof Failure) || !/(tofu|terraform) init|initialization required/i.test(error.message))
      throw error;
    await dir.initialise(privateState, true);
    return dir.cli.capture("state pull");
  });
  const state = parseState(await pulling) ?? NO_STATE;
  for (const { sensitive, value } of Object.values(state.outputs)) if (sensitive) dir.scrubber.addValue(value);
  return state;
}

/** A destroy uses the commit that made the resources. Within one run, the module is not fetched twice. */
export function refToFetch(
  { spec, folder }: WorkingDir,
  { removing, earlier }: Request,
  { commit }: PrivateState,
): string | undefined {
  if (removing) return commit === folder.metadata.commit ? undefined : commit;
  return earlier || spec.git?.once ? undefined : (spec.git?.ref ?? "HEAD");
}

/** A remote module has been fetched already. `findLeft` looks for a state that an earlier record of this address left behind. */
export async function observeWithTool(
  dir: WorkingDir,
  request: Request,
  stored: PrivateState,
  findLeft: () => Promise<LeftState | undefined>,
  versions: StateVersions | undefined,
): Promise<Observation<LiveWorkspace>> {
  const { address, removing } = request;
  const isNew = request.privateState === undefined;
  await dir.prepare(stored);
  await dir.initialise(stored);
  const { backend, toolName, scrubber } = dir;
  const left = isNew && backend === undefined ? await findLeft() : undefined;
  const privateState: PrivateState = left ? { state: left.state, restoredFrom: left.where } : stored;
  if (left) await dir.initialise(privateState);
  const state = await readState(dir, privateState);
  const isUnrecorded = isUnrecordedState(state, privateState, dir);

  const held = backend === undefined ? undefined : parseState(privateState.state);
  const isToBePushed =
    held && (isEmpty(state) ? !isEmpty(held) : state.lineage === held.lineage && state.serial < held.serial);
  const [latest, isInRecord] = isToBePushed ? [held, true] : [state, backend === undefined];
  const version = versionOf(latest, isInRecord ? undefined : dir.location);
  checkIsLatest(version, isInRecord, versions?.find(address, version.lineage) ?? []);
  if (isToBePushed) return observed(request, { toolName, resources: held.resources, pushTo: backend }, privateState);
  if (!isNew && !isUnrecorded) versions?.note(address, version, isInRecord);

  const saved = removing ? undefined : await makePlan(dir, privateState, state);
  const imports = new Set(saved?.imports);
  const unpushed = held ? onlyInHeld(held, state, scrubber) : [];
  const begun = notInState(privateState.untracked?.resources ?? [], state);
  const missing = [...begun, ...unpushed.filter(({ key }) => !begun.some((one) => one.key === key))];
  const untracked = missing.filter(({ key }) => !imports.has(key));
  if (untracked.length > 0 && privateState.untracked?.reportedFor !== goalOf(request))
    return reportUntracked(privateState, missing, untracked, goalOf(request), unpushed.length > 0);
  const importing = missing.filter(({ key }) => imports.has(key));

  // With no plan to say which outputs are out of date, any may be.
  const changing = removing ? Object.keys(state.outputs) : (saved?.outputs ?? []);
  const { shown: outputs, withheld, digests } = outputsOf(state, changing, privateState, scrubber);
  const destructionKey = removing ? lossKeyOf(dir.cli.machine, state.instances, privateState, state) : undefined;
  const live = { toolName, saved, resources: state.resources, destructionKey, withheld, scrubber };
  if (isEmpty(state) && (removing || (isNew && saved)))
    return { state: "absent", creationContext: live, certain: true };
  const matches = !saved && !removing;
  const next: PrivateState = {
    ...privateState,
    backend,
    outputs,
    withheld: digests,
    untracked: importing.length > 0 ? { resources: importing } : undefined,
    state: backend === undefined ? privateState.state : undefined,
    lineage: isEmpty(state) ? undefined : state.lineage,
    location: undefined,
    applied: privateState.applied || matches || isNew,
    // The module that was last applied cannot reach a state that has moved to another backend.
    ...((matches || backend !== privateState.backend) && dir.appliedModule),
  };
  const adoptionWarning = left && `its state was left in ${left.where}. To start afresh instead, remove that`;
  const connection = Object.fromEntries(
    Object.entries(state.outputs).map(([name, { value }]) => [
      name,
      typeof value === "string" ? value : JSON.stringify(value),
    ]),
  );
  const evidence = isUnrecorded ? ({ create: { result: "none" } } as const) : undefined;
  const details = { connection, withheldOutputs: { outputs: connection } };
  return { ...observed(request, live, next), isEmpty: isEmpty(state), evidence, adoptionWarning, ...details };
}
