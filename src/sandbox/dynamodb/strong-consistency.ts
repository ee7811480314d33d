import { type AwsError, validationError } from "../errors.ts";
import type { Member } from "./group.ts";
import type { UpdateTableRequest } from "./requests.ts";
import { firstDuplicate } from "./schema-rules.ts";
import type { StrongConsistency, Table } from "./state.ts";

// D31: a strongly consistent global table is made in one call and dissolved in one call.

const STRONG = "global tables with MultiRegionConsistency set to STRONG";
/** The only region that is recorded as refused. AWS's list of those that work keeps growing. */
const UNSUPPORTED_REGIONS = ["us-west-1"];

/** The last member left keeps its `replication`, and is an ordinary table. */
export function isStronglyConsistent({ replication }: Table, peers: readonly Member[]): boolean {
  return peers.length > 0 && replication?.strong !== undefined;
}

export function oneReplicaCannotGo(): AwsError {
  return validationError(`Deletion of only one table replica is not supported for ${STRONG}.`);
}

export function noTimeToLive(): AwsError {
  return validationError(`Time to live is not supported for ${STRONG}.`);
}

function regionsOf(
  request: UpdateTableRequest,
  action: "Create" | "Delete",
): Record<"replicas" | "witnesses", string[]> {
  return {
    replicas: (request.ReplicaUpdates ?? []).flatMap((update) => update[action]?.RegionName ?? []),
    witnesses: (request.GlobalTableWitnessUpdates ?? []).flatMap((update) => update[action]?.RegionName ?? []),
  };
}

function checkNewGroup({ region, table }: Member, request: UpdateTableRequest): void {
  const { replicas, witnesses } = regionsOf(request, "Create");
  const regions = [region, ...replicas, ...witnesses];
  const unsupported = [...new Set(regions.filter((one) => UNSUPPORTED_REGIONS.includes(one)))];
  if (regions.length !== 3) throw validationError(`Unsupported replica count for ${STRONG}.`);
  if (unsupported.length > 0)
    throw validationError(`Unsupported Region(s) specified for ${STRONG}: [${unsupported.join(", ")}].`);
  if (witnesses.length > 0 && firstDuplicate(regions) !== undefined)
    throw validationError("Cannot add a witness in the same region as an existing replica.");
  if (table.timeToLiveAttribute !== undefined) throw noTimeToLive();
  if (table.localIndexes.length > 0) throw validationError(`Local secondary indexes are not supported for ${STRONG}.`);
}

function checkDissolution(table: Table, peers: readonly Member[], request: UpdateTableRequest): void {
  const { replicas, witnesses } = regionsOf(request, "Delete");
  const { witness } = table.replication?.strong ?? {};
  const unknown = witnesses.filter((region) => region !== witness);
  if (unknown.length > 0) {
    throw validationError(
      "Update global table operation failed because one or more witnesses were not part of the global table. " +
        `Please retry the request without these witnesses: [${unknown.join(", ")}].`,
    );
  }
  if (witness !== undefined && witnesses.length === 0)
    throw validationError("Update table delete operation does not include all witnesses.");
  if (peers.some(({ region }) => !replicas.includes(region))) throw oneReplicaCannotGo();
}

/** Returns whether the call makes or dissolves such a table, and so may name several replicas. */
export function checkConsistency(own: Member, peers: readonly Member[], request: UpdateTableRequest): boolean {
  const { MultiRegionConsistency: mode, ReplicaUpdates: updates = [] } = request;
  if (mode && updates.some(({ Create }) => !Create))
    throw validationError(
      "Only Replica Create actions are supported when MultiRegionConsistency parameter is provided.",
    );
  if (mode === "STRONG") checkNewGroup(own, request);
  const isStrong = isStronglyConsistent(own.table, peers);
  if (mode && (isStrong || (mode === "STRONG" && peers.length > 0)))
    throw validationError("MultiRegionConsistency parameter is unsupported on existing global table");
  if (mode === "STRONG") return true;
  if (isStrong && updates.some(({ Create }) => Create))
    throw validationError("Cannot add replicas to a global table with strong MultiRegionConsistency");
  if (isStrong && updates.some(({ Delete }) => Delete)) {
    checkDissolution(own.table, peers, request);
    return true;
  }
  if (!request.GlobalTableWitnessUpdates) return false;
  throw validationError(
    "MultiRegionConsistency must be set as STRONG when GlobalTableWitnessUpdates parameter is present.",
  );
}

/** What each member stores about the global table that this call makes. */
export function consistencyOf(request: UpdateTableRequest): StrongConsistency | undefined {
  return request.MultiRegionConsistency === "STRONG"
    ? { witness: regionsOf(request, "Create").witnesses[0] }
    : undefined;
}
