import { object } from "../../support/rig.ts";
import { each, listed, oneSubnet, part, ref, retag, stageOf, tagged } from "../network.ts";
import type { Context, Sample } from "../samples.ts";

/** Its key is 32 zero bytes. */
const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`;
const IMAGE = "ami-0123456789abcdef0";

const volume = ({ region }: Context) => ({ availabilityZone: `${region}a`, size: 8, type: "gp2" });

const scaling = async ({ outsider }: Context, action: string, list: string, parameters: Record<string, string>) =>
  listed(await outsider.query("autoscaling", action, { Version: "2011-01-01", ...parameters }), list);

const scalingGroup = (context: Context) => ({
  region: context.region,
  minSize: 0,
  maxSize: 2,
  availabilityZones: [`${context.region}a`],
  launchTemplate: [{ idRef: ref(context, "template"), version: "$Latest" }],
});
/** moto never shows a change in a template's tags, so it is no sample, and adoption must not give it an owner tag. */
const launchTemplate = (context: Context) =>
  object(
    "ec2.LaunchTemplate",
    ref(context, "template").name,
    { region: context.region, name: context.name, imageId: IMAGE, instanceType: "t3.small" },
    { spec: { managementPolicies: ["Observe", "Create", "Delete"] } },
  );
const inGroup = (context: Context) => ({ region: context.region, autoscalingGroupNameRef: ref(context, "group") });
const withGroup = (context: Context) => [
  launchTemplate(context),
  object("autoscaling.AutoscalingGroup", ref(context, "group").name, scalingGroup(context)),
];

export const samples: Sample[] = [
  {
    kind: "ec2.KeyPair",
    fields: (context) => ({ ...tagged(context), publicKey: PUBLIC_KEY }),
    change: retag,
    read: each("DescribeKeyPairs", "keySet"),
    kills: true,
  },
  {
    kind: "ec2.EBSVolume",
    fields: (context) => ({ ...tagged(context), ...volume(context) }),
    change: retag,
    read: each("DescribeVolumes", "volumeSet"),
    idFromAws: true,
  },
  {
    kind: "ec2.EBSSnapshot",
    needs: (context) => [part(context, "ec2.EBSVolume", "volume", volume(context))],
    fields: (context) => ({ ...tagged(context), volumeIdRef: ref(context, "volume"), description: "nightly" }),
    change: retag,
    read: each("DescribeSnapshots", "snapshotSet"),
    idFromAws: true,
  },
  {
    kind: "ec2.Instance",
    needs: oneSubnet,
    fields: (context) => ({ ...tagged(context), ami: IMAGE, instanceType: "t3.small", subnetIdRef: ref(context, "a") }),
    change: retag,
    read: async ({ outsider, name }) => {
      const filter = { "Filter.1.Name": "tag:sample", "Filter.1.Value.1": name };
      return listed(await outsider.query("ec2", "DescribeInstances", filter), "reservationSet")
        .flatMap((reservation) => listed(reservation, "instancesSet"))
        .filter(({ instanceState }) => !/terminated/.test(JSON.stringify(instanceState)))
        .map(stageOf);
    },
    idFromAws: true,
  },
  {
    kind: "autoscaling.AutoscalingGroup",
    needs: (context) => [launchTemplate(context)],
    fields: scalingGroup,
    change: () => ({ maxSize: 5 }),
    read: async (context) => {
      const named = { "AutoScalingGroupNames.member.1": context.name };
      const groups = await scaling(context, "DescribeAutoScalingGroups", "AutoScalingGroups", named);
      return groups.map(({ MaxSize }) => MaxSize);
    },
  },
  {
    kind: "autoscaling.Policy",
    needs: withGroup,
    fields: (context) => ({ ...inGroup(context), adjustmentType: "ChangeInCapacity", scalingAdjustment: 1 }),
    // No change: moto gives every policy an empty predictive configuration, which an update would send back.
    read: async (context) => {
      const named = { AutoScalingGroupName: ref(context, "group").name };
      return (await scaling(context, "DescribePolicies", "ScalingPolicies", named)).map((one) => one.ScalingAdjustment);
    },
  },
  {
    kind: "autoscaling.Schedule",
    needs: withGroup,
    fields: (context) => ({ ...inGroup(context), recurrence: "0 6 * * *", minSize: 0, maxSize: 2, desiredCapacity: 1 }),
    change: () => ({ recurrence: "0 9 * * *" }),
    read: async (context) => {
      const named = { AutoScalingGroupName: ref(context, "group").name };
      const actions = await scaling(context, "DescribeScheduledActions", "ScheduledUpdateGroupActions", named);
      return actions.map(({ Recurrence }) => Recurrence);
    },
  },
];
