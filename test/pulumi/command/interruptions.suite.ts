import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Call, Fault } from "../../../src/sandbox/index.ts";
import { withStateTable } from "../../stores/dynalite.ts";
import { eventually } from "../../support/cli.ts";
import { aws, type Bed, hasPulumi, type Program, QUIET, withPulumi } from "../support/bed.ts";
import { table, VPC, vpc } from "../support/programs.ts";

/** Writes take time, so that an interruption finds them in progress. */
const SLOW = { speed: 2, sandbox: { speed: 10 } };

/** A resource that AWS names, one with an automatic name, and a policy, which takes no tags. */
function estate(cidrBlock: string, readCapacityUnits: number): Program {
  return () => {
    const network = vpc("main", { cidrBlock });
    const provisionedThroughput = { readCapacityUnits, writeCapacityUnits: 1 };
    const orders = table("orders", { provisionedThroughput }, { dependsOn: [network] });
    const scaled = { serviceNamespace: "dynamodb", scalableDimension: "dynamodb:table:WriteCapacityUnits" };
    const resourceId = orders.id.apply((id: string) => `table/${id}`);
    const range = { minCapacity: 1, maxCapacity: 5 };
    const target = new aws.applicationautoscaling.ScalableTarget("target", { ...scaled, ...range, resourceId });
    new aws.applicationautoscaling.ScalingPolicy("policy", {
      ...scaled,
      resourceId: target.resourceId,
      policyType: "TargetTrackingScaling",
      targetTrackingScalingPolicyConfiguration: {
        predefinedMetricSpecification: { predefinedMetricType: "DynamoDBWriteCapacityUtilization" },
        targetValue: 70,
      },
    });
  };
}

interface Interruption {
  readonly name: string;
  readonly effect?: Fault["effect"];
  act(bed: Bed): void;
}

const KILL: Interruption = { name: "kill -9 after", effect: "lose-reply", act: (bed) => bed.kill() };
const CANCEL: Interruption = {
  name: "Ctrl-C at",
  act(bed) {
    // On Windows, and under some runners, the plugin gets the signal too.
    for (const pid of bed.plugins()) process.kill(pid, "SIGINT");
    bed.signalPulumi("SIGINT");
  },
};
const PULUMI_KILLED: Interruption = { name: "kill -9 of Pulumi alone at", act: (bed) => bed.signalPulumi("SIGKILL") };
const INTERRUPTIONS: Interruption[] = [
  KILL,
  { name: "kill -9 before", effect: "drop", act: (bed) => bed.kill() },
  PULUMI_KILLED,
  CANCEL,
];

/** Runs `up` once, and interrupts it at the first write that is not in `seen`. Says whether there was one. */
async function interruptedUp(bed: Bed, program: Program, { act, effect }: Interruption, seen = new Set<string>()) {
  const before = seen.size;
  const when = ({ write, action, input }: Call) => {
    const key = `${action} ${input.TypeName}`;
    if (!write || seen.size > before || seen.has(key)) return false;
    seen.add(key);
    act(bed);
    return effect !== undefined;
  };
  const removeFault = bed.sandbox.addFault({ match: { when }, effect: effect ?? "drop" });
  await bed.up(program).catch((error) => (seen.size > before ? undefined : Promise.reject(error)));
  removeFault();
  await bed.pluginsEnded();
  if (seen.size === before) return false;
  // This is all that `pulumi cancel` does to a state in files, and is quicker.
  rmSync(join(bed.cli.folder, ".pulumi/locks"), { recursive: true, force: true });
  return true;
}

const networks = (bed: Bed) => bed.sandbox.cloudResources(VPC).map(({ identifier }) => identifier);
const counts = ({ sandbox }: Bed) =>
  [sandbox.cloudResources(VPC), sandbox.tables(), sandbox.scalableTargets(), sandbox.scalingPolicies()].map(
    ({ length }) => length,
  );

// Not concurrent: the SDK blames each unhandled error of a killed run on every program that runs in the process.
describe.skipIf(!hasPulumi)("an interrupted pulumi up", () => {
  it.for(INTERRUPTIONS)("leaves no duplicate and no orphan after $name each write", async (interruption, test) => {
    const bed = await withPulumi(test, SLOW);
    async function converge(program: Program) {
      const seen = new Set<string>();
      while (await interruptedUp(bed, program, interruption, seen));
      return seen.size;
    }

    expect(await converge(estate("10.0.0.0/16", 1))).toBe(4);
    expect(counts(bed)).toEqual([1, 1, 1, 1]);
    expect(networks(bed)).toEqual([bed.resource("main").id]);

    // This replaces the VPC, and updates the table.
    const edited = estate("10.1.0.0/16", 2);
    expect(await converge(edited)).toBe(3);
    expect(counts(bed)).toEqual([1, 1, 1, 1]);
    expect(bed.sandbox.cloudResources(VPC)).toMatchObject([
      { identifier: bed.resource("main").id, properties: { CidrBlock: "10.1.0.0/16" } },
    ]);
    expect(bed.sandbox.tables()).toMatchObject([{ description: { ProvisionedThroughput: { ReadCapacityUnits: 2 } } }]);
    expect(await bed.writesOf(() => bed.up(edited, QUIET))).toEqual([]);

    expect(await converge(() => undefined)).toBe(4);
    expect(counts(bed)).toEqual([0, 0, 0, 0]);
    expect(bed.resources()).toEqual([]);
  });

  it("tells Pulumi of a create that Ctrl-C interrupted, so that destroy removes it", async (test) => {
    const bed = await withPulumi(test, { speed: 4, sandbox: { speed: 1 } });
    await interruptedUp(bed, () => void table("orders"), CANCEL);
    await eventually(() => expect(bed.sandbox.tables()).toHaveLength(1));
    bed.removeOurFiles();
    await bed.destroy();
    expect(bed.sandbox.tables()).toEqual([]);
  });

  it("finds what has a tag, and stops at what has none, when a kill has taken evenkeel's files too", async (test) => {
    const bed = await withPulumi(test, SLOW);
    const program = estate("10.0.0.0/16", 1);
    const seen = new Set<string>();
    for (const type of ["VPC", "Table", "ScalableTarget"]) {
      await interruptedUp(bed, program, KILL, seen);
      expect([...seen].at(-1)).toContain(type);
      bed.removeOurFiles();
    }
    await expect(bed.up(program)).rejects.toThrow(/the scalable target .* already exists.*"import"/);
    expect(counts(bed)).toEqual([1, 1, 1, 0]);
    expect(networks(bed)).toEqual([bed.resource("main").id]);
  });

  it("leaves a create to evenkeel destroy when only Pulumi was killed", async (test) => {
    const bed = await withPulumi(test, { ...SLOW, speed: 1 });
    await interruptedUp(bed, () => void table("orders"), PULUMI_KILLED);
    await bed.pluginsEnded();
    await eventually(() => expect(bed.sandbox.tables()).toHaveLength(1));
    await bed.cli.ok("destroy", "--yes");
    expect(bed.sandbox.tables()).toEqual([]);
  });

  it("recovers on a new runner from a shared state, and leaves to evenkeel what Pulumi never heard of", async (test) => {
    // With no owner tag, only the state can tell whose a VPC is.
    const [bed, shared] = [await withPulumi(test, { speed: 4, sandbox: SLOW.sandbox }), await withStateTable(test)];
    Object.assign(bed.environment, { EVENKEEL_PULUMI_STATE: shared.url, EVENKEEL_PULUMI_OWNER_TAG: "false" });
    const kept = () => void vpc("kept");
    await interruptedUp(bed, kept, KILL);
    bed.removeOurFiles();
    await bed.up(kept);
    expect(networks(bed)).toEqual([bed.resource("kept").id]);

    await interruptedUp(bed, () => void [kept(), vpc("dropped", { cidrBlock: "10.1.0.0/16" })], KILL);
    await bed.up(kept);
    expect(networks(bed)).toHaveLength(2);
    // The command gets the plugin's clock, since it waits 30 s for a create whose reply was lost to show.
    Object.assign(bed.cli.environment, bed.environment);
    const { stdout } = await bed.cli.run("status", "--state", shared.url);
    const [address = ""] = /cloudcontrol\.Resource\/\S+\/dropped/.exec(stdout) ?? [];
    await bed.cli.ok("destroy", address, "--yes", "--state", shared.url);
    expect(networks(bed)).toEqual([bed.resource("kept").id]);
    expect(existsSync(join(bed.cli.folder, ".evenkeel/state.db"))).toBe(false);
  });
});
