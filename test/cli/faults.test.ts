import { execFile } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, it } from "vitest";
import { CliFolder, eventually, PROGRAM, table, withSandbox } from "../support/cli.ts";

const APPLY = ["apply", "-f", "tables.yaml", "--yes"];

/** Only a shell can set a limit on the size of files. `"$@"` in the script is the command. */
function inShell(cli: CliFolder, script: string, ...args: string[]) {
  const options = { cwd: cli.folder, env: cli.environment };
  return new Promise<{ code: unknown; stderr: string }>((resolve) => {
    execFile("sh", ["-c", script, "sh", process.execPath, PROGRAM, ...args], options, (error, _stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stderr }),
    );
  });
}

describe.concurrent("the command", () => {
  it("names a proxy's page, and destroys a table in spite of an empty reply", async (test) => {
    const { cli, sandbox, url, tableNames } = await withSandbox(test);
    cli.declare(table("orders"));
    sandbox.addFault({ match: {}, effect: { proxy: { status: 403, body: "<!DOCTYPE html><p>Denied" } } });
    const { stderr } = await cli.exits(1, ...APPLY);
    test.expect(stderr).toContain(`GetCallerIdentity: ${url} answered HTTP 403 with an HTML page`);
    await cli.apply();
    sandbox.addFault({ match: { action: "DescribeTable" }, effect: "empty-reply" });
    await cli.ok("destroy", "--yes");
    test.expect(tableNames()).toEqual([]);
  });

  it("ends at --timeout while its first call is stalled", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    cli.declare(table("orders"));
    sandbox.addFault({ match: {}, effect: "stall", times: Infinity });
    const { stderr } = await cli.exits(1, ...APPLY, "--timeout", "2s");
    test.expect(stderr).toMatch(/timed out before it could start.*\n.*GetCallerIdentity.*the run was stopped/);
  });

  it("ends at SIGTERM while a create is stalled, and the next run knows the table", async (test) => {
    const { cli, sandbox, writes } = await withSandbox(test);
    cli.declare(table("orders"));
    sandbox.addFault({ match: { action: "CreateTable" }, effect: "stall" });
    const { child, ended } = cli.start(APPLY);
    await eventually(() => test.expect(writes()).toEqual(["CreateTable"]));
    child.kill("SIGTERM");
    test.expect((await ended).code).toBe(130);
    test.expect((await cli.ok("describe", "table/orders")).stdout).toContain("(the run was stopped)");
    await cli.apply();
    test.expect(writes()).toEqual(["CreateTable"]);
  });

  it("stops watching before its next write once the state's folder is deleted", async (test) => {
    const { cli, tableNames } = await withSandbox(test);
    cli.declare(table("orders"));
    const { output, ended } = cli.start(["watch", "-f", "tables.yaml"]);
    await eventually(() => test.expect(output.stderr).toContain('"settled"'));
    rmSync(join(cli.folder, ".evenkeel"), { recursive: true });
    cli.declare(table("orders"), table("users"));
    test.expect((await ended).code).toBe(1);
    test.expect(output.stderr).toMatch(/error: The state .* was lost while in use: state.db was deleted or moved/);
    test.expect(tableNames()).toEqual(["orders"]);
  });

  it("fails when its output is cut short, and leaves nothing that passes for whole", async (test) => {
    const { cli } = await withSandbox(test);
    // The limit must leave room for SQLite's own files.
    const tags = Object.fromEntries(Array.from({ length: 45 }, (_, at) => [`key${at}`, "x".repeat(200)]));
    cli.declare(...["a", "b", "c", "d", "e", "f", "g", "h"].map((name) => table(`table-${name}`, { tags })));
    await cli.apply();
    const limited = (redirection: string, ...args: string[]) =>
      inShell(cli, `ulimit -f 80; "$@" ${redirection}`, ...args);
    const failed = (text: string) => ({ code: 1, stderr: test.expect.stringContaining(text) });

    test.expect(await limited("> cut.json", "state", "export")).toEqual(failed("standard output: EFBIG"));
    test.expect(readFileSync(join(cli.folder, "cut.json"), "utf8")).toContain("evenkeel-state");
    const refusal = await cli.exits(1, "state", "import", "cut.json", "--state", "other.db");
    test.expect(refusal.stderr).toContain("cut short");

    test.expect(await limited("", "state", "export", "-o", "new.json")).toEqual(failed("Cannot write new.json"));
    const importing = ["import", "tables", "--region", "eu-west-1", "-o", "new.yaml"];
    test.expect(await limited("", ...importing)).toEqual(failed("Cannot write new.yaml"));
    test.expect(readdirSync(cli.folder).filter((name) => /^(new|other)/.test(name))).toEqual([]);
  });

  it.runIf(process.platform === "linux")("fails on a full disk, and not on a closed pipe", async (test) => {
    const cli = new CliFolder(test);
    for (const flag of ["--version", "--help"]) {
      test
        .expect(await inShell(cli, '"$@" > /dev/full', flag))
        .toMatchObject({ code: 1, stderr: test.expect.stringContaining("ENOSPC") });
      const { child, ended } = cli.start([flag]);
      child.stdout?.destroy();
      test.expect(await ended).toMatchObject({ code: 0, stderr: "" });
    }
  });

  it("exits, with all its output, though a plugin leaves a timer", async (test) => {
    const cli = new CliFolder(test);
    const library = JSON.stringify(fileURLToPath(new URL("../../dist/index.js", import.meta.url)));
    cli.write(
      "plugin.mjs",
      `import { defineKind } from ${library};
      setInterval(() => {}, 1000);
      const nothing = async () => undefined;
      export const Note = defineKind({
        group: "example.com", kind: "Note", fields: { text: { type: "string" } },
        read: nothing, create: nothing, update: nothing, delete: nothing,
      });`,
    );
    const { stdout } = await cli.ok("schema", "--plugin", "plugin.mjs");
    // More than a pipe holds.
    test.expect(stdout.length).toBeGreaterThan(65_536);
    test.expect(JSON.stringify(JSON.parse(stdout))).toContain("example.com/v1");
  });
});
