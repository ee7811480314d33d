import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { composedObjectsIn, readComposedObjects } from "../../src/cli/cluster-objects.ts";
import { systemClock } from "../../src/model/clock.ts";
import { KubeClient } from "../../src/operator/kube/client.ts";
import * as files from "../compose/support/stack.ts";
import { CliFolder, eventually, REGION } from "../support/cli.ts";
import { composed } from "./composed.ts";
import { type SetupOf, table } from "./setup.ts";

const GROUP = "example.org";
const apiVersion = `${GROUP}/v1`;

function definition(kind: string, plural: string, scope: string, group = GROUP, version = "v1") {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural, singular: `one${plural}` },
      versions: [{ name: version, served: true, storage: true, schema }],
    },
  };
}

const custom = (kind: string, name: string, spec = {}) => ({ apiVersion, kind, metadata: { name }, spec });
const core = (kind: string, name: string) => ({ apiVersion: "v1", kind, metadata: { name } });
const refTo = ({ apiVersion, kind, metadata }, namespace?: string) => ({
  apiVersion,
  kind,
  name: metadata.name,
  namespace,
});
const namesOf = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);

/** These need a cluster that has a garbage collector. */
export function describeCompositions(setupOf: SetupOf) {
  describe.concurrent("with Compositions", () => {
    it("keeps a composed object through server-side applies, until its composite is deleted", async (test) => {
      const { kubectl, ...setup } = await setupOf(test);
      // The garbage collector already knows ConfigMaps, and would take half a minute to discover a composite's kind.
      const owner = core("ConfigMap", "shop-x7k2p");
      const { uid } = JSON.parse(await kubectl("create -o json -f -", [owner])).metadata;
      const base = table("orders", {}, { spec: { writeConnectionSecretToRef: { name: "orders" } } });
      const desired = composed({ apiVersion: "v1", kind: "ConfigMap", name: "shop-x7k2p", uid }, "b4n8z", base);
      const { name } = desired.metadata;
      const manager = "--field-manager=apiextensions.crossplane.io/composed/1a2b";
      const compose = (one) => kubectl(`apply --server-side --force-conflicts ${manager} -f -`, [one]);
      setup.start(["--poll", "1s"]);
      await compose(desired);
      const before = await setup.settled(name);
      const secret = JSON.parse(await kubectl("get secret orders -o json"));
      expect([before.metadata.annotations["crossplane.io/external-name"], atob(secret.data.tableName)]).toEqual([
        name,
        name,
      ]);

      await compose(desired);
      await setup.polled();
      const { metadata, status } = await setup.get(name);
      expect([metadata.annotations, metadata.finalizers, metadata.generation, status, setup.writes()]).toEqual([
        before.metadata.annotations,
        ["evenkeel.dev/finalizer"],
        1,
        before.status,
        ["CreateTable"],
      ]);

      await kubectl("delete configmap shop-x7k2p --cascade=foreground --timeout=60s");
      await eventually(async () => expect(await kubectl("get tables.dynamodb.evenkeel.dev,secrets -o name")).toBe(""));
      expect([setup.writes(), setup.tableNames()]).toEqual([["CreateTable", "DeleteTable"], []]);
    });

    it("plans a pull request against what Crossplane has composed, where there is no operator", async (test) => {
      const { cluster, kubectl, namespace, apply, ...setup } = await setupOf(test);
      const definitions = [
        definition("Store", "stores", "Namespaced"),
        definition("XStore", "xstores", "Cluster"),
        // The other tests in this cluster mean evenkeel's kind by "tables".
        definition("Table", "upjettables", "Cluster", "dynamodb.aws.upbound.io", "v1beta2"),
      ];
      await apply(...definitions);
      await kubectl("wait --for=condition=Established -f -", definitions);
      const endpoint = String(setup.environment.AWS_ENDPOINT_URL);
      const dynamodb = new DynamoDB({ region: REGION, endpoint });
      test.onTestFinished(() => dynamodb.destroy());
      const bare = custom("XStore", "orders-x7k2p");
      const { uid } = JSON.parse(await kubectl("create -o json -f -", [bare])).metadata;
      // No search of AWS could tell these apart.
      const tables = Object.entries({ a: "zzzzz", b: "bbbbb", old: "ddddd" }).map(([name, suffix]) =>
        composed({ apiVersion, kind: "XStore", name: "orders-x7k2p", uid }, suffix, files.tableBase({}, { name })),
      );
      const claimRef = { apiVersion, kind: "Store", name: "orders", namespace };
      await apply(
        ...tables,
        { ...bare, spec: { claimRef, resourceRefs: tables.map((one) => refTo(one)) } },
        custom("Store", "orders", { resourceRef: refTo(bare) }),
      );
      for (const { metadata } of tables)
        await dynamodb.createTable({
          TableName: metadata.name,
          KeySchema: [{ AttributeName: "id", KeyType: "HASH" }],
          AttributeDefinitions: [{ AttributeName: "id", AttributeType: "S" }],
          BillingMode: "PAY_PER_REQUEST",
        });

      const cli = new CliFolder(test, endpoint);
      const resources = [files.table("a", [], files.keyed("sku")), files.table("b", [files.tagFrom("metadata.uid")])];
      cli.declare(files.definition(), files.legacy(resources), custom("Store", "orders"), custom("Store", "new"));
      const reach = ["--cluster", "--kubeconfig", cluster.kubeconfig, "-n", namespace, "--operator-namespace", "none"];
      const planned = JSON.parse((await cli.ok("plan", "-f", "tables.yaml", "--compose", "--json", ...reach)).stdout);
      const planOf = (name: string) =>
        planned.resources.find(({ address }) => address === `dynamodb.Table/store.${namespace}.${name}`);
      expect(planOf("orders.a").steps).toMatchObject([
        { summary: expect.stringContaining("delete table orders-x7k2p-zzzzz"), loses: expect.any(String) },
        { call: "CreateTable" },
      ]);
      expect(planOf("orders.b").changes).toMatchObject([{ path: "tags.from", to: uid }]);
      expect(planOf("new.b").changes).toContainEqual({ path: "tags.from", from: null, to: "(known later: uid)" });
      expect(planned.composites[0].deletions).toMatchObject([{ name: "orders-x7k2p-ddddd", destructive: true }]);
      expect(setup.writes()).toEqual(Array(3).fill("CreateTable"));
    });

    it("plans a version 2 composite resource against the records of the operator that serves its table", async (test) => {
      const { cluster, kubectl, namespace, apply, ...setup } = await setupOf(test);
      const installed = definition("XShelf", "xshelfs", "Namespaced");
      setup.start();
      await apply(installed);
      await kubectl("wait --for=condition=Established -f -", [installed]);
      const shelf = custom("XShelf", "books");
      const { uid } = JSON.parse(await kubectl("create -o json -f -", [shelf])).metadata;
      const made = composed({ apiVersion, kind: "XShelf", name: "books", uid }, "b4n8z", table("a"));
      await apply(made, { ...shelf, spec: { crossplane: { resourceRefs: [refTo(made)] } } });
      await setup.settled("books-b4n8z");

      const cli = new CliFolder(test, String(setup.environment.AWS_ENDPOINT_URL));
      const { metadata: _name, ...base } = table("a", { readCapacity: 2 });
      const v2 = files.definition("Shelf", { scope: "Namespaced", claimNames: undefined });
      cli.declare(
        { ...v2, apiVersion: "apiextensions.crossplane.io/v2" },
        files.pipeline([files.patchStep([{ name: "a", base }])], "Shelf"),
        shelf,
      );
      const reach = ["--cluster", "--kubeconfig", cluster.kubeconfig, "-n", namespace];
      const planned = JSON.parse((await cli.ok("plan", "-f", "tables.yaml", "--compose", "--json", ...reach)).stdout);
      expect(planned.resources).toMatchObject([
        {
          address: `dynamodb.Table/${namespace}/books-b4n8z`,
          action: "update",
          changes: [{ path: "readCapacity", from: 1, to: 2 }],
        },
      ]);
      expect(setup.writes()).toEqual(["CreateTable"]);
    });

    it("reads all that claims and composites have composed, but no Secret", async (test) => {
      const { cluster, kubectl, namespace, apply } = await setupOf(test);
      const definitions = [
        definition("Cache", "cachen", "Namespaced"),
        definition("XCache", "xcachen", "Cluster"),
        definition("App", "apps", "Namespaced"),
      ];
      await apply(...definitions);
      await kubectl("wait --for=condition=Established -f -", definitions);
      const [secret, settings, unrelated] = [
        core("Secret", "s"),
        core("ConfigMap", "settings"),
        core("ConfigMap", "u"),
      ];
      const many = Array.from({ length: 11 }, (_, at) => core("ConfigMap", `part-${at + 10}`));
      const missing = [
        { apiVersion, kind: "XCache", name: "deleted" },
        { apiVersion, kind: "XCache", name: "" },
        { apiVersion: "helm.crossplane.io/v1beta1", kind: "Release", name: "not-installed" },
      ];
      const inner = custom("XCache", "inner", {
        resourceRefs: [
          refTo(secret, namespace),
          ...many.map((one) => refTo(one, namespace)),
          { apiVersion, kind: "XCache", name: "outer" },
        ],
      });
      const outer = custom("XCache", "outer", { resourceRefs: [refTo(inner), ...missing] });
      const claim = custom("Cache", "sessions", { resourceRef: refTo(outer) });
      const app = custom("App", "shop", { crossplane: { resourceRefs: [refTo(settings), refTo(secret)] } });
      await apply(secret, settings, unrelated, ...many, inner, outer, claim, app, core("ServiceAccount", "reader"));

      const kube = new KubeClient({ kubeconfig: cluster.kubeconfig }, systemClock);
      test.onTestFinished(() => kube.close());
      const [requests, send] = [[] as string[], kube.send.bind(kube)];
      kube.send = (method, path, sending) => {
        requests.push(`${method} ${path}`);
        return send(method, path, sending);
      };
      // The files may have a version that the cluster lacks so far.
      const wanted = [refTo(claim, namespace), { ...refTo(app, namespace), apiVersion: `${GROUP}/v2` }];
      const found = await composedObjectsIn(kube, [...wanted, { ...wanted[0], name: "new" }]);

      expect(namesOf(found)).toEqual(namesOf([claim, app, outer, settings, inner, ...many]));
      expect(found.at(-1)).toEqual(JSON.parse(await kubectl("get configmap part-20 -o json")));
      expect(requests.filter((request) => /secrets|part-/.test(request) || !request.startsWith("GET "))).toEqual([]);

      const reader = { kubeconfig: await cluster.kubeconfigFor(namespace, "reader") };
      await expect(readComposedObjects(reader, [refTo(app)])).rejects.toThrow(
        `Allow get and list on apps.example.org in the namespace ${namespace}.`,
      );
      await kubectl("create role reader --verb=get --resource=configmaps");
      await kubectl(`create rolebinding reader --role=reader --serviceaccount=${namespace}:reader`);
      const byGets = await eventually(() =>
        readComposedObjects(
          reader,
          many.map((one) => refTo(one)),
        ),
      );
      expect(namesOf(byGets)).toEqual(namesOf(many));
    });
  });
}
