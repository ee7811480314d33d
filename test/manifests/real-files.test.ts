import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { CliFolder, table as cliTable } from "../support/cli.ts";
import { manifest, ON_DEMAND, table } from "../support/manifests.ts";
import { REGION, Rig } from "../support/rig.ts";
import { load, ORDERS } from "./load.ts";

const other = (apiVersion: string, kind: string, more: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "main" },
  ...more,
});
const KEY_ARN = `arn:aws:kms:${REGION}:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab`;

describe("a repository", () => {
  it("is read with one line for all that is skipped, which --strict refuses", async (test) => {
    const cli = new CliFolder(test);
    mkdirSync(join(cli.folder, "chart"));
    cli.write("chart/Chart.yaml", "apiVersion: v2\nname: shop\n");
    cli.write("chart/values.yaml", "replicas: 3\n");
    cli.write("patch.yaml", "- op: add\n  path: /spec\n  value: 1\n");
    cli.write("kustomization.yaml", "resources: [tables.yaml]\n");
    const others = [
      ["apps/v1", "Deployment"],
      ["apiextensions.crossplane.io/v1", "Composition"],
      ["dynamodb.aws.upbound.io/v1beta1", "TableItem"],
      ["dynamodb.aws.upbound.io/v1beta1", "GlobalTable"],
      ["iam.aws.upbound.io/v1beta1", "Policy"],
      ["gcp.upbound.io/v1beta1", "ProviderConfig"],
      ["helm.crossplane.io/v1beta1", "ProviderConfig"],
      ["grafana.aws.upbound.io/v1beta1", "Workspace"],
      ["cloudplatform.gcp.upbound.io/v1beta1", "Organization"],
      ["apigateway.aws.upbound.io/v1beta1", "Resource"],
      ["apigateway.aws.upbound.io/v1beta1", "Account"],
    ] as const;
    cli.declare(cliTable("orders"), ...others.map(([version, kind]) => other(version, kind)));
    const { stdout, stderr } = await cli.ok("validate", "-f", ".");
    expect([stdout, stderr]).toEqual(["1 resource valid.\n", expect.stringMatching(/^Skipped .*1 Deployment.*\n$/)]);
    expect((await cli.exits(1, "validate", "-f", ".", "--strict")).stderr).toMatch(
      /tables.yaml:\d+: error: kind: .*Deployment/,
    );
    expect((await cli.exits(1, "validate", "-f", "chart/values.yaml")).stderr).toContain("is part of a Helm chart");
  });

  it.each([
    ["aws.upbound.io/v1beta1", "ProviderConfg"],
    ["aws.upboud.io/v1beta1", "ProviderConfig"],
    ["organisations.aws.upbound.io/v1beta1", "Account"],
    ["tf.upbound.io/v1beta1", "Workspaces"],
  ])("has a misspelling reported: %s %s", (version, kind) => {
    expect(load(other(version, kind)).messages).toEqual([expect.stringMatching(/error: .*Did you mean/)]);
  });
});

describe("a reference to a kind that is skipped", () => {
  const encrypted = (reference: object) =>
    table({ ...ON_DEMAND, serverSideEncryption: { enabled: true, ...reference } });
  const key = (more: object) =>
    other("kms.aws.upbound.io/v1beta1", "Key", { metadata: { name: "main", labels: { use: "tables" } }, ...more });

  it.each([{ kmsKeyArnRef: { name: "main" } }, { kmsKeyArnSelector: { matchLabels: { use: "tables" } } }])(
    "takes that object's status: %j",
    async (reference) => {
      const rig = new Rig();
      await rig.settle([encrypted(reference), key({ status: { atProvider: { arn: KEY_ARN } } })]);
      expect(rig.table().description.SSEDescription?.KMSMasterKeyArn).toBe(KEY_ARN);
    },
  );

  it("that has no status blocks only creation", async () => {
    const rig = new Rig();
    const manifests = [encrypted({ kmsKeyArnRef: { name: "main" } }), key({})];
    expect((await rig.apply(manifests)).problems).toContain("kms.Key/main");
    await rig.settle([encrypted({ kmsKeyArn: KEY_ARN })]);
    expect([(await rig.settle(manifests)).writes, rig.record()?.status.notes?.join()]).toEqual([
      [],
      expect.stringContaining("unverified"),
    ]);
  });
});

describe("the output of kubectl get", () => {
  it("plans no change for the table that Crossplane made, and warns before adopting it", async () => {
    const rig = new Rig();
    const tags = {
      "crossplane-kind": "table.dynamodb.aws.upbound.io",
      "crossplane-name": "orders",
      "crossplane-providerconfig": "default",
    };
    await rig.settle([table({ ...ON_DEMAND, tags })], { store: rig.store.emptied(), ownerTag: false });
    const lateInitialized = {
      readCapacity: 0,
      writeCapacity: 0,
      streamViewType: "",
      tableClass: "STANDARD",
      ttl: {},
      pointInTimeRecovery: { enabled: false },
      replica: [],
    };
    const exported = table(
      { ...ON_DEMAND, ...lateInitialized, tags },
      { spec: { initProvider: {}, managementPolicies: ["*"], providerConfigRef: { name: "default" } } },
    );
    const annotations = {
      "crossplane.io/external-name": "orders",
      "crossplane.io/external-create-succeeded": "2026-01-01T00:00:00Z",
    };
    const metadata = {
      name: "orders",
      annotations,
      uid: "1",
      generation: 3,
      finalizers: ["finalizer.managedresource.crossplane.io"],
      managedFields: [{ manager: "x" }],
    };
    const list = JSON.stringify({
      apiVersion: "v1",
      kind: "List",
      metadata: { resourceVersion: "" },
      items: [{ ...exported, metadata, status: { atProvider: {} } }],
    });
    expect(await rig.plan(list)).toMatchObject([
      {
        action: "adopt",
        changes: [],
        calls: ["TagResource"],
        notes: expect.arrayContaining([expect.stringContaining("Crossplane manages it")]),
      },
    ]);
  });
});

describe("an account id with leading zeros", () => {
  it.each(["012345670123", "000000000089"])("keeps them without quotes: %s", (id) => {
    const yaml = JSON.stringify(
      manifest(
        "organizations.aws.upbound.io/v1beta1",
        "PolicyAttachment",
        { policyId: "p-FullAWSAccess", targetId: "ID" },
        { name: "a" },
      ),
    );
    expect(load(yaml.replace('"ID"', id)).specs).toMatchObject([{ targetId: id }]);
    expect(
      load(ORDERS.replace("PAY_PER_REQUEST", "PROVISIONED\n    readCapacity: 10\n    writeCapacity: 1")).specs,
    ).toMatchObject([{ readCapacity: 10 }]);
  });
});

it("holds standard input to the size limit of a file", async (test) => {
  const { code, stderr } = await new CliFolder(test).start(["validate", "-f", "-"], "#".repeat(65 * 2 ** 20)).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining("(standard input): error: is larger than 64 MiB")]);
});

it("waits for a slow command before the pipe", async (test) => {
  const { folder: cwd, environment: env } = new CliFolder(test);
  const program = fileURLToPath(new URL("../../dist/evenkeel.js", import.meta.url));
  const child = spawn(process.execPath, [program, "validate", "-f", "-"], { cwd, env });
  const ended = once(child, "close");
  // More than a pipe holds, so that the program is reading by the time that this is through.
  await new Promise((written) => child.stdin.on("error", written).write(`${"#".repeat(2 ** 20)}\n`, written));
  await sleep(200);
  child.stdin.end(JSON.stringify(cliTable("orders")));
  expect(await ended).toEqual([0, null]);
});
