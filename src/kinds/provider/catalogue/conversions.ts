// The fields of old versions that the provider now has in another shape. Where a manifest has both, the newer field wins.

import { fillGaps } from "../../../manifests/init-provider.ts";
import type { Json, JsonObject } from "../../../model/json.ts";
import { listIn, objectIn } from "../compare/fields.ts";

/** Takes the old field's value, and the other arguments of its block. Both are in the provider's names. */
type Conversion = (value: Json, others: JsonObject) => JsonObject;

const under = (others: JsonObject, converted: JsonObject): JsonObject => fillGaps(others, converted) as JsonObject;

function groupTags(tags: Json, others: JsonObject): JsonObject {
  const current = listIn(others.tag).map(objectIn);
  const old = listIn(tags)
    .map(objectIn)
    .filter(({ key }) => !current.some((tag) => tag.key === key))
    .map(({ key, value = "", propagate_at_launch: text }) => ({
      key,
      value,
      propagate_at_launch: /^(1|t|true)$/i.test(String(text)),
    }));
  return old.length === 0 ? others : { ...others, tag: [...current, ...old] };
}

/** By the kind, and then by the old field's Terraform name. */
export const CONVERSIONS: Readonly<Record<string, Readonly<Record<string, Conversion>>>> = {
  "autoscaling.AutoscalingGroup": { tags: groupTags },
  "elasticache.ReplicationGroup": { cluster_mode: (blocks, others) => under(others, objectIn(listIn(blocks)[0])) },
  "kafka.Cluster": {
    ebs_volume_size: (size, others) =>
      size ? under(others, { storage_info: [{ ebs_storage_info: [{ volume_size: size }] }] }) : others,
  },
};
