import type {
  AttributeDefinition,
  GlobalSecondaryIndex,
  KeySchemaElement,
  LocalSecondaryIndex,
  ProvisionedThroughput,
  SSESpecification,
  Tag,
} from "@aws-sdk/client-dynamodb";
import type { Tagger, Tags } from "../../shared/tags.ts";
import { warmBaseline } from "../planner/limits.ts";
import type { Write } from "../service.ts";
import { stepOf } from "./plan-builder.ts";
import type { BillingMode, GlobalIndex, Index, Keys, TableSpec, Throughput } from "./spec.ts";

// The parts that create and update requests share.

export function keySchemaOf(keys: Keys | undefined): KeySchemaElement[] {
  return [
    ...(keys?.hash ?? []).map((AttributeName): KeySchemaElement => ({ AttributeName, KeyType: "HASH" })),
    ...(keys?.range ?? []).map((AttributeName): KeySchemaElement => ({ AttributeName, KeyType: "RANGE" })),
  ];
}

export function definitionsOf(names: readonly string[], types: TableSpec["attributes"]): AttributeDefinition[] {
  return [...new Set(names)].map((AttributeName) => ({ AttributeName, AttributeType: types[AttributeName] }));
}

export function capacityOf({ readCapacity, writeCapacity }: Throughput): ProvisionedThroughput {
  return { ReadCapacityUnits: readCapacity, WriteCapacityUnits: writeCapacity };
}

/** For a new table or index. An empty object for caps or warm throughput makes AWS fail (D23). */
export function throughputMembers(
  throughput: Throughput,
  mode: BillingMode,
): Pick<GlobalSecondaryIndex, "ProvisionedThroughput" | "OnDemandThroughput" | "WarmThroughput"> {
  const { maxRead, maxWrite, warmRead = 0, warmWrite = 0 } = throughput;
  const baseline = warmBaseline(throughput, mode);
  const provisioned = mode === "PROVISIONED";
  return {
    ProvisionedThroughput: provisioned ? capacityOf(throughput) : undefined,
    OnDemandThroughput:
      !provisioned && (maxRead || maxWrite)
        ? { MaxReadRequestUnits: maxRead ?? undefined, MaxWriteRequestUnits: maxWrite ?? undefined }
        : undefined,
    WarmThroughput:
      warmRead > baseline.read || warmWrite > baseline.write
        ? {
            ReadUnitsPerSecond: Math.max(warmRead, baseline.read),
            WriteUnitsPerSecond: Math.max(warmWrite, baseline.write),
          }
        : undefined,
  };
}

export function indexRequest({ name, keys, projection }: Index): LocalSecondaryIndex {
  const NonKeyAttributes = projection?.attributes.length ? [...projection.attributes] : undefined;
  return {
    IndexName: name,
    KeySchema: keySchemaOf(keys),
    Projection: { ProjectionType: projection?.type, NonKeyAttributes },
  };
}

export function globalIndexRequest(index: GlobalIndex, mode: BillingMode): GlobalSecondaryIndex {
  return { ...indexRequest(index), ...throughputMembers(index, mode) };
}

export function encryptionRequest(enabled: boolean, key: string | undefined): SSESpecification {
  return enabled ? { Enabled: true, SSEType: "KMS", KMSMasterKeyId: key } : { Enabled: false };
}

export function tagList(tags: Tags): Tag[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

export function recoveryWrite(TableName: string, enabled: boolean, days?: number): Write {
  const PointInTimeRecoverySpecification = { PointInTimeRecoveryEnabled: enabled, RecoveryPeriodInDays: days };
  return { action: "UpdateContinuousBackups", input: { TableName, PointInTimeRecoverySpecification } };
}

export function taggerOf({
  arn: ResourceArn,
  region,
}: {
  readonly arn?: string;
  readonly region: string;
}): Tagger<Write> {
  return {
    set: (tags, details) =>
      stepOf({ action: "TagResource", region, input: { ResourceArn, Tags: tagList(tags) } }, details),
    remove: (TagKeys, details) => stepOf({ action: "UntagResource", region, input: { ResourceArn, TagKeys } }, details),
  };
}
