// Turns the planner's operations into DynamoDB API calls. Step ids, claims and loss keys are stored, so they never change.
import type { UpdateGlobalSecondaryIndexAction, UpdateTableInput } from "@aws-sdk/client-dynamodb";
import type { Action, Operation } from "../planner/decisions.ts";
import type { Write } from "../service.ts";
import { fieldsOf, globalIndexPath } from "./fields.ts";
import type { LiveTable } from "./live.ts";
import type { PlanBuilder, TableStep } from "./plan-builder.ts";
import { capacityOf, definitionsOf, globalIndexRequest, recoveryWrite } from "./requests.ts";
import { attributesOf, type TableSpec } from "./spec.ts";

type TableUpdate = Omit<UpdateTableInput, "TableName">;

/** How the API clears an on-demand cap (D23). */
const NO_CAP = -1;

function onTableOrIndex(
  IndexName: string | undefined,
  members: Omit<UpdateGlobalSecondaryIndexAction, "IndexName">,
): TableUpdate {
  return IndexName === undefined ? members : { GlobalSecondaryIndexUpdates: [{ Update: { IndexName, ...members } }] };
}

function billingUpdate({ mode, capacities }: Extract<Action, { type: "switchBilling" }>): TableUpdate {
  const own = capacities.find(({ indexName }) => indexName === undefined);
  const updates = capacities.flatMap(({ indexName: IndexName, throughput }) =>
    IndexName === undefined ? [] : { Update: { IndexName, ProvisionedThroughput: capacityOf(throughput) } },
  );
  return {
    BillingMode: mode,
    ProvisionedThroughput: own && capacityOf(own.throughput),
    GlobalSecondaryIndexUpdates: updates.length > 0 ? updates : undefined,
  };
}

/** The call must define the new index's key attributes (D9). */
function indexCreation(
  { index, mode }: Extract<Action, { type: "createIndex" }>,
  spec: TableSpec,
  live: LiveTable,
): TableUpdate {
  const declared = attributesOf(index.keys).map((name) => [name, spec.attributes[name] ?? "S"] as const);
  const types = { ...live.attributes, ...Object.fromEntries(declared) };
  return {
    AttributeDefinitions: definitionsOf(Object.keys(types), types),
    GlobalSecondaryIndexUpdates: [{ Create: globalIndexRequest(index, mode) }],
  };
}

function requestFor(action: Action, spec: TableSpec, live: LiveTable): Write {
  const { name: TableName } = live;
  const update = (input: TableUpdate): Write => ({ action: "UpdateTable", input: { TableName, ...input } });
  switch (action.type) {
    case "setProtection":
      return update({ DeletionProtectionEnabled: action.enabled });
    case "setClass":
      return update({ TableClass: action.tableClass });
    case "disableTtl":
    case "enableTtl": {
      const TimeToLiveSpecification = { Enabled: action.type === "enableTtl", AttributeName: action.attribute };
      return { action: "UpdateTimeToLive", input: { TableName, TimeToLiveSpecification } };
    }
    case "setRecovery":
      return recoveryWrite(TableName, action.enabled, action.days);
    case "disableStream":
      return update({ StreamSpecification: { StreamEnabled: false } });
    case "enableStream":
      return update({ StreamSpecification: { StreamEnabled: true, StreamViewType: action.viewType } });
    case "switchBilling":
      return update(billingUpdate(action));
    case "setCapacity":
      return update(onTableOrIndex(action.indexName, { ProvisionedThroughput: capacityOf(action.throughput) }));
    case "setCaps": {
      const { maxRead, maxWrite } = action.throughput;
      const [MaxReadRequestUnits, MaxWriteRequestUnits] = [maxRead, maxWrite].map((cap) =>
        cap === null ? NO_CAP : cap,
      );
      const OnDemandThroughput = { MaxReadRequestUnits, MaxWriteRequestUnits };
      return update(onTableOrIndex(action.indexName, { OnDemandThroughput }));
    }
    case "raiseWarmThroughput": {
      const { warmRead, warmWrite } = action.throughput;
      const WarmThroughput = { ReadUnitsPerSecond: warmRead, WriteUnitsPerSecond: warmWrite };
      return update(onTableOrIndex(action.indexName, { WarmThroughput }));
    }
    case "deleteIndex":
      return update({ GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: action.indexName } }] });
    case "createIndex":
      return update(indexCreation(action, spec, live));
  }
}

/** What the engine tracks about a step. By default it claims the fields that it changes, and those identify its loss. */
function trackingFor({ action, changes }: Operation, { live, request, comparison }: PlanBuilder): Partial<TableStep> {
  const completesCreation = request.createdAt !== undefined;
  switch (action.type) {
    case "disableTtl":
      return { lossKey: [action.attribute ?? null, action.nextAttribute ?? null], touches: ["ttl"] };
    case "enableTtl": {
      const claims = comparison.ownable(["ttl.enabled", "ttl.attributeName"]);
      return { lossKey: action.attribute, touches: ["ttl"], claims, completesCreation };
    }
    case "setRecovery":
      return { touches: ["recovery"], completesCreation };
    case "disableStream":
      return { lossKey: [live.streamArn ?? null, ...changes.map(({ to }) => to)] };
    case "enableStream":
      return { claims: comparison.ownable(["streamEnabled", "streamViewType"]) };
    case "createIndex": {
      const path = globalIndexPath(action.index.name);
      const declared = [...fieldsOf(request.spec).keys()];
      return { claims: declared.filter((field) => field === path || field.startsWith(`${path}.`)) };
    }
    default:
      return {};
  }
}

export function addOperation(builder: PlanBuilder, operation: Operation): void {
  const { is: _is, action, ...details } = operation;
  builder.add(requestFor(action, builder.request.spec, builder.live), {
    ...details,
    ...trackingFor(operation, builder),
  });
}
