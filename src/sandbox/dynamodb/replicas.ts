import { validationError } from "../errors.ts";
import { partitionOf } from "../names.ts";
import { after, type Context, inRegion } from "../service.ts";
import { checkGroupIdle } from "./admission.ts";
import { createReplica } from "./create-replica.ts";
import { invalidParameter } from "./errors.ts";
import { type Member, peersOf } from "./group.ts";
import { DELAYS } from "./limits.ts";
import { spendEncryptionChange } from "./quotas.ts";
import { encryptionType, keyRequired, regionalKey } from "./replica-keys.ts";
import { applyOverrides } from "./replica-overrides.ts";
import type { ReplicaRequest, ReplicaUpdate } from "./requests.ts";
import { firstDuplicate } from "./schema-rules.ts";
import type { Table } from "./state.ts";
import { findTable, startOperation } from "./store.ts";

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
function checkActions(actions: readonly ReplicaUpdate[], context: Context): void {
  if (actions.some((action) => Object.keys(action).length !== 1)) {
    throw invalidParameter("Each ReplicaUpdate must hold exactly one of Create, Update and Delete");
  }
  const moves = actions.flatMap((action) => action.Create ?? action.Delete ?? []);
  if (moves.length > 1)
    throw validationError("Update table operation with more than one create or delete replica actions not allowed");
  if (moves[0]?.RegionName === context.region) {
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
    throw validationError(`Region ${region} is not supported, and is not part of the global table.`);
  }
  const occupant = findTable(context.world, inRegion(context, region), name, context.now);
  if (!occupant) return;
  throw validationError(
    `Failed to create a the new replica of table with name: '${name}' because one or more replicas already existed as tables.`,
  );
}

/** D26. */
function requireMember(members: readonly Member[], region: string): Member {
  const member = members.find((candidate) => candidate.region === region);
  if (member) return member;
  throw validationError(
    `Update global table operation failed because one or more replicas were not part of the global table: ${region}`,
  );
}

function updateReplica(table: Table, request: ReplicaRequest, there: Context): void {
  if (Object.keys(request).length === 1) {
    throw invalidParameter(`There are no actions specified in the Replica Update Action for ${request.RegionName}`);
  }
  applyOverrides(table, request, there);
  if (request.KMSMasterKeyId === undefined) return;
  const to = regionalKey(request.KMSMasterKeyId, there);
  if (request.KMSMasterKeyId === table.keyArn) return;
  spendEncryptionChange(table, there);
  table.keyChange = { until: after(there, DELAYS.encryption), to };
}

/** D29. */
function deleteReplica(member: Member, members: readonly Member[], context: Context): void {
  if (member.table.deletionProtection) {
    throw validationError(
      `Cannot delete table ${member.table.name} in region ${member.region} because it has deletion protection enabled. ` +
        "Disable deletion protection first.",
    );
  }
  member.table = leaving(member, members, context);
}

/** `table` is the caller's own copy, and the caller saves it. */
export function updateReplicas(table: Table, actions: readonly ReplicaUpdate[], context: Context): void {
  checkActions(actions, context);
  const peers = structuredClone(peersOf(context, table));
  const members = [{ region: context.region, table }, ...peers];
  for (const { Create, Update, Delete } of actions) {
    const named = Update ?? Delete;
    if (Create) checkVacant(Create.RegionName, table.name, context);
    else if (named) requireMember(peers.length > 0 ? members : [], named.RegionName);
  }
  checkGroupIdle(
    table,
    peers,
    context.now,
    actions.some((action) => action.Create),
  );
  for (const { Create, Update, Delete } of actions) {
    if (Create) createReplica(table, Create, context);
    if (Update)
      updateReplica(requireMember(members, Update.RegionName).table, Update, inRegion(context, Update.RegionName));
    if (Delete) deleteReplica(requireMember(members, Delete.RegionName), members, context);
  }
  const types = members.map(({ table: { keyChange, keyArn } }) => encryptionType(keyChange ? keyChange.to : keyArn));
  if (new Set(types).size > 1) throw keyRequired();
  for (const peer of peers) startOperation(inRegion(context, peer.region), peer.table);
}
