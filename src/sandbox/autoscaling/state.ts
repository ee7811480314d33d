import { type Infer, integer, list, number, struct, text } from "../shape.ts";
import { laggingMapShape } from "./lagging-map.ts";
import { policyConfigurations, policyType, suspendedState, tags, targetMembers, targetRequest } from "./requests.ts";

const target = struct(
  {
    wire: struct({
      ...targetMembers,
      MinCapacity: integer(),
      MaxCapacity: integer(),
      RoleARN: text(),
      CreationTime: number,
      SuspendedState: suspendedState,
      ScalableTargetARN: text(),
    }),
    tags,
  },
  {
    /** S7: the table that it acts on, which a later one of the same name is not. */
    tableId: text(),
    /** S7: when it, or a policy on it, was last sent. It does not act on an index that was built later. */
    armedAt: number,
  },
);

const policy = struct(
  {
    ...targetMembers,
    PolicyName: text(),
    PolicyARN: text(),
    PolicyType: policyType,
    CreationTime: number,
    Alarms: list(struct({ AlarmName: text(), AlarmARN: text() })),
  },
  policyConfigurations,
);

/** The targets and policies of one account in one region. */
const scalingRegion = struct({
  account: text(),
  region: text(),
  targets: laggingMapShape(target),
  policies: laggingMapShape(policy),
  /** The key in `targets` of each target's ARN. */
  arns: laggingMapShape(text()),
});

/** S3: something the autoscaler will do. It pulls capacity into range, or else puts `restore` back. */
const adjustment = struct(
  { at: number, account: text(), region: text(), target: targetRequest },
  { restore: integer() },
);

export const autoScalingShape = struct({
  regions: list(scalingRegion),
  /** Soonest first. */
  adjustments: list(adjustment),
});

export type Target = Infer<typeof target>;
export type Policy = Infer<typeof policy>;
export type ScalingRegion = Infer<typeof scalingRegion>;
export type Adjustment = Infer<typeof adjustment>;
export type AutoScaling = Infer<typeof autoScalingShape>;
