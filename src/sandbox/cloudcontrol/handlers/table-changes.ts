import { isDeepStrictEqual } from "node:util";
import type { CapacityRequest, IndexSchema } from "../../dynamodb/requests.ts";
import { HandlerFailure, invalidRequest } from "../errors.ts";
import { type IndexModel, nativeEncryption, nativeIndex, type TableModel, unlessEmpty } from "./table-model.ts";

const NO_CAP = -1;

/** The wanted value, if it is a change. */
function ifChanged<T>(before: T, wanted: T): T | undefined {
  return isDeepStrictEqual(before, wanted) ? undefined : wanted;
}

function findIndex(model: TableModel, { IndexName }: IndexSchema): IndexModel | undefined {
  return model.GlobalSecondaryIndexes?.find((index) => index.IndexName === IndexName);
}

function indexesMissingFrom(other: TableModel, model: TableModel): IndexModel[] {
  return (model.GlobalSecondaryIndexes ?? []).filter((index) => !findIndex(other, index));
}

function fixedPartsOf({ IndexName, KeySchema, Projection }: IndexSchema): string {
  const keys = KeySchema.map(({ AttributeName, KeyType }) => [AttributeName, KeyType]);
  return JSON.stringify([IndexName, keys, Projection.ProjectionType, (Projection.NonKeyAttributes ?? []).toSorted()]);
}

/** C11, C19, D8, D10: refused before anything is changed. */
function checkUpdatable(previous: TableModel, desired: TableModel): void {
  const retyped = desired.AttributeDefinitions?.some(({ AttributeName, AttributeType }) =>
    previous.AttributeDefinitions?.some(
      (old) => old.AttributeName === AttributeName && old.AttributeType !== AttributeType,
    ),
  );
  if (retyped || !isDeepStrictEqual(previous.KeySchema, desired.KeySchema)) {
    throw new HandlerFailure(
      "NotUpdatable",
      "A table's KeySchema and the types of its key attributes cannot be updated.",
    );
  }
  const localsOf = (model: TableModel): string[] => (model.LocalSecondaryIndexes ?? []).map(fixedPartsOf).sort();
  if (!isDeepStrictEqual(localsOf(previous), localsOf(desired))) {
    throw invalidRequest("Local secondary indexes cannot be updated");
  }
  if (
    desired.GlobalSecondaryIndexes?.some(
      (index) => fixedPartsOf(findIndex(previous, index) ?? index) !== fixedPartsOf(index),
    )
  ) {
    throw invalidRequest(
      "Cannot update a GSI's KeySchema or Projection. You can create a new GSI with a different name.",
    );
  }
  if (indexesMissingFrom(previous, desired).length + indexesMissingFrom(desired, previous).length > 1) {
    throw invalidRequest("Cannot perform more than one GSI creation or deletion in a single update");
  }
}

/** D23: a cap that is left out has to be cleared. */
function capsChange(before: CapacityRequest, wanted: CapacityRequest): object | undefined {
  const capsOf = ({ OnDemandThroughput }: CapacityRequest): object => ({
    MaxReadRequestUnits: NO_CAP,
    MaxWriteRequestUnits: NO_CAP,
    ...OnDemandThroughput,
  });
  return ifChanged(capsOf(before), capsOf(wanted));
}

function warmChange(before: CapacityRequest, wanted: CapacityRequest): object | undefined {
  return ifChanged(before.WarmThroughput, { ...before.WarmThroughput, ...wanted.WarmThroughput });
}

/** Updates of one member, for the indexes that stay. */
function indexUpdates(
  previous: TableModel,
  desired: TableModel,
  member: keyof CapacityRequest,
  change: (before: CapacityRequest, wanted: CapacityRequest) => object | undefined,
): object[] | undefined {
  const updates = desired.GlobalSecondaryIndexes?.flatMap((index) => {
    const before = findIndex(previous, index);
    const value = before && change(before, index);
    return value ? [{ Update: { IndexName: index.IndexName, [member]: value } }] : [];
  });
  return unlessEmpty(updates);
}

/** D11: a switch and its capacities go in one call, and capacity left in an on-demand model is refused. */
function capacityChanges(previous: TableModel, desired: TableModel): object[] {
  const mode = desired.BillingMode ?? "PROVISIONED";
  const BillingMode = ifChanged(previous.BillingMode, mode);
  if (mode === "PROVISIONED" && !desired.ProvisionedThroughput) {
    throw invalidRequest("Property ProvisionedThroughput cannot be empty");
  }
  const unitsChange = (before: CapacityRequest, wanted: CapacityRequest): object | undefined =>
    ifChanged(BillingMode ? undefined : before.ProvisionedThroughput, wanted.ProvisionedThroughput);
  // Going provisioned clears the caps by itself.
  const caps: typeof capsChange = (before, wanted) =>
    mode === "PROVISIONED" ? wanted.OnDemandThroughput : capsChange(before, wanted);
  return [
    {
      BillingMode,
      ProvisionedThroughput: unitsChange(previous, desired),
      GlobalSecondaryIndexUpdates: indexUpdates(previous, desired, "ProvisionedThroughput", unitsChange),
    },
    { OnDemandThroughput: caps(previous, desired) },
    { GlobalSecondaryIndexUpdates: indexUpdates(previous, desired, "OnDemandThroughput", caps) },
    { WarmThroughput: warmChange(previous, desired) },
    { GlobalSecondaryIndexUpdates: indexUpdates(previous, desired, "WarmThroughput", warmChange) },
  ];
}

/** D17. */
function streamChanges(
  { StreamSpecification: before }: TableModel,
  { StreamSpecification: wanted }: TableModel,
): object[] {
  if (before?.StreamViewType === wanted?.StreamViewType) return [];
  return [
    { StreamSpecification: before && { StreamEnabled: false } },
    { StreamSpecification: wanted && { StreamEnabled: true, ...wanted } },
  ];
}

/** D4: the UpdateTable calls that lead from one model to the other, a concern each, without the table's name. */
export function tableChanges(previous: TableModel, desired: TableModel): object[] {
  checkUpdatable(previous, desired);
  const changes: object[] = [
    ...indexesMissingFrom(desired, previous).map(({ IndexName }) => ({
      GlobalSecondaryIndexUpdates: [{ Delete: { IndexName } }],
    })),
    ...capacityChanges(previous, desired),
    ...indexesMissingFrom(previous, desired).map((index) => ({
      AttributeDefinitions: desired.AttributeDefinitions,
      GlobalSecondaryIndexUpdates: [{ Create: nativeIndex(index) }],
    })),
    ...streamChanges(previous, desired),
    { SSESpecification: ifChanged(nativeEncryption(previous), nativeEncryption(desired)) },
    { TableClass: ifChanged(previous.TableClass ?? "STANDARD", desired.TableClass ?? "STANDARD") },
    {
      DeletionProtectionEnabled: ifChanged(
        previous.DeletionProtectionEnabled,
        desired.DeletionProtectionEnabled ?? false,
      ),
    },
  ];
  return changes.filter((change) => Object.values(change).some((member) => member !== undefined));
}
