import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CliFolder, eventually, table, withSandbox } from "../support/cli.ts";

const FILE = ".evenkeel.yaml";

describe.concurrent("with a project file", () => {
  it("watch takes up its excludes, approvals and profiles", async (test) => {
    const { cli, sandbox, tableNames } = await withSandbox(test);
    mkdirSync(join(cli.folder, "infra"));
    for (const name of ["orders", "carts"]) cli.write(`infra/${name}.yaml`, JSON.stringify(table(name)));
    cli.write("credentials", "[other]\naws_access_key_id = 222222222222\naws_secret_access_key = test\n");
    cli.environment.AWS_SHARED_CREDENTIALS_FILE = join(cli.folder, "credentials");
    cli.write(FILE, "state: prod.db\nexclude: [carts.yaml]\n");
    const { output } = cli.start(["watch", "-f", "infra", "--prune", "--grace-period", "1s"]);
    const logs = (text: string | RegExp) => eventually(() => expect(output.stderr).toMatch(text));
    await logs('"event":"settled"');
    expect([tableNames(), existsSync(join(cli.folder, "prod.db"))]).toEqual([["orders"], true]);

    cli.write(FILE, "state: prod.db\n");
    rmSync(join(cli.folder, "infra/orders.yaml"));
    const digest = /Table\/orders: \\"(\w{16})/;
    await logs(digest);
    await eventually(() => expect(tableNames()).toEqual(["carts", "orders"]));
    cli.write(FILE, `state: prod.db\napprovals:\n  orders: "${digest.exec(output.stderr)?.[1]}"\n`);
    await eventually(() => expect(tableNames()).toEqual(["carts"]));

    cli.write(FILE, "state: prod.db\nproviderConfigs: { default: other }\n");
    await eventually(() => expect(sandbox.calls.map(({ account }) => account)).toContain("222222222222"));
    expect(
      output.stderr
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line).event),
    ).toContain("project-file");
  });

  it("in another folder, an apply starts no state of its own", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    mkdirSync(join(cli.folder, "prod"));
    cli.write("prod/orders.yaml", JSON.stringify(table("orders")));
    cli.write(`prod/${FILE}`, "state: prod.db\n");
    const { stderr } = await cli.exits(1, "apply", "-f", "prod", "--yes");
    expect(stderr).toContain(`prod/${FILE}: error: is not read`);
    expect([sandbox.calls, existsSync(join(cli.folder, ".evenkeel"))]).toEqual([[], false]);
    expect((await cli.ok("plan", "-f", "prod", "--state", "prod/prod.db")).stderr).toContain("warning: is not read");
  });

  it("that is invalid, a plan says so in Markdown, and --no-project-file goes without it", async (test) => {
    const cli = new CliFolder(test);
    cli.declare(table("orders"));
    cli.write(FILE, "state: ../prod.db\n");
    const { stdout } = await cli.exits(1, "plan", "-f", ".", "--markdown");
    expect(stdout).toMatch(/^### Plan failed\..*\.evenkeel\.yaml:1: error: state: /s);
    expect((await cli.ok("validate", "-f", ".", "--no-project-file")).stderr).toBe("");
  });
});
