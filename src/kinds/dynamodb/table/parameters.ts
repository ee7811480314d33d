import * as z from "zod";
import { type Block, choice, fields, text, units } from "../../../manifests/field-schemas.ts";
import type { ObjectRef, ObjectSelector } from "../../../manifests/references.ts";
import { kmsKeyFields, tagsField } from "../../shared/fields.ts";
import { region } from "../../shared/region.ts";
import { type DataSourceParameters, dataSourceFields } from "../data-source/parameters.ts";
import {
  ATTRIBUTE_TYPES,
  type AttributeType,
  BILLING_MODES,
  type BillingMode,
  PROJECTION_TYPES,
  type Projection,
  STREAM_VIEW_TYPES,
  type StreamViewType,
  TABLE_CLASSES,
  type TableClass,
} from "./spec.ts";

// `forProvider` as Upjet's provider and evenkeel's own group have it. Every field is optional here, because
// `initProvider` may supply it; what is required is checked on the two together.

export interface KeyElement {
  readonly attributeName?: string;
  readonly keyType?: "HASH" | "RANGE";
}

export interface ThroughputParameters {
  readonly readCapacity?: number;
  readonly writeCapacity?: number;
  readonly onDemandThroughput?: { readonly maxReadRequestUnits?: number; readonly maxWriteRequestUnits?: number };
  readonly warmThroughput?: { readonly readUnitsPerSecond?: number; readonly writeUnitsPerSecond?: number };
}

export interface KeyParameters {
  readonly hashKey?: string;
  readonly rangeKey?: string;
  readonly keySchema?: readonly KeyElement[];
}

export interface IndexParameters extends KeyParameters, ThroughputParameters {
  readonly name?: string;
  readonly projectionType?: Projection["type"];
  readonly nonKeyAttributes?: readonly string[];
}

export interface KeyReference {
  readonly kmsKeyArn?: string;
  readonly kmsKeyArnRef?: ObjectRef;
  readonly kmsKeyArnSelector?: ObjectSelector;
}

export interface ReplicaParameters extends KeyReference {
  readonly regionName?: string;
  readonly consistencyMode?: "EVENTUAL" | "STRONG";
  readonly pointInTimeRecovery?: boolean;
  readonly deletionProtectionEnabled?: boolean;
  readonly propagateTags?: boolean;
}

export interface TableParameters extends KeyParameters, ThroughputParameters, DataSourceParameters {
  readonly region: string;
  readonly attribute?: readonly { readonly name?: string; readonly type?: AttributeType }[];
  readonly billingMode?: BillingMode;
  readonly globalSecondaryIndex?: readonly IndexParameters[];
  readonly localSecondaryIndex?: readonly IndexParameters[];
  readonly streamEnabled?: boolean;
  readonly streamViewType?: StreamViewType;
  readonly ttl?: { readonly enabled?: boolean; readonly attributeName?: string };
  readonly pointInTimeRecovery?: { readonly enabled?: boolean; readonly recoveryPeriodInDays?: number };
  /** Only the community provider has `sseType`. */
  readonly serverSideEncryption?: { readonly enabled?: boolean; readonly sseType?: string } & KeyReference;
  readonly replica?: readonly ReplicaParameters[];
  readonly globalTableWitness?: { readonly regionName?: string };
  readonly tableClass?: TableClass;
  readonly deletionProtectionEnabled?: boolean;
  readonly tags?: Readonly<Record<string, string>>;
}

// The community provider's tables have these fields too, under other names.

export const keySchema = z.array(
  fields({
    attributeName: text.describe("The attribute's name."),
    keyType: z.enum(["HASH", "RANGE"]).describe("HASH for the partition key, RANGE for the sort key."),
  }),
);
export const attributeType = z.enum(ATTRIBUTE_TYPES).describe("S for text, N for a number, B for binary.");
export const billingMode = choice(BILLING_MODES).describe("PROVISIONED, the default, or PAY_PER_REQUEST.");
export const readCapacity = units.describe("Provisioned read units. Left alone while a scalable target holds them.");
export const writeCapacity = units.describe("Provisioned write units. Left alone while a scalable target holds them.");
export const projectionType = choice(PROJECTION_TYPES).describe(
  "Which attributes the index holds. Changing it rebuilds the index.",
);
export const nonKeyAttributes = z.array(z.string()).describe("The attributes that INCLUDE adds.");
export const streamEnabled = z.boolean().describe("Whether the table has a stream. Switching it off needs consent.");
export const streamViewType = choice(STREAM_VIEW_TYPES).describe(
  "What each stream record holds. Changing it needs consent.",
);
export const tableClass = choice(TABLE_CLASSES).describe("STANDARD or STANDARD_INFREQUENT_ACCESS.");
export const enabled = z.boolean().describe("Whether it is switched on.");
export const deletionProtectionEnabled = z
  .boolean()
  .describe("Makes AWS refuse to delete it. Only an explicit false switches it off.");

/** For the fields whose shapes differ between the providers. */
export const DESCRIPTIONS = {
  attributes: "The type of each attribute that is a key of the table or of an index.",
  globalIndexes:
    "Global indexes. Those that others add are left alone, unless evenkeel.dev/exclusive names this field.",
  localIndexes: "Local indexes. Changing them makes a new table.",
  recovery: "Continuous backups. Only an explicit false switches them off, and that needs consent.",
  encryption: "Encryption with a KMS key of the account, in place of one that AWS owns.",
};

const cap = z
  .int()
  .min(-1, "must be positive, or -1 for no cap")
  .transform((value) => value || undefined);
const recoveryDays = z
  .int()
  .min(0, "must be from 1 to 35")
  .max(35, "must be from 1 to 35")
  .transform((value) => value || undefined)
  .describe("How far back the table can be restored, from 1 to 35 days.");
const indexKeySchema = keySchema.describe("The index's keys, in place of hashKey and rangeKey.");
const name = text.describe("Its name.");
const hashKey = text.describe("The partition key. Changing it makes a new table or index.");
const rangeKey = text.describe("The sort key. Changing it makes a new table or index.");

const replica = fields({
  regionName: region.describe("The replica's region."),
  consistencyMode: choice(["EVENTUAL", "STRONG"]).describe(
    "EVENTUAL, the default, or STRONG. It is the same for every replica, and cannot change.",
  ),
  pointInTimeRecovery: z.boolean().describe(DESCRIPTIONS.recovery),
  deletionProtectionEnabled,
  propagateTags: z.boolean().describe("Gives the replica the table's tags."),
  ...kmsKeyFields,
});

// Crossplane's empty string stands for no witness.
const witness = fields({ regionName: text.pipe(region.optional()).describe("The witness's region.") });

/** All of `forProvider` but the region, which `initProvider` lacks. */
export function tableFields(block: Block): z.ZodObject & z.ZodType<Omit<TableParameters, "region">> {
  const throughput = {
    readCapacity,
    writeCapacity,
    onDemandThroughput: block(
      fields({
        maxReadRequestUnits: cap.describe("The most read request units a second, or -1 for no cap."),
        maxWriteRequestUnits: cap.describe("The most write request units a second, or -1 for no cap."),
      }),
    ).describe("Caps on on-demand requests. -1 means none."),
    warmThroughput: block(
      fields({
        readUnitsPerSecond: units.describe("The read units a second that it is ready for."),
        writeUnitsPerSecond: units.describe("The write units a second that it is ready for."),
      }),
    ).describe("The least warm throughput. AWS never lowers it."),
  };
  const index = { name, rangeKey, projectionType, nonKeyAttributes };
  const expiry = text.describe("The attribute that holds each item's expiry, in seconds since 1970.");
  return fields({
    attribute: z.array(fields({ name, type: attributeType })).describe(DESCRIPTIONS.attributes),
    hashKey,
    rangeKey,
    billingMode,
    ...throughput,
    globalSecondaryIndex: z
      .array(fields({ ...index, hashKey, keySchema: indexKeySchema, ...throughput }))
      .describe(DESCRIPTIONS.globalIndexes),
    localSecondaryIndex: z.array(fields(index)).max(5).describe(DESCRIPTIONS.localIndexes),
    streamEnabled,
    streamViewType,
    ttl: block(fields({ enabled, attributeName: expiry })).describe(
      "Expiry of items. Switching it on for an existing table needs consent.",
    ),
    pointInTimeRecovery: block(fields({ enabled, recoveryPeriodInDays: recoveryDays })).describe(DESCRIPTIONS.recovery),
    serverSideEncryption: block(fields({ enabled, ...kmsKeyFields })).describe(DESCRIPTIONS.encryption),
    tableClass,
    deletionProtectionEnabled,
    tags: tagsField,
    replica: z
      .array(replica)
      .describe(
        "Replicas in other regions. Those that others add are left alone, unless evenkeel.dev/exclusive names this field.",
      ),
    globalTableWitness: block(witness).describe("A third region that holds no table, beside one STRONG replica."),
    ...dataSourceFields(block),
  });
}
