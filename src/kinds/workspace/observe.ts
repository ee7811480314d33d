import { rmSync } from "node:fs";
import { Failure } from "../../model/failure.ts";
import { type JsonObject, sameJson } from "../../model/json.ts";
import type { Observation, ObserveRequest, Presence } from "../../model/kind.ts";
import { isKnown, knownLater } from "../../model/values.ts";
import type { Bench } from "./bench.ts";
import type { Memo } from "./memo.ts";
import { readSavedPlan, type SavedPlan } from "./saved-plan.ts";
import type { Scrubber } from "./scrubber.ts";
import type { WorkspaceSpec } from "./spec.ts";
import { isEmpty, NO_STATE, parseState, type State } from "./state-file.ts";

export interface LiveWorkspace {
  readonly toolName: string;
  /** Undefined when there is nothing to change, or nothing was planned. */
  readonly saved?: SavedPlan;
  readonly resources: readonly string[];
  /** The backend that is to be given the state which evenkeel holds. */
  readonly pushTo?: string;
  /** Outputs that are not marked sensitive, and hold a secret. */
  readonly withheld?: readonly string[];
  /** What it has learnt to be secret, for the apply. */
  readonly scrubber?: Scrubber;
}

export type Request = ObserveRequest<WorkspaceSpec, LiveWorkspace>;

const UNPLANNED: SavedPlan = {
  changes: [{ path: "plan", from: null, to: knownLater() }],
  destroys: {},
  summary: "whatever its plan shows once its inputs are known",
  outputs: [],
};

/** A name may be many Workspaces', so it is no claim. */
export const claimOf = (address: string): string => `the workspace of ${address}`;

function presence({ spec, address }: Request, live: LiveWorkspace, memo: Memo): Presence<LiveWorkspace> {
  return {
    state: "present",
    live,
    receipt: { externalName: spec.name, claim: claimOf(address), memo },
    readiness: memo.applied ? "Available" : "Creating",
    mark: null,
    atProvider: { outputs: memo.outputs ?? {}, backend: memo.backend, commit: memo.commit },
  };
}

/** What can be said without running anything. */
export function observeFromMemo(request: Request, memo: Memo): Observation<LiveWorkspace> {
  const live = { toolName: request.spec.prefers, resources: [], saved: isKnown(request.spec) ? undefined : UNPLANNED };
  return request.memo === undefined
    ? { state: "absent", surroundings: live, certain: true }
    : presence(request, live, memo);
}

/** Starting afresh beside a state that has resources would make them all twice. */
function checkLineage(found: State, { lineage, backend, state }: Memo, bench: Bench): void {
  if (lineage === undefined || found.lineage === lineage || (state !== undefined && isEmpty(found))) return;
  const [was, is] = [backend, bench.backend].map((type) => (type ? `the ${type} backend` : "evenkeel's own store"));
  throw new Failure({
    class: "permanent",
    message: `Its state was in ${was}, and ${is} has ${isEmpty(found) ? "none" : "another one"} for the workspace ${bench.spec.name}`,
    remedy: "Put the backend and the name back, or move the state there. To start afresh, forget the Workspace.",
  });
}

async function makePlan(bench: Bench, memo: Memo): Promise<SavedPlan | undefined> {
  const { folder, spec, variableArguments } = bench;
  // The apply takes the lock, and refuses a plan whose state has changed since.
  const args = [
    "plan",
    "-json",
    "-input=false",
    "-lock=false",
    "-detailed-exitcode",
    `-out=${folder.plan}`,
    ...variableArguments,
    ...spec.arguments.plan,
  ];
  let result = await bench.run(args);
  if (result.code === 1 && /(tofu|terraform) init|initialization required/i.test(result.transcript.complaint)) {
    await bench.initialise(memo, true);
    result = await bench.run(args);
  }
  if (result.code === 2)
    return readSavedPlan(await bench.ask("show", "-json", folder.plan), bench.scrubber, memo.failed ?? false);
  rmSync(folder.plan, { force: true });
  if (result.code !== 0) throw bench.failure("plan", result);
  return undefined;
}

async function readState(bench: Bench, memo: Memo): Promise<State> {
  if (bench.backend === undefined && memo.state === undefined) return NO_STATE;
  const pulling = bench.ask("state", "pull").catch(async (error: unknown) => {
    if (!(error instanceof Failure) || !/(tofu|terraform) init|initialization required/i.test(error.message))
      throw error;
    await bench.initialise(memo, true);
    return bench.ask("state", "pull");
  });
  const state = parseState(await pulling) ?? NO_STATE;
  for (const { sensitive, value } of Object.values(state.outputs)) if (sensitive) bench.scrubber.addValue(value);
  return state;
}

function shownOutputs({ outputs }: State, scrubber: Scrubber): { shown: JsonObject; withheld: string[] } {
  const open = Object.entries(outputs).filter(([, { sensitive }]) => !sensitive);
  const withheld = open.filter(([, { value }]) => !sameJson(scrubber.scrubValue(value), value)).map(([name]) => name);
  return {
    shown: Object.fromEntries(
      open.filter(([name]) => !withheld.includes(name)).map(([name, { value }]) => [name, value]),
    ),
    withheld,
  };
}

export async function observeWithTool(bench: Bench, request: Request, memo: Memo): Promise<Observation<LiveWorkspace>> {
  const { spec, removing, earlier } = request;
  // A destroy uses the commit that made the resources. Within one run, the module is not fetched twice.
  const fetched = bench.folder.notes.commit;
  const wanted = removing
    ? memo.commit === fetched
      ? undefined
      : memo.commit
    : earlier || spec.git?.once
      ? undefined
      : (spec.git?.ref ?? "HEAD");
  await bench.layOut(memo, wanted);
  await bench.initialise(memo);
  const state = await readState(bench, memo);
  checkLineage(state, memo, bench);

  const { backend, toolName, scrubber } = bench;
  const held = backend === undefined ? undefined : parseState(memo.state);
  if (held && (isEmpty(state) ? !isEmpty(held) : state.lineage === held.lineage && state.serial < held.serial))
    return presence(request, { toolName, resources: held.resources, pushTo: backend }, memo);

  const saved = removing ? undefined : await makePlan(bench, memo);
  const { shown: outputs, withheld } = shownOutputs(state, scrubber);
  const live = { toolName, saved, resources: state.resources, withheld, scrubber };
  if (isEmpty(state) && (removing || (request.memo === undefined && saved)))
    return { state: "absent", surroundings: live, certain: true };
  const next: Memo = {
    ...memo,
    backend,
    outputs,
    state: backend === undefined ? memo.state : undefined,
    lineage: state.resources.length > 0 ? state.lineage : undefined,
    applied: memo.applied || !saved || request.memo === undefined,
    commit: saved ? memo.commit : bench.folder.notes.commit,
  };
  // A module that makes nothing is nobody's, so there is nothing to adopt.
  return { ...presence(request, live, next), unowned: isEmpty(state) };
}
