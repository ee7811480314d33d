import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { CliFolder, example } from "../support/cli.ts";
import { treeOf } from "../support/organizations.ts";
import { illegal, Rig } from "../support/rig.ts";

const LEASES = example("lease-table/infra.ts");
const ORGANIZATION = example("organization/infra.ts");
const synth = async (cli: CliFolder, program: string) => (await cli.ok("synth", "-f", program)).stdout;

describe.concurrent("the example programs", () => {
  it("the lease table names its policies from outputs, settles in one apply, and leaves nothing", async (test) => {
    const [rig, manifests] = [new Rig(), await synth(new CliFolder(test), LEASES)];
    expect(readFileSync(LEASES, "utf8").split("\n").length).toBeLessThan(50);
    expect(illegal((await rig.settle(manifests)).refused)).toEqual([]);
    expect(
      rig.sandbox
        .scalingPolicies()
        .map(({ policy }) => policy.PolicyName)
        .sort(),
    ).toEqual(["Read", "Write"].map((unit) => `DynamoDB${unit}CapacityUtilization:table/leases`));
    expect((await rig.settle(manifests)).writes).toEqual([]);
    await rig.destroy();
    expect([rig.sandbox.tables(), rig.sandbox.scalableTargets(), rig.sandbox.scalingPolicies()]).toEqual([[], [], []]);
  });

  it("the organization makes each account once, in its unit, with no ordering hints", async (test) => {
    const [rig, manifests] = [new Rig(), await synth(new CliFolder(test), ORGANIZATION)];
    const { writes } = await rig.settle(manifests);
    expect([manifests.includes("depends-on"), writes.filter((call) => call === "CreateAccount").length]).toEqual([
      false,
      12,
    ]);
    expect(treeOf(rig.sandbox)).toEqual(
      expect.arrayContaining([
        "account /platform/security/audit",
        "account /apps/staging/shop-staging",
        "account /playground/training",
      ]),
    );
  });

  it.for(["lease-table", "organization"])(
    "%s plans as its manifests do, and each finds the other's work done",
    async (name, test) => {
      const [cli, program] = [new CliFolder(test), example(`${name}/infra.ts`)];
      cli.write("made.yaml", await synth(cli, program));
      const json = async (...args: string[]) => JSON.parse((await cli.ok(...args, "--sandbox", "--json")).stdout);
      const planned = await json("plan", "-f", program);
      expect(await json("plan", "-f", "made.yaml")).toEqual(planned);
      expect((await json("apply", "--yes", "-f", program)).resources.map(({ calls }) => calls)).toEqual(
        planned.resources.map(({ calls }) => calls),
      );
      const piped = await cli.start(
        ["apply", "--yes", "--sandbox", "--json", "-f", "-"],
        (await cli.ok("synth", "--json", "-f", program)).stdout,
      ).ended;
      expect(JSON.parse(piped.stdout).writes).toBe(0);
    },
  );
});
