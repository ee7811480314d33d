import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { load, loadAll } from "js-yaml";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { catalogue } from "../../src/kinds/registry.ts";
import { crdsOf } from "../../src/operator/crds/crds.ts";
import { loadServed } from "../../src/operator/crds/load-served.ts";
import { READABLE_KINDS } from "../../src/operator/crds/readable.ts";
import { crdNameOf, groupsOf, servedOf } from "../../src/operator/crds/served.ts";
import { eventually } from "../support/cli.ts";
import { Cluster, prefix } from "./cluster.ts";

const CHART = fileURLToPath(new URL("../../charts/evenkeel", import.meta.url));
const GROUPS = groupsOf([...catalogue.dialects, ...catalogue.configs]);
const CROSSPLANES = GROUPS.filter((group) => !group.endsWith(".evenkeel.dev"));
const ROOMY = { limits: { memory: "1536Mi" } };
const chartFile = (name) => load(readFileSync(join(CHART, name), "utf8"));

/** One line for each verb on each resource. `*` is the whole cluster. */
const lines = (where, group, resource, verbs, name = "") =>
  verbs.map((verb) => `${where} ${verb} ${resource}.${group} ${name}`.trim());

function grantedBy(objects) {
  const roles = objects.filter(({ kind }) => kind.endsWith("Role"));
  const granted = roles.flatMap(({ metadata, rules }) =>
    rules.flatMap(({ apiGroups, resources, verbs, resourceNames = [""] }) =>
      apiGroups.flatMap((group) =>
        resources.flatMap((resource) =>
          resourceNames.flatMap((name) => lines(metadata.namespace ?? "*", group, resource, verbs, name)),
        ),
      ),
    ),
  );
  return granted.sort();
}

async function neededFor({ serve = [], readGroups = [], namespaces, workspaces, shardBy }) {
  const { managed, configs, defined } = await loadServed([], serve);
  const watched = namespaces ?? ["*"];
  return [
    ...managed.flatMap(({ group, plural, namespaced }) =>
      (namespaced || !namespaces ? watched : []).flatMap((where) => [
        ...lines(where, group, plural, ["list", "watch", "patch"]),
        ...lines(where, group, `${plural}/status`, ["patch"]),
      ]),
    ),
    ...[...configs, ...READABLE_KINDS.filter(({ group }) => readGroups.includes(group))].flatMap(
      ({ group, plural, namespaced }) =>
        (namespaced ? watched : ["*"]).flatMap((where) => lines(where, group, plural, ["list", "watch"])),
    ),
    ...defined.flatMap((kind) =>
      lines("*", "apiextensions.k8s.io", "customresourcedefinitions", ["get"], crdNameOf(kind)),
    ),
    ...watched.flatMap((where) => [
      ...lines(where, "", "secrets", ["get", "list", "watch", "create", "update"]),
      ...lines(where, "", "events", ["create", "patch"]),
      ...lines(where, "", "configmaps", workspaces ? ["list", "watch"] : []),
    ]),
    ...lines("ops", "", "secrets", ["get", "list", "watch", "create", "update", "delete"]),
    ...lines("ops", "coordination.k8s.io", "leases", ["get", "create", "update"]),
    ...lines("ops", "coordination.k8s.io", "leases", shardBy ? ["list", "watch", "delete"] : []),
  ].sort();
}

describe("the chart's files", () => {
  it("list exactly the kinds that the operator can serve", () => {
    const { managed, configs } = servedOf(catalogue, GROUPS);
    const expected = { own: {}, crossplane: {} };
    for (const kind of [...managed, ...configs]) {
      const groups = CROSSPLANES.includes(kind.group) ? expected.crossplane : expected.own;
      const keys = managed.includes(kind) ? ["managed", "clusterManaged"] : ["configs", "clusterConfigs"];
      const key = keys[kind.namespaced ? 0 : 1];
      groups[kind.group] = { ...groups[kind.group], [key]: [...(groups[kind.group]?.[key] ?? []), kind.plural] };
    }
    const { readable, ...served } = chartFile("kinds.yaml");
    expect([served, Object.keys(readable)]).toEqual([expected, READABLE_KINDS.map(({ group }) => group)]);
  });

  it("have the package's version", () => {
    expect(chartFile("Chart.yaml")).toMatchObject({ version: manifest.version, appVersion: manifest.version });
  });
});

describe.skipIf(!prefix)("the chart", () => {
  let cluster: Cluster;

  beforeAll(async () => {
    cluster = await Cluster.start();
    const items = crdsOf(servedOf(catalogue).defined);
    await cluster.kubectl(["create", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    for (const name of ["ops", "other-ops", "shop", "bank"])
      await cluster.request("POST", "/api/v1/namespaces", { metadata: { name, labels } });
  });
  afterAll(() => cluster?.stop());

  const helm = (command, release, namespace, values) =>
    cluster.helm(
      [command, release, CHART, "-n", namespace, "-f", "-"],
      typeof values === "string" ? values : JSON.stringify(values),
    );
  const render = async (values) => loadAll(await helm("template", "evenkeel", "ops", values)).filter(Boolean);
  const podOf = async (values) => (await render(values)).find(({ kind }) => kind === "Deployment").spec.template.spec;

  it("passes helm lint", async () => {
    const monitoring = "--set=serviceMonitor.enabled=true,prometheusRule.enabled=true";
    expect(await cluster.helm(["lint", "--strict", CHART, monitoring])).toContain("0 chart(s) failed");
  });

  it.for([
    {},
    { workspaces: { enabled: true } },
    { shardBy: "account" },
    { serve: ["dynamodb.aws.upbound.io"] },
    { serve: ["dynamodb.aws.m.upbound.io", "database.aws.crossplane.io"], namespaces: ["shop"] },
    { serve: CROSSPLANES },
    { serve: ["iam.aws.upbound.io", "Role.iam.aws.upbound.io", "tables.dynamodb.aws.upbound.io"], resources: ROOMY },
    { serve: ["*.dynamodb.aws.m.upbound.io", "Bucket*.s3.aws.m.upbound.io"], namespaces: ["shop"], resources: ROOMY },
    { serve: ["account.*"], resources: ROOMY },
    { readGroups: ["kms.aws.m.upbound.io", "iam.aws.upbound.io"], namespaces: ["shop"] },
    { serve: CROSSPLANES, namespaces: ["shop", "ops"], workspaces: { enabled: true } },
  ])("grants exactly what the operator needs with %j", async (values) => {
    expect(grantedBy(await render(values))).toEqual(await neededFor(values));
  });

  it("grants a plugin's kinds the same, and adds extra rules", async () => {
    const granted = grantedBy(
      await render({
        namespaces: ["shop"],
        extraGroups: { "queues.example.com": { managed: ["queues"] } },
        extraRules: [{ apiGroups: [""], resources: ["services"], verbs: ["get"] }],
      }),
    );
    const usual = await neededFor({ namespaces: ["shop"] });
    expect(granted.filter((line) => !usual.includes(line))).toEqual([
      "* get customresourcedefinitions.apiextensions.k8s.io queues.queues.example.com",
      "shop get services.",
      "shop list queues.queues.example.com",
      "shop patch queues.queues.example.com",
      "shop patch queues/status.queues.example.com",
      "shop watch queues.queues.example.com",
    ]);
  });

  it("turns values into arguments", async () => {
    const pod = await podOf({
      namespaces: ["shop", "bank"],
      selector: "account=prod",
      shardBy: "account",
      serve: ["tf.m.upbound.io"],
      workspaces: { enabled: true },
      poll: "1h30m",
      stack: "prod",
      awsProvider: "/opt/aws",
      extraArgs: ["--parallel", "4"],
    });
    expect(pod.containers[0].args.join(" ")).toBe(
      "operator --listen 0.0.0.0:8080 --operator-namespace ops --namespace shop --namespace bank " +
        "--selector account=prod --shard-by account --serve tf.m.upbound.io --aws-provider /opt/aws --workspaces --poll 1h30m --deletion-brake 5/10m " +
        "--stack prod --parallel 4",
    );
    expect(pod.terminationGracePeriodSeconds).toBe(1800);
  });

  it("sets a proxy in both cases, for all but the cluster itself, and mounts a CA bundle", async () => {
    const envOf = ({ containers: [{ env }] }) => Object.fromEntries(env.map(({ name, ...rest }) => [name, rest]));
    expect(Object.keys(envOf(await podOf({ proxy: null, caBundle: null })))).toEqual(["HOME"]);

    const value = "http://proxy.example.com:3128";
    const pod = await podOf({ proxy: { url: value, noProxy: [".corp"] }, caBundle: { configMap: "corp", key: "pem" } });
    const direct = { value: expect.stringMatching(/^\$\(KUBERNETES_SERVICE_HOST\),.*,\.svc,.*,\.corp$/) };
    const { mountPath } = pod.containers[0].volumeMounts.find(({ name }) => name === "ca-bundle");
    expect(envOf(pod)).toMatchObject({
      ...{ HTTPS_PROXY: { value }, https_proxy: { value }, HTTP_PROXY: { value }, http_proxy: { value } },
      ...{ NO_PROXY: direct, no_proxy: direct, AWS_CA_BUNDLE: { value: `${mountPath}/bundle.pem` } },
    });
    const items = [{ key: "pem", path: "bundle.pem" }];
    expect(pod.volumes).toContainEqual({ name: "ca-bundle", configMap: { name: "corp", items } });

    const secretKeyRef = { name: "proxy", key: "url" };
    const secret = await podOf({ proxy: { urlSecretKeyRef: secretKeyRef }, caBundle: { secret: "corp" } });
    expect(envOf(secret).https_proxy).toEqual({ valueFrom: { secretKeyRef } });
    const body = { metadata: { name: "proxied" }, spec: secret };
    expect(await cluster.request("POST", "/api/v1/namespaces/ops/pods?dryRun=All", body)).toMatchObject({
      status: 201,
      body: { spec: { volumes: expect.arrayContaining([{ name: "ca-bundle", secret: expect.anything() }]) } },
    });
  });

  it("switches the deletion limit off only when told to, with or without quotes", async () => {
    const argumentsOf = async (values) => (await podOf(values)).containers[0].args.join(" ");
    expect(await argumentsOf("deletionBrake: off")).toContain("--deletion-brake off");
    expect(await argumentsOf('deletionBrake: "off"')).toContain("--deletion-brake off");
    expect(await argumentsOf("deletionBrake: null")).not.toContain("--deletion-brake");
  });

  it.for([
    [{ namespace: ["shop"] }, "namespace"],
    [{ poll: "often" }, "poll"],
    [{ caBundle: { configMap: "a", secret: "b" } }, "not both"],
    [{ deletionBrake: "5" }, "deletionBrake"],
    [{ serve: ["s4.aws.upbound.io"] }, 'cannot serve "s4.aws.upbound.io"'],
    [{ serve: ["s3.aws.upbound.io"] }, "resources.limits.memory"],
  ])("refuses %j", async ([values, words]) => {
    await expect(render(values)).rejects.toThrow(new RegExp(`Error:.*${words}`, "s"));
  });

  it("has alerts that read only their own release's metrics", async () => {
    const objects = await render({ prometheusRule: { enabled: true } });
    const { rules } = objects.find(({ kind }) => kind === "PrometheusRule").spec.groups[0];
    const selectors = rules.flatMap(({ expr }) => expr.match(/(evenkeel|crossplane)_\w+(\{.*?\})?/g));
    expect(selectors.length).toBeGreaterThan(8);
    for (const selector of selectors) expect(selector).toContain('{job="evenkeel-metrics",namespace="ops"');
  });

  it("installs several shards side by side, each held to its own namespaces", async () => {
    const annotations = { "eks.amazonaws.com/role-arn": "arn:aws:iam::111122223333:role/evenkeel" };
    await helm("install", "evenkeel", "ops", { namespaces: ["shop"], serviceAccount: { annotations } });
    await helm("install", "second", "ops", { namespaces: ["shop", "ops"], selector: "shard=2" });
    await helm("install", "evenkeel", "other-ops", {});
    const get = async (path) => (await cluster.request("GET", path)).body;
    expect((await get("/api/v1/namespaces/ops/serviceaccounts/evenkeel")).metadata).toMatchObject({ annotations });

    const { template } = (await get("/apis/apps/v1/namespaces/ops/deployments/evenkeel")).spec;
    const pod = { ...template, metadata: { name: "restricted" } };
    expect(await cluster.request("POST", "/api/v1/namespaces/ops/pods?dryRun=All", pod)).toMatchObject({ status: 201 });

    const [shard, whole] = [
      await cluster.kubeconfigFor("ops", "evenkeel"),
      await cluster.kubeconfigFor("other-ops", "evenkeel"),
    ];
    const can = (kubeconfig, question) =>
      cluster.kubectl(["--kubeconfig", kubeconfig, "auth", "can-i", ...question.split(" ")]).then(
        () => true,
        (error) => (/^no\b/m.test(error.message) ? false : Promise.reject(error)),
      );
    const tables = "tables.dynamodb.evenkeel.dev";
    await eventually(async () => expect(await can(whole, `watch ${tables} -A`)).toBe(true));
    for (const account of [shard, whole]) {
      expect(await can(account, `patch ${tables} --subresource=status -n shop`)).toBe(true);
      expect(await can(account, "get secrets -n shop")).toBe(true);
      expect(await can(account, "update leases")).toBe(true);
      expect(await can(account, `get customresourcedefinitions/${tables}`)).toBe(true);
      expect(await can(account, `delete ${tables} -n shop`)).toBe(false);
      expect(await can(account, "delete secrets -n shop")).toBe(false);
      expect(await can(account, "create customresourcedefinitions")).toBe(false);
    }
    expect(await can(shard, "get secrets -n bank")).toBe(false);
    expect(await can(shard, `list ${tables} -n bank`)).toBe(false);

    await cluster.helm(["uninstall", "evenkeel", "-n", "other-ops"]);
    expect(await cluster.kubectl(["get", "customresourcedefinitions", tables])).toContain(tables);
    expect(await can(shard, "list clusterproviderconfigs.aws.evenkeel.dev -A")).toBe(true);
  });
});
