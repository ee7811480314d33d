import { describe, expect, it } from "vitest";
import { CliFolder, eventually, table, withSandbox, withStalledSandbox } from "../support/cli.ts";
import { unusedPort } from "../support/ports.ts";

const APPLY = ["apply", "-f", "tables.yaml", "--yes"];

describe.concurrent("a run that is cut short", () => {
  it.for([{ flags: [] }, { flags: ["--no-owner-tag"] }])(
    "keeps its table after kill -9 between CreateTable and its reply, with flags $flags",
    async ({ flags }, test) => {
      const { cli, sandbox, writes, tableNames } = await withSandbox(test);
      cli.declare(table("orders"));
      const running = cli.start([...APPLY, ...flags]);
      // The signal leaves while the sandbox handles the call, so no reply can have been recorded.
      sandbox.addFault({
        match: { action: "CreateTable", when: () => running.child.kill("SIGKILL") },
        effect: "lose-reply",
      });
      expect((await running.ended).signal).toBe("SIGKILL");
      expect(tableNames()).toEqual(["orders"]);

      await cli.apply(...flags);
      expect([writes(), tableNames()]).toEqual([["CreateTable"], ["orders"]]);
      await cli.ok("destroy", "--yes");
      expect(tableNames()).toEqual([]);
    },
  );

  it("exits with 130 on Ctrl-C, and the next run goes on", async (test) => {
    const { cli, writes, described, finishWork } = await withStalledSandbox(test);
    cli.declare(table("orders"));
    const running = cli.start(APPLY);
    await eventually(() => expect(running.output.stderr).toContain("waiting for"));
    running.child.kill("SIGINT");
    expect(await running.ended).toMatchObject({ code: 130, stdout: expect.stringContaining("interrupted") });

    finishWork();
    await cli.apply();
    expect([writes(), described("orders")?.TableStatus]).toEqual([["CreateTable"], "ACTIVE"]);
  });

  it("stops at --timeout, saying what it waits for, and the next run goes on", async (test) => {
    const { cli, writes, finishWork } = await withStalledSandbox(test);
    cli.declare(table("orders"));
    // Makes sure of the table first: on a slow machine, the timeout could come before the create.
    const first = cli.start(APPLY);
    await eventually(() => expect(first.output.stderr).toContain("waiting for"));
    first.child.kill("SIGINT");
    await first.ended;

    const { stdout } = await cli.exits(1, ...APPLY, "--timeout", "4s");
    expect(stdout).toMatch(/Table\/orders: still waiting for .+\n.*timed out/);
    finishWork();
    await cli.apply("--timeout", "1000h");
    expect(writes()).toEqual(["CreateTable"]);
  });
});

describe.concurrent("during an apply", () => {
  it("a second writer is told who holds the state, while status and plan work", async (test) => {
    const { cli, writes, finishWork } = await withStalledSandbox(test);
    cli.declare(table("orders"));
    const running = cli.start(APPLY);
    await eventually(() => expect(running.output.stderr).toContain("waiting for"));

    for (const args of [APPLY, ["destroy", "--yes"]]) {
      expect((await cli.exits(1, ...args)).stderr).toContain(`Another evenkeel (process ${running.child.pid})`);
    }
    const [item] = JSON.parse((await cli.ok("status", "--json")).stdout).items;
    expect(item.status.conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "False" }));
    const [planned] = JSON.parse((await cli.ok("plan", "-f", "tables.yaml", "--json")).stdout).resources;
    expect(planned.calls).toEqual([]);

    finishWork();
    expect([(await running.ended).code, writes()]).toEqual([0, ["CreateTable"]]);
  });
});

describe.concurrent.for([{ args: ["plan", "-f", "tables.yaml"] }, { args: APPLY }])("$args.0 gives up", ({ args }) => {
  it("without credentials, and says so", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    Object.assign(cli.environment, { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined });
    cli.declare(table("orders"));
    const { stdout, stderr } = await cli.exits(1, ...args);
    expect(stdout + stderr).toContain("No AWS credentials");
    expect(stdout + stderr).not.toMatch(/Cannot reach|next try/);
    expect(sandbox.calls).toEqual([]);
  });

  it("when nothing listens at the endpoint, and names it", async (test) => {
    const endpoint = `http://127.0.0.1:${await unusedPort()}`;
    const cli = new CliFolder(test, endpoint);
    cli.declare(table("orders"));
    const { stdout, stderr } = await cli.exits(1, ...args);
    expect(stdout + stderr).toContain(`Cannot reach the endpoint ${endpoint}`);
    expect(stdout + stderr).not.toMatch(/credentials|next try/);
  });
});
