import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { CliFolder, eventually, REGION, table, withSandbox } from "../support/cli.ts";
import { DATABASE, database } from "../support/cloud-control.ts";
import { withPermissions } from "../support/least-privilege.ts";
import { foreignTable } from "../support/manifests.ts";

describe.concurrent("the commands", () => {
  it("print a large policy whole with a warning, and split it on request", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    const type = withPermissions(DATABASE);
    type.handlers.create.permissions.push(...Array.from({ length: 400 }, (_, at) => `data:CreatePart${at}`));
    sandbox.addSchema(type);
    cli.declare(database());
    const whole = await cli.ok("iam-policy", "-f", "tables.yaml");
    expect(whole.stderr).toMatch(/has \d+ characters, and a managed policy holds 6144. Add --split to print it as 2 /);
    const split = await cli.ok("iam-policy", "-f", "tables.yaml", "--split");
    const actionsOf = ({ Statement }: { Statement: { Action: string[] }[] }) => Statement.flatMap((one) => one.Action);
    expect([JSON.parse(split.stdout).flatMap(actionsOf), split.stderr]).toEqual([
      actionsOf(JSON.parse(whole.stdout)),
      "",
    ]);
  });

  it("serve a sandbox that allows only what iam-policy printed", async (test) => {
    const cli = new CliFolder(test);
    cli.declare(table("orders"));
    cli.write("policy.json", (await cli.ok("iam-policy", "-f", "tables.yaml", "--read-only", "--split")).stdout);
    const { output } = cli.start(["sandbox", "--json", "--policy", "policy.json"]);
    const endpoint = await eventually(() => JSON.parse(output.stdout).url);
    const credentials = { accessKeyId: "test", secretAccessKey: "test" };
    const client = new DynamoDB({ endpoint, region: REGION, credentials });
    test.onTestFinished(() => client.destroy());
    await expect(client.createTable(foreignTable())).rejects.toMatchObject({ name: "AccessDeniedException" });
    await expect(client.describeTable({ TableName: "orders" })).rejects.toThrow("not found");
  });

  it("name the file of a policy that the sandbox cannot evaluate", async (test) => {
    const cli = new CliFolder(test);
    cli.write("policy.json", JSON.stringify({ Version: "2012-10-17", Statement: { NotAction: "s3:*" } }));
    const { stderr } = await cli.exits(1, "sandbox", "--policy", "policy.json");
    expect(stderr).toContain("Cannot use --policy policy.json: Policy 1, statement 1 has NotAction");
  });
});
