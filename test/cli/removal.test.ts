import { describe, expect, it } from "vitest";
import { CliFolder, example, table, withSandbox } from "../support/cli.ts";

describe.concurrent("--prune", () => {
  it("is planned as a deletion, and needs consent beside --yes", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("orders"), table("users"));
    await cli.apply();
    cli.declare(table("orders"));
    const { resources } = JSON.parse((await cli.ok("plan", "-f", "tables.yaml", "--prune", "--json")).stdout);
    expect(resources[1]).toMatchObject({
      address: "dynamodb.Table/users",
      action: "delete",
      calls: ["DeleteTable"],
      destructive: true,
    });
    await cli.exits(1, "apply", "-f", "tables.yaml", "--yes", "--prune");
    expect(tableNames()).toEqual(["orders", "users"]);
    await cli.apply("--prune", "--allow-destroy", "table/users");
    expect(tableNames()).toEqual(["orders"]);
  });

  it("refuses an empty pipe, which is what a failed command before it gives", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("orders"));
    await cli.apply();
    await cli.exits(1, "apply", "-f", "-", "--yes", "--prune", "--allow-destroy", "*");
    expect(tableNames()).toEqual(["orders"]);
  });
});

describe.concurrent("forget", () => {
  it("makes no call, and the table is then someone else's", async (test) => {
    const { cli, sandbox, tableNames } = await withSandbox(test);
    cli.declare(table("orders"));
    await cli.apply();
    const calls = sandbox.calls.length;
    expect(JSON.parse((await cli.ok("forget", "table/orders", "--json")).stdout)).toEqual({
      forgotten: ["dynamodb.Table/orders"],
      notes: {},
    });
    await cli.ok("destroy", "--yes");
    expect([sandbox.calls.length, tableNames()]).toEqual([calls, ["orders"]]);
    expect(JSON.parse((await cli.ok("plan", "-f", "tables.yaml", "--json")).stdout).resources[0].action).toBe("adopt");
  });
});

describe.concurrent("move", () => {
  it("gives a record a new address, from which the table is still destroyed", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.declare(table("orders"), table("users"));
    await cli.apply();
    expect((await cli.exits(1, "move", "orders", "table/users")).stderr).toContain("already holds");
    expect((await cli.exits(1, "move", "orders", "appautoscaling.Target/x")).stderr).toContain(
      "another dynamodb.Table",
    );
    await cli.ok("move", "orders", "table/team-a/purchases");
    await cli.ok("destroy", "dynamodb.Table/team-a/purchases", "--yes");
    expect(writes()).toEqual(["CreateTable", "CreateTable", "DeleteTable"]);
  });
});

describe.concurrent("destroy -f", () => {
  it("refuses while a safeguard in the files has not been applied", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("orders"));
    await cli.apply();
    cli.declare(table("orders", {}, { spec: { deletionPolicy: "Orphan" } }));
    expect((await cli.exits(1, "destroy", "-f", "tables.yaml", "--yes")).stderr).toContain("Apply it first");
    expect(tableNames()).toEqual(["orders"]);
  });
});

describe.concurrent("plan --graph", () => {
  it("prints named and implied dependencies as Mermaid, offline", async (test) => {
    const { stdout } = await new CliFolder(test).ok("plan", "-f", example("autoscaled-global-table.yaml"), "--graph");
    expect(stdout.split("\n")).toEqual([
      "flowchart LR",
      '  n0["dynamodb.Table/sessions"]',
      '  n1["appautoscaling.Target/sessions-writes"]',
      '  n2["appautoscaling.Policy/sessions-writes"]',
      '  n3["dynamodb.TableReplica/sessions-east"]',
      "  n0 -.-> n1",
      "  n1 --> n2",
      "  n0 -.-> n2",
      "  n0 --> n3",
      "  n2 -.-> n3",
      "",
    ]);
  });
});
