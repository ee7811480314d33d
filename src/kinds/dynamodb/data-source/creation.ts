// The call that makes a table from a data source, and the table that it makes. All else is set by later steps.
import type { ImportTableInput, RestoreTableFromBackupInput } from "@aws-sdk/client-dynamodb";
import type { Problem } from "../../../model/step.ts";
import { hasCapacity } from "../planner/limits.ts";
import type { Write } from "../service.ts";
import type { LiveTable } from "../table/live.ts";
import { createInput } from "../table/plan-creation.ts";
import { capacityOf, encryptionRequest, indexRequest } from "../table/requests.ts";
import { named, type TableSpec, type Throughput } from "../table/spec.ts";
import type { SourceReading } from "./read-source.ts";
import type { Import, Restore } from "./spec.ts";

export interface Creation {
  readonly write: Write;
  readonly table: LiveTable;
  readonly problems?: readonly Problem[];
}

type Overrides = Omit<RestoreTableFromBackupInput, "TargetTableName" | "BackupArn">;

/** `like`, without what neither a restore nor an import gives a table (D35, D37). */
function bare({ name, region }: TableSpec, like: TableSpec): LiveTable {
  const { attributes, keys, localIndexes, readCapacity, writeCapacity, maxRead, maxWrite, encryption } = like;
  return {
    ...{ name, region, attributes, keys, localIndexes, readCapacity, writeCapacity, maxRead, maxWrite, encryption },
    arn: "",
    status: "ACTIVE",
    billingMode: like.billingMode ?? "PROVISIONED",
    globalIndexes: like.globalIndexes.map((index) => ({ ...index, status: "ACTIVE" })),
    replicas: [],
    stream: { enabled: false },
    ttl: { enabled: false },
    recovery: { enabled: false },
    tableClass: "STANDARD",
    deletionProtection: false,
    tags: {},
  };
}

export function importCreation(initial: TableSpec, source: Import, ClientToken: string): Creation {
  const { bucket, bucketOwner, keyPrefix, format, compression, delimiter, headers } = source;
  const { TableName, AttributeDefinitions, KeySchema, BillingMode, GlobalSecondaryIndexes, ...rest } = createInput(
    initial,
    undefined,
  );
  const { ProvisionedThroughput, OnDemandThroughput, SSESpecification } = rest;
  const input: ImportTableInput = {
    ClientToken,
    S3BucketSource: { S3Bucket: bucket, S3BucketOwner: bucketOwner, S3KeyPrefix: keyPrefix },
    InputFormat: format,
    InputCompressionType: compression,
    InputFormatOptions:
      (delimiter ?? headers) ? { Csv: { Delimiter: delimiter, HeaderList: headers && [...headers] } } : undefined,
    TableCreationParameters: {
      ...{ TableName, AttributeDefinitions, KeySchema, BillingMode, GlobalSecondaryIndexes },
      ...{ ProvisionedThroughput, OnDemandThroughput, SSESpecification },
    },
  };
  return { write: { action: "ImportTable", input }, table: bare(initial, initial) };
}

/** The copy in the declared billing mode. An index that declares no capacity gets the table's. */
function switched(copy: LiveTable, initial: TableSpec): LiveTable {
  const { billingMode = copy.billingMode } = initial;
  const throughputOf = (part: Throughput | undefined): Throughput => ({
    readCapacity: part?.readCapacity ?? initial.readCapacity,
    writeCapacity: part?.writeCapacity ?? initial.writeCapacity,
    maxRead: null,
    maxWrite: null,
  });
  const globalIndexes = copy.globalIndexes.map((index) => ({
    ...index,
    ...throughputOf(named(initial.globalIndexes, index.name)),
  }));
  return { ...copy, billingMode, ...throughputOf(initial), globalIndexes };
}

/** A list of indexes drops those that it omits (D36), so it is sent only where it must be, and then whole. */
function billingOverrides({ billingMode, globalIndexes, ...table }: LiveTable): Overrides {
  if (billingMode === "PAY_PER_REQUEST") return { BillingModeOverride: billingMode };
  const indexes = globalIndexes.map((index) => ({ ...indexRequest(index), ProvisionedThroughput: capacityOf(index) }));
  return {
    BillingModeOverride: billingMode,
    ProvisionedThroughputOverride: capacityOf(table),
    GlobalSecondaryIndexOverride: indexes.length > 0 ? indexes : undefined,
  };
}

function restoreWrite(TargetTableName: string, source: Restore, overrides: Overrides): Write {
  if (source.type === "backup")
    return { action: "RestoreTableFromBackup", input: { TargetTableName, BackupArn: source.arn, ...overrides } };
  const from = source.arn === undefined ? { SourceTableName: source.table } : { SourceTableArn: source.arn };
  const time =
    source.time === undefined ? { UseLatestRestorableTime: true } : { RestoreDateTime: new Date(source.time) };
  return { action: "RestoreTableToPointInTime", input: { TargetTableName, ...from, ...time, ...overrides } };
}

/** `like` is the source table, as far as that is known. */
export function restoreCreation(
  initial: TableSpec,
  source: Restore,
  like: TableSpec,
  { hidesIndexes }: SourceReading,
): Creation {
  const { localIndexes, globalIndexes } = hidesIndexes ? initial : like;
  const { encryption } = initial;
  const inherited = bare(initial, {
    ...like,
    localIndexes,
    globalIndexes: globalIndexes.map((index) => ({ ...index, warmRead: undefined, warmWrite: undefined })),
    encryption: encryption ?? like.encryption,
  });
  const mode = initial.billingMode ?? inherited.billingMode;
  // Provisioned billing needs the capacity of every index, so with hidden ones it has to be a later step.
  const switches = mode !== inherited.billingMode && (mode === "PAY_PER_REQUEST" || !hidesIndexes);
  const table = switches ? switched(inherited, initial) : inherited;
  const overrides = {
    ...(switches && billingOverrides(table)),
    SSESpecificationOverride: encryption && encryptionRequest(encryption.enabled, encryption.key),
  };
  const lacksCapacity = switches && mode === "PROVISIONED" && !hasCapacity(initial);
  const problem = {
    cause: `table ${source.table} is on-demand, so a provisioned copy needs read and write capacity`,
    remedy: "Set both, in forProvider or initProvider, or set billingMode: PAY_PER_REQUEST.",
  };
  return { write: restoreWrite(initial.name, source, overrides), table, problems: lacksCapacity ? [problem] : [] };
}
