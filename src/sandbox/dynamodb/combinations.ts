import { validationError } from "../errors.ts";
import { internalFailure, invalidParameter, oneIndexAtATime } from "./errors.ts";
import type { GlobalIndexRequest, IndexUpdate, UpdateTableRequest } from "./requests.ts";
import { firstDuplicate } from "./schema-rules.ts";

/** In the order in which AWS names them when a request holds several. */
const SOLITARY = [
  ["SSESpecification", "Server-Side Encryption modification"],
  ["TableClass", "TableClass modification"],
  ["DeletionProtectionEnabled", "DeletionProtection modification"],
  ["ReplicaUpdates", "Replica modification"],
  ["WarmThroughput", "WarmThroughput"],
] as const;

/** These only qualify another member. */
const QUALIFIERS = [
  "TableName",
  "AttributeDefinitions",
  "MultiRegionConsistency",
  "GlobalTableWitnessUpdates",
] as const;

/** A member of UpdateTable that asks for a change. */
export type Concern = Exclude<keyof UpdateTableRequest, (typeof QUALIFIERS)[number]>;

interface IndexActions {
  creates: GlobalIndexRequest[];
  updates: IndexUpdate[];
  deletes: { IndexName: string }[];
}

export function concernsOf(request: UpdateTableRequest): Concern[] {
  return Object.keys(request).filter((member): member is Concern => !QUALIFIERS.some((name) => name === member));
}

export function indexActionsOf({ GlobalSecondaryIndexUpdates: actions = [] }: UpdateTableRequest): IndexActions {
  return {
    creates: actions.flatMap((action) => action.Create ?? []),
    updates: actions.flatMap((action) => action.Update ?? []),
    deletes: actions.flatMap((action) => action.Delete ?? []),
  };
}

/** D5, D23: an empty throughput object is dropped beside another change, and breaks AWS when it comes alone. */
export function withoutEmptyMembers(request: UpdateTableRequest): UpdateTableRequest {
  const trimmed = { ...request };
  const empty = (["OnDemandThroughput", "WarmThroughput"] as const).filter(
    (member) => request[member] && Object.keys(request[member]).length === 0,
  );
  for (const member of empty) delete trimmed[member];
  if (trimmed.GlobalSecondaryIndexUpdates?.length === 0) {
    delete trimmed.GlobalSecondaryIndexUpdates;
    if (concernsOf(trimmed).length > 0) throw invalidParameter("List of GlobalSecondaryIndexUpdates is empty");
  }
  if (concernsOf(trimmed).length > 0) return trimmed;
  if (empty.length > 0) throw internalFailure();
  throw validationError(
    "At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, GlobalSecondaryIndexUpdates, " +
      "SSESpecification, ReplicaUpdates, TableClass, DeletionProtectionEnabled, OnDemandThroughput or " +
      "WarmThroughput is required",
  );
}

function checkIndexActions(request: UpdateTableRequest, { creates, updates, deletes }: IndexActions): void {
  if (request.GlobalSecondaryIndexUpdates?.some((action) => Object.keys(action).length !== 1)) {
    throw invalidParameter("Each GlobalSecondaryIndexUpdate must hold exactly one of Update, Create and Delete");
  }
  const duplicate = firstDuplicate([...creates, ...updates, ...deletes].map((action) => action.IndexName));
  if (duplicate !== undefined) {
    throw invalidParameter(
      `Only one global secondary index update per index is allowed simultaneously. Index: ${duplicate}`,
    );
  }
  if (creates.length + deletes.length > 1) throw oneIndexAtATime();
}

/** D4, D5, D8: what may share one UpdateTable call. */
export function checkCombination(request: UpdateTableRequest, switchesBilling: boolean): void {
  const concerns = concernsOf(request);
  const solitary = SOLITARY.find(([concern]) => concerns.includes(concern));
  if (solitary && concerns.length > 1) {
    throw invalidParameter(`${solitary[1]} must be the only operation in the request`);
  }
  if (request.OnDemandThroughput && concerns.some((c) => c !== "OnDemandThroughput" && c !== "BillingMode")) {
    throw invalidParameter("OnDemandThroughput can only be combined with BillingMode in an UpdateTable request");
  }
  const actions = indexActionsOf(request);
  const { creates, updates, deletes } = actions;
  const setsThroughput = request.ProvisionedThroughput !== undefined || request.BillingMode === "PROVISIONED";
  if (switchesBilling ? deletes.length > 0 : setsThroughput && creates.length + deletes.length > 0) {
    throw invalidParameter("You cannot create or delete index while updating table IOPS");
  }
  if (request.StreamSpecification && creates.length + deletes.length > 0) {
    throw invalidParameter("You cannot create or delete index while changing stream status");
  }
  if (request.StreamSpecification && (setsThroughput || updates.length > 0)) {
    throw invalidParameter("You cannot modify stream status while updating table IOPS");
  }
  checkIndexActions(request, actions);
}
