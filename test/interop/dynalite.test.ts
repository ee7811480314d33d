import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import { describe, expect, it, type TestContext } from "vitest";
import { REGION, table, withSandbox } from "../support/cli.ts";

/** DynamoDB is dynalite's. STS, which it lacks, is the sandbox's. */
async function withDynalite(test: TestContext) {
  const server: Server = dynalite({ createTableMs: 300, updateTableMs: 300, deleteTableMs: 300 });
  const writes: string[] = [];
  server.on("request", ({ headers }) => {
    const [, action = ""] = String(headers["x-amz-target"]).split(".");
    if (!/^(Describe|List)/.test(action)) writes.push(action);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = new DynamoDB({ endpoint, region: REGION });
  test.onTestFinished(async () => {
    client.destroy();
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  });
  const { cli, url } = await withSandbox(test);
  Object.assign(cli.environment, {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_STS: url,
    AWS_ENDPOINT_URL_APPLICATION_AUTO_SCALING: url,
  });
  const read = async () => {
    const { Table } = await client.describeTable({ TableName: "orders" });
    const { Tags = [] } = await client.listTagsOfResource({ ResourceArn: Table?.TableArn });
    return { ...Table, tags: Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value])) };
  };
  return { cli, client, writes, read };
}

const indexed = (units: number, tags: object) =>
  table("orders", {
    attribute: [
      { name: "id", type: "S" },
      { name: "at", type: "N" },
      { name: "customer", type: "S" },
    ],
    rangeKey: "at",
    readCapacity: units,
    localSecondaryIndex: [{ name: "local", rangeKey: "customer", projectionType: "KEYS_ONLY" }],
    globalSecondaryIndex: [
      {
        name: "global",
        hashKey: "customer",
        projectionType: "INCLUDE",
        nonKeyAttributes: ["total"],
        readCapacity: units,
        writeCapacity: 1,
      },
    ],
    tags,
  });

describe.concurrent("on dynalite", () => {
  it("creates, changes and destroys a table with indexes and tags, and is quiet in between", async (test) => {
    const { cli, client, writes, read } = await withDynalite(test);
    cli.declare(indexed(2, { team: "shop", stage: "trial" }));
    await cli.apply();
    expect(await read()).toMatchObject({
      TableStatus: "ACTIVE",
      LocalSecondaryIndexes: [{ IndexName: "local" }],
      GlobalSecondaryIndexes: [{ IndexName: "global", ProvisionedThroughput: { ReadCapacityUnits: 2 } }],
      tags: { team: "shop", stage: "trial" },
    });
    // dynalite drops the tags that come with CreateTable.
    expect(writes.splice(0)).toEqual(["CreateTable", "TagResource"]);
    await cli.apply();
    expect(writes).toEqual([]);

    cli.declare(indexed(7, { team: "sales" }));
    await cli.apply();
    const changed = await read();
    expect(changed).toMatchObject({
      ProvisionedThroughput: { ReadCapacityUnits: 7, WriteCapacityUnits: 1 },
      GlobalSecondaryIndexes: [{ ProvisionedThroughput: { ReadCapacityUnits: 7, WriteCapacityUnits: 1 } }],
    });
    expect(changed.tags).toEqual({ team: "sales", "evenkeel.dev/owner": expect.any(String) });
    writes.length = 0;
    await cli.apply();
    expect(writes).toEqual([]);

    await cli.ok("destroy", "--yes");
    expect((await client.listTables({})).TableNames).toEqual([]);
  });

  it("replaces a table with an on-demand one that has another key", async (test) => {
    const { cli, writes, read } = await withDynalite(test);
    cli.declare(table("orders"));
    await cli.apply();
    const onDemand = { billingMode: "PAY_PER_REQUEST", readCapacity: undefined, writeCapacity: undefined };
    cli.declare(table("orders", { ...onDemand, hashKey: "sku", attribute: [{ name: "sku", type: "S" }] }));
    await cli.apply("--allow-destroy", "orders");
    expect(await read()).toMatchObject({
      KeySchema: [{ AttributeName: "sku" }],
      BillingModeSummary: { BillingMode: "PAY_PER_REQUEST" },
    });
    writes.length = 0;
    await cli.apply();
    expect(writes).toEqual([]);
  });

  it("is blocked, naming the field, by a write that is accepted and ignored", async (test) => {
    const { cli, writes } = await withDynalite(test);
    cli.declare(table("orders"));
    await cli.apply();
    const attribute = [
      { name: "id", type: "S" },
      { name: "customer", type: "S" },
    ];
    const globalSecondaryIndex = [
      { name: "by-customer", hashKey: "customer", projectionType: "ALL", readCapacity: 1, writeCapacity: 1 },
    ];
    cli.declare(table("orders", { attribute, globalSecondaryIndex }));
    writes.length = 0;
    for (const _run of ["first", "second"]) {
      const { stdout } = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes", "--json");
      expect(JSON.parse(stdout).resources).toMatchObject([
        { outcome: "blocked", problems: [{ cause: expect.stringMatching(/globalSecondaryIndex.*by-customer/) }] },
      ]);
      expect(writes).toEqual(["UpdateTable", "UpdateTable", "UpdateTable"]);
    }
  });
});
