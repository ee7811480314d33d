import { readFileSync } from "node:fs";
import { Organizations } from "@aws-sdk/client-organizations";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { SECOND } from "../../../src/model/clock.ts";
import { example } from "../../support/cli.ts";
import { treeOf } from "../../support/organizations.ts";
import { type Bed, hasPulumi, QUIET, withPulumi } from "../support/bed.ts";
import { organization, type Tree } from "../support/programs.ts";

async function rootOf(bed: Bed) {
  if (!bed.sandbox.organization()) await bed.outsider(Organizations, "us-east-1").createOrganization({});
  return bed.sandbox.organization()?.rootId;
}

const accountsOf = ({ sandbox }: Bed) => treeOf(sandbox).filter((line) => line.startsWith("account "));

describe.skipIf(!hasPulumi)("an organization under Pulumi", () => {
  it("goes through preview, up, an edit, drift and destroy", async (test) => {
    const bed = await withPulumi(test, { speed: 20 });
    const root = await rootOf(bed);
    const tree = load(readFileSync(example("organization/tree.yaml"), "utf8")) as Tree;
    const program = () => organization(tree, root);

    expect(await bed.writesOf(() => bed.preview(program))).toEqual([]);
    expect(await bed.writesOf(() => bed.up(program))).toHaveLength(6 + 12);
    expect(accountsOf(bed)).toHaveLength(12);
    expect(accountsOf(bed)).toContain("account /apps/production/shop-prod");
    expect(await bed.writesOf(() => bed.up(program, QUIET))).toEqual([]);
    await bed.refresh("--expect-no-changes");

    tree.playground = { accounts: ["experiments"] };
    tree.platform?.accounts?.push("training");
    expect(await bed.writesOf(() => bed.up(program))).toEqual(["UpdateResource Account"]);
    expect(accountsOf(bed)).toContain("account /platform/training");

    const settled = treeOf(bed.sandbox);
    const unit = { OrganizationalUnitId: bed.resource("playground").id, Name: "renamed" };
    await bed.outsider(Organizations, "us-east-1").updateOrganizationalUnit(unit);
    await bed.refresh();
    expect(await bed.writesOf(() => bed.up(program))).toEqual(["UpdateResource OrganizationalUnit"]);
    expect(treeOf(bed.sandbox)).toEqual(settled);

    await bed.destroy();
    expect(treeOf(bed.sandbox)).toEqual([]);
  });

  it("makes thirty accounts, and sends a create again only if AWS was too busy to take it", async (test) => {
    const bed = await withPulumi(test, { speed: 6, sandbox: { speed: 1 } });
    const root = await rootOf(bed);
    const accounts = Array.from({ length: 30 }, (_, index) => `team-${index}`);
    const from = bed.sandbox.calls.length;
    const writes = await bed.writesOf(() =>
      bed.up(() => organization({ apps: { units: { prod: { accounts } } } }, root)),
    );

    expect(accountsOf(bed)).toEqual(accounts.map((name) => `account /apps/prod/${name}`).sort());
    const creates = writes.filter((write) => write === "CreateResource Account").length;
    const failed = bed.sandbox.cloudRequests().filter(({ status }) => status === "FAILED");
    const refused = failed.filter(({ identifier }) => identifier === undefined);
    expect(creates - refused.length).toBe(30);
    expect(failed.filter(({ errorCode }) => errorCode !== "ResourceConflict" && errorCode !== "Throttling")).toEqual(
      [],
    );
    const calls = bed.sandbox.calls.slice(from);
    const elapsed = Number(calls.at(-1)?.at) - Number(calls.find(({ write }) => write)?.at);
    // That clock follows the real one, so this is a measurement and no assertion.
    await test.annotate(
      `${Math.round(elapsed / SECOND)} s on the sandbox's clock, ${creates} creates. Failed: ${failed.map(({ errorCode }) => errorCode)}`,
    );
  });
});
