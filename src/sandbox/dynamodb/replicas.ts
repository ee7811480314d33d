import { validationError } from "../errors.ts";
import { partitionOf } from "../names.ts";
import { after, type Context, inRegion } from "../service.ts";
import { checkGroupIdle } from "./admission.ts";
import { createReplica } from "./create-replica.ts";
import { invalidParameter, replicaBeingAdded } from "./errors.ts";
import { GROUP_UPDATE, type Member, peersOf } from "./group.ts";
import { DELAYS } from "./limits.ts";
import { changeKeys, checkNoKeyDisabled } from "./replica-keys.ts";
import { applyOverrides } from "./replica-overrides.ts";
import type { ReplicaUpdate, UpdateTableRequest } from "./requests.ts";
import { firstDuplicate } from "./schema-rules.ts";
import type { Table } from "./state.ts";
import { findTable, startOperation } from "./store.ts";
import { checkConsistency, consistencyOf } from "./strong-consistency.ts";

const REGION_NAME =
  /^(af|ap|ca|cn|eu|eusc|il|me|mx|sa|us)(-[a-z]+)?-(central|(north|south)?(east|west)|north|south)-[1-9]$/;

/** D29: returns the member on its way out. */
export function leaving(member: Member, others: readonly Member[], context: Context): Table {
  const { region, table } = member;
  const isRecentCopy = ({ table: other }: Member): boolean =>
    other.replication?.sourceRegion === region &&
    context.now < other.createdAt + context.scaled(DELAYS.replicaSourceLock);
  if (others.some(isRecentCopy)) {
    throw validationError(
      "Replica cannot be deleted because it has acted as a source region for new replica(s) being added to the table in the last 24 hours.",
    );
  }
  const leavesAt = after(context, DELAYS.replicaDelete);
  const replication = table.replication && { ...table.replication, leavesAt };
  return { ...table, replication, goneAt: leavesAt + context.scaled(DELAYS.replicaLinger) };
}

/** D26. */
function checkActions(actions: readonly ReplicaUpdate[], allowsSeveral: boolean, context: Context): void {
  if (actions.some((action) => Object.keys(action).length > 1)) {
    throw validationError("Update table operation with more than one type of replica actions not allowed.");
  }
  if (actions.some(({ Create, Update, Delete }) => !Create && !Delete && Object.keys(Update ?? {}).length <= 1)) {
    throw validationError("There are no actions specified in the Replica Update Action of the request.");
  }
  const moves = actions.flatMap((action) => action.Create ?? action.Delete ?? []);
  if (moves.length > 1 && !allowsSeveral)
    throw validationError("Update table operation with more than one create or delete replica actions not allowed");
  if (moves.some(({ RegionName }) => RegionName === context.region)) {
    throw validationError(
      "Cannot add or delete the local region through ReplicaUpdates. Use CreateTable, DeleteTable, or UpdateTable as required.",
    );
  }
  const duplicate = firstDuplicate(actions.flatMap((action) => Object.values(action).map((body) => body.RegionName)));
  if (duplicate !== undefined)
    throw invalidParameter(`Only one replica action per region is allowed. Region: ${duplicate}`);
}

/** D26, D28. */
function checkVacant(region: string, name: string, context: Context): void {
  if (!REGION_NAME.test(region) || partitionOf(region) !== partitionOf(context.region)) {
    throw validationError(
      `Region ${region} is not supported. The latest version of global tables are only supported in the following regions: [...]`,
    );
  }
  if (context.quirks.disabledRegions.includes(region)) {
    throw validationError(
      `Failed to access the region: ‘${region}’. User is missing the permissions since the region is disabled.`,
    );
  }
  const occupant = findTable(context.world, inRegion(context, region), name, context.now);
  if (!occupant) return;
  throw validationError(
    `Failed to create a the new replica of table with name: ‘${name}’ because one or more replicas already existed as tables.`,
  );
}

/** D26. */
function requireMember(members: readonly Member[], region: string): Member {
  const member = members.find((candidate) => candidate.region === region);
  if (member) return member;
  throw validationError(
    "Update global table operation failed because one or more replicas were not part of the global table. " +
      `Please retry the request without these replicas: [${region}].`,
  );
}

/** D29. */
function deleteReplica(member: Member, members: readonly Member[], context: Context): void {
  if (member.table.deletionProtection) {
    throw validationError(
      `Cannot delete table ${member.table.name} in region ${member.region} because it has deletion protection enabled. ` +
        "Disable deletion protection first.",
    );
  }
  const deletingFrom = after(context, GROUP_UPDATE);
  member.table = { ...leaving(member, members, context), deletingFrom };
  for (const { region, table } of members) if (region === context.region) table.replicatingUntil = deletingFrom;
}

/** `table` is the caller's own copy, and the caller saves it. */
export function updateReplicas(table: Table, request: UpdateTableRequest, context: Context): void {
  const { ReplicaUpdates: actions = [] } = request;
  const peers = structuredClone(peersOf(context, table));
  checkActions(actions, checkConsistency({ region: context.region, table }, peers, request), context);
  const members = [{ region: context.region, table }, ...peers];
  const listed = peers.length > 0 ? members.filter((member) => member.table.visibleAt <= context.now) : [];
  const created = actions.find((action) => action.Create)?.Create;
  if (created && table.replication && context.now < table.activeAt) throw replicaBeingAdded(table.name, context.region);
  for (const { Create, Update, Delete } of actions) {
    const named = Update ?? Delete;
    if (Create) checkVacant(Create.RegionName, table.name, context);
    else if (named) requireMember(listed, named.RegionName);
  }
  if (created) checkNoKeyDisabled(members, created, context);
  checkGroupIdle(table, peers, context.now, created !== undefined);
  changeKeys(
    members,
    actions.flatMap((action) => action.Update ?? []),
    context,
  );
  for (const { Create, Update, Delete } of actions) {
    if (Create) createReplica(table, Create, consistencyOf(request), context);
    if (Update)
      applyOverrides(requireMember(members, Update.RegionName).table, Update, inRegion(context, Update.RegionName));
    if (Delete) deleteReplica(requireMember(members, Delete.RegionName), members, context);
  }
  for (const peer of peers) startOperation(inRegion(context, peer.region), peer.table);
}
