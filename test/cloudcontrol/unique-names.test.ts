import { describe, expect, it } from "vitest";
import { withSandbox } from "../support/cli.ts";
import { LINK, link, propertiesOf, ref, resource, rigWithTypes } from "../support/cloud-control.ts";
import type { Rig } from "../support/rig.ts";

const ALL = { prune: true, allowDestroy: "*" };
const OBSERVE = { spec: { managementPolicies: ["Observe"] } };
const TARGET = ref("link#properties.Target");
const pointers = (...names: string[]) => names.map((name) => `/properties/${name}`);
const string = { type: "string" };

/** AWS chooses its id, and its name is unique within a fleet. */
const SERVER = {
  ...LINK,
  typeName: "Test::Data::Server",
  properties: { Id: string, Zone: string, FleetId: string, ServerName: string },
  createOnlyProperties: pointers("Zone", "FleetId", "ServerName"),
  additionalIdentifiers: [pointers("FleetId", "ServerName")],
};
/** Its name is only a label. */
const BADGE = {
  ...LINK,
  typeName: "Test::Data::Badge",
  properties: { Id: string, Name: { ...string, description: "The value does not need to be unique." } },
  createOnlyProperties: pointers("Name"),
};

const queue = (name: string, state: object = {}) => resource(name, "AWS::SQS::Queue", { QueueName: "jobs", ...state });
const server = (name: string, state: object = {}) =>
  resource(name, SERVER.typeName, { ServerName: "web", FleetId: "f-1", Zone: "a", ...state });
const badge = (name: string) => resource(name, BADGE.typeName, { Name: "gold" });

function newRig(): Rig {
  const rig = rigWithTypes();
  for (const schema of [SERVER, BADGE]) rig.sandbox.addSchema(schema);
  return rig;
}

describe("a renamed object", () => {
  it("keeps its queue through the built command, with no write", async (test) => {
    const { cli, sandbox, writes } = await withSandbox(test);
    cli.declare(queue("jobs"));
    await cli.apply();
    const before = sandbox.cloudResources();
    cli.declare(queue("shop-jobs"));
    await cli.apply("--prune", "--adopt", "shop-jobs", "--allow-destroy", "jobs");
    expect([writes(), sandbox.cloudResources()]).toEqual([["CreateResource"], before]);
  });

  it.each([
    ["a topic's ARN", (name: string) => resource(name, "AWS::SNS::Topic", { TopicName: "news" })],
    ["an id that AWS chose", server],
    [
      "a group's id",
      (name: string) => resource(name, "AWS::EC2::SecurityGroup", { GroupName: "a", GroupDescription: "b" }),
    ],
  ])("takes over its record when the identifier is %s", async (_, declare) => {
    const rig = newRig();
    await rig.settle([declare("old")]);
    expect((await rig.settle([declare("new")], ALL)).writes).toEqual([]);
    expect(rig.store.records().map(({ address }) => address)).toEqual(["cloudcontrol.Resource/new"]);
    expect([(await rig.destroy()).writes, rig.sandbox.cloudResources()]).toEqual([["DeleteResource"], []]);
  });

  it("keeps its resource wherever the rename is killed", async () => {
    const start = newRig();
    await start.settle([queue("old")]);
    for (let killAt = 0, killed = true; killed; killAt++) {
      const rig = start.fork();
      const first = await rig.apply([queue("new")], { ...ALL, killAt });
      killed = first.killed;
      const second = await rig.settle([queue("new")], ALL);
      expect([first.writes, second.writes, rig.store.records().length], `killed at ${killAt}`).toEqual([[], [], 1]);
    }
  });

  it("takes over a create that was never answered", async () => {
    const rig = newRig();
    await rig.apply([server("old")], { killAfter: ({ write }) => write });
    await rig.settle([server("new")], ALL);
    expect(rig.sandbox.cloudRequests().map(({ operation }) => operation)).toEqual(["CREATE"]);
  });

  it.each([
    ["has the same name under another parent", server("old"), server("new", { FleetId: "f-2" })],
    ["has a name that need not be unique", badge("old"), badge("new")],
    ["has no name", queue("old", { QueueName: undefined }), queue("new", { QueueName: undefined })],
  ])("is another resource if it %s", async (_, before, after) => {
    const rig = newRig();
    await rig.settle([before]);
    expect((await rig.settle([after])).writes).toEqual(["CreateResource"]);
    await rig.settle([before, after]);
    expect(rig.sandbox.cloudResources()).toHaveLength(2);
  });
});

describe("a unique name", () => {
  it("in two new manifests is a conflict, and is created once", async () => {
    const run = await newRig().apply([server("first"), server("second"), server("third", { FleetId: "f-2" })]);
    expect([run.writes, run.problems]).toEqual([
      ["CreateResource", "CreateResource"],
      expect.stringContaining('both declare Test::Data::Server named "web" with FleetId "f-1"'),
    ]);
  });

  it("passes to another object while its own object takes a new name", async () => {
    const rig = newRig();
    await rig.settle([queue("a")]);
    const run = await rig.settle([queue("a", { QueueName: "tasks" }), queue("b")], ALL);
    expect([run.writes, rig.sandbox.cloudResources().length]).toEqual([["CreateResource"], 2]);
  });

  it.each([
    ["two manifests declare it", [queue("b"), queue("c")]],
    ["an observe-only manifest declares it", [resource("b", "AWS::SQS::Queue", { QueueName: "jobs" }, OBSERVE)]],
    ["it comes from another resource", [queue("b", { QueueName: TARGET })]],
  ])("keeps its resource from being pruned when %s", async (_, manifests) => {
    const rig = newRig();
    const source = link({ Target: "jobs" });
    await rig.settle([queue("a"), source]);
    const before = rig.sandbox.cloudResources("AWS::SQS::Queue");
    expect((await rig.apply([source, ...manifests], ALL)).writes).not.toContain("DeleteResource");
    expect(rig.sandbox.cloudResources("AWS::SQS::Queue")).toMatchObject([{ identifier: before[0]?.identifier }]);
  });

  it("means another resource in another account", async () => {
    const rig = newRig();
    await rig.settle([queue("a")]);
    expect((await rig.settle([queue("b")], { account: "222222222222" })).writes).toEqual(["CreateResource"]);
  });

  it("that is updatable changes in place, though another object takes the old one", async () => {
    const rig = newRig();
    rig.sandbox.addSchema({ ...BADGE, typeName: "AWS::CodeBuild::Fleet", createOnlyProperties: [] });
    const fleet = (name: string, Name: string) => resource(name, "AWS::CodeBuild::Fleet", { Name });
    await rig.settle([fleet("a", "blue")]);
    const held = rig.record("a")?.external?.externalName;
    await rig.apply([fleet("a", "green"), fleet("b", "blue")], ALL);
    expect(rig.record("a")?.external?.externalName).toBe(held);
    expect(rig.sandbox.cloudResources()[0]?.properties.Name).toBe("green");
  });

  it("is never held by two objects, even with adoption", async () => {
    const rig = newRig();
    await rig.settle([queue("first")]);
    const run = await rig.apply([queue("first"), queue("second")], { adopt: "second" });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("both declare")]);
    await rig.settle([queue("first")], ALL);
    expect(rig.sandbox.cloudResources()).toHaveLength(1);
  });

  it("is enough to adopt by", async () => {
    const rig = newRig();
    await rig.settle([queue("jobs"), queue("other", { QueueName: "other" })]);
    const before = rig.sandbox.cloudResources().map(({ identifier }) => identifier);
    await rig.forget("cloudcontrol.Resource/jobs");
    // This failure does not say which queue is in the way.
    rig.sandbox.failNextRequest({ errorCode: "AlreadyExists" });
    expect((await rig.apply([queue("jobs")])).problems).toContain("--adopt");
    await rig.settle([queue("jobs")], { adopt: "jobs" });
    expect(rig.record("jobs")?.external?.externalName).toMatch(/\/jobs$/);
    expect(rig.sandbox.cloudResources().map(({ identifier }) => identifier)).toEqual(before);
  });

  it("that a replacement keeps has the old resource deleted first, even if reads omit it", async () => {
    const rig = newRig();
    rig.sandbox.makeUnreadable(`${SERVER.typeName}/ServerName`);
    await rig.settle([server("web")]);
    expect((await rig.settle([server("web", { Zone: "b" })], ALL)).writes).toEqual([
      "DeleteResource",
      "CreateResource",
    ]);
    expect(propertiesOf(rig, SERVER)).toMatchObject([{ Zone: "b" }]);
  });
});
