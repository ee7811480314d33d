import { ScalableDimension, ServiceNamespace } from "@aws-sdk/client-application-auto-scaling";
import { distance } from "fastest-levenshtein";
import type { Aws } from "../../aws/aws.ts";
import type { Report } from "../../manifests/dialect.ts";
import type { Caller } from "../../model/api.ts";
import { MINUTE, SECOND } from "../../model/clock.ts";
import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import type { PlanRequest } from "../../model/kind.ts";
import type { Need } from "../../model/links.ts";
import type { Step } from "../../model/step.ts";
import { closestTo } from "../../model/suggest.ts";
import { isKnown } from "../../model/values.ts";
import { describeTable } from "../dynamodb/service.ts";
import { fingerprintOf, indexFrom } from "../dynamodb/table/live.ts";
import { capacityKey, replicaKey } from "../shared/link-keys.ts";
import { definitionDigestOf, indexNeeds, indexStateOf, NO_INDEX, predatesIndex } from "./rebuilt-index.ts";
import type { Scaled, ScaledTable } from "./scaled-resource.ts";
import type { ScalingWrite } from "./service.ts";

// What a target and its policies have in common: the thing that they scale.

export type { Scaled, ScaledTable };

/** A write, and the private state that says which table it is for. */
export interface ScalingRequest {
  readonly write: ScalingWrite;
  readonly privateState?: JsonObject;
}

export type ScalingStep = Step<ScalingRequest>;

/** Writes show late (S5). terraform-provider-aws gives a new target 2 minutes, and a deregistered one 5, as three tries do here. */
const SHOWS_WITHIN = { create: 2 * MINUTE, update: 30 * SECOND, delete: 100 * SECOND };

export function stepOf(
  request: ScalingRequest,
  details: Pick<ScalingStep, "id" | "summary" | "changes"> & Partial<ScalingStep>,
): ScalingStep {
  const showsWithin = SHOWS_WITHIN[details.effect ?? "update"];
  return { effect: "update", call: request.write.action, request, showsWithin, ...details };
}

export function identifyTarget({ dimension, resourceId }: Scaled): string {
  return `the scalable target for ${dimension} of ${resourceId}`;
}

export function identifyPolicy({ name, dimension, resourceId }: Scaled & { readonly name: string }): string {
  return `policy ${name} on ${dimension} of ${resourceId}`;
}

export function requestKeyOf({ namespace, resourceId, dimension }: Scaled): {
  ServiceNamespace: ServiceNamespace;
  ResourceId: string;
  ScalableDimension: ScalableDimension;
} {
  return {
    // In a plan it may not be known yet, and the dimension begins with it.
    ServiceNamespace: (isKnown(namespace) ? namespace : dimension.split(":")[0]) as ServiceNamespace,
    ResourceId: resourceId,
    ScalableDimension: dimension as ScalableDimension,
  };
}

export function tableOf({
  namespace,
  resourceId,
}: Scaled): { readonly table: string; readonly index?: string } | undefined {
  const [, table, index] = /^table\/([\w.-]+)(?:\/index\/([\w.-]+))?$/.exec(resourceId) ?? [];
  return namespace === "dynamodb" && table !== undefined ? { table, index } : undefined;
}

/**
 * AWS adds services and dimensions, often with names much like the old ones. So a name that the SDK lacks is refused only
 * if it is nearly the same as one of that service. A misspelt namespace shows by not matching its dimension.
 */
function checkNames({ namespace, dimension }: Scaled, report: Report): void {
  const lists = [
    ["serviceNamespace", namespace, Object.values(ServiceNamespace)],
    ["scalableDimension", dimension, Object.values(ScalableDimension)],
  ] as const;
  for (const [field, value, known] of lists.filter(([, name, names]) => !names.some((other) => other === name))) {
    const meant = closestTo(value, known);
    const isTypo = meant?.startsWith(`${namespace}:`) && distance(value.toLowerCase(), meant.toLowerCase()) <= 2;
    const hint = meant ? ` Did you mean "${meant}"?` : "";
    if (isTypo || namespace === "dynamodb") report.error([field], `is not one that AWS has.${hint}`);
    else report.warn([field], `is not one that this release knows. It is sent as it is.${hint}`);
  }
}

export function checkScaled(scaled: Scaled, report: Report): void {
  const { namespace, dimension } = scaled;
  checkNames(scaled, report);
  if (!dimension.startsWith(`${namespace}:`))
    report.error(["scalableDimension"], `must start with its service namespace, "${namespace}:"`);
  if (namespace !== "dynamodb") return;
  const table = tableOf(scaled);
  const level = table?.index === undefined ? "table" : "index";
  if (!table) report.error(["resourceId"], "must be table/NAME or table/NAME/index/NAME");
  else if (!dimension.startsWith(`dynamodb:${level}:`))
    report.error(["scalableDimension"], `must start with "dynamodb:${level}:" for this resourceId`);
}

export async function observeScaledTable(aws: Aws, scaled: Scaled, caller: Caller): Promise<ScaledTable | undefined> {
  const names = tableOf(scaled);
  if (!names) return undefined;
  const table = await describeTable(aws, scaled.region, names.table, caller);
  if (!table || table.TableStatus === "CREATING" || table.TableStatus === "DELETING")
    return { lacks: `table ${names.table} does not exist` };
  const index = table.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === names.index);
  const onDemand = table.BillingModeSummary?.BillingMode === "PAY_PER_REQUEST";
  const noIndex = names.index !== undefined && index?.IndexStatus !== "ACTIVE" && index?.IndexStatus !== "UPDATING";
  const types = Object.fromEntries((table.AttributeDefinitions ?? []).map((a) => [a.AttributeName, a.AttributeType]));
  const definition = noIndex ? NO_INDEX : index && definitionDigestOf(indexFrom(index), types);
  return {
    index: onDemand ? undefined : definition,
    lacks: onDemand
      ? `table ${names.table} is on-demand`
      : noIndex
        ? `table ${names.table} has no finished index ${names.index}`
        : undefined,
    mayBeSwitching: !onDemand && table.TableStatus === "UPDATING" && table.BillingModeSummary !== undefined,
    id: fingerprintOf(table),
    createdAt: table.CreationDateTime?.getTime(),
    replicas: table.Replicas?.flatMap(({ RegionName = scaled.region }) =>
      RegionName === scaled.region ? [] : RegionName,
    ),
  };
}

export function tableNeeds(scaled: Scaled, table: ScaledTable | undefined): Need[] {
  const name = tableOf(scaled)?.table;
  if (name === undefined || table?.lacks === undefined) return [];
  // A replica gets its indexes from the table in another region.
  const capacities = [scaled.region, ...(table.replicas ?? [])].map((region) => capacityKey(region, scaled.resourceId));
  const keys = [...capacities, replicaKey(scaled.region, name)];
  return [
    {
      keys,
      cause: table.lacks,
      remedy: `Only provisioned capacity can be scaled. Declare it in ${scaled.region}, or remove the scaling.`,
    },
  ];
}

/** Scaling outlives its table, and does nothing for a new table of that name until it is sent again (S7). */
function predatesTable(
  table: ScaledTable | undefined,
  privateState: Json | undefined,
  createdAt: number | undefined,
): boolean {
  if (table?.id === undefined) return false;
  const sentFor = isObject(privateState) ? privateState.tableId : undefined;
  return sentFor === undefined
    ? (createdAt ?? Number.POSITIVE_INFINITY) < (table.createdAt ?? 0)
    : sentFor !== table.id;
}

type Request = PlanRequest<Scaled, unknown>;

/** Whether the table or the index has been recreated, so that unchanged scaling must be sent again. */
export function recreatedParentOf(
  request: Request,
  table: ScaledTable | undefined,
  createdAt?: number,
): "table" | "index" | undefined {
  const { spec, privateState, parentComing, neighbours } = request;
  // A table that has no capacity to scale yet counts only if this run is to give it some.
  const willScale = tableNeeds(spec, table).every(({ keys }) =>
    keys.flatMap(neighbours).some(({ assured }) => assured),
  );
  if ((willScale && predatesTable(table, privateState, createdAt)) || (parentComing && tableOf(spec))) return "table";
  return predatesIndex(request, table) ? "index" : undefined;
}

/** What must be done to the table before scaling is sent. */
export function sendingNeeds({ spec, neighbours }: Request, table: ScaledTable | undefined): Need[] {
  return [...tableNeeds(spec, table), ...indexNeeds(spec, table, neighbours)];
}

/** Notes which instance of a table, and of its index, a write is for. */
export function privateStateFor({ spec, neighbours }: Request, table: ScaledTable | undefined): JsonObject | undefined {
  return table?.id === undefined ? undefined : { tableId: table.id, ...indexStateOf(spec, table, neighbours) };
}

export function idleNotes(table: ScaledTable | undefined): string[] {
  return table?.lacks === undefined ? [] : [`it has no effect while ${table.lacks}`];
}
