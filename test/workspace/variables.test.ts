import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Rig } from "../support/rig.ts";
import { httpBackend } from "./http-backend.ts";
import { DEFAULT, filesContaining, hostOf, prefix, repositoryIn, secret, TOFU, traced, workspace } from "./setup.ts";

const FROM_SECRET = { varFiles: [{ source: "SecretKey", secretKeyRef: { name: "keys", key: "vars" } }] };
const KEYS = secret("keys", {});
const pairs = (values: Record<string, string>) => Object.entries(values).map(([key, value]) => ({ key, value }));
const outputsOf = (rig: Rig) => rig.record("app")?.status.atProvider?.outputs;

describe.skipIf(!prefix).concurrent("a Workspace's variables", () => {
  it("reach the apply when they are ephemeral, from every source, and are on no command line", async (test) => {
    const [rig, { workspaces, trace, commandLines, cli }] = [new Rig(), hostOf(test, { vars: 'b = "hush-file"' })];
    const names = ["a", "b", "c", "d", "e"];
    const module = `
      ${names.map((name) => `variable "${name}" { ephemeral = true }`).join("\n")}
      ${traced("a", `echo ${names.map((name) => `\${var.${name}}`).join(" ")} >> $TRACE`)}`;
    const fields = {
      ...FROM_SECRET,
      vars: pairs({ a: "hush-var" }),
      varmap: { c: "hush-map" },
      planArgs: ["-var", "d=hush-plan"],
      applyArgs: ["-var=e=hush-apply"],
    };
    await rig.settle([workspace(module, fields), KEYS], { workspaces });
    expect(filesContaining(join(cli.folder, "workspaces"), "hush-")).toEqual([]);
    expect((await rig.destroy({ workspaces })).settled).toBe(true);
    expect(trace()).toEqual(["+a", "hush-var hush-file hush-map hush-plan hush-apply", "-a"]);
    expect(commandLines().filter((line) => line.includes("hush"))).toEqual([]);
  });

  it("are parsed, ranked and checked as the tool does with -var", async (test) => {
    const [rig, { workspaces, cli }] = [new Rig(), hostOf(test)];
    const text = ` it's "a" \\n \\ $HOME \${x} \`id\` $(id); a=b #é\n\t'' `;
    const module = `
      variable "text" {}
      variable "empty" {}
      variable "count_" { type = number }
      variable "shape" { type = object({ names = set(string), size = optional(number, 3) }) }
      variable "ranked" {}
      variable "last" {}
      output "all" { value = [var.text, var.empty, var.count_, var.shape, var.ranked, var.last] }`;
    const { url, commit } = repositoryIn(cli.folder);
    commit({ "main.tf": module, "z.auto.tfvars": 'ranked = "file"' });
    const values = { text, empty: "", count_: "0.1", shape: '{ names = ["b", "a"] }', ranked: "vars", last: "vars" };
    const app = (more = {}) => [
      workspace(url, { source: "Remote", vars: pairs({ ...values, ...more }), varmap: { last: "map" } }),
    ];
    await rig.settle(app(), { workspaces });
    expect(outputsOf(rig)).toEqual({ all: [text, "", 0.1, { names: ["a", "b"], size: 3 }, "vars", "map"] });
    expect((await rig.apply(app({ misspelt: "1" }), { workspaces })).problems).toMatch(/undeclared variable.*misspelt/);
  });

  it("may come to more than one environment variable holds, unless a file of the module would outrank them", async (test) => {
    const [rig, { workspaces, cli, commandLines }] = [new Rig(), hostOf(test)];
    const { url, commit } = repositoryIn(cli.folder);
    const module = `
      variable "text" {}
      variable "names" { type = list(string) }
      variable "other" {}
      output "all" { value = [length(var.text), length(var.names[0]), var.other] }`;
    commit({ "main.tf": module, "terraform.tfvars": 'other = "file"' });
    const long = "hush".repeat(20_000);
    const app = [workspace(url, { source: "Remote", vars: pairs({ text: long, names: `["${long}"]` }) })];
    await rig.settle(app, { workspaces });
    expect([outputsOf(rig), commandLines().join().includes("hush")]).toEqual([
      { all: [80_000, 80_000, "file"] },
      false,
    ]);
    commit({ "z.auto.tfvars": 'text = "file"' });
    expect((await rig.apply(app, { workspaces })).problems).toMatch(/more than 128 KiB.*varmap/);
  });

  it("serve encryption, a module's source, a provider block and an import block", async (test) => {
    const [rig, { workspaces, cli }] = [new Rig(), hostOf(test, { vars: 'phrase = "hush-sixteen-characters"' })];
    const { url, commit } = repositoryIn(cli.folder);
    const [first, second] = [1, 2].map((version) => commit({ "main.tf": `output "v" { value = ${version} }` }));
    const module = `
      variable "phrase" {}
      variable "ref" {}
      variable "id" {}
      terraform {
        encryption {
          key_provider "pbkdf2" "k" {
            passphrase = var.phrase
            iterations = 200000
            hash_function = "sha256"
          }
          method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
          state { method = method.aes_gcm.m }
          plan { method = method.aes_gcm.m }
        }
      }
      provider "terraform" {
        alias    = "each"
        for_each = toset([var.id])
      }
      module "m" { source = "${url}?ref=\${var.ref}" }
      import {
        to = terraform_data.a
        id = var.id
      }
      resource "terraform_data" "a" { provider = terraform.each[var.id] }
      output "all" { value = [module.m.v, terraform_data.a.id] }`;
    const app = (ref = "") => [workspace(module, { ...FROM_SECRET, vars: pairs({ ref, id: "found" }) }), KEYS];
    await rig.settle(app(first), { workspaces });
    expect(outputsOf(rig)).toEqual({ all: [1, "found"] });
    await rig.settle(app(second), { workspaces });
    expect(outputsOf(rig)).toEqual({ all: [2, "found"] });
    expect(JSON.stringify(rig.record("app"))).toMatch(/^(?!.*hush).*encrypted_data/);
    expect((await rig.destroy({ workspaces })).settled).toBe(true);
  });

  it("serve a backend block, and a secret in that or in a module's source is not left on disk", async (test) => {
    const { held, url: address } = await httpBackend(test);
    const secrets = { vars: 'password = "hush-password"\nbranch = "hush-branch"' };
    const [rig, { workspaces, cli, trace, commandLines }] = [new Rig(), hostOf(test, secrets)];
    const { url, commit, git } = repositoryIn(cli.folder);
    commit({ "main.tf": traced("a") });
    git("branch", "hush-branch");
    const module = (backend = "") => `
      variable "password" {}
      variable "branch" {}
      module "m" { source = "${url}?ref=\${var.branch}" }
      terraform {
        ${backend}
      }`;
    const backend = `backend "http" {\n address = "${address}"\n password = var.password\n}`;
    await rig.settle([workspace(module(), FROM_SECRET, DEFAULT), KEYS], { workspaces });
    const fields = { ...FROM_SECRET, initArgs: ["-backend-config=username=clerk"] };
    const { settled, problems } = await rig.apply([workspace(module(backend), fields, DEFAULT), KEYS], { workspaces });
    expect([settled, problems, trace()]).toEqual([true, "", ["+a"]]);
    expect([held.state, held.user]).toEqual([expect.stringContaining("terraform_data"), "clerk:hush-password"]);
    expect(filesContaining(join(cli.folder, "workspaces"), "hush-")).toEqual([]);
    expect(JSON.stringify([rig.record("app"), commandLines()])).not.toMatch(/hush-/);
    expect(commandLines().join()).not.toContain("clerk");
  });

  it("cause no further init where a Secret only repeats one of the backend's settings", async (test) => {
    const { config, url } = await httpBackend(test);
    const [rig, { workspaces, runs }] = [new Rig(), hostOf(test, { vars: `address = "${url}"` })];
    await rig.settle([workspace(`variable "address" {}${traced("a")}`, FROM_SECRET, DEFAULT), config, KEYS], {
      workspaces,
    });
    expect(runs().filter((run) => run === "init")).toHaveLength(1);
  });

  it("are left out of the commands that an older tool refuses them for", async (test) => {
    const [rig, { workspaces, cli, trace }] = [new Rig(), hostOf(test)];
    // The refusals of Terraform 1.5.7.
    const older = `#!/bin/sh
      case "$1 $* $TF_CLI_ARGS_show$TF_CLI_ARGS_state_pull$TF_CLI_ARGS_apply" in
        show*-var* | state*-var*) echo "Error parsing command-line flags: flag provided but not defined: -var" >&2; exit 1;;
        apply*tfplan*-var*) echo "Error: Can't set variables when applying a saved plan"; exit 1;;
      esac
      exec '${TOFU}' "$@"`;
    cli.write("bin/tofu", older);
    const app = workspace(`variable "x" {}\n${traced("a", `echo \${var.x} >> $TRACE`)}`, { vars: pairs({ x: "one" }) });
    await rig.settle([app], { workspaces });
    expect(trace()).toEqual(["+a", "one"]);
  });
});
