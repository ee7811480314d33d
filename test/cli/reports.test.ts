import { readdirSync } from "node:fs";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { CliFolder, eventually, REGION, table, withSandbox } from "../support/cli.ts";

const ADDRESS = "dynamodb.Table/orders";
const PLAN = ["plan", "-f", "tables.yaml"];

describe.concurrent("plan", () => {
  it("only reads, and makes no state", async (test) => {
    const { cli, sandbox, writes } = await withSandbox(test);
    cli.declare(table("orders"));
    const { stdout } = await cli.ok(...PLAN, "--json");
    expect(JSON.parse(stdout).resources).toMatchObject([
      { address: ADDRESS, action: "create", calls: ["CreateTable"], destructive: false },
    ]);
    await cli.ok(...PLAN, "--sandbox");
    expect(sandbox.calls.map((call) => call.action)).toContain("DescribeTable");
    expect([writes(), readdirSync(cli.folder)]).toEqual([[], ["tables.yaml"]]);
  });

  it("exits with 2 under --detailed-exitcode only while there are changes", async (test) => {
    const { cli } = await withSandbox(test);
    cli.declare(table("orders"));
    expect((await cli.run(...PLAN, "--detailed-exitcode")).code).toBe(2);
    await cli.apply();
    expect((await cli.run(...PLAN, "--detailed-exitcode")).code).toBe(0);
    cli.declare(table("orders", { readCapacity: "many" }));
    expect((await cli.run(...PLAN, "--detailed-exitcode")).code).toBe(1);
  });

  it("shows old and new values, the calls, and what loses data", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.declare(table("orders"), table("stock"));
    await cli.apply();
    cli.declare(table("orders", { readCapacity: 5 }), table("stock", { attribute: [{ name: "id", type: "N" }] }));

    expect(JSON.parse((await cli.ok(...PLAN, "--json")).stdout).resources).toMatchObject([
      {
        address: ADDRESS,
        action: "update",
        changes: [{ path: "readCapacity", from: 1, to: 5 }],
        calls: ["UpdateTable"],
        destructive: false,
      },
      { address: "dynamodb.Table/stock", action: "replace", calls: ["DeleteTable", "CreateTable"], destructive: true },
    ]);
    const { stdout } = await cli.ok(...PLAN);
    expect(stdout).toContain("readCapacity: 1 -> 5");
    expect(stdout).toMatch(/1\. DeleteTable.*LOSES DATA.*\n.*2\. CreateTable/);
    expect(writes()).toEqual(["CreateTable", "CreateTable"]);
  });
});

describe.concurrent("what was applied", () => {
  it("is reported by apply, status and describe, the last two without a call", async (test) => {
    const { cli, sandbox, described } = await withSandbox(test);
    cli.declare(table("orders"));
    expect(JSON.parse((await cli.apply("--json")).stdout)).toMatchObject({
      resources: [{ address: ADDRESS, outcome: "settled", calls: ["CreateTable"] }],
      writes: 1,
    });
    cli.declare(table("orders", { readCapacity: 5 }));
    await cli.apply();
    const before = sandbox.calls.length;

    const object = {
      apiVersion: "dynamodb.aws.upbound.io/v1beta2",
      kind: "Table",
      metadata: { name: "orders", annotations: { "crossplane.io/external-name": "orders" } },
      spec: { forProvider: { readCapacity: 5 } },
      status: {
        atProvider: { arn: described("orders")?.TableArn },
        conditions: expect.arrayContaining([
          expect.objectContaining({ type: "Ready", status: "True" }),
          expect.objectContaining({ type: "Synced", status: "True" }),
        ]),
      },
    };
    expect(JSON.parse((await cli.ok("status", "--json")).stdout)).toMatchObject({
      apiVersion: "v1",
      kind: "List",
      items: [object],
    });
    expect(JSON.parse((await cli.ok("describe", "orders", "--json")).stdout)).toMatchObject({
      ...object,
      writes: [{ call: "CreateTable" }, { call: "UpdateTable", changes: [{ path: "readCapacity", from: 1, to: 5 }] }],
    });
    const { stdout } = await cli.ok("describe", "table/orders");
    expect(stdout).toMatch(/Conditions:.*Ready +True.*Recent writes:.*CreateTable.*UpdateTable.*readCapacity: 1 -> 5/s);
    expect((await cli.exits(1, "describe", "ordrs")).stderr).toContain('Did you mean "orders"?');
    expect(sandbox.calls).toHaveLength(before);
  });
});

describe.concurrent("validate", () => {
  it("lists resources, or errors, as JSON, offline", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    const validate = async (code: number) =>
      JSON.parse((await cli.exits(code, "validate", "-f", ".", "--json")).stdout);
    cli.declare(table("orders"), { apiVersion: "apps/v1", kind: "Deployment" });
    expect(await validate(0)).toEqual({
      resources: [{ address: ADDRESS }],
      diagnostics: [],
      skipped: { Deployment: 1 },
      skippedKinds: [{ group: "apps", kind: "Deployment", count: 1 }],
    });
    cli.declare(table("orders", { billingMode: "FREE" }));
    expect((await validate(1)).diagnostics).toMatchObject([
      { severity: "error", file: "tables.yaml", line: expect.any(Number), field: "spec.forProvider.billingMode" },
    ]);
    expect(sandbox.calls).toEqual([]);
  });
});

describe.concurrent("escape characters", () => {
  const HOSTILE = "\u001b[2J\u009b31m\u202e\r";
  const UNSAFE = /(?!\n)[\p{Cc}\u202e]/u;

  it("in a manifest or a flag do not reach the terminal", async (test) => {
    const cli = new CliFolder(test);
    cli.declare(table("orders", { [`field${HOSTILE}`]: 1 }), { apiVersion: "apps/v1", kind: `Kind${HOSTILE}` });
    const { stderr } = await cli.exits(1, "validate", "-f", "tables.yaml", `file${HOSTILE}`);
    expect(stderr).toContain("\\u001b[2J");
    expect(stderr).not.toMatch(UNSAFE);
  });

  it("in a value that the argument parser refuses do not reach the terminal", async (test) => {
    const { stderr } = await new CliFolder(test).exits(1, "status", "--stack", `shop${HOSTILE}`);
    expect(stderr).toContain("--stack");
    expect(stderr).not.toMatch(UNSAFE);
  });

  it("in a plan, or in an error from AWS, do not reach the terminal, and survive in JSON", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    const hashKey = `id${HOSTILE}`;
    cli.declare(table("orders", { hashKey, attribute: [{ name: hashKey, type: "S" }] }));
    sandbox.addFault({
      match: { action: "CreateTable" },
      effect: { error: { code: "ValidationException", message: `no${HOSTILE}` } },
    });
    const applied = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes");
    const [described, json] = [await cli.ok("describe", "orders"), await cli.ok("status", "--json")];
    for (const { stdout, stderr } of [applied, described, json]) {
      expect(stdout).toContain("no\\u001b[2J");
      expect(stdout + stderr).not.toMatch(UNSAFE);
    }
    expect(JSON.parse(json.stdout).items[0].spec.forProvider.hashKey).toBe(hashKey);
  });
});

describe.concurrent("evenkeel sandbox", () => {
  it("prints its URL, serves any client after its latency, and keeps a call log", async (test) => {
    const running = new CliFolder(test).start(["sandbox", "--speed", "100", "--latency", "200ms"]);
    await eventually(() => expect(running.output.stdout).toMatch(/^listening on http:\/\/127\.0\.0\.1:\d+\n$/));
    const endpoint = running.output.stdout.replace("listening on", "").trim();

    const client = new DynamoDB({ endpoint, region: REGION });
    expect((await client.listTables({})).TableNames).toEqual([]);
    const answeredAt = Date.now();
    client.destroy();
    const calls = await (await fetch(`${endpoint}/_sandbox/calls`)).json();
    expect(calls).toMatchObject([{ action: "ListTables" }]);
    expect(answeredAt - calls[0].at).toBeGreaterThan(190);
    running.child.kill("SIGTERM");
    expect((await running.ended).code).toBe(0);
  });

  it("prints its URL as JSON, and says when its port is taken", async (test) => {
    const cli = new CliFolder(test);
    const running = cli.start(["sandbox", "--json"]);
    const { port } = new URL(await eventually(() => JSON.parse(running.output.stdout).url));
    expect((await cli.exits(1, "sandbox", "--port", port)).stderr).toContain(`Cannot listen on port ${port}`);
  });
});

it.for(["--version", "--help"])("ends well with %s, though its reader has gone", async (flag, test) => {
  const { child, ended } = new CliFolder(test).start([flag]);
  child.stdout?.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});
