import * as z from "zod";
import { choice, fields, text } from "../../../manifests/field-schemas.ts";
import { kmsKeyFields, tagsField } from "../../shared/fields.ts";
import { region } from "../../shared/region.ts";
import {
  attributeType,
  billingMode,
  DESCRIPTIONS,
  deletionProtectionEnabled,
  enabled,
  keySchema,
  nonKeyAttributes,
  projectionType,
  readCapacity,
  streamEnabled,
  streamViewType,
  tableClass,
  writeCapacity,
} from "./parameters.ts";

// `forProvider` as the two tables of the community provider have it. They follow the shape of AWS's API.

const provisionedThroughput = fields({ readCapacityUnits: readCapacity, writeCapacityUnits: writeCapacity }).describe(
  "Provisioned capacity.",
);
const sseType = choice(["KMS"]).describe("The type of encryption: KMS.");
const [tagKey, tagValue] = [z.string().describe("Its key."), z.string().describe("Its value.")];
const TAGS = tagsField.description ?? "";
const PROJECTION = "Which attributes the index holds.";
const STREAM = "The table's stream.";

const sharedFields = {
  attributeDefinitions: z
    .array(fields({ attributeName: text.describe("The attribute's name."), attributeType }))
    .describe(DESCRIPTIONS.attributes),
  keySchema: keySchema.describe("The table's keys. Changing them makes a new table."),
  provisionedThroughput,
  tags: z.array(z.strictObject({ key: tagKey, value: tagValue.optional() })).describe(TAGS),
};
const tableIndex = {
  indexName: text.describe("The index's name."),
  keySchema: keySchema.describe("The index's keys."),
  projection: fields({ projectionType, nonKeyAttributes }).describe(PROJECTION),
};
// Here `keyType` is the list of projected attributes.
const dynamoTableIndex = {
  ...tableIndex,
  projection: fields({ projectionType, keyType: nonKeyAttributes }).describe(PROJECTION),
};

export const tableParameters = fields({
  ...sharedFields,
  globalSecondaryIndexes: z
    .array(fields({ ...tableIndex, provisionedThroughput }))
    .describe(DESCRIPTIONS.globalIndexes),
  localSecondaryIndexes: z.array(fields(tableIndex)).max(5).describe(DESCRIPTIONS.localIndexes),
  billingMode,
  tableClass,
  deletionProtectionEnabled,
  pointInTimeRecoveryEnabled: z.boolean().describe(DESCRIPTIONS.recovery),
  sseSpecification: fields({ enabled, sseType, kmsMasterKeyID: kmsKeyFields.kmsKeyArn }).describe(
    DESCRIPTIONS.encryption,
  ),
  streamSpecification: fields({ streamEnabled, streamViewType }).describe(STREAM),
}).extend({ region });

export const dynamoTableParameters = fields({
  ...sharedFields,
  globalSecondaryIndexes: z
    .array(fields({ ...dynamoTableIndex, provisionedThroughput }))
    .describe(DESCRIPTIONS.globalIndexes),
  localSecondaryIndexes: z.array(fields(dynamoTableIndex)).max(5).describe(DESCRIPTIONS.localIndexes),
  // The schema has `tag`, and the provider's own example has `tags`.
  tag: z.array(z.strictObject({ tag: tagKey, value: tagValue })).describe(TAGS),
  sseSpecification: fields({ enabled, SSEType: sseType, kmsMasterKeyId: kmsKeyFields.kmsKeyArn }).describe(
    DESCRIPTIONS.encryption,
  ),
  streamSpecification: fields({ streamEnabled, StreamViewType: streamViewType }).describe(STREAM),
}).extend({ region });
