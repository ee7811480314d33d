import * as z from "zod";
import { isRegion } from "../../../aws/region.ts";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { choice, fields, objectRef, objectSelector, stringMap, text } from "../../../manifests/field-schemas.ts";
import type { Neighbours } from "../../../model/links.ts";
import { unservedReference, upjetDialects } from "../../shared/dialects.ts";
import { type MayIgnoreFields, recordingIgnored } from "../../shared/ignored-fields.ts";
import { anyWriteScalingKey, replicaKey, tableKey } from "../../shared/link-keys.ts";
import { declaredTags, readTags } from "../../shared/tags.ts";
import { replicaPath } from "../table/fields.ts";
import { type ReplicaSpec, TABLE, TABLE_CLASSES, type TableSpec } from "../table/spec.ts";
import type { SourceName } from "./source.ts";

export const TABLE_REPLICA = "dynamodb.TableReplica";

export interface TableReplicaSpec extends ReplicaSpec, MayIgnoreFields {
  readonly source: SourceName;
  /** The account in `globalTableArn`, if that was given as text. */
  readonly sourceAccount?: string;
}

const replicaFields = fields({
  globalTableArn: text,
  globalTableArnRef: objectRef,
  globalTableArnSelector: objectSelector,
  kmsKeyArn: text,
  kmsKeyArnRef: objectRef,
  kmsKeyArnSelector: objectSelector,
  pointInTimeRecovery: z.boolean(),
  deletionProtectionEnabled: z.boolean(),
  tableClassOverride: choice(TABLE_CLASSES),
  tags: stringMap,
});

type Parameters = z.infer<typeof replicaFields> & { readonly region: string };

/** A table's name and region are in its manifest, so a reference to it is resolved before it exists. */
function sourceOf(
  declaration: Declaration<Parameters>,
): Pick<TableReplicaSpec, "source" | "sourceAccount"> | undefined {
  const { merged, externalName, follow, report } = declaration;
  const { globalTableArn: value, globalTableArnRef: ref, globalTableArnSelector: selector } = merged;
  const table = follow("globalTableArn", TABLE, { value, ref, selector });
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

function translate(declaration: Declaration<Parameters>): Translation<TableReplicaSpec> | undefined {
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
  const specOf = (given: Parameters): TableReplicaSpec => ({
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
    unresolved: unservedReference("kmsKeyArn", "kms.Key", {
      value: merged.kmsKeyArn,
      ref: merged.kmsKeyArnRef,
      selector: merged.kmsKeyArnSelector,
    }),
    links: {
      provides: [tableKey(region, source.name), replicaKey(region, source.name)],
      partOf: [parent],
      after: [anyWriteScalingKey(source.region, source.name)],
      embeddedAs: { key: parent, field: replicaPath(region) },
    },
  };
}

export const tableReplicaDialects = upjetDialects<TableReplicaSpec, Parameters>({
  target: TABLE_REPLICA,
  versions: ["v1beta1"],
  fields: () => replicaFields,
  translate: recordingIgnored(translate),
});
