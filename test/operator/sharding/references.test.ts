import { describe, expect, it } from "vitest";
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { REGION } from "../../support/cli.ts";
import { object } from "../setup.ts";
import { accountId, cloudResourceIn, inAccount, keysOf, tableIn, vpcIn } from "./accounts.ts";
import { running, SHARDED } from "./rigs.ts";

const says = (text: string) => expect.stringContaining(text);
const taking = (number: number, name: string, from: string) =>
  tableIn(number, name, { tags: { from: `\${ref:${from}}` } });
const after = (name: string) => ({ "evenkeel.dev/depends-on": `table/${name}` });
const parameter = (number: number, Value: string, name = `parameter-${number}`) =>
  cloudResourceIn(number, name, "AWS::SSM::Parameter", { Name: name, Type: "String", Value });
const source = tableIn(1, "source");
const user = taking(2, "user", "table/source#arn");
const tableNamed = (rig, name: string) =>
  rig.sandbox.tables().find(({ description }) => description.TableName === name);
const tagOf = (rig, name: string) => tableNamed(rig, name)?.tags.from;
const writesOf = (rig) =>
  rig.sandbox.calls.flatMap(({ write, action, account }) => (write ? `${action} ${account.at(-1)}` : []));

describe.for([
  ["one leader", 1, { shardBy: undefined }],
  ["one replica", 1, {}],
  ["two replicas", 2, {}],
] as const)("under %s, an object that refers to another account's", ([, replicas, settings]) => {
  const start = async (test, objects) => {
    // Each account has its holder before the test's own objects come.
    const started = await running(test, replicas, [tableIn(1, "first"), tableIn(2, "second")], settings);
    if (replicas > 1) expect(started.rig.holderOf(1)).not.toBe(started.rig.holderOf(2));
    started.rig.sandbox.calls.length = 0;
    await started.change(() => started.rig.apply(...objects), 2 * MINUTE);
    return started;
  };

  it("is created once that is Ready, with its value", async (test) => {
    const { rig, change, states } = await start(test, []);
    const statusesAtCreate: string[] = [];
    const when = ({ input }) => {
      if (input.TableName === "user") statusesAtCreate.push(tableNamed(rig, "source").description.TableStatus);
      return false;
    };
    rig.sandbox.addFault({ match: { action: "CreateTable", when }, effect: "drop" });
    await change(() => rig.apply(user, source));
    expect(states(source, user)).toEqual(["settled", "settled"]);
    expect(writesOf(rig)).toEqual(["CreateTable 1", "CreateTable 2"]);
    expect(tagOf(rig, "user")).toContain(`:${accountId(1)}:table/source`);
    expect(statusesAtCreate).toEqual(["ACTIVE"]);
  });

  it("follows a value that changes", async (test) => {
    const { rig, change } = await start(test, [
      parameter(1, "red"),
      taking(2, "user", "resource/parameter-1#properties.Value"),
    ]);
    expect(tagOf(rig, "user")).toBe("red");
    await change(() => rig.apply(parameter(1, "blue")));
    expect(tagOf(rig, "user")).toBe("blue");
  });

  it("finds it by a selector, and waits for it", async (test) => {
    const scaled = {
      serviceNamespace: "dynamodb",
      scalableDimension: "dynamodb:table:ReadCapacityUnits",
      region: REGION,
    };
    const target = object("appautoscaling", "Target", "reads", {
      ...scaled,
      resourceId: "table/source",
      minCapacity: 1,
      maxCapacity: 5,
    });
    const labels = { role: "reads" };
    const tracking = {
      targetValue: 70,
      predefinedMetricSpecification: { predefinedMetricType: "DynamoDBReadCapacityUtilization" },
    };
    const policy = object("appautoscaling", "Policy", "reads", {
      ...scaled,
      resourceIdSelector: { matchLabels: labels },
      policyType: "TargetTrackingScaling",
      targetTrackingScalingPolicyConfiguration: tracking,
    });
    // The policy's own account needs a table and a target of the same names.
    const twin = tableIn(2, "twin", {}, { "crossplane.io/external-name": "source" });
    const { rig, change } = await start(test, [twin, inAccount(2, target)]);
    const selected = inAccount(1, { ...target, metadata: { name: "selected", labels } });
    await change(() => rig.apply(source, selected, inAccount(2, policy)));
    expect(writesOf(rig).slice(2)).toEqual(["CreateTable 1", "RegisterScalableTarget 1", "PutScalingPolicy 2"]);
    expect(rig.sandbox.calls.find(({ action }) => action === "PutScalingPolicy").input.ResourceId).toBe("table/source");
  });

  it("waits while that one is invalid, says so, and goes on when it is fixed", async (test) => {
    const follower = tableIn(2, "follower", {}, after("source"));
    const { rig, change, states } = await start(test, [source]);
    await change(() => rig.apply(tableIn(1, "source", { hashKey: "other" }), follower));
    expect(states(follower)).toEqual([says("It waits for dynamodb.Table/shop/source, which cannot be reconciled")]);
    expect(writesOf(rig)).toEqual(["CreateTable 1"]);
    await change(() => rig.apply(source));
    expect(states(follower)).toEqual(["settled"]);
  });

  it("holds up its deletion for as long as it stays", async (test) => {
    const { rig, change, states } = await start(test, [user, source]);
    await change(() => rig.remove(source));
    expect(states(source, user)).toEqual([says("waits for dynamodb.Table/shop/user, which still uses it"), "settled"]);
    await change(() => rig.apply(tableIn(2, "user")), 2 * MINUTE);
    expect(states(source, user)).toEqual(["gone", "settled"]);
  });

  it("is deleted first when both are deleted", async (test) => {
    const { rig, change, states } = await start(test, [user, source]);
    const error = { code: "InternalServerError", message: "try again", status: 500 };
    rig.sandbox.addFault({ match: { action: "DeleteTable" }, effect: { error } });
    await change(() => rig.remove(source, user), 5 * MINUTE);
    expect(states(source, user)).toEqual(["gone", "gone"]);
    expect(writesOf(rig).slice(2)).toEqual(["DeleteTable 2", "DeleteTable 2", "DeleteTable 1"]);
  });

  it("is pointed at a replacement before the old resource is deleted", async (test) => {
    const { rig, change, states } = await start(test, [vpcIn(1, "vpc"), taking(2, "user", "resource/vpc#id")]);
    const wider = vpcIn(1, "vpc", "10.1.0.0/16");
    await change(() => rig.apply(wider));
    const error = { code: "InternalServerError", message: "try again", status: 500 };
    rig.sandbox.addFault({ match: { action: "TagResource" }, effect: { error }, times: 4 });
    const annotations = { "evenkeel.dev/approve": rig.get(wider).status.approvalDigest };
    await change(() => rig.patch(wider, { metadata: { annotations } }), 10 * MINUTE);
    expect(states(wider, user)).toEqual(["settled", "settled"]);
    expect(writesOf(rig).slice(2)).toEqual(["CreateResource 1", ...Array(5).fill("TagResource 2"), "DeleteResource 1"]);
    expect([tagOf(rig, "user")]).toEqual(rig.sandbox.cloudResources().map(({ identifier }) => identifier));
  });

  it("is refused if that one depends on it, until a link is removed", async (test) => {
    const [left, right] = [tableIn(1, "left", {}, after("right")), tableIn(2, "right", {}, after("left"))];
    const { rig, change, states } = await start(test, [left, right]);
    expect(states(left, right)).toEqual([says("these wait for each other"), says("these wait for each other")]);
    const requests = rig.kube.requests.length;
    await change(() => undefined);
    expect(rig.kube.requests.slice(requests).filter((one) => one.startsWith("PATCH"))).toEqual([]);
    await change(() => rig.apply(tableIn(1, "left", {}, {})), 2 * MINUTE);
    expect(writesOf(rig)).toEqual(["CreateTable 1", "CreateTable 2"]);
  });
});

it("an object keeps its value and its status while the account that it refers to moves away and back", async (test) => {
  const [moving, staying] = [tableIn(2, "source"), taking(1, "user", "table/source#arn")];
  const { rig, change } = await running(test, 1, [moving, staying], { poll: SECOND });
  await change(() => undefined);
  const versions = () => [moving, staying].map((one) => rig.get(one).metadata.resourceVersion);
  const before = versions();
  await change(() => rig.spawn({ ...SHARDED, poll: SECOND }), 20 * SECOND);
  expect([rig.holderOf(1).name, rig.holderOf(2).name]).toEqual(["a", "b"]);
  await change(() => rig.processes[1].stop(), 20 * SECOND);
  expect([rig.holderOf(2).name, versions()]).toEqual(["a", before]);
  expect(rig.writes()).toEqual(["CreateTable", "CreateTable"]);
});

it.for([1, 2])(
  "a sensitive output passes within an account, and not between two, under %i replicas",
  async (replicas, test) => {
    const secret = {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "db" },
      stringData: { password: "hunter2-x" },
    };
    const copied = `\${ref:resource/parameter-1#properties.Value}`;
    const [near, far] = [parameter(1, copied, "near"), parameter(2, copied, "far")];
    const { rig, states } = await running(test, replicas, [secret, parameter(1, `\${secret:db#password}`), near, far]);
    expect(states(near, far)).toEqual(["settled", says("which is sensitive, and is in another account's shard")]);
    expect(rig.sandbox.cloudResources().map(({ properties }) => properties.Value)).toEqual(["hunter2-x", "hunter2-x"]);
  },
);

it("a user whose record is lost, and cannot be restored yet, holds up a deletion in another account", async (test) => {
  const { rig, change, states } = await running(test, 2, [source, user]);
  await Promise.all(rig.processes.map((process) => process.stop()));
  rig.remove(rig.recordOf("dynamodb.Table/shop/user"), keysOf(2));
  await change(() => [rig.spawn(SHARDED), rig.spawn(SHARDED)], 10 * SECOND);
  await change(() => rig.remove(source));
  expect(states(source, user)).toEqual([says("waits for dynamodb.Table/shop/user"), says("keys-2")]);
  expect(rig.tableNames()).toEqual(["source", "user"]);
});
