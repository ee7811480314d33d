import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { CliFolder, REGION, table, withSandbox } from "../support/cli.ts";
import { DENIED } from "./support.ts";

const TABLES = ["import", "tables", "--region", REGION];

/** Two tables that another folder made, and an empty folder to import them in. */
async function withTables(test: TestContext) {
  const bed = await withSandbox(test);
  bed.cli.declare(table("orders", { tags: { team: "shop" } }), table("users"));
  await bed.cli.apply("--no-owner-tag");
  return { ...bed, cli: new CliFolder(test, bed.url) };
}

describe("evenkeel import", () => {
  it("prints manifests that plan reads, and leaves no file behind", async (test) => {
    const { cli, writes } = await withTables(test);
    const { stdout, stderr } = await cli.ok(...TABLES, "--tag", "team=shop", "--dialect", "crossplane-v2");
    expect(stderr).toContain(`In account 123456789012, ${REGION}`);
    expect(stderr).toContain("evenkeel apply -f FILE --adopt '*'");
    const planned = await cli.start(["plan", "-f", "-", "--json"], stdout).ended;
    expect(JSON.parse(planned.stdout).resources).toMatchObject([
      { address: "dynamodb.Table/orders", action: "adopt", changes: [] },
    ]);
    expect(readdirSync(cli.folder)).toEqual([]);
    expect(writes()).toEqual(["CreateTable", "CreateTable"]);
  });

  it("looks in the profile's region unless the environment names one, with no warning from the SDK", async (test) => {
    const { cli } = await withTables(test);
    cli.write("config", `[profile ops]\nregion=${REGION}\naws_access_key_id=test\naws_secret_access_key=test\n`);
    Object.assign(cli.environment, { AWS_CONFIG_FILE: "config", AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined });
    const { stdout, stderr } = await cli.ok("import", "tables", "--profile", "ops");
    expect(stdout).toContain("name: orders");
    expect(stderr).toMatch(/^In account 123456789012, eu-west-1/);
    cli.environment.AWS_REGION = "us-west-2";
    expect((await cli.ok("import", "tables", "--profile", "ops")).stderr).toContain("us-west-2");
  });

  it("writes a new file, and never overwrites one", async (test) => {
    const { cli, sandbox } = await withTables(test);
    expect((await cli.ok(...TABLES, "--name", "u*", "-o", "out.yaml")).stdout).toBe("");
    const calls = sandbox.calls.length;
    expect((await cli.exits(1, ...TABLES, "-o", "out.yaml")).stderr).toContain("never overwrites");
    expect(readFileSync(join(cli.folder, "out.yaml"), "utf8").match(/^ {2}name: .*/gm)).toEqual(["  name: users"]);
    expect(sandbox.calls).toHaveLength(calls);
  });

  it("exits with 1 when a table cannot be read, and still gives the rest", async (test) => {
    const { cli, sandbox } = await withTables(test);
    sandbox.addFault({ match: { action: "DescribeTable" }, effect: DENIED });
    const { stdout, stderr } = await cli.exits(1, ...TABLES, "--parallel", "1", "--json");
    expect(JSON.parse(stdout)).toMatchObject({
      kind: "List",
      items: [{ metadata: { name: "users" } }],
      failures: [{ subject: "table orders", message: expect.stringContaining("dynamodb:DescribeTable") }],
    });
    expect(stderr).toContain("error: table orders: ");
  });

  it("makes no file when it finds nothing", async (test) => {
    const cli = new CliFolder(test);
    expect((await cli.ok(...TABLES, "--sandbox", "-o", "out.yaml")).stderr).toContain("Found nothing to import");
    expect(readdirSync(cli.folder)).toEqual([]);
  });

  it.for([
    [["table"], 'Did you mean "tables"?'],
    [["tables", "--region", "europe"], "Give an AWS region"],
    [["tables", "--list-input", "{}"], "only for a Cloud Control type"],
    [["AWS::SQS::Queue", "--list-input", "[]"], "Give a JSON object"],
    [["tables", "--dialect", "crossplane", "--namespace", "a"], "has no namespaces"],
    [["tables", "--provider-config", "default=ops"], "Use --profile"],
    [["tables", "-o", "missing/out.yaml"], "there is no folder missing"],
    [["AWS::SQS::Kew"], "There is no type AWS::SQS::Kew"],
  ] as const)("refuses %j", async ([args, message], test) => {
    expect((await new CliFolder(test).exits(1, "import", ...args, "--sandbox")).stderr).toContain(message);
  });
});
