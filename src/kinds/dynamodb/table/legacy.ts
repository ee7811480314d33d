import * as z from "zod";
import type { FieldPath } from "../../../manifests/diagnostic.ts";
import type { Declaration, Dialect, Report, Translation } from "../../../manifests/dialect.ts";
import { choice, fields, text, units } from "../../../manifests/field-schemas.ts";
import { region } from "../../shared/region.ts";
import { type IndexParameters, keySchema, type TableParameters } from "./parameters.ts";
import {
  ATTRIBUTE_TYPES,
  BILLING_MODES,
  PROJECTION_TYPES,
  STREAM_VIEW_TYPES,
  TABLE,
  TABLE_CLASSES,
  type TableSpec,
} from "./spec.ts";
import { translateTable } from "./translate.ts";

// The two tables of the community provider, which follow the shape of AWS's API.

const provisionedThroughput = fields({ readCapacityUnits: units, writeCapacityUnits: units });
const keyValueTags = z.array(z.strictObject({ key: z.string(), value: z.string().optional() }));
const sseType = choice(["KMS"]);

const projectionType = choice(PROJECTION_TYPES);
const sharedFields = {
  attributeDefinitions: z.array(fields({ attributeName: text, attributeType: z.enum(ATTRIBUTE_TYPES) })),
  keySchema,
  provisionedThroughput,
  tags: keyValueTags,
};
const tableIndex = {
  indexName: text,
  keySchema,
  projection: fields({ projectionType, nonKeyAttributes: z.array(z.string()) }),
};
// Here `keyType` is the list of projected attributes.
const dynamoTableIndex = { ...tableIndex, projection: fields({ projectionType, keyType: z.array(z.string()) }) };

const tableParameters = fields({
  ...sharedFields,
  globalSecondaryIndexes: z.array(fields({ ...tableIndex, provisionedThroughput })),
  localSecondaryIndexes: z.array(fields(tableIndex)).max(5),
  billingMode: choice(BILLING_MODES),
  tableClass: choice(TABLE_CLASSES),
  deletionProtectionEnabled: z.boolean(),
  pointInTimeRecoveryEnabled: z.boolean(),
  sseSpecification: fields({ enabled: z.boolean(), sseType, kmsMasterKeyID: text }),
  streamSpecification: fields({ streamEnabled: z.boolean(), streamViewType: choice(STREAM_VIEW_TYPES) }),
}).extend({ region });

const dynamoTableParameters = fields({
  ...sharedFields,
  globalSecondaryIndexes: z.array(fields({ ...dynamoTableIndex, provisionedThroughput })),
  localSecondaryIndexes: z.array(fields(dynamoTableIndex)).max(5),
  // The schema has `tag`, and the provider's own example has `tags`.
  tag: z.array(z.strictObject({ tag: z.string(), value: z.string() })),
  sseSpecification: fields({ enabled: z.boolean(), SSEType: sseType, kmsMasterKeyId: text }),
  streamSpecification: fields({ streamEnabled: z.boolean(), StreamViewType: choice(STREAM_VIEW_TYPES) }),
}).extend({ region });

type Table = z.infer<typeof tableParameters>;
type DynamoTable = z.infer<typeof dynamoTableParameters>;
type LegacyIndex = NonNullable<Table["globalSecondaryIndexes"]>[number];
type Renames = Readonly<Record<string, FieldPath>>;

const TABLE_NAMES: Renames = {
  attribute: ["attributeDefinitions"],
  hashKey: ["keySchema"],
  rangeKey: ["keySchema"],
  readCapacity: ["provisionedThroughput", "readCapacityUnits"],
  writeCapacity: ["provisionedThroughput", "writeCapacityUnits"],
  globalSecondaryIndex: ["globalSecondaryIndexes"],
  localSecondaryIndex: ["localSecondaryIndexes"],
  name: ["indexName"],
  projectionType: ["projection", "projectionType"],
  nonKeyAttributes: ["projection", "nonKeyAttributes"],
  streamViewType: ["streamSpecification", "streamViewType"],
  serverSideEncryption: ["sseSpecification"],
  kmsKeyArn: ["kmsMasterKeyID"],
};

const DYNAMO_TABLE_NAMES: Renames = {
  ...TABLE_NAMES,
  nonKeyAttributes: ["projection", "keyType"],
  streamViewType: ["streamSpecification", "StreamViewType"],
  kmsKeyArn: ["kmsMasterKeyId"],
};

function indexParametersOf({
  indexName,
  keySchema,
  projection,
  provisionedThroughput: capacity,
}: LegacyIndex): IndexParameters {
  const { readCapacityUnits: readCapacity, writeCapacityUnits: writeCapacity } = capacity ?? {};
  return { name: indexName, keySchema, ...projection, readCapacity, writeCapacity };
}

function parametersOf(table: Table): TableParameters {
  const { sseSpecification: encryption, pointInTimeRecoveryEnabled: recovery } = table;
  return {
    region: table.region,
    attribute: table.attributeDefinitions?.map(({ attributeName, attributeType }) => ({
      name: attributeName,
      type: attributeType,
    })),
    keySchema: table.keySchema,
    billingMode: table.billingMode,
    readCapacity: table.provisionedThroughput?.readCapacityUnits,
    writeCapacity: table.provisionedThroughput?.writeCapacityUnits,
    globalSecondaryIndex: table.globalSecondaryIndexes?.map(indexParametersOf),
    localSecondaryIndex: table.localSecondaryIndexes?.map(indexParametersOf),
    ...table.streamSpecification,
    pointInTimeRecovery: { enabled: recovery },
    serverSideEncryption: {
      // AWS takes a type and a key as enabling it.
      enabled: encryption?.enabled ?? (encryption?.sseType && encryption.kmsMasterKeyID ? true : undefined),
      kmsKeyArn: encryption?.kmsMasterKeyID,
      sseType: encryption?.sseType,
    },
    tableClass: table.tableClass,
    deletionProtectionEnabled: table.deletionProtectionEnabled,
    tags: Object.fromEntries((table.tags ?? []).map(({ key, value = "" }) => [key, value])),
  };
}

function tableOf({ tag = [], tags = [], sseSpecification, streamSpecification, ...rest }: DynamoTable): Table {
  const indexOf = (index: NonNullable<DynamoTable["globalSecondaryIndexes"]>[number]): LegacyIndex => ({
    ...index,
    projection: { projectionType: index.projection?.projectionType, nonKeyAttributes: index.projection?.keyType },
  });
  return {
    ...rest,
    globalSecondaryIndexes: rest.globalSecondaryIndexes?.map(indexOf),
    localSecondaryIndexes: rest.localSecondaryIndexes?.map(indexOf),
    sseSpecification: {
      enabled: sseSpecification?.enabled,
      kmsMasterKeyID: sseSpecification?.kmsMasterKeyId,
      sseType: sseSpecification?.SSEType,
    },
    streamSpecification: {
      streamEnabled: streamSpecification?.streamEnabled,
      streamViewType: streamSpecification?.StreamViewType,
    },
    tags: [...tag.map(({ tag: key, value }) => ({ key, value })), ...tags],
  };
}

/** Translates through the modern shape, and reports problems under this dialect's field names. */
function translate(
  declaration: Declaration<unknown>,
  table: Table,
  names: Renames,
  tagsFrom = 0,
): Translation<TableSpec> {
  const keys = (table.tags ?? []).map(({ key }) => key);
  const tagPath = (at: number): FieldPath => (at < tagsFrom ? ["tag", at] : ["tags", at - tagsFrom]);
  const rename = (path: FieldPath): FieldPath =>
    path[0] === "tags" ? tagPath(Math.max(0, keys.indexOf(String(path[1])))) : path.flatMap((key) => names[key] ?? key);
  const report: Report = {
    error: (path, message) => declaration.report.error(rename(path), message),
    warn: (path, message) => declaration.report.warn(rename(path), message),
  };
  for (const [at, key] of keys.entries()) {
    if (keys.indexOf(key) < at) declaration.report.error(tagPath(at), `the tag "${key}" is given twice. Remove one.`);
  }
  const parameters = parametersOf(table);
  return translateTable({ ...declaration, forProvider: parameters, merged: parameters, report });
}

export const contribTable: Dialect<TableSpec, Table> = {
  target: TABLE,
  apiVersion: "dynamodb.aws.crossplane.io/v1alpha1",
  kind: "Table",
  family: "contrib",
  parameters: tableParameters,
  translate: (declaration) => translate(declaration, declaration.forProvider, TABLE_NAMES),
};

export const dynamoTable: Dialect<TableSpec, DynamoTable> = {
  target: TABLE,
  apiVersion: "database.aws.crossplane.io/v1alpha1",
  kind: "DynamoTable",
  family: "contrib-early",
  parameters: dynamoTableParameters,
  translate: (declaration) => {
    const { forProvider } = declaration;
    return translate(declaration, tableOf(forProvider), DYNAMO_TABLE_NAMES, forProvider.tag?.length);
  },
};
