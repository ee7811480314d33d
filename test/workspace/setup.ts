import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { TestContext } from "vitest";
import { CliFolder } from "../support/cli.ts";
import { type Extras, manifest } from "../support/manifests.ts";
import { prefix } from "../support/opentofu.ts";

export { prefix };
export const TOFU = join(prefix ?? "", "bin", "tofu");

export const workspace = (module: string, fields: object = {}, extras: Extras = {}) =>
  manifest("tf.evenkeel.dev/v1beta1", "Workspace", { source: "Inline", module, ...fields }, { name: "app", ...extras });

/** For a backend that has no workspaces. */
export const DEFAULT = { annotations: { "crossplane.io/external-name": "default" } };

/** A resource that runs a command when it is made, and notes its making and its destruction in the file $TRACE. */
export const traced = (name: string, command = "true", more = "") => `
resource "terraform_data" "${name}" {
  ${more}
  provisioner "local-exec" {
    command = "echo +${name} >> $TRACE; ${command}"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo -${name} >> $TRACE"
  }
}
`;

/** Waits until the test releases it, and gives up by itself so that no process outlives a failed test for long. */
export const HOLD = "for i in $(seq 600); do [ -e $TRACE.go ] && exit 0; sleep 0.1; done; exit 1";

export const linesOf = (file: string) =>
  existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];

export const filesContaining = (folder: string, text: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => readFileSync(file).includes(text));

/** A new Git repository. `commit` writes files, removes those that are undefined, and returns the commit's id. */
export function repositoryIn(parent: string) {
  const cwd = join(parent, "repository");
  mkdirSync(cwd, { recursive: true });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], {
      cwd,
      encoding: "utf8",
    }).trim();
  git("init", "--quiet", "--initial-branch=main");
  const commit = (files: Record<string, string | undefined>) => {
    for (const [name, text] of Object.entries(files))
      if (text === undefined) rmSync(join(cwd, name));
      else writeFileSync(join(cwd, name), text);
    git("add", ".");
    git("commit", "--quiet", "-m", "change");
    return git("rev-parse", "HEAD");
  };
  return { url: `git::file://${cwd}`, git, commit };
}

/** A folder for the built command, whose `tofu` and `terraform` are the real OpenTofu behind a script that notes each run. */
export function setUpCli(test: Pick<TestContext, "onTestFinished">, endpoint?: string) {
  const cli = new CliFolder(test, endpoint);
  const [bin, trace, runs] = ["bin", "trace", "runs"].map((name) => join(cli.folder, name)) as [string, string, string];
  mkdirSync(bin);
  for (const name of ["tofu", "terraform"]) {
    cli.write(`bin/${name}`, `#!/bin/sh\necho "$1 $$ $*" >> '${runs}'\nexec '${TOFU}' "$@"\n`);
    chmodSync(join(bin, name), 0o755);
  }
  cli.write(
    "tofurc",
    `provider_installation {\n filesystem_mirror {\n path = ${JSON.stringify(join(prefix ?? "", "plugins"))}\n }\n}\n`,
  );
  Object.assign(cli.environment, {
    PATH: bin + delimiter + cli.environment.PATH,
    TRACE: trace,
    TF_CLI_CONFIG_FILE: join(cli.folder, "tofurc"),
  });
  const status = async () => JSON.parse((await cli.ok("status", "--json")).stdout).items;
  return {
    cli,
    status,
    trace: () => linesOf(trace),
    /** The subcommands that have been run. */
    runs: () => linesOf(runs).map((line) => line.split(" ")[0]),
    commandLines: () => linesOf(runs),
    lastProcess: () => Number(linesOf(runs).at(-1)?.split(" ")[1]),
    letGo: () => cli.write("trace.go", ""),
    outputs: async () => (await status())[0].status.atProvider.outputs,
    fails: (...flags: string[]) => cli.exits(1, "apply", "-f", "tables.yaml", "--yes", ...flags),
    plan: async () => JSON.parse((await cli.run("plan", "-f", "tables.yaml", "--json")).stdout).resources,
  };
}

/** The same for the rig. `secrets` holds the text of each key, whichever Secret is asked for. */
export function hostOf(test: Pick<TestContext, "onTestFinished">, secrets: Record<string, string> = {}) {
  const bed = setUpCli(test);
  const { folder, environment } = bed.cli;
  return {
    ...bed,
    workspaces: {
      folder: () => join(folder, "workspaces"),
      concurrency: 1,
      environment,
      sandboxed: false,
      secret: ({ key }: { key: string }) => secrets[key],
      keep: async () => "",
    },
  };
}

export const secret = (name: string, stringData: object) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData,
});
export const providerConfig = (spec: object) => ({
  apiVersion: "tf.upbound.io/v1beta1",
  kind: "ProviderConfig",
  metadata: { name: "default" },
  spec,
});
