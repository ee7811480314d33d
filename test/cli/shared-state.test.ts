import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { withStateTable } from "../stores/dynalite.ts";
import { CliFolder, eventually, REGION, table, withSandbox, withStalledSandbox } from "../support/cli.ts";
import { prefix, setUpCli, traced, workspace } from "../workspace/setup.ts";

const applying = (state: string) => ["apply", "-f", "tables.yaml", "--yes", "--state", state];

/** Puts a process's wall clock a minute ahead from the moment that its folder holds the file `later`. */
const SKIPPING_CLOCK = `const now = Date.now;
Date.now = () => now() + (require("node:fs").existsSync("later") ? 60_000 : 0);`;

describe("a shared state", () => {
  it("lets only one of two applies write, when they start together on different machines", async (test) => {
    const { cli, url, sandbox, finishWork } = await withStalledSandbox(test);
    const state = await withStateTable(test);
    const runs = [cli, new CliFolder(test, url)].map((machine, at) => {
      machine.declare(table(`from-${at}`));
      return machine.start(applying(state.url));
    });
    const loser = await Promise.race(runs.map(({ ended }, at) => ended.then(() => at)));
    const winner = 1 - loser;
    expect(await runs[loser].ended).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(`Another evenkeel \\(process ${runs[winner].child.pid} on .*expires at`),
    });
    await eventually(() => expect(runs[winner].output.stderr).toContain("waiting for"));
    expect((await cli.ok("status", "--state", state.url)).stdout).toContain(`Table/from-${winner}`);
    finishWork();
    expect((await runs[winner].ended).code).toBe(0);
    const sent = sandbox.calls.filter(({ write }) => write).map(({ action, input }) => [action, input.TableName]);
    expect(sent).toEqual([["CreateTable", `from-${winner}`]]);
  });

  it("stops an apply that stalled past its lease from writing after another has taken over", async (test) => {
    const { cli, url, writes, tableNames } = await withSandbox(test);
    const state = await withStateTable(test);
    const other = new CliFolder(test, url);
    for (const machine of [cli, other]) {
      machine.write("clock.cjs", SKIPPING_CLOCK);
      machine.environment.NODE_OPTIONS = "--require ./clock.cjs";
    }
    cli.declare(table("stalled"));
    const held = state.holdNext(({ key }) => key.startsWith("record#"));
    const stalled = cli.start([...applying(state.url), "--json"]);
    const resume = await held;
    stalled.child.kill("SIGSTOP");

    other.declare(table("next"));
    for (const machine of [cli, other]) machine.write("later", "");
    await other.ok(...applying(state.url));
    resume();
    stalled.child.kill("SIGCONT");
    const { code, stdout, stderr } = await stalled.ended;
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining("error: The lease on the state dynamodb://states/shop"),
    ]);
    expect(JSON.parse(stdout)).toMatchObject({ writes: 0, stopped: "lease lost" });
    expect([writes(), tableNames()]).toEqual([["CreateTable"], ["next"]]);
  });

  it("ends watch, with a failure, when its lease is taken", async (test) => {
    const { cli } = await withSandbox(test);
    const state = await withStateTable(test);
    cli.declare(table("orders"));
    const { output, ended } = cli.start(["watch", "-f", "tables.yaml", "--state", state.url]);
    await eventually(() => expect(output.stderr).toContain('"settled"'));
    await state.set("lease", "token", { S: "another" });
    expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining("another evenkeel has taken it") });
  });

  it("is not made, or written to, by a command that has no need to", async (test) => {
    const { cli, writes } = await withSandbox(test);
    const state = await withStateTable(test);
    cli.declare(table("orders"));
    expect((await cli.ok("plan", "-f", "tables.yaml", "--state", state.url)).stdout).toContain("create");
    expect((await cli.ok("status", "--state", state.url)).stdout).toContain("no state at dynamodb://states/shop,");
    for (const command of [
      ["destroy", "--yes"],
      ["forget", "orders"],
      ["state", "export"],
    ])
      expect((await cli.exits(1, ...command, "--state", state.url)).stderr).toContain("There is no state");
    expect([writes(), state.writes(), existsSync(join(cli.folder, ".evenkeel"))]).toEqual([[], [], false]);
  });

  it("serves every command, by the flags in place of the URL's settings, and names the stack in tags", async (test) => {
    const { cli, writes, sandbox, tableNames } = await withSandbox(test);
    const state = await withStateTable(test);
    cli.declare(table("orders"), table("users"));
    await cli.apply("--state", state.url, "--stack", "shop");
    expect(JSON.stringify(sandbox.calls.find(({ write }) => write).input.Tags)).toContain('"shop/');
    state.calls.length = 0;
    await cli.ok("plan", "-f", "tables.yaml", "--detailed-exitcode", "--state", state.url);
    expect([state.writes(), writes()]).toEqual([[], ["CreateTable", "CreateTable"]]);

    cli.write("config", `[profile ops]\nregion=${REGION}\naws_access_key_id=test\naws_secret_access_key=test\n`);
    cli.environment.AWS_CONFIG_FILE = "config";
    const flags = ["--state", "dynamodb://states/shop", "--profile", "ops", "--endpoint-url", state.location.endpoint];
    await cli.ok("move", "orders", "sales", ...flags);
    await cli.ok("forget", "users", ...flags);
    expect((await cli.ok("describe", "sales", ...flags)).stdout).toContain("CreateTable");
    await cli.ok("destroy", "--yes", "--state", state.url);
    expect(tableNames()).toEqual(["users"]);
  });

  it.skipIf(!prefix)("carries a Workspace's state, larger than an item, to another machine", async (test) => {
    const state = await withStateTable(test);
    const [here, there] = [setUpCli(test), setUpCli(test)];
    here.cli.write("payload", randomBytes(500_000).toString("base64"));
    here.cli.declare(workspace(traced("a", "true", `input = file("${join(here.cli.folder, "payload")}")`)));
    await here.cli.apply("--state", state.url);
    expect(await state.keys()).toContainEqual(expect.stringMatching(/^chunk#/));
    expect(existsSync(join(here.cli.folder, ".evenkeel/dynamodb-shop.workspaces"))).toBe(true);
    await there.cli.ok("destroy", "--yes", "--state", state.url);
    expect([here.trace(), there.trace()]).toEqual([["+a"], ["-a"]]);
    expect(await state.keys()).toEqual(["lease", "meta", "removed#tf.Workspace/app"]);
  });

  it.for([
    ["corrupt", ({ set }) => set("record#dynamodb.Table/orders", "data", { S: "x" }), /Table\/orders is malformed/],
    ["newer", ({ set }) => set("meta", "format", { N: "3" }), /format 3.*Upgrade evenkeel/],
    [
      "unwritable",
      ({ network }) =>
        Object.assign(network, { dispositionOf: ({ action }) => (action === "PutItem" ? "deny" : undefined) }),
      /Cannot write to the state.*Allow .*dynamodb:PutItem/,
    ],
  ])("is an error before any write to AWS when it is %s", async ([, spoil, message], test) => {
    const { cli, writes } = await withSandbox(test);
    const state = await withStateTable(test);
    cli.declare(table("orders"));
    await cli.apply("--state", state.url);
    await spoil(state);
    cli.declare(table("orders"), table("users"));
    expect((await cli.exits(1, ...applying(state.url))).stderr).toMatch(message);
    expect(writes()).toEqual(["CreateTable"]);
  });

  it.for([
    [["dynamodb://states/shop"], "has no region"],
    [["dynamodb://states/shop?region=eu-west-1"], /Cannot read the state.*Check the network/],
    [["dynamodb://states"], "dynamodb://TABLE/STACK"],
    [["s3://bucket/key"], "dynamodb://TABLE/STACK"],
    [["dynamodb://states/shop?regoin=eu-west-1"], 'not "regoin"'],
    [["dynamodb://states/shop", "--stack", "other"], 'names the stack "shop", not "other"'],
    [["dynamodb://states/shop", "--sandbox"], "--sandbox opens no connection"],
  ])("says what is wrong with --state %s", async ([flags, message], test) => {
    expect((await new CliFolder(test).exits(1, "status", "--state", ...flags)).stderr).toMatch(message);
  });
});
