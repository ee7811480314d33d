import * as z from "zod";
import type { Report } from "../../../manifests/dialect.ts";
import { isEmpty } from "../../../manifests/field-schemas.ts";
import { isKnown } from "../../../model/values.ts";
import type { TableParameters } from "../table/parameters.ts";
import { isValidName, NAME_RULE } from "../table/validate.ts";
import type { ImportParameters } from "./parameters.ts";
import type { DataSource, Import, Restore } from "./spec.ts";

const SOURCES = ["restoreSourceName", "restoreSourceTableArn", "restoreBackupArn", "importTable"] as const;
const TIMES = ["restoreDateTime", "restoreToLatestTime"] as const;

const ARNS = {
  restoreSourceTableArn: { ending: "", form: "a table's ARN: arn:aws:dynamodb:REGION:ACCOUNT:table/NAME" },
  restoreBackupArn: {
    ending: "/backup/[\\w-]+",
    form: "a DynamoDB backup's ARN: arn:aws:dynamodb:REGION:ACCOUNT:table/NAME/backup/ID. Restore a recovery point of AWS Backup there, and adopt the table.",
  },
};

function tableIn(
  arn: string,
  field: keyof typeof ARNS,
  home: string,
  report: Report,
): Pick<Restore, "table" | "region"> {
  const { ending, form } = ARNS[field];
  const [, region, table] =
    new RegExp(`^arn:[\\w-]+:dynamodb:([\\w-]+):\\d{12}:table/([\\w.-]+)${ending}$`).exec(arn) ?? [];
  if (!table && isKnown(arn)) report.error([field], `must be ${form}`);
  return { table: table ?? arn, region: region ?? home };
}

function checkTime(
  { restoreDateTime: time, restoreToLatestTime }: TableParameters,
  field: string,
  report: Report,
): void {
  if (time === undefined && !restoreToLatestTime)
    report.error([field], "needs a point in time. Set restoreDateTime, or restoreToLatestTime: true.");
  if (time !== undefined && restoreToLatestTime)
    report.error(["restoreToLatestTime"], "conflicts with restoreDateTime. Remove one of them.");
  if (time !== undefined && isKnown(time) && !z.iso.datetime({ offset: true }).safeParse(time).success)
    report.error(["restoreDateTime"], "must be a time with seconds and a zone, such as 2026-03-02T09:30:00Z");
}

function restoreOf(table: TableParameters, report: Report): Restore {
  const { region, restoreSourceName: name = "", restoreSourceTableArn: arn, restoreBackupArn } = table;
  if (restoreBackupArn !== undefined)
    return { type: "backup", arn: restoreBackupArn, ...tableIn(restoreBackupArn, "restoreBackupArn", region, report) };
  checkTime(table, arn === undefined ? "restoreSourceName" : "restoreSourceTableArn", report);
  if (arn === undefined && isKnown(name) && !isValidName(name))
    report.error(["restoreSourceName"], `${NAME_RULE}. For an ARN, use restoreSourceTableArn.`);
  const source = arn === undefined ? { table: name, region } : tableIn(arn, "restoreSourceTableArn", region, report);
  return { type: "pointInTime", arn, time: table.restoreDateTime, ...source };
}

function importOf(given: ImportParameters, report: Report): Import {
  const { inputFormat: format, inputCompressionType: compression, inputFormatOptions, s3BucketSource } = given;
  const { bucket = "", bucketOwner, keyPrefix } = s3BucketSource ?? {};
  const { delimiter, headerList } = inputFormatOptions?.csv ?? {};
  const error = (path: string, message: string): void => report.error(["importTable", ...path.split(".")], message);
  const breaks = (value: string | undefined, rule: RegExp): boolean =>
    value !== undefined && isKnown(value) && !rule.test(value);
  if (format === undefined) error("inputFormat", "is required: one of CSV, DYNAMODB_JSON, ION");
  else if (format !== "CSV" && !isEmpty(inputFormatOptions))
    error("inputFormatOptions", "needs inputFormat CSV. Change that, or remove this.");
  if (bucket === "") error("s3BucketSource.bucket", "is required");
  else if (breaks(bucket, /^[\w.-]+$/))
    error("s3BucketSource.bucket", "must be a bucket's name, without s3:// or a path");
  if (breaks(bucketOwner, /^\d{12}$/)) error("s3BucketSource.bucketOwner", "must be an account id of 12 digits");
  if (breaks(delimiter, /^[,;:|\t ]$/))
    error("inputFormatOptions.csv.delimiter", "must be one comma, semicolon, colon, bar, tab or space");
  const headers = headerList?.length ? headerList : undefined;
  return { type: "import", bucket, bucketOwner, keyPrefix, format, compression, delimiter, headers };
}

/** What the rest of the manifest must have, or must not have, beside this source. */
function checkFit(source: DataSource, table: TableParameters, report: Report): void {
  if (source.type === "import") {
    if (table.localSecondaryIndex?.length)
      report.error(["localSecondaryIndex"], "conflicts with importTable: AWS imports no table with local indexes");
    return;
  }
  if (source.region !== table.region && table.serverSideEncryption?.enabled === undefined) {
    report.error(
      ["serverSideEncryption", "enabled"],
      `is required, since a key in ${source.region} cannot be used here. Set it to false for the key that AWS owns.`,
    );
  }
  const hasKeys = table.globalSecondaryIndex?.some(({ hashKey, keySchema }) => hashKey || keySchema?.length);
  if (hasKeys && !table.attribute?.length)
    report.error(["attribute"], "is required for the keys of a global index, which the source may lack");
}

export function asksForRestore(table: TableParameters): boolean {
  return SOURCES.some((field) => field !== "importTable" && table[field] !== undefined);
}

/** Reports the fields that conflict. It is given `forProvider` with `initProvider` merged in. */
export function readDataSource(table: TableParameters, report: Report): DataSource | undefined {
  const [field, ...others] = SOURCES.filter((name) => !isEmpty(table[name]));
  for (const other of others) report.error([other], `conflicts with ${field}. A table has one source, so remove one.`);
  if (field !== "restoreSourceName" && field !== "restoreSourceTableArn") {
    for (const time of TIMES.filter((name) => table[name]))
      report.error([time], "needs restoreSourceName or restoreSourceTableArn. Set one of them, or remove this.");
  }
  if (field === undefined || others.length > 0) return undefined;
  const source = field === "importTable" ? importOf(table.importTable ?? {}, report) : restoreOf(table, report);
  checkFit(source, table, report);
  return source;
}
