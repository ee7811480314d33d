import type * as z from "zod";
import type { FieldPath } from "../../../manifests/diagnostic.ts";
import type { Declaration, Dialect, Report, Translation } from "../../../manifests/dialect.ts";
import { dynamoTableParameters, tableParameters } from "./legacy-parameters.ts";
import type { IndexParameters, TableParameters } from "./parameters.ts";
import { TABLE, type TableSpec } from "./spec.ts";
import { translateTable } from "./translate.ts";

// The two tables of the community provider, which follow the shape of AWS's API.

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
  outputAliases: {
    tableName: "id",
    tableARN: "arn",
    latestStreamARN: "streamArn",
    latestStreamLabel: "streamLabel",
    replicas: "replica",
  },
  translate: (declaration) => translate(declaration, declaration.forProvider, TABLE_NAMES),
};

export const dynamoTable: Dialect<TableSpec, DynamoTable> = {
  target: TABLE,
  apiVersion: "database.aws.crossplane.io/v1alpha1",
  kind: "DynamoTable",
  family: "contrib-early",
  parameters: dynamoTableParameters,
  outputAliases: { tableName: "id", tableArn: "arn" },
  translate: (declaration) => {
    const { forProvider } = declaration;
    return translate(declaration, tableOf(forProvider), DYNAMO_TABLE_NAMES, forProvider.tag?.length);
  },
};
