import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { StateVersionFiles } from "../../src/stack/state-versions.ts";
import { eventually } from "../support/cli.ts";
import { Rig } from "../support/rig.ts";
import { HOLD, hostOf, prefix, providerConfig, setUpCli, traced, workspace } from "./setup.ts";

const [ONE, TWO] = [workspace(traced("a")), workspace(traced("a") + traced("b"))];
const filesToDelete = (text: string) => [...text.matchAll(/delete (\S+\.json)/g)].map(([, file = ""]) => file);

describe.skipIf(!prefix).concurrent("a Workspace whose record is out of date", () => {
  it("is blocked after a restore or an import, until the user has dealt with the untracked resources", async (test) => {
    const { cli, trace, fails } = setUpCli(test);
    const [state, backup] = [join(cli.folder, ".evenkeel/state.db"), join(cli.folder, "backup.db")];
    cli.declare(ONE);
    await cli.apply();
    copyFileSync(state, backup);
    cli.write("backup.json", (await cli.ok("state", "export")).stdout);
    cli.declare(TWO);
    await cli.apply();

    await cli.ok("state", "import", "backup.json", "--state", "elsewhere/state.db");
    const imported = await cli.exits(1, "plan", "-f", "tables.yaml", "--state", "elsewhere/state.db");
    copyFileSync(backup, state);
    const restored = await fails("--retry-now", "--allow-destroy", "*", "--adopt", "*");
    for (const { stdout } of [imported, restored])
      expect(stdout).toMatch(/serial 1.*serial 2.*untracked: terraform_data.b\b/);
    expect(trace()).toEqual(["+a", "+b"]);

    for (const file of filesToDelete(restored.stdout)) rmSync(resolve(cli.folder, file));
    await cli.apply();
    expect(trace()).toEqual(["+a", "+b", "+b"]);
  });

  function noting(test: TestContext) {
    const { cli, trace, workspaces } = hostOf(test);
    const versions = new StateVersionFiles(join(cli.folder, "cache"), join(cli.folder, "local"), true);
    return { cli, trace, options: { workspaces: { ...workspaces, versions } } };
  }

  it("is neither made again where the record is missing, nor destroyed in part", async (test) => {
    const [rig, { trace, options }] = [new Rig(), noting(test)];
    const empty = rig.fork();
    await rig.settle([ONE], options);
    const older = rig.fork();
    await rig.settle([TWO], options);
    expect((await empty.apply([TWO], options)).problems).toMatch(/no state.*terraform_data.a, terraform_data.b/);
    expect((await older.destroy(options)).problems).toContain("untracked: terraform_data.b");
    expect(trace()).toEqual(["+a", "+b"]);
    // The newer record is back. Once that is destroyed, nothing is left to lose track of.
    await rig.destroy(options);
    expect(await empty.plan([ONE], options)).toMatchObject([{ action: "create" }]);
  });

  it("goes on where a backend has the state, unless that has been put back", async (test) => {
    const [rig, { cli, trace, options }] = [new Rig(), noting(test)];
    const backendIn = (folder: string) =>
      providerConfig({ configuration: `terraform {\n backend "local" { workspace_dir = "${folder}" }\n}` });
    const config = backendIn(cli.folder);
    const [state, backup] = [join(cli.folder, "app/terraform.tfstate"), join(cli.folder, "backup")];
    await rig.settle([ONE, config], options);
    const older = rig.fork();
    copyFileSync(state, backup);
    await rig.settle([TWO, config], options);
    await older.settle([TWO, config], options);
    copyFileSync(backup, state);
    expect((await rig.apply([TWO, config], options)).problems).toMatch(/backend is out of date.*terraform_data.b/);

    // A state that was split or copied into another backend keeps its lineage, and has serials of its own.
    mkdirSync(join(cli.folder, "split/app"), { recursive: true });
    copyFileSync(backup, join(cli.folder, "split/app/terraform.tfstate"));
    expect(await new Rig().plan([ONE, backendIn(join(cli.folder, "split"))], options)).toMatchObject([
      { action: "adopt" },
    ]);
    expect(trace()).toEqual(["+a", "+b"]);
  });
});

describe.skipIf(!prefix).concurrent("a Workspace whose tool was killed in an apply", () => {
  const after = (name: string) => `depends_on = [terraform_data.${name}]`;

  it("together with evenkeel is blocked, naming what was begun, until a retry is asked for", async (test) => {
    const { cli, trace, letGo, lastProcess, fails } = setUpCli(test);
    cli.declare(workspace(traced("a") + traced("b", HOLD, after("a")) + traced("c", "true", after("b"))));
    const { child, ended } = cli.start(["apply", "-f", "tables.yaml", "--yes"]);
    await eventually(() => expect(trace()).toContain("+b"));
    child.kill("SIGKILL");
    process.kill(-lastProcess(), "SIGKILL");
    await ended;
    letGo();
    expect((await fails()).stdout).toMatch(/untracked: terraform_data.a, terraform_data.b\.?$/m);
    expect(trace()).toEqual(["+a", "+b"]);
    await cli.apply("--retry-now");
    expect(trace()).toEqual(["+a", "+b", "+a", "+b", "+c"]);
  });

  it("alone stays blocked through an edit or a destroy, and goes on once everything is imported", async (test) => {
    const [rig, { trace, workspaces }] = [new Rig(), hostOf(test)];
    // The provisioner's process group is the tool's.
    const module = traced("a", "kill -KILL 0");
    expect((await rig.apply([workspace(module)], { workspaces })).problems).toContain("it was killed");
    const problemsOf = async (text: string) => (await rig.apply([workspace(text)], { workspaces })).problems;
    expect(await problemsOf(module)).toContain("untracked: terraform_data.a");
    expect(await problemsOf(`${module} invalid`)).toContain("init failed");
    for (const edit of ["", "# edited"])
      expect(await problemsOf(module + edit)).toContain("untracked: terraform_data.a");
    expect((await rig.destroy({ workspaces })).problems).toContain("untracked: terraform_data.a");
    await rig.settle([workspace(`${module}import {\n to = terraform_data.a\n id = "found"\n}`)], { workspaces });
    expect(trace()).toEqual(["+a"]);
  });

  it("on another machine names all that its plan creates", async (test) => {
    const [rig, { trace, workspaces }] = [new Rig(), hostOf(test)];
    let copy: Rig | undefined;
    const onEvent = ({ type }: { type: string }) => {
      if (type === "progress") copy ??= rig.fork();
    };
    await rig.settle([TWO], { workspaces, onEvent });
    rmSync(workspaces.folder(), { recursive: true });
    for (const manifest of [TWO, ONE])
      expect((await copy?.apply([manifest], { workspaces }))?.problems).toContain(
        "untracked: terraform_data.a, terraform_data.b",
      );
    expect(trace().sort()).toEqual(["+a", "+b"]);
  });
});
