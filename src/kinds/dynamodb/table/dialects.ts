import type { Dialect } from "../../../manifests/dialect.ts";
import { upjetDialects } from "../../shared/dialects.ts";
import { contribTable, dynamoTable } from "./legacy.ts";
import { type TableParameters, tableFields } from "./parameters.ts";
import { TABLE, type TableSpec } from "./spec.ts";
import { translateTable } from "./translate.ts";

export const tableDialects: readonly Dialect<TableSpec>[] = [
  ...upjetDialects<TableSpec, TableParameters>({
    target: TABLE,
    versions: ["v1beta1", "v1beta2"],
    fields: tableFields,
    translate: translateTable,
  }),
  contribTable,
  dynamoTable,
];
