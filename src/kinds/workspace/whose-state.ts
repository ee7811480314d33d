import type { Address } from "../../model/address.ts";
import { Failure } from "../../model/failure.ts";
import { sameJson } from "../../model/json.ts";
import { forget } from "../../model/wording.ts";
import type { PrivateState } from "./private-state.ts";
import { isEmpty, parseState, type State } from "./state/state-file.ts";
import { OWN_STORE, type WorkingDir } from "./working-dir/working-dir.ts";

/** Many Workspaces may share a name, so the claim is the state itself, where a backend lets others reach it. */
export function stateClaim(address: Address, { backend, lineage }: PrivateState): string {
  return backend !== undefined && lineage !== undefined ? `the state ${lineage}` : `the workspace of ${address}`;
}

/**
 * Whether a backend has a state although no run of this Workspace has written one. It throws if the recorded state is
 * missing, since starting afresh would make every resource twice.
 */
export function isUnrecordedState(
  found: State,
  { lineage, location: lastLocation, backend, state }: PrivateState,
  dir: WorkingDir,
): boolean {
  // A run with no backend has left all that it made in the record.
  const location = lastLocation === OWN_STORE ? undefined : lastLocation;
  const isToBePushed = state !== undefined && isEmpty(found);
  // A run's lineage is learnt only at the next read. Until then, the location that it ran in stands for it.
  const isThere = lineage === undefined ? (location ?? dir.location) === dir.location : found.lineage === lineage;
  // A push that was not seen to end has given the state a new lineage.
  const wasPushed = location === dir.location && sameJson(parseState(state)?.instances, found.instances);
  if (isThere || isToBePushed || wasPushed)
    return dir.backend !== undefined && !isEmpty(found) && !lineage && !location;
  const [was, is] = [backend, dir.backend].map((type) => (type ? `the ${type} backend` : "evenkeel's own store"));
  throw new Failure({
    class: "permanent",
    message: `Its state was in ${was}, and ${is} has ${isEmpty(found) ? "none" : "another one"} for the workspace ${dir.spec.name}`,
    remedy: `Put the backend and the name back, or move the state there. To start afresh, ${forget("the Workspace")}.`,
  });
}
