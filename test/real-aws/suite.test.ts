import { describe, expect, test, vi } from "vitest";
import { MINUTE, systemClock } from "../../src/model/clock.ts";
import type { Call } from "../../src/sandbox/index.ts";
import { MOST } from "./notice.ts";
import { PROBES } from "./probes/index.ts";
import { ACCOUNT, AWAY, HOME, startSetup } from "./setup.ts";
import { EXIT } from "./suite.ts";

const SPEED = 500;
const ALL_PROBES = PROBES.map(({ name }) => name).join(",");
const SCENARIO_NAMES = ["table", "replica", "scaling", "cloud-control"];
const DENIED = { error: { code: "AccessDeniedException", message: "not authorized" } };

const lineOf = (output: string, subject: string): string | undefined =>
  output.split("\n").find((line) => line.startsWith(`  ${subject} `));
const sends = (member: string) => (call: Call) => call.write && JSON.stringify(call.input).includes(member);

// It runs alone and first, so that the other processes find the suite in jiti's cache.
test("after SIGKILL, the command that it printed removes what it made", async (context) => {
  const setup = await startSetup(context, { clock: systemClock, speed: SPEED });
  const suite = setup.start(ACCOUNT, "--only", "scaled-replica");
  setup.when(sends('"MaxCapacity":3'), () => suite.kill("SIGKILL"));
  const { output } = await suite.ended;
  expect(setup.sandbox.scalingPolicies().map(({ region }) => region)).toContain(AWAY);
  const [, printed = ""] = /npm run test:aws -- (.*)/.exec(output) ?? [];
  expect((await setup.run(...printed.split(" "))).code).toBe(EXIT.held);
  setup.expectNoTrace();
});

describe.concurrent("as a process, against a fast sandbox", () => {
  test("it checks rules, passes every scenario, and leaves nothing", async (context) => {
    const setup = await startSetup(context, { clock: systemClock, speed: SPEED });
    const { code, output } = await setup.start(ACCOUNT, "--only", ["tag-lock", "policies", ...SCENARIO_NAMES].join(","))
      .ended;
    // Here a window lasts a few milliseconds. That every probe can finish is tested in virtual time.
    const endedEarly = output.split("\n").filter((line) => line.includes("ended early"));
    expect(endedEarly.filter((line) => !line.includes("the client was too slow"))).toEqual([]);
    expect(code, output).toBe(endedEarly.length > 0 ? EXIT.unchecked : EXIT.held);
    expect(lineOf(output, "S6")).toContain(" held ");
    for (const name of SCENARIO_NAMES) {
      expect(lineOf(output, name), output).toMatch(/ held \(5 of 5 checks\)/);
    }
    setup.expectNoTrace();
  });

  test("signals stop evenkeel, and cannot stop the clean-up", async (context) => {
    const setup = await startSetup(context, { clock: systemClock, speed: SPEED });
    const suite = setup.start(ACCOUNT, "--only", "table");
    setup.when(sends("TableName"), () => suite.kill("SIGINT"));
    const busy = { error: { code: "ResourceInUseException", message: "Not yet" } };
    const allowDelete = setup.sandbox.addFault({ match: { action: "DeleteTable" }, effect: busy, times: Infinity });
    const printed = (text: string) => vi.waitFor(() => expect(suite.output()).toContain(text), { timeout: 2 * MINUTE });
    await printed("1 to remove");
    for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"] as const) suite.kill(signal);
    await printed("SIGTERM: stopping");
    await printed("SIGHUP: stopping");
    allowDelete();
    expect((await suite.ended).code).toBe(EXIT.interrupted);
    setup.expectNoTrace();
  });
});

describe.concurrent("in virtual time, with AWS's delays and rates", () => {
  test("every rule that has a probe holds, within what the notice announced", async (context) => {
    const setup = await startSetup(context);
    const { code, output } = await setup.run(ACCOUNT, "--only", ALL_PROBES);
    expect(code, output).toBe(EXIT.held);
    for (const rule of PROBES.flatMap(({ rules }) => rules))
      expect(lineOf(output, rule), rule).toMatch(/ held \([1-9]/);
    expect(output).toMatch(/O1, O2.*never calls Organizations/);
    const accepted = setup.writes().filter(({ error }) => !error);
    const tables = accepted.filter((call) => call.action === "CreateTable" || sends('"Create":{"RegionName"')(call));
    expect(tables.length).toBeLessThan(MOST.tables);
    setup.expectNoTrace();
  });

  test.for([
    ["deleting", "D1", { repeatedDeleteSucceeds: true }, /expected: ResourceInUseException.*\n +seen: +success/],
    ["billing-switches", "D12", { onDemandSwitchesPerDay: 1 }, /expected: success\n +seen: +LimitExceededException/],
    ["time-to-live", "D18", { timeToLiveCooldown: 0 }, /expected: .*modified multiple times.*\n +seen: +success/],
  ] as const)("the probe %s reports an endpoint that breaks %s", async ([name, rule, quirks, detail], context) => {
    const setup = await startSetup(context, { quirks });
    const { code, output } = await setup.run(ACCOUNT, "--only", name);
    expect(code).toBe(EXIT.broken);
    expect(lineOf(output, rule)).toContain("DID NOT HOLD");
    expect(output).toMatch(detail);
    setup.expectNoTrace();
  });

  test("a write that has no effect is seen by reading", async (context) => {
    const setup = await startSetup(context);
    setup.sandbox.addFault({ match: { action: "DeregisterScalableTarget" }, effect: "ignore" });
    const { code, output } = await setup.run(ACCOUNT, "--only", "policies");
    expect(code).toBe(EXIT.broken);
    expect(output).toMatch(/deregistering deletes the policies\n +expected: \[\]\n +seen: +\[ 90 \]/);
    setup.expectNoTrace();
  });

  test.for([
    [1, EXIT.held, " held "],
    [3, EXIT.unchecked, "NOT FINISHED"],
  ] as const)(
    "a window that is missed %i times is not held against its rule",
    async ([times, status, verdict], context) => {
      const setup = await startSetup(context);
      // Two throttles for each table, and the waits after them outlast the lock on its tags.
      const tries = ({ input }: Call): number =>
        setup.sandbox.calls.filter((it) => sends("second")(it) && it.input.ResourceArn === input.ResourceArn).length;
      const effect = { error: { code: "ThrottlingException", message: "Rate exceeded" } };
      setup.sandbox.addFault({
        match: { when: (call) => sends("second")(call) && tries(call) < 2 },
        effect,
        times: 2 * times,
      });
      const { code, output } = await setup.run(ACCOUNT, "--only", "tag-lock");
      expect([code, lineOf(output, "D21")]).toEqual([status, expect.stringContaining(verdict)]);
      expect(setup.writes().filter(({ action }) => action === "CreateTable")).toHaveLength(Math.min(times + 1, 3));
      setup.expectNoTrace();
    },
  );

  test("a missing permission leaves a rule unchecked, and is named", async (context) => {
    const setup = await startSetup(context);
    setup.sandbox.addFault({ match: { action: "UpdateTimeToLive" }, effect: DENIED });
    const { code, output } = await setup.run(ACCOUNT, "--only", "time-to-live");
    expect(code).toBe(EXIT.unchecked);
    expect(output).toContain("probe time-to-live ended early: AccessDeniedException: not authorized");
    setup.expectNoTrace();
  });

  test.for([
    ["a protected replica", "replica-life", (call: Call) => call.region === AWAY && sends("DeletionProtection")(call)],
    ["a replica that is not listed yet", "busy-replica", sends("ReplicaUpdates")],
    ["a new index", "backfill", sends("GlobalSecondaryIndexUpdates")],
    ["an open Cloud Control request", "cloud-scaling", sends("PolicyName")],
  ] as const)("an interruption that finds %s leaves nothing", async ([, name, moment], context) => {
    const setup = await startSetup(context, { quirks: { replicaEntryDelay: 149_000 } });
    setup.when(moment, setup.interrupt);
    const { code, output } = await setup.run(ACCOUNT, "--only", name);
    expect(code, output).toBe(EXIT.interrupted);
    setup.expectNoTrace();
  });

  test("a table is not deleted until its recovery is off, since that would leave a backup", async (context) => {
    const setup = await startSetup(context);
    const effect = { error: { code: "InternalServerError", message: "Try again", status: 500 } };
    const switchesOff = sends('{"PointInTimeRecoveryEnabled":false}');
    setup.when(sends('"RecoveryPeriodInDays":7'), () => {
      setup.sandbox.addFault({ match: { when: switchesOff }, effect });
      setup.interrupt();
    });
    await setup.run(ACCOUNT, "--only", "recovery");
    const [last, deletion] = setup.writes().slice(-2);
    expect([last && switchesOff(last), last?.error, deletion?.action]).toEqual([true, undefined, "DeleteTable"]);
    setup.expectNoTrace();
  });

  test("what cannot be removed is named, and the rest is removed", async (context) => {
    const setup = await startSetup(context);
    setup.sandbox.addFault({ match: { action: "DeleteTable", region: AWAY }, effect: DENIED, times: Infinity });
    const { code, output } = await setup.run(ACCOUNT, "--only", "occupied-region");
    expect(code).toBe(EXIT.leftBehind);
    expect(output).toMatch(
      /NOT REMOVED:\n {2}table \S+-occupied-region-1 in us-west-2 \(AccessDenied.*\nFix the cause/,
    );
    expect(setup.sandbox.tables().map(({ region }) => region)).toEqual([HOME, AWAY]);
  });

  test.for([
    ["no account id", [], "type the scratch account's id"],
    ["another account's id", ["111122223333"], "not those of account 111122223333"],
    ["an id that is too short", ["1234"], "12 digits"],
    ["another account's id, to clean up", ["111122223333", "--clean-up", "evenkeel-test-000000000000"], "not those"],
    ["a part of a prefix, to clean up", [ACCOUNT, "--clean-up", "evenkeel-test"], "whole prefix"],
  ] as const)("it does not start with %s", async ([, args, message], context) => {
    const setup = await startSetup(context);
    const { code, output } = await setup.run(...args);
    expect([code, output]).toEqual([EXIT.notStarted, expect.stringContaining(message)]);
    expect(setup.sandbox.calls.filter(({ service }) => service !== "sts")).toEqual([]);
  });

  test("it says what it will make, where, for how long and at what cost, before any call", async (context) => {
    const setup = await startSetup(context);
    const { output } = await setup.run();
    expect(output).toMatch(/in us-east-1 and us-west-2.*DynamoDB tables.*minutes.*under \$0\.\d\d.*assumes/s);
    expect(setup.sandbox.calls).toEqual([]);
  });
});
