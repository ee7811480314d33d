import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, it, type TestContext } from "vitest";
import { Folder } from "../../src/kinds/workspace/working-dir/folder.ts";
import { LOCK_FILE, LockFile } from "../../src/kinds/workspace/working-dir/lock-file.ts";
import { findPrograms } from "../support/programs.ts";
import { Rig } from "../support/rig.ts";
import { hostOf, linesOf, prefix, repositoryIn, workspace } from "./setup.ts";

/** It starts in a moment, where the AWS provider takes seconds. */
const nullProvider = await findPrograms("null-provider", ["terraform-provider-null=3.3.0"]);

const needing = (constraints: Record<string, string>) => `terraform {
  required_providers {
    ${Object.entries(constraints)
      .map(([name, version]) => `${name} = { source = "example.com/test/${name}", version = "${version}" }`)
      .join("\n")}
  }
}`;
const pinning = (name: string, version: string) =>
  `provider "example.com/test/${name}" {\n version = "${version}"\n}\n`;

/** A mirror that offers a real provider as `a` and as `b`, behind scripts that note which version was started. */
function withMirror(test: TestContext) {
  const [rig, { workspaces, cli }] = [new Rig(), hostOf(test)];
  const [plugins, mirror] = [join(nullProvider ?? "", "plugins"), join(cli.folder, "mirror")];
  const binary = readdirSync(plugins, { recursive: true, encoding: "utf8" }).find((path) => /null_v/.test(path)) ?? "";
  const started = join(cli.folder, "started");
  cli.write("tofurc", `provider_installation {\n filesystem_mirror {\n path = "${mirror}"\n }\n}\n`);
  return {
    rig,
    workspaces,
    origin: repositoryIn(cli.folder),
    release(version: string) {
      for (const name of ["a", "b"]) {
        const folder = join(mirror, "example.com/test", name, version, basename(dirname(binary)));
        const script = `#!/bin/sh\necho ${name} ${version} >> '${started}'\nexec '${join(plugins, binary)}'\n`;
        mkdirSync(folder, { recursive: true });
        writeFileSync(join(folder, `terraform-provider-${name}`), script, { mode: 0o755 });
      }
    },
    moveToAnotherMachine: () => rmSync(workspaces.folder(), { recursive: true }),
    /** Applies it, and returns the providers that ran. */
    async usedBy(app: object) {
      rmSync(started, { force: true });
      await rig.settle([app], { workspaces });
      return [...new Set(linesOf(started))].sort().join(", ");
    },
  };
}

describe.skipIf(!prefix || !nullProvider).concurrent("a Workspace's lock file", () => {
  it.for(["Inline", "Remote"])("moves only the provider that a changed %s module needs moved", async (source, test) => {
    const { origin, release, usedBy, moveToAnotherMachine } = withMirror(test);
    const app = (a: string) => {
      const module = needing({ a, b: ">= 1" });
      return workspace(source === "Inline" ? module : `${origin.url}?ref=${origin.commit({ "main.tf": module })}`, {
        source,
      });
    };
    release("1.0.0");
    expect(await usedBy(app(">= 1"))).toBe("a 1.0.0, b 1.0.0");
    release("2.0.0");
    // It has nothing to apply, and the new version must be stored all the same.
    const newer = app(">= 2");
    expect(await usedBy(newer)).toBe("a 2.0.0, b 1.0.0");
    release("3.0.0");
    moveToAnotherMachine();
    expect(await usedBy(newer)).toBe("a 2.0.0, b 1.0.0");
  });

  it("goes back with a change that was never applied", async (test) => {
    const { rig, workspaces, release, usedBy } = withMirror(test);
    const app = workspace(needing({ a: ">= 1" }));
    release("1.0.0");
    await usedBy(app);
    release("2.0.0");
    const broken = workspace(`${needing({ a: ">= 2" })}\noutput "x" { value = var.undeclared }`);
    expect((await rig.apply([broken], { workspaces })).problems).toContain("plan failed");
    expect(await usedBy(app)).toBe("a 1.0.0");
  });

  it("is kept where an earlier release left one in the folder, and stored none", (test) => {
    const folder = new Folder(hostOf(test).workspaces.folder());
    const path = join(folder.module, LOCK_FILE);
    folder.write(path, pinning("a", "1.0.0"));
    new LockFile(folder, folder.module, undefined).reset(undefined, false);
    expect(linesOf(path).join()).toContain('version = "1.0.0"');
  });

  it("yields to the repository's own, and still pins the providers which that leaves out", async (test) => {
    const { rig, workspaces, origin, release, usedBy } = withMirror(test);
    const app = workspace(`${origin.url}?ref=main`, { source: "Remote" });
    release("1.0.0");
    origin.commit({ "main.tf": needing({ a: ">= 1", b: ">= 1" }) });
    await usedBy(app);
    for (const version of ["2.0.0", "3.0.0"]) release(version);
    origin.commit({ [LOCK_FILE]: pinning("a", "2.0.0") });
    expect([await usedBy(app), await usedBy(app)]).toEqual(["a 2.0.0, b 1.0.0", "a 2.0.0, b 1.0.0"]);

    origin.commit({ "main.tf": needing({ a: ">= 3", b: ">= 1" }) });
    expect((await rig.apply([app], { workspaces })).problems).toMatch(/locked provider \S+ 2.0.0.*Update the module's/);
  });
});
