import { describe, expect, it } from "vitest";
import { MINUTE } from "../../../src/model/clock.ts";
import { FINALIZER } from "../../../src/operator/objects/managed-object.ts";
import { accountId, configsOf, tableIn } from "./accounts.ts";
import { running, SHARDED } from "./rigs.ts";

const THEIRS = "dynamodb.aws.m.upbound.io";
const after = (name: string) => ({ "evenkeel.dev/depends-on": `table/${name}` });
const [source, user] = [tableIn(1, "source"), tableIn(2, "user", {}, after("source"))];
const renamed = tableIn(2, "renamed", {}, { ...after("source"), "crossplane.io/external-name": "user" });
const deleted = (rig) =>
  rig.sandbox.calls.flatMap(({ action, input }) => (action === "DeleteTable" ? input.TableName : []));
const stallNextRead = (rig) =>
  rig.sandbox.addFault({
    match: { action: "DescribeTable", when: ({ account }) => account === accountId(2) },
    effect: "stall",
  });

describe.for([
  ["one leader", 1, { shardBy: undefined }],
  ["two replicas", 2, {}],
] as const)("under %s, the deletion of what another account's object uses", ([, replicas, settings]) => {
  const start = (test, serve?: string[]) => running(test, replicas, [source, user], settings, serve);

  it("goes second, though an edit that was refused makes it depend on that object too", async (test) => {
    const { rig, change, states } = await start(test);
    await change(() => rig.apply(tableIn(1, "source", {}, after("user"))));
    await change(() => rig.remove(source, user), 2 * MINUTE);
    expect([...states(source, user), ...deleted(rig)]).toEqual(["gone", "gone", "user", "source"]);
  });

  it("ends though each was made to depend on the other in the same moment", async (test) => {
    const { rig, change, states } = await running(test, replicas, [source, tableIn(2, "user")], settings);
    await change(() => rig.apply(tableIn(1, "source", {}, after("user")), user));
    await change(() => rig.remove(source, user), 2 * MINUTE);
    expect([...states(source, user), ...rig.tableNames()]).toEqual(["gone", "gone"]);
  });

  it("does not wait for someone else's finalizer on that object", async (test) => {
    const { rig, change, states } = await start(test);
    rig.patch(user, { metadata: { finalizers: [FINALIZER, "example.com/audit"] } });
    await change(() => rig.remove(source, user), 2 * MINUTE);
    expect([...states(source), ...deleted(rig)]).toEqual(["gone", "user", "source"]);
  });

  it.for([
    ["is renamed", renamed],
    ["moves to another API group", { ...user, apiVersion: `${THEIRS}/v1beta1` }],
  ] as const)("still waits when that object %s", async ([, successor], test) => {
    const { rig, change, states } = await start(test, [THEIRS]);
    await change(() => rig.remove(source));
    stallNextRead(rig);
    await change(() => [rig.apply(successor), rig.remove(user)], 2 * MINUTE);
    expect([...states(user, successor), ...deleted(rig)]).toEqual(["gone", "settled"]);
  });

  it("still waits when that object is renamed by a manifest that has to be fixed first", async (test) => {
    const { rig, change, states } = await start(test);
    const invalid = tableIn(2, "renamed", { hashKey: "other" }, renamed.metadata.annotations);
    await change(() => [rig.apply(invalid), rig.remove(user, source)]);
    stallNextRead(rig);
    await change(() => rig.apply(renamed), 2 * MINUTE);
    expect([...states(user, renamed), ...deleted(rig)]).toEqual(["gone", "settled"]);
  });

  it("waits when that object is renamed in the same moment", async (test) => {
    const { rig, change, states } = await start(test);
    stallNextRead(rig);
    await change(() => [rig.apply(renamed), rig.remove(user, source)], 2 * MINUTE);
    expect([...states(user, renamed), ...deleted(rig)]).toEqual(["gone", "settled"]);
  });
});

it("an account stays with the replica that has the last copy of its credentials, until its deletions end", async (test) => {
  const tables = [tableIn(2, "first"), tableIn(2, "second")];
  const settings = { deletionLimit: { deletions: 1, window: MINUTE } };
  const { rig, change, states } = await running(test, 1, [source, ...tables], settings);
  await change(() => rig.remove(...configsOf(2), ...tables));
  await change(() => rig.spawn({ ...SHARDED, ...settings }));
  const held = tables.find((one) => rig.get(one));
  const annotations = { "evenkeel.dev/approve": rig.get(held).status.approvalDigest };
  await change(() => rig.patch(held, { metadata: { annotations } }));
  expect([...states(...tables), ...rig.tableNames()]).toEqual(["gone", "gone", "source"]);
});
