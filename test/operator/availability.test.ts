import { describe, expect, it } from "vitest";
import { eventually, REGION } from "../support/cli.ts";
import { prefix } from "./cluster.ts";
import { object, table, withCluster } from "./setup.ts";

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
  const setupOf = withCluster();

  async function pair(test, flags: string[] = []) {
    const setup = await setupOf(test, { speed: 100 });
    const leader = setup.start([...FAST, ...flags]);
    await leader.logs("loaded");
    const standby = setup.start([...FAST, ...flags]);
    await standby.logs("started");
    return { ...setup, leader, standby };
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
        const setup = await pair(test);
        let creates = 0;
        // The signal comes while AWS has the call, and the leader has no reply.
        const when = () => ++creates === 2 && !setup.leader.child.kill(signal);
        setup.sandbox.addFault({ match: { action: "CreateResource", when }, effect: "drop" });
        await setup.apply(...ESTATE);
        await setup.standby.logs("write");
        setup.leader.child.kill("SIGCONT");
        await expectEachMadeOnce(setup);
        if (signal === "SIGKILL") return;
        await setup.leader.logs("deposed");
        expect(await (await setup.leader.fetch("/metrics")).text()).toContain("evenkeel_leader 0");
      },
    );

    it("SIGTERM lets the standby lead without waiting for the Lease to run out", async (test) => {
      const setup = await pair(test, ["--lease-duration", "1h"]);
      await eventually(async () => expect((await setup.standby.fetch("/readyz")).status).toBe(200));
      await setup.apply(...ESTATE);
      await setup.leader.logs("write");
      expect([setup.standby.entries("leading"), await setup.leader.stop()]).toEqual([[], 0]);
      await expectEachMadeOnce(setup);
    });
  });

  it("a restart of the API server is survived, and what changed meanwhile is taken up", async (test) => {
    const setup = await pair(test, ["--lease-duration", "30s"]);
    await setup.apply(...ESTATE);
    await setup.leader.logs("write");
    await setup.cluster.restartApiServer();
    await eventually(() => setup.apply(table("afterwards")));
    await expectEachMadeOnce(setup);
    expect([setup.leader.child.exitCode, setup.standby.child.exitCode, setup.tableNames()[0]]).toEqual([
      null,
      null,
      "afterwards",
    ]);
  });
});
