import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { loadAll } from "js-yaml";
import { describe, expect, it } from "vitest";
import { CliFolder, example, table, withSandbox } from "../support/cli.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

describe.concurrent("plan --markdown", () => {
  it("puts what loses data first, keeps users' text out of the markup, and only reads", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.declare(table("zebra"));
    await cli.apply();
    const before = writes();
    cli.declare(
      table("apple", { tags: { note: "```\n# <b>mine</b>" } }),
      table("zebra", { hashKey: "other", attribute: [{ name: "other", type: "S" }] }),
    );
    const { stdout } = await cli.ok("plan", "-f", "tables.yaml", "--markdown");
    const outside = stdout
      .split(/^(`{3,})\w*\n.*?^\1$/ms)
      .filter((_, at) => at % 2 === 0)
      .join("");
    expect(stdout).toMatch(/^### Plan: 1 to create, 1 to replace.*lose data.*zebra.*--allow-destroy.*apple.*mine/s);
    expect([outside.includes("mine"), writes()]).toEqual([false, before]);
  });

  it("shows the new value of a long change where there is room", async (test) => {
    const { cli } = await withSandbox(test);
    cli.declare(table("orders", { tags: { note: "a".repeat(250) } }));
    await cli.apply();
    cli.declare(table("orders", { tags: { note: `${"a".repeat(240)}changed` } }));
    expect((await cli.ok("plan", "-f", "tables.yaml", "--markdown")).stdout).toContain('changed"');
  });

  it("fits in a comment, and makes no state", async (test) => {
    const { cli } = await withSandbox(test);
    cli.declare(...Array.from({ length: 400 }, (_, at) => table(`table-${at}`)));
    const { stdout } = await cli.ok("plan", "-f", "tables.yaml", "--markdown");
    expect([
      stdout.length < 65_536,
      /\d+ more are not shown/.test(stdout),
      existsSync(join(cli.folder, ".evenkeel")),
    ]).toEqual([true, true, false]);
  });
});

describe.concurrent("iam-policy", () => {
  const actionsOf = async (cli: CliFolder, ...args: string[]) =>
    JSON.parse((await cli.ok("iam-policy", ...args)).stdout).Statement.flatMap(({ Action }) => Action);

  it("adds what a shared state needs, on its table alone", async (test) => {
    const args = ["iam-policy", "-f", example("orders.yaml"), "--state", "dynamodb://states/shop"];
    expect(JSON.parse((await new CliFolder(test).ok(...args)).stdout).Statement.at(-1)).toMatchObject({
      Action: expect.arrayContaining(["dynamodb:Query", "dynamodb:PutItem"]),
      Resource: "arn:*:dynamodb:*:*:table/states",
    });
  });

  it("lists offline what plan calls, with no write under --read-only or for what is only observed", async (test) => {
    const { cli, sandbox } = await withSandbox(test);
    const files = ["-f", example("autoscaled-global-table.yaml"), example("accounts.yaml")];
    const reads = await actionsOf(cli, ...files, "--read-only");
    expect([sandbox.calls, reads.filter((action) => !/:(Describe|List|Get)/.test(action))]).toEqual([[], []]);
    await cli.ok("plan", ...files);
    expect(reads).toEqual(
      expect.arrayContaining(
        sandbox.calls.filter(({ service }) => service !== "sts").map(({ service, action }) => `${service}:${action}`),
      ),
    );
    cli.declare(table("orders", {}, { spec: { managementPolicies: ["Observe"] } }));
    expect(await actionsOf(cli, "-f", "tables.yaml")).toEqual(await actionsOf(cli, "-f", "tables.yaml", "--read-only"));
    cli.declare(table("orders", {}, { spec: { deletionPolicy: "Orphan" } }));
    expect(
      (await actionsOf(cli, "-f", "tables.yaml")).filter((action) => /(Create|Delete)Table$/.test(action)),
    ).toEqual(["dynamodb:CreateTable"]);
  });

  const schemas = findThirdPartyData("cloudformation-schemas");
  it.skipIf(!schemas)("adds what a Cloud Control type's handlers need", async (test) => {
    const cli = new CliFolder(test);
    cli.declare({
      apiVersion: "cloudcontrol.evenkeel.dev/v1beta1",
      kind: "Resource",
      metadata: { name: "q" },
      spec: { forProvider: { region: "eu-west-1", typeName: "AWS::SQS::Queue", desiredState: {} } },
    });
    expect(await actionsOf(cli, "-f", "tables.yaml", "--sandbox", "--schemas", schemas ?? "")).toEqual(
      expect.arrayContaining(["cloudformation:CreateResource", "sqs:CreateQueue"]),
    );
  });
});

it("the schema for editors passes the examples and other kinds, and catches a misspelt field and a wrong type", async (test) => {
  const isValid = new Ajv({ strict: false }).compile(JSON.parse((await new CliFolder(test).ok("schema")).stdout));
  const objects = readdirSync(example(""))
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => loadAll(readFileSync(example(file), "utf8")));
  const ours = (fields: object) => ({ ...table("a", fields), apiVersion: "dynamodb.evenkeel.dev/v1beta1" });
  const good = [
    ...objects,
    { apiVersion: "apps/v1", kind: "Deployment" },
    ours({ readCapacity: `\${ref:b#readCapacity}` }),
  ];
  expect(good.filter((object) => !isValid(object))).toEqual([]);
  expect(
    [table("a", { hashKy: "id" }), ours({ readCapacity: "many" })].map((object) =>
      isValid(JSON.parse(JSON.stringify(object))),
    ),
  ).toEqual([false, false]);
});

it("refuses a --rate-limit on an action that is never called", async (test) => {
  const args = ["plan", "-f", example("orders.yaml"), "--rate-limit", "dynamodb:CreateTables=1/s"];
  expect((await new CliFolder(test).exits(1, ...args)).stderr).toContain('Did you mean "CreateTable"?');
});

it("skips an unreadable file in a folder unless it may be ours, and quotes no secret from it", async (test) => {
  const cli = new CliFolder(test);
  cli.declare(table("orders"));
  cli.write("deployment.yaml", "kind: Deployment\n{{- if .Values.on }}\nspec: [");
  cli.write("stack.yaml", "Value: !Ref Bucket");
  writeFileSync(join(cli.folder, "latin.yaml"), Buffer.from("owner: Zo\u00eb", "latin1"));
  expect((await cli.ok("validate", "-f", ".")).stderr).toContain("2 unreadable file");
  await cli.exits(1, "validate", "-f", ".", "--strict");
  cli.write("ours.yaml", "apiVersion: aws.upbound.io/v1beta1\npassword: *hunter2");
  const { stderr } = await cli.exits(1, "validate", "-f", ".");
  expect([stderr.includes("ours.yaml:2"), stderr.includes("hunter2")]).toEqual([true, false]);
});

it("refuses --provider-config for a ProviderConfig that nothing uses", async (test) => {
  const args = ["plan", "-f", example("orders.yaml"), "--provider-config", "defualt=laptop"];
  expect((await new CliFolder(test).exits(1, ...args)).stderr).toContain('Did you mean "default"?');
});

it("does not destroy with other credentials what was made with a default ProviderConfig", async (test) => {
  const { cli, url, tableNames } = await withSandbox(test);
  const spec = { credentials: { source: "IRSA" }, endpoint: { url: { type: "Static", static: url } } };
  cli.declare(table("orders"), {
    apiVersion: "aws.upbound.io/v1beta1",
    kind: "ProviderConfig",
    metadata: { name: "default" },
    spec,
  });
  await cli.apply();
  expect([(await cli.exits(1, "destroy", "--yes")).stderr, tableNames()]).toEqual([
    expect.stringContaining("Supply it with -f"),
    ["orders"],
  ]);
});
