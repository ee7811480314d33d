import { describe, expect, it } from "vitest";
import { eventually, REGION } from "../support/cli.ts";
import { object, table, withCluster } from "./bed.ts";
import { prefix } from "./cluster.ts";

const FAST = ["organizations", "dynamodb", "cloudcontrol"].flatMap((service) => ["--rate-limit", `${service}=50/s`]);
const NUMBERS = [1, 2, 3, 4];
/** AWS chooses a VPC's id, and nothing stops a second that is just the same. */
const ESTATE = NUMBERS.flatMap((number) => [
  table(`table-${number}`),
  object("organizations", "Account", `account-${number}`, {
    name: `account-${number}`,
    email: `${number}@example.com`,
  }),
  object("cloudcontrol", "Resource", `vpc-${number}`, {
    region: REGION,
    typeName: "AWS::EC2::VPC",
    desiredState: { CidrBlock: "10.0.0.0/16" },
  }),
]);

describe.skipIf(!prefix)("with two replicas", () => {
  const bedOf = withCluster();

  async function pair(test, flags: string[] = []) {
    const bed = await bedOf(test, { speed: 100 });
    const leader = bed.start([...FAST, ...flags]);
    await leader.logs("loaded");
    const standby = bed.start([...FAST, ...flags]);
    await standby.logs("started");
    return { ...bed, leader, standby };
  }

  async function expectEachMadeOnce({ sandbox, kubectl, tableNames }) {
    for (const type of ["Synced", "Ready"])
      await kubectl(`wait --for=condition=${type} --timeout=150s tables,accounts,resources --all`);
    const idsOf = async (kind: string) =>
      (await kubectl(`get ${kind} -o jsonpath={..atProvider.id}`)).split(" ").sort();
    expect([
      tableNames(),
      sandbox
        .organization()
        .accounts.map(({ id }) => id)
        .sort(),
      sandbox
        .cloudResources()
        .map(({ identifier }) => identifier)
        .sort(),
    ]).toEqual(await Promise.all(["tables", "accounts", "resources"].map(idsOf)));
    expect(sandbox.cloudResources()).toHaveLength(NUMBERS.length);
  }

  describe.concurrent("in the middle of creates", () => {
    it.for(["SIGKILL", "SIGSTOP"] as const)(
      "%s of the leader leaves no orphan and no duplicate",
      async (signal, test) => {
        const bed = await pair(test);
        let creates = 0;
        // The signal comes while AWS has the call, and the leader has no reply.
        const when = () => ++creates === 2 && !bed.leader.child.kill(signal);
        bed.sandbox.addFault({ match: { action: "CreateResource", when }, effect: "drop" });
        await bed.apply(...ESTATE);
        await bed.standby.logs("write");
        bed.leader.child.kill("SIGCONT");
        await expectEachMadeOnce(bed);
        if (signal === "SIGKILL") return;
        await bed.leader.logs("deposed");
        expect(await (await bed.leader.fetch("/metrics")).text()).toContain("evenkeel_leader 0");
      },
    );

    it("SIGTERM hands over without waiting for the Lease to run out", async (test) => {
      const bed = await pair(test, ["--lease-duration", "1h"]);
      await eventually(async () => expect((await bed.standby.fetch("/readyz")).status).toBe(200));
      await bed.apply(...ESTATE);
      await bed.leader.logs("write");
      expect([bed.standby.entries("leading"), await bed.leader.stop()]).toEqual([[], 0]);
      await expectEachMadeOnce(bed);
    });
  });

  it("a restart of the API server is survived, and what changed meanwhile is taken up", async (test) => {
    const bed = await pair(test, ["--lease-duration", "30s"]);
    await bed.apply(...ESTATE);
    await bed.leader.logs("write");
    await bed.cluster.restartApiServer();
    await eventually(() => bed.apply(table("afterwards")));
    await expectEachMadeOnce(bed);
    expect([bed.leader.child.exitCode, bed.standby.child.exitCode, bed.tableNames()[0]]).toEqual([
      null,
      null,
      "afterwards",
    ]);
  });
});
