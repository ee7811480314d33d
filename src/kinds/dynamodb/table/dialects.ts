import type { z } from "zod";
import type { Dialect, Family } from "../../../manifests/dialect.ts";
import { type Block, listBlock, mappingBlock } from "../../../manifests/field-schemas.ts";
import { region } from "../../shared/region.ts";
import { TABLE } from "./kind.ts";
import { contribTable, dynamoTable } from "./legacy.ts";
import { type TableParameters, tableFields } from "./parameters.ts";
import type { TableSpec } from "./spec.ts";
import { translateTable } from "./translate.ts";

function modern(apiVersion: string, family: Family, block: Block): Dialect<TableSpec, TableParameters> {
  const initialParameters = tableFields(block);
  const parameters = initialParameters.extend({ region }) as z.ZodType as z.ZodType<TableParameters>;
  return { target: TABLE, apiVersion, kind: "Table", family, parameters, initialParameters, translate: translateTable };
}

export const tableDialects: readonly Dialect<TableSpec>[] = [
  modern("dynamodb.evenkeel.dev/v1beta1", "evenkeel", mappingBlock),
  modern("dynamodb.aws.upbound.io/v1beta1", "upjet", listBlock),
  modern("dynamodb.aws.upbound.io/v1beta2", "upjet", mappingBlock),
  modern("dynamodb.aws.m.upbound.io/v1beta1", "upjet-namespaced", mappingBlock),
  contribTable,
  dynamoTable,
];
