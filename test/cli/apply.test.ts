import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CliFolder, example, REGION, table, withSandbox } from "../support/cli.ts";

const ADDRESS = "dynamodb.Table/orders";
const OTHER_KEY = { hashKey: "sku", attribute: [{ name: "sku", type: "S" }] };

describe.concurrent("apply", () => {
  it("makes one write for the quiet table, however often it is applied", async (test) => {
    const { cli, sandbox, writes } = await withSandbox(test, { speed: 20 });
    const apply = () => cli.ok("apply", "-f", example("quiet-table.yaml"), "--yes");
    expect((await apply()).stdout).toMatch(/\d+ reads, 1 write\.\n$/);
    await apply();
    const before = sandbox.calls.length;
    const { stdout } = await apply();

    expect(writes()).toEqual(["CreateTable"]);
    expect(sandbox.calls.slice(before).filter((call) => call.service === "dynamodb").length).toBeLessThanOrEqual(2);
    expect(stdout).toMatch(/\d+ reads?, 0 writes\.\n$/);
    expect(sandbox.table(REGION, "audit-log")).toMatchObject({
      description: { TableStatus: "ACTIVE", ProvisionedThroughput: { ReadCapacityUnits: 1, WriteCapacityUnits: 1 } },
      tags: { stage: "dev", "evenkeel.dev/owner": expect.stringMatching(/^.+\/.+$/) },
    });
  });

  it("writes nothing in a pipe without --yes, even if the pipe says yes", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.declare(table("orders"));
    const { code, stderr } = await cli.start(["apply", "-f", "tables.yaml"], "yes\n").ended;
    expect([code, writes()]).toEqual([1, []]);
    expect(stderr).toContain("--yes");
  });

  it("shows progress in a pipe as plain lines, apart from the result", async (test) => {
    const { cli } = await withSandbox(test);
    cli.declare(table("orders"));
    const { stdout, stderr } = await cli.apply();
    expect(stderr).toMatch(/^\[.+\] dynamodb\.Table\/orders: CreateTable/m);
    expect(stderr).toMatch(/^\[.+\] dynamodb\.Table\/orders: done/m);
    expect(stdout).not.toMatch(/^\[/m);
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  });

  it("reads manifests from standard input, and names the stack in the owner tag", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    const args = ["apply", "-f", "-", "--yes", "--stack", "shop"];
    expect((await cli.start(args, JSON.stringify(table("orders"))).ended).code).toBe(0);
    expect(sandbox.table(REGION, "orders")?.tags["evenkeel.dev/owner"]).toMatch(/^shop\//);
  });

  it("sends nothing if any manifest is invalid", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    cli.declare(table("good"), table("bad", { readCapacty: 2 }));
    const { stderr } = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes");
    expect(stderr).toMatch(/tables\.yaml:\d+: error: spec\.forProvider\.readCapacty: .*"readCapacity"/);
    expect(sandbox.calls).toEqual([]);
  });

  it("settles the other resources when AWS refuses one, and says why", async (test) => {
    const { cli, sandbox, tableNames, writes } = await withSandbox(test);
    sandbox.addFault({
      match: { action: "CreateTable", when: (call) => call.input.TableName === "denied" },
      times: Number.POSITIVE_INFINITY,
      effect: { error: { code: "AccessDeniedException", message: "not authorized" } },
    });
    cli.declare(table("denied"), table("orders"));
    const { stdout } = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes");
    expect(stdout).toContain("dynamodb:CreateTable");
    expect([tableNames(), writes()]).toEqual([["orders"], ["CreateTable", "CreateTable"]]);
    expect((await cli.ok("status")).stdout).toMatch(/Table\/denied +False .*AccessDeniedException/);
  });

  it("takes --allow-destroy as consent to lose data, but not --yes", async (test) => {
    const { cli, described, writes } = await withSandbox(test);
    cli.declare(table("orders"));
    await cli.apply();
    const first = described("orders")?.TableId;

    cli.declare(table("orders", OTHER_KEY), table("bystander"));
    const { stdout } = await cli.exits(1, "apply", "-f", "tables.yaml", "--yes");
    expect(stdout).toContain("--allow-destroy");
    expect(writes()).toEqual(["CreateTable", "CreateTable"]);
    await cli.exits(1, "apply", "-f", "tables.yaml", "--yes", "--allow-destroy", "bystander");
    expect(described("orders")?.TableId).toBe(first);

    await cli.apply("--allow-destroy", "table/orders");
    expect(writes().slice(2)).toEqual(["DeleteTable", "CreateTable"]);
    expect(described("orders")?.KeySchema).toEqual([{ AttributeName: "sku", KeyType: "HASH" }]);
  });

  it("takes another stack's table only with --adopt, after which that stack cannot delete it", async (test) => {
    const { cli, sandbox, described, writes } = await withSandbox(test);
    cli.declare(table("orders"));
    await cli.apply("--state", "theirs.db", "--stack", "theirs");

    cli.declare(table("orders", { readCapacity: 7 }));
    expect((await cli.exits(1, "apply", "-f", "tables.yaml", "--yes")).stdout).toContain("--adopt");
    expect(writes()).toEqual(["CreateTable"]);

    await cli.apply("--adopt", ADDRESS);
    expect(sandbox.table(REGION, "orders")?.tags["evenkeel.dev/owner"]).not.toMatch(/^theirs\//);
    await cli.run("destroy", "--yes", "--state", "theirs.db");
    expect(writes().toSorted()).toEqual(["CreateTable", "TagResource", "UpdateTable"]);
    expect(described("orders")?.ProvisionedThroughput?.ReadCapacityUnits).toBe(7);
  });

  it("is blocked by the wrong account, and creates no second table", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.declare(table("orders"));
    await cli.apply();
    cli.environment.AWS_ACCESS_KEY_ID = "999999999999";
    expect((await cli.exits(1, "apply", "-f", "tables.yaml", "--yes")).stdout).toContain("999999999999");
    expect(writes()).toEqual(["CreateTable"]);
  });

  it("refuses a providerConfigRef that is not in the files, except under --sandbox", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    cli.declare(table("orders", {}, { spec: { providerConfigRef: { name: "production" } } }));
    expect((await cli.ok("validate", "-f", "tables.yaml")).stderr).toContain("warning: spec.providerConfigRef");
    expect((await cli.exits(1, "plan", "-f", "tables.yaml")).stderr).toContain("error: spec.providerConfigRef");
    expect((await cli.exits(1, "apply", "-f", "tables.yaml", "-y")).stderr).toContain("error: spec.providerConfigRef");
    expect((await cli.apply("--sandbox")).stdout).toContain("1 write.");
    expect(sandbox.calls).toEqual([]);
  });

  it("keeps the world of --sandbox between commands, apart from real state and with no credentials", async (test) => {
    const cli = new CliFolder(test);
    Object.assign(cli.environment, { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined });
    const apply = async () =>
      JSON.parse((await cli.ok("apply", "-f", example("orders.yaml"), "-y", "--sandbox", "--json")).stdout);
    expect((await apply()).resources[0].calls).toContain("CreateTable");
    expect(await apply()).toMatchObject({ resources: [{ outcome: "settled" }], writes: 0 });
    expect(existsSync(join(cli.folder, ".evenkeel/state.db"))).toBe(false);
  });
});

describe.concurrent("destroy", () => {
  it("deletes what is named, then the rest, and keeps an orphan", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("first"), table("second"), table("kept", {}, { spec: { deletionPolicy: "Orphan" } }));
    await cli.apply();
    await cli.exits(1, "destroy");
    await cli.exits(1, "destroy", "frist", "--yes");
    expect(tableNames()).toEqual(["first", "kept", "second"]);

    const { stdout } = await cli.ok("destroy", "table/first", "--yes", "--json");
    expect(JSON.parse(stdout)).toMatchObject({
      resources: [{ address: "dynamodb.Table/first", outcome: "settled", calls: ["DeleteTable"] }],
      writes: 1,
    });
    expect(tableNames()).toEqual(["kept", "second"]);

    await cli.ok("destroy", "--yes");
    expect(tableNames()).toEqual(["kept"]);
    expect(JSON.parse((await cli.ok("status", "--json")).stdout).items).toEqual([]);
  });

  it("leaves a protected table, and fails", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.declare(table("orders", {}, { annotations: { "evenkeel.dev/protect": "true" } }));
    await cli.apply();
    expect((await cli.exits(1, "destroy", "--yes")).stdout).toContain("evenkeel.dev/protect");
    expect(writes()).toEqual(["CreateTable"]);
  });

  it("does not mistake -f for a choice of what to delete", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("first"), table("second"));
    await cli.apply();
    cli.declare(table("first"));
    expect((await cli.exits(1, "destroy", "-f", "tables.yaml", "--yes")).stderr).toContain("dynamodb.Table/second");
    expect(tableNames()).toEqual(["first", "second"]);
  });
});
