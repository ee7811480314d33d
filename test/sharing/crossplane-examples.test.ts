import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import { illegal, Rig } from "../support/rig.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

const root = findThirdPartyData("crossplane-examples");
const names = root ? readdirSync(root, { recursive: true, encoding: "utf8" }) : [];
const files = names
  .filter((name) => /(dynamo|appautoscaling).*\.yaml$/.test(name))
  .map((name) => ({ name, text: readFileSync(join(root ?? "", name), "utf8") }));
const needsKey = ({ text }: { text: string }) => text.includes("kmsKeyArnSelector");

describe.skipIf(!root)("Crossplane's own DynamoDB and autoscaling files", () => {
  it("are found", () => {
    expect(files.length).toBeGreaterThanOrEqual(12);
  });

  it.for(files.filter((file) => !needsKey(file)))(
    "settle, stay quiet, and are destroyed whole: $name",
    async ({ text }) => {
      const rig = new Rig();
      expect(illegal((await rig.settle(text)).refused)).toEqual([]);
      expect(
        rig.sandbox.tables().length + rig.sandbox.scalableTargets().length + rig.sandbox.scalingPolicies().length,
      ).toBe(text.match(/^kind:/gm)?.length);
      rig.clock.advance(DAY);
      expect((await rig.settle(text)).calls.filter((call) => call.write)).toEqual([]);
      await rig.destroy();
      expect([rig.sandbox.tables(), rig.sandbox.scalableTargets()]).toEqual([[], []]);
    },
  );

  it.for(files.filter(needsKey))("make nothing without their KMS key, and say so: $name", async ({ text }) => {
    const run = await new Rig().apply(text);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("kms.Key")]);
  });
});
