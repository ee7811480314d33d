// What the samples have found, in a form that does not depend on timing.

import { beforeAll, describe, expect, it } from "vitest";
import { hasPrograms } from "../support/moto.ts";
import { type Bed, startBed } from "../support/rig.ts";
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
});
