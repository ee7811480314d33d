import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { type SandboxServer, serveSandbox } from "../../src/sandbox/index.ts";
import { clientConfig, Harness, TableName } from "./harness.ts";

const SIGNED = {
  authorization: "AWS4-HMAC-SHA256 Credential=test/20260302/us-east-1/dynamodb/aws4_request, Signature=0",
};

describe("the server", () => {
  let harness: Harness;
  let server: SandboxServer;
  let db: DynamoDB;

  async function post(action: string, body: string, headers: Record<string, string> = SIGNED) {
    const target = { "x-amz-target": `DynamoDB_20120810.${action}` };
    const response = await fetch(server.url, { method: "POST", headers: { ...headers, ...target }, body });
    return [response.status, ((await response.json()) as { __type?: string }).__type];
  }

  beforeEach(async () => {
    harness = await Harness.withTable();
    server = await serveSandbox(harness.sandbox, 0);
    db = new DynamoDB({ ...clientConfig(harness.sandbox), requestHandler: undefined, endpoint: server.url });
  });

  afterEach(() => server.close());

  it("serves the same world on loopback, and its log", async () => {
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect((await db.describeTable({ TableName })).Table).toEqual(await harness.describe());
    expect(await (await fetch(`${server.url}/_sandbox/calls`)).json()).toEqual(harness.sandbox.calls);
  });

  it("destroys the socket to lose a reply", async () => {
    harness.sandbox.addFault({ match: {}, effect: "lose-reply" });
    await expect(db.deleteTable({ TableName })).rejects.toMatchObject({ code: "ECONNRESET" });
    expect((await db.describeTable({ TableName })).Table?.TableStatus).toBe("DELETING");
  });

  it.each(["{", "[]", "", '{"TableName":7}'])("refuses the body '%s'", async (body) => {
    expect(await post("DescribeTable", body)).toEqual([400, "SerializationException"]);
  });

  it("refuses an unsigned request, an unknown action and an oversized body, and carries on", async () => {
    expect(await post("ListTables", "{}", {})).toEqual([403, "MissingAuthenticationTokenException"]);
    expect(await post("constructor", "{}")).toEqual([400, "UnknownOperationException"]);
    expect(await post("ListTables", " ".repeat(2 * 1024 * 1024))).toEqual([413, "RequestEntityTooLarge"]);
    expect((await db.listTables({})).TableNames).toEqual([TableName]);
  });

  it("fails to start on a port that is taken", async () => {
    const port = Number(new URL(server.url).port);
    await expect(serveSandbox(harness.sandbox, port)).rejects.toMatchObject({ code: "EADDRINUSE" });
  });
});
