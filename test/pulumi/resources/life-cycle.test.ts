import { describe, expect, it } from "vitest";
import { HOUR, SECOND } from "../../../src/model/clock.ts";
import { OWNER_TAG } from "../../../src/model/kind.ts";
import { withoutSecrets } from "../../../src/pulumi/names/plain.ts";
import { Secret, UNKNOWN } from "../../../src/pulumi/values.ts";
import { database } from "../../support/cloud-control.ts";
import { REGION } from "../../support/rig.ts";
import { DB, Stack, TOKENS, table } from "./stack.ts";

const shop = { name: "shop", engine: "pg", size: 1 };
const team = { key: "team", value: "a" };

async function withDatabase(inputs: object = {}) {
  const stack = new Stack();
  expect((await stack.up("db", TOKENS.db, { ...shop, ...inputs })).error).toBeUndefined();
  stack.rig.clock.advance(HOUR);
  const edit = (change) => stack.rig.sandbox.editCloudResource(DB.typeName, "shop", change);
  return { stack, edit, live: () => stack.properties(DB.typeName)[0] };
}

/** A database that something else made, with no owner tag. */
async function withOthersDatabase(state: object = {}) {
  const stack = new Stack();
  const manifest = database(state);
  manifest.spec.forProvider.typeName = DB.typeName;
  await stack.rig.settle([manifest], { ownerTag: false, store: stack.rig.store.emptied() });
  stack.rig.clock.advance(HOUR);
  return stack;
}

describe("a resource's life", () => {
  it("is created, left alone, edited and deleted with one write each, and needs no store after its create", async () => {
    const { stack, live } = await withDatabase({ storage: "ssd", tags: [team] });
    expect(withoutSecrets(stack.old("db").outputs)).toMatchObject({ ...shop, tags: [team], __inputs: shop });
    expect(stack.old("db").outputs.__inputs).toBeInstanceOf(Secret);
    stack.store = stack.rig.store.emptied();
    expect(await stack.up("db", TOKENS.db, { ...shop, storage: "ssd", tags: [team] })).toMatchObject({
      value: "same",
      writes: [],
    });
    expect(await stack.up("db", TOKENS.db, { name: "shop", engine: "pg", storage: "ssd" })).toMatchObject({
      value: "update",
      writes: ["UpdateResource"],
    });
    expect(live()).not.toHaveProperty("Size");
    expect(live()?.Tags).toEqual([{ Key: OWNER_TAG, Value: expect.stringMatching(/^pulumi\//) }]);
    expect(await stack.destroy("db")).toMatchObject({ error: undefined, writes: ["DeleteResource"] });
    expect([stack.properties(DB.typeName), stack.store.writes]).toEqual([[], 0]);
  });

  it("refreshes only declared drift into the inputs, and the next up corrects only that", async () => {
    const { stack, edit, live } = await withDatabase({ tags: [team] });
    const before = withoutSecrets(stack.old("db").outputs);
    expect(withoutSecrets((await stack.refresh("db")).value?.outputs ?? {})).toEqual(before);
    edit((db) =>
      Object.assign(db, {
        Size: 5,
        Storage: "tape",
        Tags: [
          { Key: "cost", Value: "x" },
          { Key: "team", Value: "b" },
        ],
      }),
    );
    expect((await stack.refresh("db")).value?.inputs).toEqual({ ...shop, size: 5, tags: [{ ...team, value: "b" }] });
    expect((await stack.up("db", TOKENS.db, { ...shop, tags: [team] })).writes).toEqual(["UpdateResource"]);
    expect(live()).toMatchObject({
      Size: 1,
      Storage: "tape",
      Tags: expect.arrayContaining([
        { Key: "cost", Value: "x" },
        { Key: "team", Value: "a" },
      ]),
    });
  });

  it("is dropped by a refresh once it is gone, and an update does not make it again", async () => {
    const { stack } = await withDatabase();
    const old = stack.old("db");
    await stack.destroy("db");
    stack.state.set("db", old);
    stack.rig.clock.advance(HOUR);
    expect(await stack.up("db", TOKENS.db, { ...shop, size: 2 })).toMatchObject({
      writes: [],
      error: expect.stringContaining("pulumi refresh"),
    });
    expect(await stack.refresh("db")).toMatchObject({ value: undefined, error: undefined });
  });

  it("leaves an ignored property as others have set it", async () => {
    const { stack, edit, live } = await withDatabase();
    edit((db) => Object.assign(db, { Size: 9 }));
    await stack.up("db", TOKENS.db, { ...shop, tags: [team] }, { ignoreChanges: ["size"] });
    expect(live()).toMatchObject({ Size: 9, Tags: expect.arrayContaining([{ Key: "team", Value: "a" }]) });
  });

  it("leaves an autoscaler's capacity alone, in a refresh and in an update", async () => {
    const stack = new Stack();
    const orders = table([], {
      billingMode: "PROVISIONED",
      provisionedThroughput: { readCapacityUnits: 5, writeCapacityUnits: 5 },
    });
    const scaled = { resourceId: "table/orders", scalableDimension: "dynamodb:table:ReadCapacityUnits" };
    const target = { ...scaled, serviceNamespace: "dynamodb", minCapacity: 1, maxCapacity: 50 };
    // With no dependsOn, the target waits for the table.
    const run = await stack.run((provider, life) =>
      Promise.all([
        stack.step(provider, life, "orders", TOKENS.table, orders),
        stack.step(provider, life, "reads", TOKENS.target, target),
      ]),
    );
    expect(run).toMatchObject({ error: undefined, writes: ["CreateResource", "CreateResource"] });
    expect(stack.rig.sandbox.scale(REGION, scaled.resourceId, scaled.scalableDimension, 20)).toBe(true);
    stack.rig.clock.advance(HOUR);
    expect((await stack.refresh("orders")).value?.inputs).toEqual(orders);
    expect((await stack.up("orders", TOKENS.table, { ...orders, tags: [team] })).error).toBeUndefined();
    expect((await stack.describeTable()).ProvisionedThroughput?.ReadCapacityUnits).toBe(20);
  });

  it("leaves a replica that the program does not declare", async () => {
    const stack = new Stack();
    const orders = table([], { streamSpecification: { streamViewType: "NEW_AND_OLD_IMAGES" } });
    await stack.up("orders", TOKENS.table, orders);
    const ReplicaUpdates = [{ Create: { RegionName: "us-east-1" } }];
    await stack.rig.outsider((dynamodb) => dynamodb.updateTable({ TableName: "orders", ReplicaUpdates }));
    expect((await stack.refresh("orders")).value?.inputs).toEqual(orders);
    expect(await stack.up("orders", TOKENS.table, { ...orders, tags: [team] })).toMatchObject({
      error: undefined,
      writes: ["UpdateResource"],
    });
    expect((await stack.describeTable()).Replicas).toContainEqual(expect.objectContaining({ RegionName: "us-east-1" }));
  });

  it("reports what it made when the read after it is denied, and the next up writes nothing", async () => {
    const stack = new Stack();
    const denial = { error: { code: "AccessDeniedException", message: "no" } };
    const allow = stack.rig.sandbox.addFault({ match: { action: "GetResource" }, times: Infinity, effect: denial });
    expect((await stack.up("net", TOKENS.vpc, { cidrBlock: "10.0.0.0/16" })).error).toContain("AccessDenied");
    expect(stack.old("net").id).toBe(stack.properties("AWS::EC2::VPC")[0]?.VpcId);
    allow();
    expect(await stack.up("net", TOKENS.vpc, { cidrBlock: "10.0.0.0/16" })).toMatchObject({
      value: "update",
      writes: [],
    });
  });

  it("ends at its custom timeout, and the next up finishes it", async () => {
    const stack = new Stack();
    const run = await stack.up("orders", TOKENS.table, table(), { timeout: SECOND });
    expect(run).toMatchObject({ error: expect.stringContaining("custom timeout"), elapsed: SECOND });
    expect(await stack.up("orders", TOKENS.table, table())).toMatchObject({ error: undefined, writes: [] });
    expect(stack.old("orders").outputs.arn).toContain("table/orders");
  });

  it("makes thirty accounts with thirty creates, in any order of arrival", async () => {
    const stack = new Stack();
    await stack.up("main", TOKENS.organization, { featureSet: "ALL" });
    const run = await stack.run((provider, life) =>
      Promise.all(
        Array.from({ length: 30 }, async (_, at) => {
          await stack.rig.clock.sleep(at % 3 === 0 ? 7 * SECOND : 0);
          return stack.step(provider, life, `a${at}`, TOKENS.account, {
            accountName: `a${at}`,
            email: `a${at}@example.com`,
          });
        }),
      ),
    );
    expect(run).toMatchObject({ error: undefined, writes: Array(30).fill("CreateResource") });
    expect(JSON.stringify(stack.rig.sandbox.organization()?.accounts).match(/"a\d+@example.com"/g)).toHaveLength(30);
  });
});

describe("check and diff", () => {
  it("names each bad input as Pulumi does", async () => {
    const stack = new Stack();
    expect((await stack.up("db", TOKENS.db, { size: "big" })).error).toMatch(
      /engine is required[\s\S]*size must be of type integer/,
    );
    expect(await stack.up("db", TOKENS.db, { ...shop, sise: 1 })).toMatchObject({
      error: expect.stringContaining("Did you mean size?"),
      writes: [],
    });
  });

  it("takes default tags in another order for no change", async () => {
    const { stack } = await withDatabase({ tags: [team, { key: "env", value: "dev" }] });
    stack.settings = { defaultTags: { tags: { env: "dev", team: "a" } } };
    expect((await stack.up("db", TOKENS.db, shop)).value).toBe("same");
  });

  it("previews an edit with no write, and with unknowns only where they are", async () => {
    const { stack } = await withDatabase();
    const { value, writes } = await stack.preview("db", { ...shop, size: UNKNOWN, tags: UNKNOWN });
    expect([value?.diff.detailedDiff, writes]).toEqual([{ size: "update", tags: "add" }, []]);
    expect(value?.outputs).toEqual({ ...shop, size: UNKNOWN, tags: UNKNOWN, arn: stack.old("db").outputs.arn });
    expect((await stack.preview("db", { ...shop, engine: UNKNOWN })).value?.diff.detailedDiff).toEqual({
      engine: "update-replace",
    });
  });

  it("deletes first where the name stays, and creates first where it is automatic", async () => {
    const { stack } = await withDatabase();
    expect(await stack.up("db", TOKENS.db, { ...shop, engine: "my" })).toMatchObject({
      value: "delete, create",
      writes: ["DeleteResource", "CreateResource"],
    });
    await stack.up("auto", TOKENS.db, { engine: "pg" });
    const first = stack.old("auto").id;
    expect((await stack.up("auto", TOKENS.db, { engine: "my" })).value).toBe("create, delete");
    expect(
      stack
        .properties(DB.typeName)
        .map(({ Name }) => Name)
        .sort(),
    ).toEqual([stack.old("auto").id, "shop"]);
    expect(stack.old("auto").id).not.toBe(first);
  });

  it("replaces a table for a new key", async () => {
    const stack = new Stack();
    await stack.up("orders", TOKENS.table, table());
    const keyed = {
      keySchema: [{ attributeName: "k", keyType: "HASH" }],
      attributeDefinitions: [{ attributeName: "k", attributeType: "S" }],
    };
    expect(await stack.up("orders", TOKENS.table, table([], keyed))).toMatchObject({
      value: "delete, create",
      error: undefined,
    });
  });
});

describe("consent", () => {
  it("warns in the preview of an index that goes, and then deletes it", async () => {
    const stack = new Stack();
    await stack.up("orders", TOKENS.table, table(["email"]));
    await stack.preview("orders", table());
    expect((await stack.describeTable()).GlobalSecondaryIndexes).toHaveLength(1);
    expect(stack.warnings).toEqual([expect.stringMatching(/loses data.*by-email/)]);
    expect((await stack.up("orders", TOKENS.table, table())).error).toBeUndefined();
    expect((await stack.describeTable()).GlobalSecondaryIndexes ?? []).toEqual([]);
  });

  it("does not lose what the difference in inputs did not show, until a refresh has shown it", async () => {
    const { stack, edit, live } = await withDatabase({ storage: "ssd" });
    edit((db) => Object.assign(db, { Storage: "tape" }));
    const next = { ...shop, storage: "ssd", size: 2 };
    expect(await stack.up("db", TOKENS.db, next)).toMatchObject({
      writes: [],
      error: expect.stringMatching(/did not show.*storage.*pulumi refresh/),
    });
    await stack.refresh("db");
    await stack.preview("db", next);
    expect(stack.warnings).toEqual([expect.stringContaining("storage")]);
    await stack.up("db", TOKENS.db, next);
    expect(live()).toMatchObject({ Storage: "ssd", Size: 2 });
  });

  it("never replaces inside an update", async () => {
    const { stack } = await withDatabase();
    const request = { ...stack.call("db"), old: stack.old("db"), ignoreChanges: [], preview: false };
    for (const news of [
      { ...shop, engine: "my" },
      { ...shop, name: "other" },
    ])
      expect(await stack.run((provider) => provider.update({ ...request, news }))).toMatchObject({
        writes: [],
        error: expect.stringContaining("--replace"),
      });
  });

  it("does not delete a successor that has the same name, in a later run either", async () => {
    const { stack } = await withDatabase();
    const old = stack.old("db");
    await stack.destroy("db");
    stack.rig.clock.advance(HOUR);
    await stack.up("db", TOKENS.db, { ...shop, engine: "my" });
    stack.store = stack.rig.store.emptied();
    expect(await stack.run((provider) => provider.delete({ ...stack.call("db"), old }))).toMatchObject({
      error: undefined,
      writes: [],
    });
    expect(stack.properties(DB.typeName)).toMatchObject([{ Engine: "my" }]);
  });
});

describe("resources that evenkeel did not make", () => {
  it("refuses a name that exists, and says to import it", async () => {
    const stack = await withOthersDatabase();
    const { error, writes } = await stack.up("db", TOKENS.db, shop);
    expect(error).toMatch(/already exists.*import/);
    expect(error).not.toMatch(/--adopt|annotation/);
    expect([writes, stack.state.size, stack.rig.store.records()]).toEqual([[], 0, []]);
  });

  it("imports with no difference for what the program leaves out, and never resets that", async () => {
    const stack = await withOthersDatabase({ Size: 1, Storage: "ssd" });
    const { value } = await stack.run((provider) =>
      provider.read({ ...stack.call("db", TOKENS.db), old: { id: "shop", outputs: {} } }),
    );
    expect(value?.inputs).toEqual({ ...shop, storage: "ssd" });
    stack.state.set("db", { id: "shop", outputs: {}, ...value, token: TOKENS.db });
    const declared = { ...shop, password: "not sent yet" };
    expect((await stack.up("db", TOKENS.db, declared)).value).toBe("same");
    expect((await stack.up("db", TOKENS.db, declared)).value).toBe("same");
    await stack.up("db", TOKENS.db, { ...declared, size: 2 });
    expect(stack.properties(DB.typeName)).toMatchObject([{ Size: 2, Storage: "ssd" }]);
  });

  it("takes a state of Pulumi's own provider as it is, and adds no owner tag", async () => {
    const stack = await withOthersDatabase({ Size: 1, Password: "old password" });
    const inputs = { ...shop, password: new Secret("old password") };
    stack.state.set("db", {
      id: "shop",
      token: TOKENS.db,
      inputs,
      outputs: { ...inputs, __inputs: new Secret(inputs) },
    });
    expect(await stack.up("db", TOKENS.db, inputs)).toMatchObject({ value: "same", writes: [] });
    expect(withoutSecrets((await stack.refresh("db")).value?.inputs ?? {})).toEqual(withoutSecrets(inputs));
    const { calls } = await stack.up("db", TOKENS.db, { ...inputs, password: new Secret("new password") });
    expect(calls.map(({ input }) => JSON.parse(String(input.PatchDocument)))).toEqual([
      [{ op: "add", path: "/Password", value: "new password" }],
    ]);
  });

  it("refuses an output that a newer evenkeel wrote", async () => {
    const { stack } = await withDatabase();
    stack.state.set("db", { ...stack.old("db"), outputs: { ...stack.old("db").outputs, __evenkeel: '{"version":2}' } });
    expect(await stack.destroy("db")).toMatchObject({ writes: [], error: expect.stringContaining("Upgrade evenkeel") });
  });
});

describe("secrets", () => {
  const [password, storage, tag] = ["correct horse battery", "hidden-storage-class", "hidden-tag-value"];
  const secrets = {
    password: new Secret(password),
    storage: new Secret(storage),
    tags: new Secret([{ key: "hidden-key", value: tag }]),
  };

  it("reach AWS and come back secret, and are in no record or message", async () => {
    const { stack, edit, live } = await withDatabase(secrets);
    expect(live()).toMatchObject({
      Storage: storage,
      Tags: expect.arrayContaining([{ Key: "hidden-key", Value: tag }]),
    });
    const records = JSON.stringify(stack.rig.store.records());
    expect(records).toContain("shop");
    edit((db) => Object.assign(db, { Storage: "hidden-drift" }));
    const read = (await stack.refresh("db")).value;
    expect(withoutSecrets(read?.inputs ?? {})).toMatchObject({ storage: "hidden-drift", password });
    stack.rig.sandbox.addFault({
      match: { action: "UpdateResource" },
      times: Infinity,
      effect: { error: { code: "InvalidRequestException", message: `bad ${storage}` } },
    });
    const { error } = await stack.up("db", TOKENS.db, { ...shop, ...secrets });
    expect(error).toContain("bad ");
    // A Secret has no public field, so this shows all that is in clear.
    expect(JSON.stringify([records, read, error, stack.logs])).not.toMatch(/hidden|horse/);
  });

  it.for([
    ["the resource", { name: new Secret("hidden-name") }],
    ["a tag", { tags: [{ key: new Secret("hidden-name"), value: "a" }] }],
  ] as const)("may name %s, and nothing is then stored", async ([, named]) => {
    const stack = new Stack();
    const inputs = { ...shop, ...named };
    expect((await stack.up("db", TOKENS.db, inputs)).error).toBeUndefined();
    expect(JSON.stringify([stack.rig.store.records(), stack.logs, stack.old("db").outputs])).not.toContain("hidden");
    expect((await stack.destroy("db")).writes).toEqual(["DeleteResource"]);
  });

  it("takes text that looks like a reference as text", async () => {
    const text = ["$", "{ref:a/b#id} $", "{secret:a#b}"].join("");
    expect((await withDatabase({ storage: text })).live()?.Storage).toBe(text);
  });
});
