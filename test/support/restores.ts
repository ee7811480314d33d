import { HOUR } from "../../src/model/clock.ts";
import { type Extras, manifest, ON_DEMAND, policy, replica, table, target } from "./manifests.ts";
import { REGION, Rig } from "./rig.ts";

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

export const outputOf = (path: string) => `\${ref:table/orders#${path}}`;

export const pointedAt = (name: string): Extras => ({ annotations: { "crossplane.io/external-name": name } });

/** A provisioned table with write scaling, a replica, and a consumer of its stream, all of which refer to it. */
export function service(fields: object = {}, extras: Extras = {}) {
  const stream = { streamEnabled: true, streamViewType: "NEW_AND_OLD_IMAGES" };
  const desiredState = { FunctionName: "orders", EventSourceArn: outputOf("streamArn"), StartingPosition: "LATEST" };
  const mapping = { region: REGION, typeName: "AWS::Lambda::EventSourceMapping", desiredState };
  return [
    table({ readCapacity: 1, writeCapacity: 1, pointInTimeRecovery: { enabled: true }, ...stream, ...fields }, extras),
    target("Write", undefined, { resourceId: `table/${outputOf("id")}` }),
    policy("Write"),
    replica("us-east-1"),
    manifest("cloudcontrol.evenkeel.dev/v1beta1", "Resource", mapping, { name: "consumer" }),
  ].map((one) => ({ ...one, apiVersion: one.apiVersion.replace(/\.aws\..*/, ".evenkeel.dev/v1beta1") }));
}

/** A rig in which these manifests have been applied for an hour. */
export async function running(manifests: object[] = [table(RECOVERABLE)], rig = new Rig()) {
  await rig.settle(manifests);
  rig.clock.advance(HOUR);
  return rig;
}
