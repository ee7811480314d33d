import { HOUR } from "../../src/model/clock.ts";
import { type Extras, ON_DEMAND, table } from "./manifests.ts";
import { Rig } from "./rig.ts";

export const RECOVERABLE = { ...ON_DEMAND, pointInTimeRecovery: { enabled: true } };
export const FROM_LATEST = { restoreSourceName: "orders", restoreToLatestTime: true };
export const FROM_S3 = { importTable: { inputFormat: "ION", s3BucketSource: { bucket: "exports" } } };

/** What AWS gives neither a restored table nor an imported one. */
export const NOT_CARRIED_OVER = {
  tags: { team: "shop" },
  ttl: { enabled: true, attributeName: "expires" },
  pointInTimeRecovery: { enabled: true },
  streamEnabled: true,
  streamViewType: "NEW_IMAGE",
  tableClass: "STANDARD_INFREQUENT_ACCESS",
  deletionProtectionEnabled: true,
};

/** A second object, `copy`, restored from `orders` unless the fields say otherwise. */
export function copy(fields: object = {}, extras: Extras = {}, source: object = FROM_LATEST) {
  return table({ ...ON_DEMAND, ...source, ...fields }, { name: "copy", ...extras });
}

/** A rig in which these manifests have been applied for an hour. */
export async function running(manifests: object[] = [table(RECOVERABLE)], rig = new Rig()) {
  await rig.settle(manifests);
  rig.clock.advance(HOUR);
  return rig;
}
