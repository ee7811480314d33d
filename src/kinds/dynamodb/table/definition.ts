import type { SchemaNode } from "../../../manifests/json-schema.ts";
import type { Definition } from "../../definition.ts";
import { upjetDialects } from "../../shared/dialects.ts";
import { KMS_KEY } from "../../shared/fields.ts";
import { arn, listOutput, secretTags, tagsAll, textOutput } from "../../shared/outputs.ts";
import { DYNAMODB_CALLS, DYNAMODB_REPLIES } from "../calls.ts";
import { tablePermissions } from "../permissions.ts";
import { replicaPath } from "./fields.ts";
import { tableKind } from "./kind.ts";
import { contribTable, dynamoTable } from "./legacy.ts";
import { type TableParameters, tableFields } from "./parameters.ts";
import { TABLE, type TableSpec } from "./spec.ts";
import { translateTable } from "./translate.ts";

/** An index's keys are read back as hashKey and rangeKey. */
function withoutKeySchema({ items, ...indexes }: SchemaNode = {}): SchemaNode {
  const { keySchema: _keySchema, ...properties } = items?.properties ?? {};
  return { ...indexes, items: { ...items, properties } };
}

const definition: Definition<TableSpec> = {
  name: TABLE,
  description: "A DynamoDB table. Its name is crossplane.io/external-name, or else the object's name.",
  backEnd: "native",
  testedBy: ["conformance", "simulation", "dynalite", "moto"],
  dialects: [
    ...upjetDialects<TableSpec, TableParameters>({
      target: TABLE,
      versions: ["v1beta1", "v1beta2"],
      fields: tableFields,
      translate: translateTable,
    }),
    contribTable,
    dynamoTable,
  ],
  references: { "serverSideEncryption.kmsKeyArn": [KMS_KEY], "replica.kmsKeyArn": [KMS_KEY] },
  secretFields: { tags: { ...secretTags, changes: ["tags", "replica[].tags"] } },
  outputs: (sameAs) => ({
    id: textOutput("The table's name."),
    arn,
    tableStatus: textOutput("Its status, such as ACTIVE."),
    streamArn: textOutput("The ARN of its stream, while it has one."),
    streamLabel: textOutput("The label of its stream, while it has one."),
    ...sameAs("region", "attribute", "hashKey", "rangeKey", "billingMode", "readCapacity", "writeCapacity"),
    ...sameAs("onDemandThroughput", "warmThroughput"),
    globalSecondaryIndex: withoutKeySchema(sameAs("globalSecondaryIndex").globalSecondaryIndex),
    ...sameAs("streamEnabled", "streamViewType", "ttl", "pointInTimeRecovery", "serverSideEncryption"),
    ...sameAs("tableClass", "deletionProtectionEnabled"),
    localSecondaryIndex: listOutput("Its local indexes, in order of name.", {
      ...sameAs("localSecondaryIndex").localSecondaryIndex?.items?.properties,
      ...sameAs("hashKey"),
    }),
    replica: listOutput("Its replicas, in order of region.", {
      regionName: textOutput("The replica's region."),
      replicaStatus: textOutput("The replica's status, such as ACTIVE."),
      consistencyMode: textOutput("STRONG, if it is strongly consistent."),
    }),
    ...sameAs("globalTableWitness"),
    tagsAll,
  }),
  connectionDetails: {
    tableName: "The table's name.",
    tableArn: "Its ARN.",
    latestStreamArn: "The ARN of its stream, while it has one.",
    latestStreamLabel: "The label of its stream, while it has one.",
  },
  exclusivePaths: ({ replicas }) => [
    "tags",
    "globalSecondaryIndex",
    "localSecondaryIndex",
    "replica",
    ...replicas.map(({ region }) => `${replicaPath(region)}.tags`),
  ],
  permissions: ({ replicas, encryption, strongConsistency, dataSource }, exclusivePaths = []) =>
    tablePermissions({
      replicated: replicas.length > 0 || exclusivePaths.includes("replica"),
      witnessed: strongConsistency?.witness !== undefined,
      source: dataSource?.type,
      encrypted: encryption?.enabled === true || replicas.some(({ key }) => key !== undefined),
    }),
  calls: DYNAMODB_CALLS,
  replies: DYNAMODB_REPLIES,
  importer: { argument: "tables", load: async () => (await import("../import/tables.ts")).tablesSource },
  implementation: tableKind,
};

export default definition;
