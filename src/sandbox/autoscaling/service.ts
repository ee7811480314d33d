import type { Service } from "../service.ts";
import { describeScalableTargets, describeScalingPolicies } from "./describe.ts";
import { deleteScalingPolicy, putScalingPolicy } from "./policies.ts";
import { listTagsForResource, tagResource, untagResource } from "./tags.ts";
import { deregisterScalableTarget, registerScalableTarget } from "./targets.ts";

export const autoScaling: Service = {
  RegisterScalableTarget: { write: true, run: registerScalableTarget },
  DeregisterScalableTarget: { write: true, run: deregisterScalableTarget },
  DescribeScalableTargets: { write: false, run: describeScalableTargets },
  PutScalingPolicy: { write: true, run: putScalingPolicy },
  DeleteScalingPolicy: { write: true, run: deleteScalingPolicy },
  DescribeScalingPolicies: { write: false, run: describeScalingPolicies },
  TagResource: { write: true, run: tagResource },
  UntagResource: { write: true, run: untagResource },
  ListTagsForResource: { write: false, run: listTagsForResource },
};
