import { describe, expect, it } from "vitest";
import { HOUR } from "../../src/model/clock.ts";
import { withSandbox } from "../support/cli.ts";
import { DATABASE, database, propertiesOf, resource, rigWithTypes } from "../support/cloud-control.ts";
import { notesOf, withoutMemoFields } from "../support/cloud-records.ts";
import type { Rig } from "../support/rig.ts";

const ALL = { allowDestroy: "*" };
const unverified = (paths: string) => [`reads do not show these as declared, so they are unverified: ${paths}`];
const operations = (rig: Rig) => rig.sandbox.cloudRequests().map(({ operation }) => operation);
const edit = (rig: Rig, values: object) =>
  rig.sandbox.editCloudResource(DATABASE.typeName, "shop", (live) => Object.assign(live, values));

function withholding(...properties: string[]): Rig {
  const rig = rigWithTypes();
  for (const property of properties) rig.sandbox.makeUnreadable(`${DATABASE.typeName}/${property}`);
  return rig;
}

/** Has the stored resource take these values just after each write, as a handler that rewrites them would. */
const rewriting = (rig: Rig, values: object) => ({
  ...ALL,
  onPoint: () => {
    if (propertiesOf(rig).length > 0) edit(rig, values);
  },
});

describe("a create-only property that reads do not return", () => {
  it("is created once by the built command, and named in the plan and the status", async (test) => {
    const { cli, sandbox, writes } = await withSandbox(test);
    sandbox.makeUnreadable("AWS::Timestream::ScheduledQuery/ScheduledQueryExecutionRoleArn");
    cli.declare(
      resource("rollup", "AWS::Timestream::ScheduledQuery", {
        ScheduledQueryName: "rollup",
        QueryString: "SELECT 1",
        ScheduleConfiguration: { ScheduleExpression: "rate(1 hour)" },
        NotificationConfiguration: { SnsConfiguration: { TopicArn: "arn:aws:sns:eu-west-1:123456789012:runs" } },
        ScheduledQueryExecutionRoleArn: "arn:aws:iam::123456789012:role/runner",
        ErrorReportConfiguration: { S3Configuration: { BucketName: "reports" } },
      }),
    );
    await cli.apply("--allow-destroy", "rollup");
    const shown = await Promise.all([
      cli.ok("plan", "-f", "tables.yaml"),
      cli.ok("describe", "rollup"),
      cli.ok("status"),
    ]);
    for (const { stdout } of shown) expect(stdout).toContain("unverified: ScheduledQueryExecutionRoleArn");
    expect(writes()).toEqual(["CreateResource"]);
  });

  it("is no reason to replace, wherever the create is killed", async () => {
    const start = withholding("Engine");
    for (let killAt = 0, killed = true; killed; killAt++) {
      const rig = start.fork();
      ({ killed } = await rig.apply([database()], { ...ALL, killAt }));
      rig.clock.advance(HOUR);
      await rig.settle([database()], ALL);
      expect([operations(rig), notesOf(rig)], `killed at ${killAt}`).toEqual([["CREATE"], unverified("Engine")]);
    }
  });

  it("is replaced once when the user edits it, and not when the edit is undone", async () => {
    const rig = withholding("Engine");
    await rig.settle([database()]);
    expect((await rig.apply([database({ Engine: "mysql" })])).problems).toContain("consent");
    expect((await rig.settle([database()], ALL)).writes).toEqual([]);
    await rig.settle([database({ Engine: "mysql" })], ALL);
    expect([operations(rig), propertiesOf(rig)[0]?.Engine]).toEqual([["CREATE", "DELETE", "CREATE"], "mysql"]);
  });

  it("is replaced when the user edits it before the first read", async () => {
    const rig = withholding("Engine");
    await rig.apply([database()], { killAfter: ({ write }) => write });
    await rig.settle([database({ Engine: "mysql" })], ALL);
    expect(propertiesOf(rig)).toMatchObject([{ Engine: "mysql" }]);
  });

  it.each([
    ["reads stop returning it", async () => undefined],
    ["the record has no digests", (rig: Rig) => withoutMemoFields(rig, "createdWith")],
    ["the resource is adopted", (rig: Rig) => rig.forget("cloudcontrol.Resource/db")],
  ])("is no reason to replace when %s, but a later edit is", async (_, prepare) => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    await prepare(rig);
    rig.sandbox.makeUnreadable(`${DATABASE.typeName}/Engine`);
    expect((await rig.settle([database()], { ...ALL, adopt: "db" })).writes).toEqual([]);
    expect(notesOf(rig)).toEqual(unverified("Engine"));
    expect((await rig.plan([database({ Engine: "mysql" })]))[0]?.action).toBe("replace");
  });

  it("does not excuse one that is added to the manifest, or one that an adopted resource contradicts", async () => {
    const rig = rigWithTypes();
    const queue = (state: object) => resource("jobs", "AWS::SQS::Queue", state);
    await rig.settle([queue({}), database()]);
    await rig.forget("cloudcontrol.Resource/db");
    const plans = await rig.plan([queue({ FifoQueue: true }), database({ Engine: "mysql" })], { adopt: "db" });
    expect(plans.map(({ action, changes }) => `${action} ${changes[0]?.path}`).sort()).toEqual([
      "blocked Engine",
      "replace FifoQueue",
    ]);
  });
});

describe("a property that reads return in another form", () => {
  it("is no reason to replace, if it is create-only", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()], rewriting(rig, { Engine: "postgres-16" }));
    await rig.settle([database()], ALL);
    expect([operations(rig), notesOf(rig)]).toEqual([["CREATE"], unverified("Engine")]);
  });

  it("is drift if it read back as declared at first", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    edit(rig, { Engine: "mysql" });
    expect((await rig.plan([database()]))[0]?.changes).toEqual([{ path: "Engine", from: "mysql", to: "pg" }]);
  });

  it("is accepted after one patch, if it is updatable, and a later outside edit is still corrected", async () => {
    const rig = rigWithTypes();
    const manifests = [database({ Storage: "gp3" })];
    await rig.settle(manifests, { ...ALL, ...rewriting(rig, { Storage: "arn:storage/GP3" }) });
    await rig.settle(manifests);
    expect([operations(rig), notesOf(rig)]).toEqual([["CREATE", "UPDATE"], unverified("Storage")]);
    edit(rig, { Storage: "io2" });
    await rig.settle(manifests, ALL);
    expect([propertiesOf(rig)[0]?.Storage, notesOf(rig)]).toEqual(["gp3", []]);
  });

  it("is never accepted if it is another value altogether", async () => {
    const rig = rigWithTypes();
    const { problems } = await rig.apply([database({ Size: 3 })], rewriting(rig, { Size: 4 }));
    expect([problems, rig.condition("Synced", "db")?.status]).toEqual([
      expect.stringContaining("Size did not change"),
      "False",
    ]);
  });
});

describe("an updatable property that reads do not return", () => {
  it.for([
    ["Public", { type: "boolean" }, true, false],
    ["Cidrs", { type: "array", items: { type: "string" } }, ["0.0.0.0/0"], []],
    ["Labels", DATABASE.properties.Tags, [{ Key: "a", Value: "1" }], []],
  ])("is sent once when it is switched off or emptied: %s", async ([name, schema, before, after]) => {
    const rig = withholding(name);
    rig.sandbox.addSchema({ ...DATABASE, properties: { ...DATABASE.properties, [name]: schema } });
    for (const value of [before, after, after]) await rig.settle([database({ [name]: value })]);
    expect([propertiesOf(rig)[0]?.[name], operations(rig)]).toEqual([after, ["CREATE", "UPDATE"]]);
  });

  it("is sent when it is edited, and repeated in other patches", async () => {
    const rig = withholding("Size");
    const step = async (state: object) => [
      (await rig.settle([database(state)])).writes,
      propertiesOf(rig)[0]?.Size,
      notesOf(rig),
    ];
    expect(await step({ Size: 1 })).toEqual([["CreateResource"], 1, unverified("Size")]);
    expect(await step({ Size: 2 })).toEqual([["UpdateResource"], 2, unverified("Size")]);
    expect(await step({ Size: 2 })).toEqual([[], 2, unverified("Size")]);
    const Tags = [{ Key: "a", Value: "b" }];
    expect(await step({ Size: 2, Tags })).toEqual([["UpdateResource"], 2, unverified("Size")]);
  });

  it("settles after at most one patch, wherever the create is killed", async () => {
    const start = withholding("Size");
    for (let killAt = 0, killed = true; killed; killAt++) {
      const rig = start.fork();
      ({ killed } = await rig.apply([database({ Size: 1 })], { killAt }));
      rig.clock.advance(HOUR);
      await rig.settle([database({ Size: 1 })]);
      expect(operations(rig).join(), `killed at ${killAt}`).toMatch(/^CREATE(,UPDATE)?$/);
    }
  });

  it("is not what someone removes while evenkeel is down before its first read", async () => {
    const rig = rigWithTypes();
    await rig.apply([database({ Size: 1 })], { killAfter: ({ write }) => write });
    rig.clock.advance(HOUR);
    edit(rig, { Size: undefined });
    await rig.settle([database({ Size: 1 })]);
    expect([propertiesOf(rig)[0]?.Size, notesOf(rig)]).toEqual([1, []]);
  });
});
