import { AwsError } from "../errors.ts";
import { formatArn, uuidFrom } from "../names.ts";
import { after, type Context } from "../service.ts";
import { parse } from "../shape.ts";
import { newCapacity } from "./capacity.ts";
import { describeNew } from "./describe.ts";
import { inUse, refuseUnmodelled } from "./errors.ts";
import { newGlobalIndex } from "./indexes.ts";
import { DELAYS } from "./limits.ts";
import { type CreateTableRequest, createTableRequest } from "./requests.ts";
import { checkTableSchema } from "./schema-rules.ts";
import { checkNewStream, requestedKeyArn } from "./settings.ts";
import type { Table } from "./state.ts";
import { findTable, startOperation, tableNameOf } from "./store.ts";
import { mergeTags } from "./tags.ts";

const UNMODELLED = ["ResourcePolicy", "VectorIndexes", "GlobalTableSourceArn", "GlobalTableSettingsReplicationMode"];

export function newTable(name: string, request: CreateTableRequest, context: Context): Table {
  const { BillingMode: billingMode = "PROVISIONED", StreamSpecification: stream, SSESpecification } = request;
  const { GlobalSecondaryIndexes: globals = [], LocalSecondaryIndexes: locals = [] } = request;
  const { now } = context;
  if (stream) checkNewStream(stream);
  const arn = formatArn("dynamodb", context, `table/${name}`);
  return {
    name,
    arn,
    id: uuidFrom(`${arn}/${context.world.idsIssued}`),
    createdAt: now,
    visibleAt: after(context, context.quirks.notFoundAfterCreate),
    activeAt: after(context, globals.length + locals.length > 0 ? DELAYS.createWithIndexes : DELAYS.create),
    keySchema: request.KeySchema,
    attributes: request.AttributeDefinitions,
    billingMode,
    lastOnDemandAt: billingMode === "PAY_PER_REQUEST" ? now : undefined,
    capacity: newCapacity(request, billingMode, context),
    localIndexes: locals,
    globalIndexes: globals.map((index) => newGlobalIndex(index, billingMode, context)),
    stream: stream?.StreamEnabled ? { createdAt: now, viewType: stream.StreamViewType } : undefined,
    keyArn: SSESpecification && requestedKeyArn(SSESpecification, context),
    tableClass: request.TableClass && { name: request.TableClass },
    deletionProtection: request.DeletionProtectionEnabled ?? false,
    tags: mergeTags([], request.Tags ?? []),
    spent: { onDemandSwitches: [], tableClass: [], encryption: [] },
  };
}

export function createTable(input: Record<string, unknown>, context: Context): object {
  const request = parse(createTableRequest, input);
  const name = tableNameOf(context, request.TableName);
  refuseUnmodelled(input, UNMODELLED);
  checkTableSchema(request);
  const table = newTable(name, request, context);
  const existing = findTable(context.world, context, name, context.now);
  if (existing && context.now < existing.activeAt) throw inUse(`Table is being created: ${name}`);
  if (existing) throw new AwsError("ResourceInUseException", `Table already exists: ${name}`);
  startOperation(context, table);
  context.onSuccess(() => context.world.idsIssued++);
  return { TableDescription: describeNew(table, request, context) };
}
