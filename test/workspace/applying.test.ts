import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually, table, withSandbox } from "../support/cli.ts";
import { example, manifest } from "../support/manifests.ts";
import { HOLD, prefix, providerConfig, repositoryIn, secret, setUpCli, traced, workspace } from "./setup.ts";

const count = (all: unknown[], one: string) => all.filter((other) => other === one).length;

describe.skipIf(!prefix).concurrent("a Workspace", () => {
  it("is planned with no side effect, applied once, initialised once, and destroyed from the stored state", async (test) => {
    const { cli, plan, runs, trace, outputs } = setUpCli(test);
    const module = `variable "x" {}\n${traced("a", "true", "input = var.x")}\noutput "x" { value = var.x }`;
    const declare = (value: string) => cli.declare(workspace(module, { vars: [{ key: "x", value }] }));
    declare("one; $(two)");
    expect(await plan()).toMatchObject([
      { action: "create", calls: ["tofu apply"], changes: [{ path: "terraform_data.a" }, { path: "outputs.x" }] },
    ]);
    expect(existsSync(join(cli.folder, ".evenkeel"))).toBe(false);
    expect((await cli.apply()).stderr).toContain("terraform_data.a: Creating...");
    expect([await outputs(), statSync(join(cli.folder, ".evenkeel/state.workspaces")).mode & 0o077]).toEqual([
      { x: "one; $(two)" },
      0,
    ]);
    await cli.apply();
    declare("three");
    await cli.apply();
    expect([count(runs(), "init"), count(runs(), "apply"), await outputs()]).toEqual([2, 2, { x: "three" }]);
    rmSync(join(cli.folder, ".evenkeel/state.workspaces"), { recursive: true });
    await cli.ok("destroy", "--yes");
    expect(trace()).toEqual(["+a", "-a"]);
  });

  it("needs consent for a plan that destroys, and finds its state when its object is renamed", async (test) => {
    const { cli, plan, fails, trace } = setUpCli(test);
    cli.declare(workspace(traced("a") + traced("b", "true", "depends_on = [terraform_data.a]")));
    await cli.apply();
    const renamed = { name: "renamed", annotations: { "crossplane.io/external-name": "app" } };
    cli.declare(workspace(traced("a") + traced("b", "true", "depends_on = [terraform_data.a]"), {}, renamed));
    await cli.apply("--prune");
    cli.declare(workspace(traced("a") + traced("c"), {}, renamed));
    expect((await fails("--prune")).stdout).toContain("loses terraform_data.b");
    expect(trace()).toEqual(["+a", "+b"]);
    const annotations = { ...renamed.annotations, "evenkeel.dev/approve": (await plan())[0].approvalDigest };
    cli.declare(workspace(traced("a") + traced("c"), {}, { ...renamed, annotations }));
    await cli.apply("--prune");
    expect(trace()).toEqual(["+a", "+b", "+c"]);
  });

  it("never takes the state of a Workspace of the same name, and is destroyed with the module that was applied", async (test) => {
    const { cli, fails, trace } = setUpCli(test);
    const inNamespace = (namespace: string, module: string) =>
      cli.declare({ ...workspace(module), metadata: { name: "app", namespace } });
    for (const namespace of ["prod", "staging"]) {
      inNamespace(namespace, traced("a"));
      await cli.apply();
    }
    inNamespace("staging", "");
    await fails();
    await cli.ok("destroy", "--yes", "staging/app");
    expect([trace(), (await cli.ok("status")).stdout]).toEqual([
      ["+a", "+a", "-a"],
      expect.stringContaining("prod/app"),
    ]);
  });

  it("takes Secrets, ConfigMaps and its ProviderConfig, and shows no secret", async (test) => {
    const { cli, outputs, fails, plan } = setUpCli(test);
    const module = (command: string) => `
      variable "token" {}
      variable "password" {}
      variable "colour" {}
      variable "listed" {}
      output "member" { value = var.listed[1] }
      variable "sizes" {}
      resource "terraform_data" "a" {
        input = [var.password, file("key.txt"), "${command}"]
        triggers_replace = "${command}"
        provisioner "local-exec" { command = "echo \${var.token} \${var.password}; ${command}" }
      }
      output "plain" { value = [var.colour, var.sizes, local.configured, length(var.token), length(file("key.txt"))] }
      output "careless" { value = var.password }
      output "marked" {
        value = "hush-\${var.colour}"
        sensitive = true
      }`;
    const fields = {
      env: [{ name: "TF_VAR_token", secretKeyRef: { name: "keys", key: "token" } }],
      varmap: { sizes: [1, 2] },
      varFiles: [
        { source: "SecretKey", secretKeyRef: { name: "keys", key: "vars" } },
        { source: "ConfigMapKey", format: "JSON", configMapKeyRef: { name: "settings", key: "vars" } },
      ],
    };
    const credentials = [{ filename: "key.txt", source: "Secret", secretRef: { name: "keys", key: "file" } }];
    const configSources = [
      secret("keys", {
        token: "hush-token",
        vars: 'password = "hush-password"\nlisted = ["hush-token-a", "hush-token-b"]',
        file: "hush-file",
      }),
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { vars: '{"colour": "red"}' } },
      providerConfig({ configuration: "locals { configured = true }", credentials }),
    ];
    cli.declare(workspace(module("false"), fields), ...configSources);
    const shown = [await plan(), await fails(), await cli.ok("describe", "app", "--json")];
    cli.declare(workspace(module("true"), fields), ...configSources);
    shown.push(await cli.apply(), await plan());
    expect(await outputs()).toEqual({ plain: ["red", [1, 2], true, 10, 9] });
    expect(JSON.stringify([shown, await outputs()])).not.toMatch(/hush-(token|password|file|red)/);
    const left = readdirSync(join(cli.folder, ".evenkeel/state.workspaces"), {
      recursive: true,
      withFileTypes: true,
    }).filter((entry) => entry.isFile());
    expect(
      left.filter((file) => /hush-(token|password|file)/.test(readFileSync(join(file.parentPath, file.name), "utf8"))),
    ).toEqual([]);
    expect((await cli.exits(1, "destroy", "--yes")).stdout).toContain("destroy takes them with -f");
    await cli.ok("destroy", "--yes", "-f", "tables.yaml");
  });

  it("comes from Git, follows its ref, and is kept inside its repository", async (test) => {
    const { cli, outputs, fails, runs } = setUpCli(test);
    const repository = join(cli.folder, "repository");
    for (const folder of ["stacks/web", "shared"]) mkdirSync(join(repository, folder), { recursive: true });
    cli.write(
      "repository/stacks/web/main.tf",
      'module "m" { source = "../../shared" }\noutput "v" { value = module.m.v }',
    );
    symlinkSync(cli.folder, join(repository, "stacks/out"));
    const origin = repositoryIn(cli.folder);
    const commit = (version: number) =>
      origin.commit({ "shared/main.tf": `output "v" { value = ${version} }` }).slice(0, 7);
    const remote = (ref: string, more: object = {}) =>
      cli.declare(
        workspace(`git::file://${repository}//stacks?ref=${ref}`, { source: "Remote", entrypoint: "web", ...more }),
      );
    const first = commit(1);
    remote("main");
    await cli.apply();
    await cli.apply();
    expect([await outputs(), count(runs(), "init")]).toEqual([{ v: 1 }, 1]);
    commit(2);
    await cli.apply();
    expect(await outputs()).toEqual({ v: 2 });
    remote(first);
    await cli.apply();
    expect(await outputs()).toEqual({ v: 1 });
    remote("main", { entrypoint: "out" });
    expect((await fails()).stdout).toContain("has no folder stacks/out of its own");
  });

  it("is destroyed though its data source has gone", async (test) => {
    const { cli, trace, fails } = setUpCli(test);
    cli.write(
      "other.tfstate",
      '{"version":4,"serial":1,"lineage":"x","outputs":{"v":{"value":"1","type":"string"}},"resources":[]}',
    );
    const data = `data "terraform_remote_state" "other" {\n backend = "local"\n config = { path = "${cli.folder}/other.tfstate" }\n}`;
    cli.declare(workspace(data + traced("a", "true", "input = data.terraform_remote_state.other.outputs.v")));
    await cli.apply();
    rmSync(join(cli.folder, "other.tfstate"));
    expect((await fails()).stdout).toContain("tofu plan failed");
    await cli.ok("destroy", "--yes");
    expect(trace()).toEqual(["+a", "-a"]);
  });

  it.for([
    ["forget", "app"],
    ["destroy", "--yes"],
  ])("keeps its state on %s under Orphan, and says where", async (command, test) => {
    const { cli, trace } = setUpCli(test);
    cli.declare(workspace(traced("a"), {}, { spec: { deletionPolicy: "Orphan" } }));
    await cli.apply();
    const [file = ""] = /\S+\.tfstate/.exec((await cli.ok(...command)).stdout) ?? [];
    expect([JSON.parse(readFileSync(join(cli.folder, file), "utf8")).resources[0].name, trace()]).toEqual([
      "a",
      ["+a"],
    ]);
  });

  it("gets no AWS credentials under --sandbox, and holds up no table", async (test) => {
    const { cli, trace, letGo } = setUpCli(test);
    Object.assign(cli.environment, {
      AWS_ACCESS_KEY_ID: "real-id",
      AWS_PROFILE: "real-profile",
      AWS_WEB_IDENTITY_TOKEN_FILE: "real-file",
    });
    const credentials = [{ filename: "aws.ini", source: "Secret", secretRef: { name: "keys", key: "ini" } }];
    cli.declare(
      workspace(traced("a", `(env | grep AWS_; cat aws.ini) >> $TRACE; ${HOLD}`), {
        env: [{ name: "AWS_SECRET_ACCESS_KEY", value: "real-key" }],
      }),
      providerConfig({ credentials }),
      secret("keys", { ini: "[default]\naws_secret_access_key = real-ini" }),
      table("orders"),
    );
    const { output, ended } = cli.start(["apply", "-f", "tables.yaml", "--yes", "--sandbox"]);
    await eventually(() => expect(output.stderr).toContain("dynamodb.Table/orders: done"));
    letGo();
    expect([(await ended).code, trace().join()]).toEqual([
      0,
      expect.stringMatching(/^(?!.*real-).*AWS_ACCESS_KEY_ID=sandbox/),
    ]);
  });

  it("runs no more at once than allowed, and holds no worker", async (test) => {
    const { url, tableNames } = await withSandbox(test);
    const { cli, trace, letGo } = setUpCli(test, url);
    cli.declare(...["a", "b", "c"].map((name) => workspace(traced(name, HOLD), {}, { name })), table("orders"));
    const { ended } = cli.start([
      "apply",
      "-f",
      "tables.yaml",
      "--yes",
      "--parallel",
      "1",
      "--parallel-workspaces",
      "2",
    ]);
    await eventually(() => expect([trace().length, tableNames()]).toEqual([2, ["orders"]]));
    letGo();
    expect([(await ended).code, trace().length]).toEqual([0, 3]);
  });

  it("is refused by --no-workspaces, and says what to do when there is no tool", async (test) => {
    const { cli, fails, runs } = setUpCli(test);
    cli.declare(workspace(traced("a")));
    expect([(await fails("--no-workspaces")).stderr, runs()]).toEqual([
      expect.stringMatching(/tables.yaml:\d+: error: kind: is refused/),
      [],
    ]);
    cli.environment.PATH = "";
    expect((await fails()).stdout).toMatch(/Neither tofu nor terraform is on PATH.*--tofu-binary/s);
  });

  it("that fails runs once, and not again for ten minutes, until it is fixed", async (test) => {
    const { cli, runs, status } = setUpCli(test);
    const failing = example("failing-workspace.yaml");
    cli.write("tables.yaml", failing);
    expect((await cli.exits(1, "apply", "-f", "tables.yaml", "--yes")).stdout).toMatch(
      /main.tf line 2.*the API said no/,
    );
    const before = runs();
    for (const command of [["apply", "--yes"], ["apply"], ["plan"]])
      await cli.exits(1, ...command, "-f", "tables.yaml");
    const { output } = cli.start(["watch", "-f", "tables.yaml", "--poll", "1s"]);
    await eventually(() => expect(output.stderr).toContain('"retry"'));
    const { conditions, retry } = (await status())[0].status;
    expect([runs(), count(before, "apply"), conditions.map(({ status }) => status)]).toEqual([
      before,
      1,
      ["False", "False"],
    ]);
    expect(Date.parse(retry.nextAttemptAt) - Date.parse(retry.lastSyncFailed)).toBe(600_000);
    cli.write("tables.yaml", failing.replace("exit 1", "exit 0"));
    await eventually(() => expect(output.stderr).toContain('"settled"'));
    expect(count(runs(), "apply")).toBe(2);
  });

  it("makes a table through the AWS provider, feeds a Target, and goes after it", async (test) => {
    const { url, sandbox, writes } = await withSandbox(test);
    const { cli } = setUpCli(test, url);
    const module = `
      terraform {
        required_providers {
          aws = { source = "registry.terraform.io/hashicorp/aws" }
        }
      }
      provider "aws" {
        region                      = "eu-west-1"
        skip_metadata_api_check     = true
        skip_credentials_validation = true
      }
      resource "aws_dynamodb_table" "orders" {
        name           = "orders"
        hash_key       = "id"
        read_capacity  = 1
        write_capacity = 1
        attribute {
          name = "id"
          type = "S"
        }
      }
      output "table" { value = aws_dynamodb_table.orders.id }`;
    const scaled = {
      region: "eu-west-1",
      serviceNamespace: "dynamodb",
      scalableDimension: "dynamodb:table:ReadCapacityUnits",
      minCapacity: 1,
      maxCapacity: 5,
    };
    cli.declare(
      manifest(
        "appautoscaling.evenkeel.dev/v1beta1",
        "Target",
        { ...scaled, resourceId: `table/\${ref:app#outputs.table}` },
        { name: "reads" },
      ),
      workspace(module),
    );
    await cli.apply();
    expect(sandbox.scalableTargets().map(({ target }) => target.ResourceId)).toEqual(["table/orders"]);
    await cli.ok("destroy", "--yes");
    expect(writes()).toEqual(["CreateTable", "RegisterScalableTarget", "DeregisterScalableTarget", "DeleteTable"]);
  });
});
