// What the samples have found, in a form that does not depend on timing.

import { beforeAll, describe, expect, it } from "vitest";
import { hasPrograms } from "../support/moto.ts";
import { type Bed, object, startBed } from "../support/rig.ts";
import { policyOf, role } from "../support/samples.ts";

let bed: Bed;

beforeAll(async () => {
  if (!hasPrograms) return undefined;
  bed = await startBed();
  return bed.stop;
});

describe.skipIf(!hasPrograms).concurrent("a provider-backed resource", () => {
  it("is read again when one of its parts is deleted during the read", async () => {
    const rig = bed.rig();
    const policy = { RoleName: rig.name, PolicyName: "theirs" };
    const PolicyDocument = policyOf({ Action: "s3:GetObject", Resource: "*" });
    await rig.settle([role(rig.name)]);
    await rig.outsider.query("iam", "PutRolePolicy", { ...policy, PolicyDocument });
    rig.inject(async ({ action }) => {
      if (action === "GetRolePolicy") await rig.outsider.query("iam", "DeleteRolePolicy", policy);
      return undefined;
    });
    const { calls, writes } = await rig.settle([role(rig.name)]);
    expect(calls.filter(({ status }) => status === 404).map(({ action }) => action)).toEqual(["GetRolePolicy"]);
    expect(writes).toEqual([]);
  });

  it("is adopted without a rewrite of a document that AWS formats in its own way", async () => {
    const rig = bed.rig();
    const { region, name, outsider } = rig;
    const deadLetterTargetArn = `arn:aws:sqs:${region}:123456789012:dead`;
    const Attributes = { RedrivePolicy: JSON.stringify({ deadLetterTargetArn, maxReceiveCount: 3 }) };
    await outsider.json("sqs", "AmazonSQS.CreateQueue", { QueueName: "dead" });
    await outsider.json("sqs", "AmazonSQS.CreateQueue", { QueueName: name, Attributes });
    const { writes } = await rig.settle([object("sqs.Queue", name, { region, name })], { adopt: "*" });
    expect(writes).toEqual(["TagQueue"]);
  });
});
