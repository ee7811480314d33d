// Where a new table's items come from. Like a PersistentVolumeClaim's data source, it applies at creation only.

export const INPUT_FORMATS = ["CSV", "DYNAMODB_JSON", "ION"] as const;
export const COMPRESSION_TYPES = ["GZIP", "ZSTD", "NONE"] as const;

/** `table` and `region` are those of the table that the data was in. */
export type Restore = { readonly table: string; readonly region: string } & (
  | { readonly type: "backup"; readonly arn: string }
  /** Without a time, the latest that can be restored. */
  | { readonly type: "pointInTime"; readonly arn?: string; readonly time?: string }
);

export type Import = {
  readonly type: "import";
  readonly bucket: string;
  readonly bucketOwner?: string;
  readonly keyPrefix?: string;
  readonly format?: (typeof INPUT_FORMATS)[number];
  readonly compression?: (typeof COMPRESSION_TYPES)[number];
  readonly delimiter?: string;
  readonly headers?: readonly string[];
};

export type DataSource = Restore | Import;

/** The field of the manifest that names it. */
export function fieldOf(source: DataSource): string {
  if (source.type === "pointInTime") return source.arn === undefined ? "restoreSourceName" : "restoreSourceTableArn";
  return source.type === "backup" ? "restoreBackupArn" : "importTable";
}

export function describeSource(source: DataSource): string {
  if (source.type === "import") return `s3://${source.bucket}/${source.keyPrefix ?? ""}`;
  if (source.type === "backup") return `the backup ${source.arn}`;
  return `table ${source.table} as of ${source.time ?? "its latest restorable time"}`;
}
