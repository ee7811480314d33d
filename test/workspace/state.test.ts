import { spawnSync } from "node:child_process";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { eventually, table, withSandbox } from "../support/cli.ts";
import { Rig } from "../support/rig.ts";
import { httpBackend } from "./http-backend.ts";
import { DEFAULT, HOLD, hostOf, linesOf, prefix, providerConfig, setUpCli, traced, workspace } from "./setup.ts";

const TWO_STEPS = traced("a") + traced("b", HOLD, "depends_on = [terraform_data.a]");
const APPLY = ["apply", "-f", "tables.yaml", "--yes"];
// A process that nobody has reaped yet still has its id, and no command line.
const isRunning = (id: number) =>
  spawnSync("ps", ["-o", "command=", "-p", String(id)], { encoding: "utf8" }).stdout?.includes(" apply ") ??
  linesOf(`/proc/${id}/cmdline`).length > 0;

describe.skipIf(!prefix).concurrent("in the middle of an apply", () => {
  it.for(["SIGTERM", "SIGINT", "--timeout"] as const)(
    "%s interrupts the tool, and what it had made is kept",
    async (how, test) => {
      const { cli, trace, letGo, lastProcess } = setUpCli(test);
      cli.declare(workspace(TWO_STEPS, { retryAfter: "1h" }));
      const { child, ended } = cli.start(how === "--timeout" ? [...APPLY, how, "15s"] : APPLY);
      await eventually(() => expect(trace()).toContain("+b"));
      if (how !== "--timeout") child.kill(how);
      expect((await ended).code).toBe(how === "--timeout" ? 1 : 130);
      expect(() => process.kill(lastProcess(), 0)).toThrow("ESRCH");
      letGo();
      await cli.apply();
      expect(trace()).toEqual(["+a", "+b", "+b"]);
    },
  );

  it("SIGKILL leaves the tool to finish: no second one starts beside it, and its state is recovered", async (test) => {
    const { cli, trace, letGo, runs } = setUpCli(test);
    cli.declare(workspace(TWO_STEPS));
    const first = cli.start(APPLY);
    await eventually(() => expect(trace()).toContain("+b"));
    first.child.kill("SIGKILL");
    await first.ended;
    expect((await cli.exits(1, "forget", "app")).stderr).toContain("still running");
    const before = runs();
    const second = cli.start(APPLY);
    await eventually(() => expect(second.output.stderr).toContain("an earlier run left running"));
    expect(runs()).toEqual(before);
    letGo();
    expect((await second.ended).code).toBe(0);
    await cli.ok("destroy", "--yes");
    expect(trace()).toEqual(["+a", "+b", "-b", "-a"]);
  });

  it("SIGKILL loses nothing though the project's folder is moved before the next run", async (test) => {
    const { cli, trace, letGo, lastProcess } = setUpCli(test);
    cli.declare(workspace(TWO_STEPS));
    const first = cli.start([...APPLY, "--state", "old/state.db"]);
    await eventually(() => expect(trace()).toContain("+b"));
    first.child.kill("SIGKILL");
    letGo();
    await eventually(() => expect(isRunning(lastProcess())).toBe(false));
    renameSync(join(cli.folder, "old"), join(cli.folder, "new"));
    await cli.apply("--state", "new/state.db");
    expect(trace()).toEqual(["+a", "+b"]);
  });

  it("a forgotten Workspace uses its old state again, once it is adopted", async (test) => {
    const { cli, trace, fails } = setUpCli(test);
    cli.declare(workspace(traced("a")));
    await cli.apply();
    await cli.ok("forget", "app");
    expect((await fails()).stdout).toContain("--adopt");
    await cli.apply("--adopt", "app");
    await cli.ok("destroy", "--yes");
    await cli.apply();
    expect(trace()).toEqual(["+a", "-a", "+a"]);
  });

  it("a reload of watch neither interrupts the tool nor waits for it", async (test) => {
    const { url, tableNames } = await withSandbox(test);
    const { cli, trace, letGo } = setUpCli(test, url);
    cli.declare(workspace(TWO_STEPS));
    const { output } = cli.start(["watch", "-f", "tables.yaml"]);
    await eventually(() => expect(trace()).toContain("+b"));
    cli.declare(workspace(TWO_STEPS + traced("c")), table("orders"));
    await eventually(() => expect(tableNames()).toEqual(["orders"]));
    expect(trace()).toEqual(["+a", "+b"]);
    letGo();
    await eventually(() => expect(output.stderr).toContain('"settled","address":"tf.Workspace/app"'));
    expect(trace()).toEqual(["+a", "+b", "+c"]);
  });
});

describe.skipIf(!prefix).concurrent("with a backend", () => {
  const onDisk = (folder: string) =>
    providerConfig({ configuration: `terraform {\n backend "local" { workspace_dir = "${folder}/states" }\n}` });
  const named = (name: string, object = "app") => ({
    name: object,
    annotations: { "crossplane.io/external-name": name },
  });

  it("one that has no workspaces is told to use the external name default", async (test) => {
    const [rig, { workspaces, trace }, { config }] = [new Rig(), hostOf(test), await httpBackend(test)];
    const { problems } = await rig.apply([workspace(traced("a")), config], { workspaces });
    expect(problems).toMatch(/^The http backend has no workspaces.*crossplane.io\/external-name: default/);
    expect(problems).not.toContain("-state");
    await rig.settle([workspace(traced("a"), {}, DEFAULT), config], { workspaces });
    expect(trace()).toEqual(["+a"]);
  });

  it("a new name after a failed first apply makes nothing twice", async (test) => {
    const { cli, trace, fails } = setUpCli(test);
    const module = traced("a") + traced("b", "false", "depends_on = [terraform_data.a]");
    for (const name of ["first", "second"]) {
      cli.declare(workspace(module, {}, named(name)), onDisk(cli.folder));
      await fails();
    }
    expect(trace()).toEqual(["+a", "+b"]);
  });

  it("another Workspace's state is not taken by a change of name", async (test) => {
    const { cli, trace, fails } = setUpCli(test);
    const theirs = workspace(traced("a"), {}, named("theirs", "other"));
    cli.declare(theirs, workspace("", {}, named("ours")), onDisk(cli.folder));
    await cli.apply();
    cli.declare(theirs, workspace("", {}, named("theirs")), onDisk(cli.folder));
    expect((await fails("--allow-destroy", "*")).stdout).toContain("--adopt");
    await cli.ok("destroy", "--yes", "app");
    expect(trace()).toEqual(["+a"]);
  });

  it("added to an encrypted state, nothing is made twice", async (test) => {
    const { cli, trace } = setUpCli(test);
    const encryption = `terraform {
      encryption {
        key_provider "pbkdf2" "k" { passphrase = "sixteen-characters-or-more" }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }
      }
    }`;
    cli.declare(workspace(encryption + traced("a")));
    await cli.apply();
    cli.declare(workspace(encryption + traced("a")), onDisk(cli.folder));
    await cli.run(...APPLY);
    expect([trace(), (await cli.ok("state", "export")).stdout]).toEqual([
      ["+a"],
      expect.stringMatching(/encrypted_data|"backend": ?"local"/),
    ]);
  });

  it.for(["ours", "someone else's"])(
    "after the tool is killed too, a lock that is %s is released only if ours",
    async (whose, test) => {
      const { cli, trace, letGo, lastProcess, fails } = setUpCli(test);
      const { held, config } = await httpBackend(test);
      cli.declare(workspace(TWO_STEPS, {}, DEFAULT), config);
      const first = cli.start(APPLY);
      await eventually(() => expect(trace()).toContain("+b"));
      first.child.kill("SIGKILL");
      process.kill(-lastProcess(), "SIGKILL");
      await first.ended;
      letGo();
      expect(held.lock).toBeDefined();
      expect((await fails()).stdout).toContain("untracked: terraform_data.a, terraform_data.b");
      if (whose === "ours") {
        await cli.apply("--retry-now");
        expect(held.lock).toBeUndefined();
        return;
      }
      // The same user on the same machine, a little later.
      const theirs = JSON.stringify({
        ...JSON.parse(held.lock ?? ""),
        ID: "theirs",
        Created: new Date(Date.now() + 1000),
      });
      held.lock = theirs;
      const { output } = cli.start([...APPLY, "--retry-now"]);
      await eventually(() => expect(output.stderr).toMatch(/state lock.*next try/));
      expect(held.lock).toBe(theirs);
    },
  );

  it("a state that it holds is adopted only on request, and is not started afresh when the backend is taken out", async (test) => {
    const { cli, trace, fails } = setUpCli(test);
    const { config } = await httpBackend(test);
    cli.declare(workspace(traced("a"), {}, DEFAULT), config);
    await cli.apply();
    expect((await cli.ok("forget", "app")).stdout).toContain("stays in its http backend");
    expect((await fails()).stdout).toContain("--adopt");
    await cli.apply("--adopt", "app");
    cli.declare(workspace(traced("a"), {}, DEFAULT));
    expect([(await fails()).stdout, trace()]).toEqual([
      expect.stringContaining("Its state was in the http backend"),
      ["+a"],
    ]);
  });

  it.for(["added later", "that refused to save"])(
    "one %s is given the state that evenkeel holds",
    async (how, test) => {
      const { cli, trace, fails } = setUpCli(test);
      const { held, config } = await httpBackend(test);
      held.refusing = how !== "added later";
      cli.declare(workspace(traced("a"), {}, DEFAULT), ...(held.refusing ? [config] : []));
      await (held.refusing ? fails() : cli.apply());
      held.refusing = false;
      cli.declare(workspace(traced("a"), {}, DEFAULT), config);
      await cli.apply();
      expect([JSON.parse(held.state ?? "").resources[0].name, trace()]).toEqual(["a", ["+a"]]);
    },
  );
});

describe.skipIf(!prefix)("on the virtual clock", () => {
  it("nothing is made twice or lost, whichever store write the run dies at", async (test) => {
    for (let killAt = 0, killed = true; killed; killAt++) {
      const [rig, { workspaces, trace }] = [new Rig(), hostOf(test)];
      ({ killed } = await rig.apply([workspace(traced("a"))], { workspaces, killAt }));
      if (killAt % 2 === 0) await rig.settle([workspace(traced("a"))], { workspaces });
      expect((await rig.destroy({ workspaces })).settled).toBe(true);
      expect(["", "+a,-a"], `killed at ${killAt}`).toContain(trace().join());
    }
  });

  it.for([
    { retryAfter: "10m", during: 35 * MINUTE },
    { retryAfter: undefined, during: 3.9 * HOUR },
  ])("with retryAfter $retryAfter, no process starts between the tries", async ({ retryAfter, during }, test) => {
    const [rig, { workspaces, runs }] = [new Rig(), hostOf(test)];
    const failing = workspace(
      traced("a", "false"),
      { retryAfter },
      { annotations: { "crossplane.io/poll-interval": "1m" } },
    );
    await rig.watch([failing], () => rig.clock.sleep(during), { workspaces });
    expect(
      runs()
        .filter((run) => run === "plan" || run === "apply")
        .join(),
    ).toBe(Array(4).fill("plan,apply").join());
  });
});
