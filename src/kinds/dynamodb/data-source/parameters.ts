import * as z from "zod";
import { type Block, choice, fields, text } from "../../../manifests/field-schemas.ts";
import { COMPRESSION_TYPES, type Import, INPUT_FORMATS } from "./spec.ts";

export interface ImportParameters {
  readonly inputFormat?: Import["format"];
  readonly inputCompressionType?: Import["compression"];
  readonly inputFormatOptions?: {
    readonly csv?: { readonly delimiter?: string; readonly headerList?: readonly string[] };
  };
  readonly s3BucketSource?: { readonly bucket?: string; readonly bucketOwner?: string; readonly keyPrefix?: string };
}

export interface DataSourceParameters {
  readonly restoreSourceName?: string;
  readonly restoreSourceTableArn?: string;
  readonly restoreDateTime?: string;
  readonly restoreToLatestTime?: boolean;
  readonly restoreBackupArn?: string;
  readonly importTable?: ImportParameters;
}

type Shape = { [Field in keyof DataSourceParameters]-?: z.ZodType<DataSourceParameters[Field]> };

const AT_CREATION = "It applies at creation only.";

export function dataSourceFields(block: Block): Shape {
  const csv = fields({
    delimiter: text.describe("What separates the values: a comma, semicolon, colon, bar, tab or space."),
    headerList: z.array(z.string()).max(255).describe("The names of the columns, for files that have no header line."),
  });
  const s3BucketSource = fields({
    bucket: text.describe("The bucket's name."),
    bucketOwner: text.describe("The id of the account that owns the bucket."),
    keyPrefix: text.describe("What the key of each object to import starts with."),
  });
  const importTable = fields({
    inputFormat: choice(INPUT_FORMATS).describe("CSV, DYNAMODB_JSON or ION."),
    inputCompressionType: choice(COMPRESSION_TYPES).describe("GZIP, ZSTD or NONE, which is the default."),
    inputFormatOptions: block(fields({ csv: block(csv).describe("For the CSV format.") })).describe(
      "How the files are read.",
    ),
    s3BucketSource: block(s3BucketSource).describe("Where the files are."),
  });
  return {
    restoreSourceName: text.describe(`A table in the same region, to restore from a point in time. ${AT_CREATION}`),
    restoreSourceTableArn: text.describe(`A table in any region, to restore from a point in time. ${AT_CREATION}`),
    restoreDateTime: text.describe("The point in time to restore, such as 2026-03-02T09:30:00Z."),
    restoreToLatestTime: z.boolean().describe("Restores the latest point in time, about five minutes ago."),
    restoreBackupArn: text.describe(`A DynamoDB backup to restore. ${AT_CREATION}`),
    importTable: block(importTable).describe(`Fills the table from files in S3. ${AT_CREATION}`),
  };
}
