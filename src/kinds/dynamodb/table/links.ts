import { indexKeysOf } from "../../appautoscaling/rebuilt-index.ts";
import { capacityKey, scalingResourceId, streamKey, tableKey } from "../../shared/link-keys.ts";
import type { TableSpec } from "./spec.ts";

/** The link keys by which scaling and replicas find a table, whichever kind manages it. */
export function tableLinkKeys(spec: TableSpec, { name, region, billingMode, globalIndexes }: TableSpec): string[] {
  const provisioned = billingMode === "PAY_PER_REQUEST" ? [] : [undefined, ...globalIndexes.map((index) => index.name)];
  return [
    tableKey(region, name),
    ...(spec.stream?.viewType ? [streamKey(region, name, spec.stream.viewType)] : []),
    ...provisioned.map((index) => capacityKey(region, scalingResourceId(name, index))),
    ...(provisioned.length > 0 ? indexKeysOf(spec) : []),
  ];
}
