import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { describe, expect, it } from "vitest";
import { systemClock } from "../../src/model/clock.ts";
import { KubeClient } from "../../src/operator/kube/client.ts";
import { ClusterStore } from "../../src/operator/store/cluster-store.ts";
import { claimStackId, readStackId } from "../../src/operator/store/notes.ts";
import { labelOf, secretNameOf } from "../../src/operator/store/packing.ts";
import { SecretClient } from "../../src/operator/store/secret-client.ts";
import { storeContract } from "../stores/contract.ts";
import { eventually, REGION } from "../support/cli.ts";
import { prefix } from "./cluster.ts";
import { describeGitOps } from "./gitops.ts";
import { describeMistakes } from "./mistakes.ts";
import { describePlugin, PLUGIN_VALUES } from "./plugin.ts";
import { conditionOf, object, PROGRAM, table, withCluster } from "./setup.ts";

const POLLING = ["--poll", "1s"];
const ACCOUNTS = "organizations/accounts";
const UNITS = "organizations/organizationalunits";

describe.skipIf(!prefix)("the operator", () => {
  const setupOf = withCluster({ values: [...PLUGIN_VALUES, "readGroups={kms.aws.m.upbound.io}"] });
  const outsider = ({ environment }) => new DynamoDB({ endpoint: environment.AWS_ENDPOINT_URL, region: REGION });

  describe.concurrent("keeps an object", () => {
    it("that selects one of Crossplane's Keys, by the chart's grant, and publishes the key that it chooses", async (test) => {
      const { sandbox, kubectl, ...setup } = await setupOf(test);
      const group = "kms.aws.m.upbound.io";
      const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
      const versions = [{ name: "v1beta1", served: true, storage: true, schema }];
      await setup.apply({
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `keys.${group}` },
        spec: { group, scope: "Namespaced", names: { kind: "Key", plural: "keys" }, versions },
      });
      await kubectl(`wait --for=condition=Established crd/keys.${group}`);
      const arnOf = (digit: number) =>
        `arn:aws:kms:${REGION}:123456789012:key/${digit}234abcd-12ab-34cd-56ef-1234567890ab`;
      const key = (digit: number, purpose: string) => ({
        apiVersion: `${group}/v1beta1`,
        kind: "Key",
        metadata: { name: `key-${digit}`, labels: { team: "a", purpose } },
        status: { atProvider: { arn: arnOf(digit) } },
      });
      const serverSideEncryption = {
        enabled: true,
        kmsKeyArnSelector: { matchLabels: { team: "a", purpose: "carts" } },
      };
      const annotations = { "evenkeel.dev/connection-details": "key=serverSideEncryption.kmsKeyArn" };
      const spec = { writeConnectionSecretToRef: { name: "carts" } };
      setup.start(["--read-group", group]);
      await setup.apply(table("carts", { serverSideEncryption }, { annotations, spec }));
      for (const digit of [1, 2]) {
        await setup.apply(key(3 - digit, "other"), key(digit, "carts"));
        await eventually(async () => {
          expect(JSON.parse(await kubectl("get secret carts -o json")).data).toEqual({ key: btoa(arnOf(digit)) });
        });
      }
      expect(sandbox.table(REGION, "carts")?.description.SSEDescription?.KMSMasterKeyArn).toBe(arnOf(2));
    });

    it("settled with no write to AWS or Kubernetes, though it is applied again and the operator restarts", async (test) => {
      const setup = await setupOf(test);
      const orders = table(
        "orders",
        {},
        { labels: { team: "shop" }, spec: { writeConnectionSecretToRef: { name: "orders" } } },
      );
      const first = setup.start(POLLING);
      await setup.apply(orders);
      const found = await setup.settled("orders");
      expect([found.spec, found.metadata.labels]).toEqual([orders.spec, { team: "shop" }]);
      expect(found.status.conditions.map(({ observedGeneration }) => observedGeneration)).toEqual([1, 1]);
      expect(await setup.kubectl("get tables")).toMatch(
        /SYNCED +READY +EXTERNAL-NAME +NEXT-ATTEMPT +AGE\norders +True +True +orders/,
      );
      expect(await setup.kubectl("get secret orders -o jsonpath={.data.tableArn}")).toBe(
        btoa(found.status.atProvider.arn),
      );
      await setup.polled();

      const record = `secret/${secretNameOf(`dynamodb.Table/${setup.namespace}/orders`)}`;
      const versions = async () => [
        await setup.kubectl("get tables,secrets,events -o jsonpath={..metadata.resourceVersion}"),
        await setup.kubectl(`-n evenkeel-system get ${record} -o jsonpath={.metadata.resourceVersion}`),
      ];
      const before = await versions();
      await setup.apply(orders);
      await setup.polled();
      expect(await first.stop()).toBe(0);
      setup.start(POLLING);
      await setup.polled();
      expect([await versions(), setup.writes()]).toEqual([before, ["CreateTable"]]);
    });

    it("unread at a restart, until its turn in the poll comes", async (test) => {
      const setup = await setupOf(test);
      const first = setup.start();
      await setup.apply(table("orders"));
      await setup.settled("orders");
      await first.stop();
      const from = setup.sandbox.calls.length;
      await setup.start().logs("loaded");
      await setup.apply(table("later"));
      await setup.settled("later");
      expect(JSON.stringify(setup.sandbox.calls.slice(from))).not.toContain("orders");
    });

    it("as declared, with one counted Event that names the field that drifted", async (test) => {
      const setup = await setupOf(test);
      const operator = setup.start(POLLING);
      await setup.apply(table("orders", { tags: { team: "shop" } }));
      const { arn } = (await setup.settled("orders")).status.atProvider;
      for (const count of [1, 2]) {
        await outsider(setup).tagResource({ ResourceArn: arn, Tags: [{ Key: "team", Value: "other" }] });
        await eventually(async () =>
          expect((await setup.events()).filter(({ reason }) => reason === "UpdatedExternalResource")).toMatchObject([
            { count, message: expect.stringMatching(/tags.*team.*"other" -> "shop"/) },
          ]),
        );
        await setup.settled("orders");
      }
      const metrics = await (await operator.fetch("/metrics")).text();
      for (const line of [
        'crossplane_managed_resource_ready{gvk="dynamodb.evenkeel.dev/v1beta1, Kind=Table"} 1',
        'crossplane_managed_resource_first_time_to_readiness_seconds_count{gvk="dynamodb.evenkeel.dev/v1beta1, Kind=Table"} 1',
        "crossplane_managed_resource_drift_seconds_count",
        'evenkeel_calls_total{service="dynamodb",action="TagResource",result="ok"} 2',
        'evenkeel_throttles_total{service="dynamodb"} 0',
        "evenkeel_blocked_resources 0",
        "evenkeel_leader 1",
      ])
        expect(metrics).toContain(line);
      expect([(await operator.fetch("/healthz")).status, (await operator.fetch("/readyz")).status]).toEqual([200, 200]);
    });

    it("whole until a loss of data is approved, by the very command in its status", async (test) => {
      const setup = await setupOf(test);
      setup.start();
      await setup.apply(table("orders"));
      await setup.settled("orders");
      await setup.apply(table("orders", { hashKey: "key", attribute: [{ name: "key", type: "S" }] }));
      const [, command] = (await setup.says("orders", "To approve")).match(/kubectl (.*--overwrite)/);
      expect(setup.writes()).toEqual(["CreateTable"]);
      await setup.kubectl(command);
      await setup.settled("orders");
      expect(setup.writes()).toEqual(["CreateTable", "DeleteTable", "CreateTable"]);
    });

    it("whose name synth --cluster keeps when another resource comes to share it", async (test) => {
      const setup = await setupOf(test);
      setup.start();
      const synth = async (...types: string[]) => {
        const declare = (typeName: string) =>
          `new cloudcontrol.Resource("jobs", { region: "eu-west-1", typeName: "${typeName}", desiredState: {} });`;
        const lines = ['import { cloudcontrol } from "evenkeel";', ...types.map(declare)];
        writeFileSync(join(setup.folder, "infra.ts"), lines.join("\n"));
        const args = [PROGRAM, "synth", "--cluster", "-n", setup.namespace, "--json", "-f", "infra.ts"];
        const options = { cwd: setup.folder, env: setup.environment };
        return JSON.parse((await promisify(execFile)(process.execPath, args, options)).stdout).items;
      };
      const forProvider = { region: "eu-west-1", typeName: "AWS::SQS::Queue", desiredState: {} };
      await setup.apply(object("cloudcontrol", "Resource", "jobs", forProvider));
      await setup.settled("jobs", "cloudcontrol/resources");
      const items = await synth("AWS::SNS::Topic", "AWS::SQS::Queue");
      expect(items.map(({ metadata }) => metadata.name)).toEqual(["jobs.sns-topic", "jobs"]);
      await setup.apply(...items);
      await setup.settled("jobs.sns-topic", "cloudcontrol/resources");
      expect(setup.writes()).toEqual(["CreateResource", "CreateResource"]);
    });

    it("that plan --cluster can preview a change to, and does not hand to another namespace", async (test) => {
      const setup = await setupOf(test);
      setup.start();
      await setup.apply(table("orders", { tags: { old: "yes" } }), table("theirs"));
      await Promise.all([setup.settled("orders"), setup.settled("theirs")]);
      const items = [
        table("orders", { readCapacity: 3 }, { namespace: setup.namespace }),
        table("theirs", {}, { namespace: "yonder" }),
      ];
      writeFileSync(join(setup.folder, "next.json"), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
      const args = [PROGRAM, "plan", "--cluster", "--json", "-f", "next.json"];
      const { stdout } = await promisify(execFile)(process.execPath, args, {
        cwd: setup.folder,
        env: setup.environment,
      });
      const [{ action, calls }, elsewhere] = JSON.parse(stdout).resources;
      expect([action, calls.sort(), elsewhere.action, setup.writes()]).toEqual([
        "update",
        ["UntagResource", "UpdateTable"],
        "adopt",
        ["CreateTable", "CreateTable"],
      ]);
    });
  });

  describe.concurrent("still knows what it made", () => {
    const account = object("organizations", "Account", "shop", { name: "shop", email: "shop@example.com" });

    it("after a kubectl replace while it is down", async (test) => {
      const setup = await setupOf(test);
      const first = setup.start();
      await setup.apply(table("orders", { tags: { old: "yes" } }), account);
      const [, { metadata }] = [await setup.settled("orders"), await setup.settled("shop", ACCOUNTS)];
      await first.stop();
      await setup.kubectl("replace -f -", [table("orders"), account]);
      setup.start();
      await setup.settled("orders");
      await eventually(async () =>
        expect((await setup.get("shop", ACCOUNTS)).metadata).toMatchObject({
          finalizers: metadata.finalizers,
          annotations: metadata.annotations,
        }),
      );
      expect(setup.writes().sort()).toEqual(["CreateAccount", "CreateTable", "UntagResource"]);
    });

    it.for(["with", "without"])(
      "after a restore that drops status and changes uids, %s its records",
      async (records, test) => {
        const setup = await setupOf(test);
        const first = setup.start();
        await setup.apply(table("orders", { tags: { old: "yes" } }), account);
        const saved = [await setup.settled("orders"), await setup.settled("shop", ACCOUNTS)];
        await first.stop();
        for (const [name, kind] of [["orders"], ["shop", ACCOUNTS]]) {
          await setup.patch(name, { metadata: { finalizers: null } }, kind);
          await setup.remove(name, kind);
        }
        const labels = [
          `dynamodb.Table/${setup.namespace}/orders`,
          `organizations.Account/${setup.namespace}/shop`,
        ].map(labelOf);
        if (records === "without")
          await setup.cluster.kubectl([
            "-n",
            "evenkeel-system",
            "delete",
            "secrets",
            "-l",
            `evenkeel.dev/record in (${labels})`,
          ]);
        const [orders, shop] = saved.map(({ status, metadata: { name, annotations }, ...rest }) => ({
          ...rest,
          metadata: { name, annotations },
        }));
        const { "crossplane.io/external-name": _name, ...annotations } = orders.metadata.annotations;
        const copy = { ...orders, metadata: { name: "copy", annotations } };
        await setup.kubectl("create -f -", [{ ...orders, spec: table("orders").spec }, shop, copy]);
        setup.start();
        const [, restored] = [
          await setup.settled("orders"),
          await setup.settled("shop", ACCOUNTS),
          await setup.settled("copy"),
        ];
        expect(restored.status.atProvider.id).toBe(saved[1].status.atProvider.id);
        expect(setup.writes().sort()).toEqual(["CreateAccount", "CreateTable", "CreateTable", "UntagResource"]);
        await setup.remove("orders");
        await setup.gone("orders");
        expect(setup.tableNames()).toEqual(["copy"]);
      },
    );

    it("when an object moves from one shard to another, and back", async (test) => {
      const setup = await setupOf(test);
      const shards = ["a", "b"].map((shard) => setup.start(["--selector", `shard=${shard}`]));
      const leases = await Promise.all(shards.map(async (shard) => (await shard.logs("started")).lease));
      for (const [at, shard] of ["a", "b", "a"].entries()) {
        await setup.apply(table("orders", { readCapacity: at + 1 }, { labels: { shard } }));
        await setup.settled("orders");
      }
      expect([new Set(leases).size, shards.map((shard) => shard.entries("write").length)]).toEqual([2, [2, 1]]);
      expect(setup.writes()).toEqual(["CreateTable", "UpdateTable", "UpdateTable"]);
    });
  });

  describe.concurrent("when an object is deleted", () => {
    it("heeds what is changed on it afterwards: a protection, and its policy", async (test) => {
      const setup = await setupOf(test);
      setup.start();
      const guarded = { annotations: { "evenkeel.dev/protect": "true" } };
      await setup.apply(table("locked", { deletionProtectionEnabled: true }), table("guarded", {}, guarded));
      for (const name of ["locked", "guarded"]) await setup.settled(name).then(() => setup.remove(name));
      await Promise.all([setup.says("locked", "rotection"), setup.says("guarded", "Lift that, and")]);
      expect(setup.tableNames()).toEqual(["guarded", "locked"]);
      await setup.patch("locked", { spec: { forProvider: { deletionProtectionEnabled: false } } });
      await setup.patch("guarded", {
        metadata: { annotations: { "evenkeel.dev/protect": null } },
        spec: { deletionPolicy: "Orphan" },
      });
      await Promise.all([setup.gone("locked"), setup.gone("guarded")]);
      expect([setup.tableNames(), setup.sandbox.table(REGION, "guarded")?.tags]).toEqual([["guarded"], {}]);
    });

    it("waits for the objects that use it, and says which", async (test) => {
      const setup = await setupOf(test);
      setup.start();
      const unit = (name: string, rest = {}) => object("organizations", "OrganizationalUnit", name, { name, ...rest });
      await setup.apply(unit("apps"), unit("prod", { parentIdRef: { name: "apps" } }));
      await setup.settled("prod", UNITS);
      await setup.remove("apps", UNITS);
      await setup.says("apps", `waits for organizations.OrganizationalUnit/${setup.namespace}/prod`, UNITS);
      expect(conditionOf(await setup.get("prod", UNITS), "Synced").status).toBe("True");
      await setup.remove("prod", UNITS);
      await setup.gone("apps", UNITS);
      expect(setup.writes()).toEqual(
        ["Create", "Create", "Delete", "Delete"].map((verb) => `${verb}OrganizationalUnit`),
      );
    });
  });

  // It runs alone, because a command that reads every record refuses while this one is there.
  it("stops only the one object whose record is from a later evenkeel", async (test) => {
    const setup = await setupOf(test);
    const first = setup.start();
    await setup.apply(table("orders"));
    await setup.settled("orders");
    await first.stop();
    const secret = secretNameOf(`dynamodb.Table/${setup.namespace}/orders`);
    await setup.kubectl(`-n evenkeel-system annotate secret ${secret} evenkeel.dev/format=3 --overwrite`);
    test.onTestFinished(async () => void (await setup.kubectl(`-n evenkeel-system delete secret ${secret}`)));
    await setup.apply(table("other"));
    await setup.remove("orders");
    setup.start();
    await Promise.all([setup.says("orders", "has format 3"), setup.settled("other")]);
    expect(setup.tableNames()).toEqual(["orders", "other"]);
  });

  // These share this file's cluster, since another would take longer to start than they take to run.
  describeGitOps(setupOf);
  describeMistakes(setupOf);
  describePlugin(setupOf);

  storeContract(
    "its store in the cluster",
    async (test) => {
      const { cluster, namespace } = await setupOf(test);
      const kube = new KubeClient({ kubeconfig: cluster.kubeconfig }, systemClock);
      test.onTestFinished(() => kube.close());
      const secrets = new SecretClient(kube, namespace);
      return {
        open: async (newStackId) => new ClusterStore(secrets, await claimStackId(secrets, newStackId)),
        read: async () => new ClusterStore(secrets, (await readStackId(secrets)) ?? ""),
      };
    },
    { exclusive: false },
  );
});
