// The one run of the real `pulumi` in `npm test`. `npm run test:pulumi` runs the suites beside it.

import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { expect, it } from "vitest";
import { REGION } from "../../support/cli.ts";
import { hasPulumi, QUIET, withPulumi } from "../support/bed.ts";
import { leaseTable } from "../support/programs.ts";

it.skipIf(!hasPulumi)("Pulumi takes a lease table through preview, up, an edit, drift and destroy", async (test) => {
  const bed = await withPulumi(test);
  const { sandbox, writesOf } = bed;
  const leases = () => sandbox.table(REGION, "leases");

  const preview = await bed.preview(leaseTable);
  expect(preview).toContain("6 to create");
  expect(preview).not.toMatch(/warning/);
  expect(sandbox.calls.filter(({ write }) => write)).toEqual([]);

  expect((await writesOf(() => bed.up(leaseTable))).sort()).toEqual(
    ["ScalableTarget", "ScalableTarget", "ScalingPolicy", "ScalingPolicy", "Table"].map(
      (type) => `CreateResource ${type}`,
    ),
  );
  expect(sandbox.scalingPolicies()).toHaveLength(2);
  expect(bed.resource("leases").outputs.arn).toBe(leases()?.description.TableArn);
  expect(await writesOf(() => bed.up(leaseTable, QUIET))).toEqual([]);

  // The autoscaler's capacity is no drift, and an update leaves it alone. A new runner has none of our files.
  expect(sandbox.scale(REGION, "table/leases", "dynamodb:table:ReadCapacityUnits", 20)).toBe(true);
  bed.removeOurFiles();
  await bed.refresh();
  const edited = () => leaseTable({ maxCapacity: 60, team: "data" });
  expect((await writesOf(() => bed.up(edited))).sort()).toEqual(
    ["ScalableTarget", "ScalableTarget", "Table"].map((type) => `UpdateResource ${type}`),
  );
  expect(leases()?.description).toMatchObject({ ProvisionedThroughput: { ReadCapacityUnits: 20 } });
  expect(sandbox.scalableTargets().map(({ target }) => target.MaxCapacity)).toEqual([60, 60]);

  const outsider = bed.outsider(DynamoDB);
  const ResourceArn = String(leases()?.description.TableArn);
  const tags = [
    { Key: "team", Value: "other" },
    { Key: "audit", Value: "yes" },
  ];
  await outsider.tagResource({ ResourceArn, Tags: tags });
  expect(await writesOf(bed.refresh)).toEqual([]);
  expect(await writesOf(() => bed.up(edited))).toEqual(["UpdateResource Table"]);
  expect(leases()?.tags).toMatchObject({ team: "data", audit: "yes" });

  bed.removeOurFiles();
  await bed.destroy();
  expect([sandbox.tables(), sandbox.scalableTargets(), sandbox.scalingPolicies()]).toEqual([[], [], []]);
  expect(bed.resources()).toEqual([]);
  await bed.pluginsEnded();
});
