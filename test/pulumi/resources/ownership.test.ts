import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { HOUR } from "../../../src/model/clock.ts";
import { Secret } from "../../../src/pulumi/values.ts";
import { DB, Stack, TOKENS, table } from "./stack.ts";

const VPC = "AWS::EC2::VPC";
const network = { cidrBlock: "10.0.0.0/16" };
const shop = { name: "shop", engine: "pg", size: 1 };

function onNewRunner(stack: Stack) {
  stack.store = stack.rig.store.emptied();
  stack.rig.clock.advance(HOUR);
}

describe.each([
  { token: TOKENS.vpc, typeName: VPC, inputs: network },
  { token: TOKENS.db, typeName: DB.typeName, inputs: { engine: "pg" } },
])("a $typeName that Pulumi has", ({ token, typeName, inputs }) => {
  it("is replaced at the first request without recovery, whatever the runner's store has", async () => {
    const stack = new Stack();
    await stack.up("it", token, inputs);
    stack.environment = { EVENKEEL_PULUMI_RECOVER: "false" };
    for (const _ of [1, 2, 3]) {
      expect((await stack.up("it", token, inputs, { replace: true })).writes).toEqual([
        "CreateResource",
        "DeleteResource",
      ]);
      onNewRunner(stack);
    }
    expect([stack.properties(typeName).length, stack.warnings]).toEqual([1, []]);
  });

  it("is not taken by a new resource with its former name", async () => {
    const stack = new Stack();
    await stack.up("it", token, inputs);
    stack.state.set("renamed", stack.old("it"));
    stack.state.delete("it");
    onNewRunner(stack);
    await stack.run(async (provider, life) => {
      for (const name of ["renamed", "it"]) await stack.step(provider, life, name, token, inputs);
    });
    expect(stack.properties(typeName)).toHaveLength(2);
  });

  it("is created again on a new runner soon after its deletion", async () => {
    const stack = new Stack();
    await stack.up("it", token, inputs);
    await stack.destroy("it");
    onNewRunner(stack);
    expect((await stack.up("it", token, inputs)).error).toBeUndefined();
    expect([stack.properties(typeName).length, stack.warnings]).toEqual([1, []]);
  });
});

it("neither changes nor drops a resource of the same id in the provider's new region", async () => {
  const stack = new Stack();
  await stack.up("db", TOKENS.db, shop);
  const other = Object.assign(new Stack(stack.rig), { environment: { EVENKEEL_PULUMI_OWNER_TAG: "false" } });
  stack.settings = other.settings = { region: "ap-south-1" };
  expect((await stack.refresh("db")).error).toMatch(/now uses .*ap-south-1/);
  expect((await other.up("db", TOKENS.db, shop)).writes).toEqual(["CreateResource"]);
  const refused = { writes: [], error: expect.stringMatching(/now uses .*ap-south-1/) };
  expect(await stack.up("db", TOKENS.db, { ...shop, size: 2 })).toMatchObject(refused);
  expect(await stack.destroy("db")).toMatchObject(refused);
});

it("spares the successor of a deletion that Pulumi's own provider left pending", async () => {
  const stack = new Stack();
  await stack.up("db", TOKENS.db, shop);
  const entry = (inputs) => ({ id: "shop", inputs, outputs: { ...inputs, __inputs: new Secret(inputs) } });
  stack.environment = { EVENKEEL_PULUMI_OWNER_TAG: "false" };
  stack.rig.sandbox.editCloudResource(DB.typeName, "shop", (db) => Object.assign(db, { Tags: [] }));
  stack.state.set("db", { ...entry(shop), token: TOKENS.db });
  onNewRunner(stack);
  const run = await stack.run(async (provider, life) => {
    await stack.step(provider, life, "db", TOKENS.db, shop);
    await provider.delete({ ...stack.call("db"), old: entry({ ...shop, engine: "my" }) });
  });
  expect(run).toMatchObject({ error: undefined, writes: [] });
});

it("leaves a create destroyable if Pulumi has gone before the reply", async () => {
  const stack = new Stack();
  await stack.up("net", TOKENS.vpc, network, { isPulumiGone: true });
  expect((await stack.rig.destroy()).writes).toHaveLength(1);
  expect(stack.properties(VPC)).toEqual([]);
});

it("stops at a create that was left unfinished under another version of the SDK", async () => {
  const stack = new Stack();
  stack.settings = { version: "1.78.0" };
  expect((await stack.up("net", TOKENS.vpc, network, { killAt: 4 })).writes).toEqual(["CreateResource"]);
  const upgraded = Object.assign(new Stack(stack.rig), { settings: { version: "1.79.0" } });
  expect(await upgraded.up("net", TOKENS.vpc, network)).toMatchObject({
    writes: [],
    error: expect.stringContaining("version 1.78.0"),
  });
});

it("finds a create that has no record, though the store has seen an earlier one", async () => {
  const stack = new Stack();
  await stack.up("net", TOKENS.vpc, network);
  await stack.destroy("net");
  const inputs = { ...network, tags: [{ key: new Secret("hidden-key"), value: "a" }] };
  expect((await stack.up("net", TOKENS.vpc, inputs, { killAt: 1 })).writes).toEqual(["CreateResource"]);
  stack.rig.clock.advance(48 * HOUR);
  expect((await stack.up("net", TOKENS.vpc, inputs)).error).toBeUndefined();
  expect(stack.properties(VPC)).toHaveLength(1);
});

it("sets no owner tag if told not to, and still finishes a killed create", async () => {
  for (let killAt = 1; killAt < 8; killAt++) {
    const stack = Object.assign(new Stack(), { environment: { EVENKEEL_PULUMI_OWNER_TAG: "false" } });
    await stack.up("net", TOKENS.vpc, network, { killAt });
    expect((await stack.up("net", TOKENS.vpc, network)).error, `point ${killAt}`).toBeUndefined();
    expect(stack.properties(VPC)).toHaveLength(1);
    expect(JSON.stringify(stack.properties(VPC))).not.toContain("pulumi/");
    expect((await stack.destroy("net")).writes).toEqual(["DeleteResource"]);
    expect(stack.rig.store.records()).toEqual([]);
  }
});

it("says in the preview that a protection stays on when its property is removed", async () => {
  const stack = new Stack();
  await stack.up("orders", TOKENS.table, table([], { deletionProtectionEnabled: true }));
  await stack.preview("orders", table());
  expect(stack.logs.join("\n")).toMatch(/deletionProtectionEnabled/);
  await stack.up("orders", TOKENS.table, table());
  expect((await stack.describeTable()).DeletionProtectionEnabled).toBe(true);
  const { error, writes } = await stack.destroy("orders");
  expect([error, writes]).toEqual([
    expect.stringContaining('run "pulumi up" with deletionProtectionEnabled: false'),
    [],
  ]);
});

it("does not lift a protection that someone else has set, to delete a table", async () => {
  const stack = new Stack();
  await stack.up("orders", TOKENS.table, table([], { deletionProtectionEnabled: false }));
  await new DynamoDB(stack.rig.outsiderConfig()).updateTable({ TableName: "orders", DeletionProtectionEnabled: true });
  stack.rig.clock.advance(HOUR);
  expect(await stack.destroy("orders")).toMatchObject({ writes: [], error: expect.stringContaining("protection") });
});

it("takes the location of an entry with no private output from its ARN", async () => {
  const stack = new Stack();
  await stack.up("jobs", TOKENS.queue, {});
  const { __evenkeel, ...outputs } = stack.old("jobs").outputs;
  stack.state.set("jobs", { ...stack.old("jobs"), outputs });
  stack.settings = { region: "ap-south-1" };
  expect((await stack.refresh("jobs")).error).toMatch(/now uses .*ap-south-1/);
});

it("gives a name to only one of two resources that ask for it at once", async () => {
  const stack = new Stack();
  const { value } = await stack.run((provider, life) =>
    Promise.allSettled(["a", "b"].map((name) => stack.step(provider, life, name, TOKENS.db, shop))),
  );
  expect(value?.flatMap((one) => (one.status === "rejected" ? one.reason.message : []))).toEqual([
    expect.stringMatching(/^b and a both declare .* another name.$/),
  ]);
  expect([stack.state.size, stack.rig.store.records().length]).toEqual([1, 1]);
});

it("has no secret in its store at any point of a create", async () => {
  const inputs = {
    name: "shop",
    engine: new Secret("hidden-engine"),
    password: new Secret("hidden password"),
    tags: [{ key: "a", value: new Secret("hidden-tag") }],
  };
  for (let killAt = 2; killAt < 12; killAt++) {
    const stack = new Stack();
    await stack.up("db", TOKENS.db, inputs, { killAt });
    expect(JSON.stringify([stack.rig.store.records(), stack.logs])).toContain("shop");
    expect(JSON.stringify([stack.rig.store.records(), stack.logs])).not.toContain("hidden");
    expect((await stack.up("db", TOKENS.db, inputs)).error).toBeUndefined();
  }
});

it("replaces at once where Diff has been called, as for replaceOnChanges", async () => {
  const stack = new Stack();
  await stack.up("net", TOKENS.vpc, network);
  for (const _ of [1, 2]) {
    const { writes } = await stack.run(async (provider, life) => {
      await provider.diff({ ...stack.call("net"), old: stack.old("net"), news: network, ignoreChanges: [] });
      await stack.step(provider, life, "net", TOKENS.vpc, network, { replace: true });
    });
    expect(writes).toEqual(["CreateResource", "DeleteResource"]);
    onNewRunner(stack);
  }
});
