import * as z from "zod";
import { isRegion } from "../../../aws/region.ts";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { choice, fields, referenceFields, text } from "../../../manifests/field-schemas.ts";
import { referringIn } from "../../../manifests/references.ts";
import type { Neighbours } from "../../../model/links.ts";
import { unservedReference } from "../../shared/dialects.ts";
import { KMS_KEY, kmsKeyFields, tagsField } from "../../shared/fields.ts";
import type { MayIgnoreFields } from "../../shared/ignored-fields.ts";
import { anyWriteScalingKey, replicaKey, tableKey } from "../../shared/link-keys.ts";
import { declaredTags, readTags } from "../../shared/tags.ts";
import { replicaPath } from "../table/fields.ts";
import { DESCRIPTIONS, deletionProtectionEnabled } from "../table/parameters.ts";
import { type ReplicaSpec, TABLE_CLASSES, type TableSpec } from "../table/spec.ts";
import type { SourceName } from "./source.ts";

export const TABLE_REPLICA = "dynamodb.TableReplica";

export interface TableReplicaSpec extends ReplicaSpec, MayIgnoreFields {
  readonly source: SourceName;
  /** The account in `globalTableArn`, if that was given as text. */
  readonly sourceAccount?: string;
}

export const replicaFields = fields({
  globalTableArn: text.describe("The ARN of the table to replicate."),
  ...referenceFields("globalTableArn"),
  ...kmsKeyFields,
  pointInTimeRecovery: z.boolean().describe(DESCRIPTIONS.recovery),
  deletionProtectionEnabled,
  tableClassOverride: choice(TABLE_CLASSES).describe("The class of this replica, where it differs from the table's."),
  tags: tagsField,
});

export type ReplicaParameters = z.infer<typeof replicaFields> & { readonly region: string };

/** A table's name and region are in its manifest, so a reference to it is resolved before it exists. */
function sourceOf(
  declaration: Declaration<ReplicaParameters>,
): Pick<TableReplicaSpec, "source" | "sourceAccount"> | undefined {
  const { merged, externalName, follow, report } = declaration;
  const value = merged.globalTableArn;
  const table = follow("globalTableArn");
  if (table === "invalid") return undefined;
  if (table) return { source: { name: (table.spec as TableSpec).name, region: (table.spec as TableSpec).region } };

  const [, arnRegion, sourceAccount, arnName] =
    /^arn:[\w-]+:dynamodb:([\w-]+):(\d+):table\/([\w.-]+)$/.exec(value ?? "") ?? [];
  const [name, region] = value === undefined ? (externalName?.split(":") ?? []) : [arnName, arnRegion];
  if (name && region && isRegion(region)) return { source: { name, region }, sourceAccount };
  const problem =
    value === undefined
      ? "is required. Give it, or globalTableArnRef, or globalTableArnSelector."
      : "must be a table's ARN: arn:aws:dynamodb:REGION:ACCOUNT:table/NAME";
  report.error(["globalTableArn"], problem);
  return undefined;
}

/** What this stack declares for the source table, if it manages that. */
export function declaredSource({ source }: TableReplicaSpec, neighbours: Neighbours): Partial<TableSpec> {
  return (
    neighbours(tableKey(source.region, source.name)).find(({ disposition }) => disposition === "managed")?.spec ?? {}
  );
}

export function externalNameOf({ name, region }: SourceName): string {
  return `${name}:${region}`;
}

export function translateReplica(
  declaration: Declaration<ReplicaParameters>,
): Translation<TableReplicaSpec> | undefined {
  const { forProvider, merged, externalName, report } = declaration;
  const origin = sourceOf(declaration);
  if (!origin) return undefined;
  const { region } = merged;
  const { source } = origin;
  if (region === source.region) report.error(["region"], "is the table's own. A replica needs another region.");
  if (externalName !== undefined && externalName !== externalNameOf(source)) {
    declaration.reportName(`must be ${externalNameOf(source)}, the table and its region, or be left out`);
  }
  const tags = readTags(merged.tags, report);
  const specOf = (given: ReplicaParameters): TableReplicaSpec => ({
    ...origin,
    region,
    key: given.kmsKeyArn,
    tableClass: given.tableClassOverride,
    recovery: given.pointInTimeRecovery,
    deletionProtection: given.deletionProtectionEnabled,
    tags: declaredTags(tags, given.tags),
  });
  const parent = tableKey(source.region, source.name);
  return {
    spec: specOf(forProvider),
    initial: specOf(merged),
    unresolved: unservedReference("kmsKeyArn", KMS_KEY.kind, referringIn(merged, "kmsKeyArn")),
    links: {
      provides: [tableKey(region, source.name), replicaKey(region, source.name)],
      partOf: [parent],
      after: [anyWriteScalingKey(source.region, source.name)],
      embeddedAs: { key: parent, field: replicaPath(region) },
    },
  };
}
