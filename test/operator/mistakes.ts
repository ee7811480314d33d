import { describe, expect, it } from "vitest";
import { secretNameOf } from "../../src/operator/store/packing.ts";
import { eventually, REGION } from "../support/cli.ts";
import { object, type SetupOf, table } from "./setup.ts";

const named = (name: string) => ({ annotations: { "crossplane.io/external-name": name } });
const secret = (name: string, stringData: object = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name },
  stringData,
});
const rule = (group: string, resource: string, ...verbs: string[]) => ({
  apiGroups: [group],
  resources: [resource],
  verbs,
});

export const describeMistakes = (setupOf: SetupOf) => describe.concurrent("after a mistake", () => mistakes(setupOf));

function mistakes(setupOf: SetupOf) {
  /** Starts an operator at home in the test's namespace, with these rights there and those that any operator needs. */
  async function startWith(setup, rules: object[]) {
    const { namespace, cluster } = setup;
    const apiVersion = "rbac.authorization.k8s.io/v1";
    const subjects = [{ kind: "ServiceAccount", name: "narrow", namespace }];
    const grant = (kind: string, granted: object[]) => [
      { apiVersion, kind, metadata: { name: namespace }, rules: granted },
      {
        apiVersion,
        kind: `${kind}Binding`,
        metadata: { name: namespace },
        roleRef: { kind, name: namespace },
        subjects,
      },
    ];
    await setup.apply(
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "narrow" } },
      ...grant("ClusterRole", [
        rule("apiextensions.k8s.io", "*", "get"),
        rule("*", "clusterproviderconfigs", "list", "watch"),
      ]),
      ...grant("Role", [rule("coordination.k8s.io", "leases", "*"), rule("", "events", "*"), ...rules]),
    );
    return setup.start([
      "--kubeconfig",
      await cluster.kubeconfigFor(namespace, "narrow"),
      "--operator-namespace",
      namespace,
    ]);
  }
  const reading = ["dynamodb", "appautoscaling", "organizations", "cloudcontrol", "tf", "aws"].map((service) =>
    rule(`${service}.evenkeel.dev`, "*", "list", "watch"),
  );
  const writing = rule("dynamodb.evenkeel.dev", "*", "patch");

  it("keeps a table whose new object cannot be reconciled yet when the old one is deleted", async (test) => {
    const setup = await setupOf(test);
    setup.start();
    await setup.apply(table("orders"));
    await setup.settled("orders");
    await setup.apply(table("renamed", { hashKey: "typo" }, named("orders")));
    await setup.remove("orders");
    await setup.says("orders", "renamed");
    await setup.apply(table("renamed", {}, named("orders")));
    await Promise.all([setup.gone("orders"), setup.settled("renamed")]);
    expect(setup.writes()).toEqual(["CreateTable"]);
  });

  it("keeps the tables that were renamed while it was down", async (test) => {
    const setup = await setupOf(test);
    const first = setup.start();
    await setup.apply(table("orders"));
    await setup.settled("orders");
    await first.stop();
    // The others keep the new object waiting for its finalizer.
    const paused = { annotations: { "crossplane.io/paused": "true" } };
    await setup.apply(...Array.from({ length: 60 }, (_, at) => table(`other-${at}`, {}, paused)));
    await setup.apply(table("renamed", {}, named("orders")));
    await setup.remove("orders");
    setup.start();
    await setup.gone("orders");
    expect(setup.writes()).toEqual(["CreateTable"]);
    await setup.settled("renamed");
  });

  it("heeds the external name on a copy of an object, and so renames it", async (test) => {
    const setup = await setupOf(test);
    setup.start();
    await setup.apply(table("orders"));
    const { annotations } = (await setup.settled("orders")).metadata;
    await setup.apply(table("renamed", {}, { annotations }));
    await setup.says("renamed", "both declare");
    await setup.remove("orders");
    await Promise.all([setup.gone("orders"), setup.settled("renamed")]);
    expect(setup.writes()).toEqual(["CreateTable"]);
  });

  it("makes no record from an identity that is in another account than the object's credentials", async (test) => {
    const setup = await setupOf(test);
    setup.start();
    const place = { endpoint: "local", partition: "aws", account: "222222222222", region: REGION };
    const holding = { intentId: "1", stage: "seen", since: 0, place, identity: "table orders", marked: true };
    const address = `dynamodb.Table/${setup.namespace}/orders`;
    const identity = { format: 1, address, stack: "other", holding: { ...holding, owned: [], losses: 0 } };
    await setup.apply(table("orders", {}, { annotations: { "evenkeel.dev/identity": JSON.stringify(identity) } }));
    await setup.says("orders", "to start afresh");
    expect(await setup.kubectl(`-n evenkeel-system get secret ${secretNameOf(address)} --ignore-not-found`)).toBe("");
    await setup.kubectl("annotate table orders evenkeel.dev/identity-");
    await setup.settled("orders");
    expect(setup.writes()).toEqual(["CreateTable"]);
  });

  it("takes no value from another namespace, and names none of its objects", async (test) => {
    const [setup, other] = [await setupOf(test), await setupOf(test)];
    setup.start(["--namespace", other.namespace]);
    await other.apply(table("orders", {}, named("theirs")));
    await other.settled("orders");
    const taking = (name: string, from: string) => table(name, { tags: { from: `\${ref:${from}#arn}` } });
    await setup.apply(
      taking("early", "table/orders"),
      taking("prying", `dynamodb.Table/${other.namespace}/orders`),
      object("dynamodb", "TableReplica", "guessing", { region: "us-east-1", globalTableArnRef: { name: "orders" } }),
    );
    await setup.says("prying", "own namespace");
    for (const [name, kind] of [["early"], ["guessing", "dynamodb/tablereplicas"]])
      expect(await setup.says(name, "is not among", kind)).not.toContain(other.namespace);
    await setup.apply(table("orders"));
    await setup.settled("early");
    expect(setup.tableNames()).toEqual(["early", "orders", "theirs"]);
    expect(setup.sandbox.table(REGION, "early")?.tags.from).toMatch(/table\/orders$/);
  });

  it("goes on with the others, and leaves AWS alone, when it may not delete one object's record", async (test) => {
    const setup = await setupOf(test);
    await startWith(setup, [...reading, writing, rule("", "secrets", "get", "list", "create", "update")]);
    await setup.apply(table("kept", {}, { spec: { deletionPolicy: "Orphan" } }));
    await setup.settled("kept");
    await setup.remove("kept");
    await setup.says("kept", "cannot delete resource");
    const callsAfter = async (name: string) => {
      await setup.apply(table(name));
      await setup.settled(name);
      return setup.sandbox.calls.filter(({ input }) => input.TableName === "kept").length;
    };
    await callsAfter("one");
    expect(await callsAfter("two")).toBe(await callsAfter("three"));
    expect(setup.tableNames()).toEqual(["kept", "one", "three", "two"]);
  });

  it("keeps an object whose record was removed while its deletion was blocked, though it may not watch Secrets", async (test) => {
    const setup = await setupOf(test);
    const operator = await startWith(setup, [
      ...reading,
      writing,
      rule("", "secrets", "get", "list", "create", "update", "delete"),
    ]);
    await setup.apply(table("orders", { deletionProtectionEnabled: true }));
    await setup.settled("orders");
    await setup.remove("orders");
    await setup.says("orders", "rotection");
    await setup.kubectl(`delete secret ${secretNameOf(`dynamodb.Table/${setup.namespace}/orders`)}`);
    await setup.patch("orders", { spec: { forProvider: { deletionProtectionEnabled: false } } });
    await setup.gone("orders");
    expect([setup.tableNames(), operator.entries("record-rewritten").length]).toEqual([[], 1]);
  });

  it("prints the approval command though the connection Secret cannot be written", async (test) => {
    const setup = await setupOf(test);
    setup.start(["--deletion-brake", "0/1m"]);
    await setup.apply(
      secret("taken"),
      table("orders", {}, { spec: { writeConnectionSecretToRef: { name: "taken" } } }),
    );
    await setup.says("orders", "belongs to something else");
    await setup.remove("orders");
    const [, command] = (await setup.says("orders", "It is held")).match(/kubectl (.*--overwrite)/);
    await setup.kubectl(command);
    await setup.gone("orders");
    expect(setup.tableNames()).toEqual([]);
  });

  it("says why it makes nothing when it may not add its finalizer", async (test) => {
    const setup = await setupOf(test);
    await startWith(setup, [
      ...reading,
      rule("", "secrets", "*"),
      rule("dynamodb.evenkeel.dev", "tables/status", "patch"),
    ]);
    await setup.apply(table("orders"));
    await setup.says("orders", "cannot patch resource");
    expect(setup.writes()).toEqual([]);
  });

  it("says that it may not read a Secret, and not that there is none", async (test) => {
    const [setup, other] = [await setupOf(test), await setupOf(test)];
    const credentials = { source: "Secret", secretRef: { namespace: other.namespace, name: "keys", key: "ini" } };
    const config = { apiVersion: "aws.evenkeel.dev/v1beta1", kind: "ClusterProviderConfig", spec: { credentials } };
    await other.apply(secret("keys", { ini: "" }), { ...config, metadata: { name: "far" } });
    await startWith(setup, [...reading, writing, rule("", "secrets", "*")]);
    await setup.apply(table("orders", {}, { spec: { providerConfigRef: { name: "far", kind: config.kind } } }));
    expect(await setup.says("orders", "cannot list resource")).not.toContain("Create that Secret");
    expect(setup.sandbox.calls).toEqual([]);
  });

  it("says at /readyz which kind it may not list", async (test) => {
    const setup = await setupOf(test);
    const operator = await startWith(setup, [...reading.slice(1), rule("", "secrets", "*")]);
    await eventually(async () => expect(await (await operator.fetch("/readyz")).text()).toContain("cannot list"));
  });

  it("stops at a selector that Kubernetes cannot read", async (test) => {
    const operator = (await setupOf(test)).start(["--selector", "account: prod"]);
    expect([await operator.ended, operator.log]).toEqual([1, expect.stringContaining("--selector")]);
  });

  it("outlives an object that is nested too deeply to be read", async (test) => {
    const setup = await setupOf(test);
    const deep = object("cloudcontrol", "Resource", "deep", {
      region: REGION,
      typeName: "AWS::EC2::VPC",
      desiredState: 0,
    });
    const body = JSON.stringify(deep).replace(":0", `:${'{"a":'.repeat(4000)}1${"}".repeat(4000)}`);
    const path = `/apis/cloudcontrol.evenkeel.dev/v1beta1/namespaces/${setup.namespace}/resources`;
    expect((await setup.cluster.request("POST", path, body)).status).toBe(201);
    setup.start();
    await setup.apply(table("orders"));
    await setup.settled("orders");
    await setup.says("deep", "nested", "cloudcontrol/resources");
    expect(setup.writes()).toEqual(["CreateTable"]);
  });
}
