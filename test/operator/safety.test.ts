import { describe, expect, it } from "vitest";
import { leaksIn, marker, secretOf, slot, unpacked } from "../secrets/marker.ts";
import { eventually } from "../support/cli.ts";
import { AWS_HOST, forwardTo, makeCertificate, serveTls, startProxy } from "../support/proxy.ts";
import { prefix } from "./cluster.ts";
import { describeCompositions } from "./compositions.ts";
import { describeDeletions } from "./deletions.ts";
import { describeLostRecords } from "./lost-records.ts";
import { describeMoves } from "./moves.ts";
import { conditionOf, object, table, withCluster } from "./setup.ts";
import { describeStalls } from "./stalls.ts";

const [OURS, THEIRS] = ["111111111111", "222222222222"];
const keys = (id: string, secret = "hush-hush") => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "keys" },
  stringData: { ini: `[default]\naws_access_key_id = ${id}\naws_secret_access_key = ${secret}\n` },
});
const fromSecret = (namespace?: string) => ({ source: "Secret", secretRef: { name: "keys", key: "ini", namespace } });
const config = (name: string, credentials: object = fromSecret(), rest = {}) => ({
  apiVersion: "aws.evenkeel.dev/v1beta1",
  kind: "ProviderConfig",
  metadata: { name },
  spec: { credentials, ...rest },
});
const using = (name: string, kind?: string) => ({ spec: { providerConfigRef: { name, kind } } });

describe.skipIf(!prefix)("the operator is safe", () => {
  const setupOf = withCluster({ controllers: true });

  it("behind a proxy, which it uses for AWS alone", async (test) => {
    const [setup, certificate] = [await setupOf(test), makeCertificate(test)];
    const plainUrl = String(setup.environment.AWS_ENDPOINT_URL);
    const tlsPort = await serveTls(test, certificate, forwardTo(plainUrl));
    const proxy = await startProxy(test, { plainUrl, tlsPort, login: "ann:hush" });
    Object.assign(setup.environment, {
      AWS_ENDPOINT_URL: `https://${AWS_HOST}`,
      HTTPS_PROXY: `http://ann:hush@${proxy.address}`,
      AWS_CA_BUNDLE: certificate.path,
    });
    const operator = setup.start();
    await setup.apply(table("orders"));
    await setup.settled("orders");
    expect([setup.tableNames(), new Set(proxy.requests)]).toEqual([["orders"], new Set([`CONNECT ${AWS_HOST}:443`])]);
    expect(operator.log).not.toContain("hush");
  });

  describe.concurrent("among tenants", () => {
    it("gives no namespace another's Secrets or ProviderConfig, nor its own identity or files", async (test) => {
      const [setup, other] = [await setupOf(test), await setupOf(test)];
      await other.apply(keys(THEIRS), config("theirs"));
      const roleARN = `arn:aws:iam::${THEIRS}:role/admin`;
      const borrowing = {
        irsa: { source: "IRSA" },
        file: { source: "Filesystem", fs: { path: `${setup.folder}/keys` } },
        variable: { source: "Environment", env: { name: "KEYS" } },
        token: { source: "WebIdentity", webIdentity: { roleARN } },
      };
      const refused = {
        "by-name": [using("theirs"), "is not among"],
        "by-path": [using(`${other.namespace}/theirs`), "is not among"],
        "by-secret": [using("reaching"), `Secret ${setup.namespace}/keys`],
        "by-fallback": [{}, "only a ClusterProviderConfig may"],
        "by-writing": [
          { spec: { writeConnectionSecretToRef: { name: "keys", namespace: other.namespace } } },
          "must be the object's own",
        ],
        ...Object.fromEntries(
          Object.keys(borrowing).map((name) => [name, [using(name), "only a ClusterProviderConfig may"]]),
        ),
      };
      await setup.apply(
        config("reaching", fromSecret(other.namespace)),
        config("default", borrowing.irsa),
        ...Object.entries(borrowing).map(([name, credentials]) => config(name, credentials)),
        ...Object.entries(refused).map(([name, [rest]]) => table(name, {}, rest)),
      );
      await other.apply(table("by-kind", {}, using("default", "ProviderConfig")));
      setup.start(["--namespace", other.namespace]);
      for (const [name, [, cause]] of Object.entries(refused))
        expect(await setup.says(name, cause)).not.toMatch(/ --|in the files/);
      await other.says("by-kind", "is not among");
      expect(setup.sandbox.calls).toEqual([]);
    });

    it("takes up a ProviderConfig and its Secret as they come and change, and never moves to another account", async (test) => {
      const setup = await setupOf(test);
      const operator = setup.start();
      await setup.apply(table("orders", {}, using("prod")));
      await setup.says("orders", "is not among");
      await setup.apply(config("prod"));
      await setup.says("orders", "Create that Secret");
      const denied = { code: "AccessDeniedException", message: "not you" };
      const allow = setup.sandbox.addFault({
        match: { action: "CreateTable" },
        times: Number.POSITIVE_INFINITY,
        effect: { error: denied },
      });
      await setup.apply(keys(OURS));
      await setup.says("orders", "not you");
      allow();
      await setup.apply(keys(OURS, "hush-renewed"));
      await setup.settled("orders");
      await setup.apply(keys(THEIRS));
      await setup.says("orders", `was made in account ${OURS}`);
      expect(setup.sandbox.tables().map(({ description }) => description.TableArn)).toEqual([
        expect.stringContaining(OURS),
      ]);
      expect(JSON.stringify([operator.log, await setup.events()])).not.toContain("hush-");
    });

    it("sends a Secret's value as it comes and changes, only from the object's namespace, and stores it nowhere", async (test) => {
      const [setup, other] = [await setupOf(test), await setupOf(test)];
      const [OLD, NEW] = [marker("old"), marker("new")];
      const operator = setup.start(["--namespace", other.namespace]);
      await other.apply(secretOf({ value: marker("theirs") }));
      await setup.apply(table("orders", { tags: { token: slot("value") } }));
      await setup.says("orders", `the key value of the Secret ${setup.namespace}/app`);
      expect(setup.writes()).toEqual([]);
      for (const value of [OLD, NEW]) {
        await setup.apply(secretOf({ value }));
        await eventually(() => expect(setup.sandbox.tables()[0]?.tags.token).toBe(value));
        await setup.settled("orders");
      }

      await setup.kubectl("delete secret app");
      await other.kubectl("delete secret app");
      const secrets = (await setup.cluster.request("GET", "/api/v1/secrets")).body.items;
      const shown = [await setup.get("orders"), await setup.events(), secrets, operator.log];
      expect(unpacked(JSON.stringify(secrets)).join()).toContain('"token":"(sensitive)"');
      expect([setup.writes(), leaksIn(shown, [OLD, NEW])]).toEqual([["CreateTable", "TagResource"], []]);
    });

    it("lets no invalid or unreachable object harm another, and deletes nothing of one that turns invalid", async (test) => {
      const setup = await setupOf(test);
      const operator = setup.start();
      const after = (name: string) => ({ annotations: { "evenkeel.dev/depends-on": `table/${name}` } });
      const nowhere = { endpoint: { url: { type: "Static", static: "http://127.0.0.1:0" } } };
      await setup.apply(
        keys(OURS),
        config("nowhere", fromSecret(), nowhere),
        table("keyless", { hashKey: "other" }),
        table("next", {}, after("keyless")),
      );
      await setup.apply(
        table("hen", {}, after("egg")),
        table("egg", {}, after("hen")),
        table("far", {}, using("nowhere")),
        table("fine"),
        table("spoilt"),
      );
      await Promise.all([
        setup.says("keyless", "spec.forProvider"),
        setup.says("next", "keyless"),
        setup.says("hen", "wait for each other"),
        setup.says("far", "Cannot reach"),
      ]);
      await Promise.all([setup.settled("fine"), setup.settled("spoilt")]);
      await setup.apply(table("spoilt", { hashKey: "other" }), table("keyless"));
      await Promise.all([setup.says("spoilt", "spec.forProvider"), setup.settled("next")]);
      expect(conditionOf(await setup.get("spoilt"), "Ready").status).toBe("True");
      expect(await (await operator.fetch("/metrics")).text()).toContain("evenkeel_blocked_resources 4");
      await setup.kubectl("delete table hen egg far");
      expect([setup.tableNames(), new Set(setup.writes())]).toEqual([
        ["fine", "keyless", "next", "spoilt"],
        new Set(["CreateTable"]),
      ]);
    });

    it("does not overwrite a Secret that is not a connection Secret", async (test) => {
      const setup = await setupOf(test);
      setup.start();
      await setup.apply(keys(OURS), table("orders", {}, { spec: { writeConnectionSecretToRef: { name: "keys" } } }));
      await setup.says("orders", "belongs to something else");
      expect(Object.keys(JSON.parse(await setup.kubectl("get secret keys -o json")).data)).toEqual(["ini"]);
      await setup.kubectl("delete secret keys");
      await setup.settled("orders");
    });

    it("holds the sixth deletion of data in ten minutes, across a restart, until it is approved", async (test) => {
      const setup = await setupOf(test);
      const first = setup.start();
      const names = [1, 2, 3, 4, 5, 6, 7].map((number) => `table-${number}`);
      const target = {
        region: "eu-west-1",
        serviceNamespace: "ecs",
        resourceId: "service/a/b",
        scalableDimension: "ecs:service:DesiredCount",
        minCapacity: 1,
        maxCapacity: 2,
      };
      await setup.apply(...names.map((name) => table(name)), object("appautoscaling", "Target", "dataless", target));
      await setup.kubectl("wait --for=condition=Synced --timeout=90s tables,targets --all");
      await setup.kubectl("delete tables --all --wait=false");
      await eventually(async () =>
        expect(await (await first.fetch("/metrics")).text()).toContain("evenkeel_held_deletions 2"),
      );
      await eventually(() => expect(setup.tableNames()).toHaveLength(2));
      await first.stop();
      const second = setup.start();
      await setup.kubectl("delete targets --all");
      await second.logs("blocked", 2);
      const [approved = "", held] = setup.tableNames();
      const [, command] = (await setup.says(approved, "It is held")).match(/kubectl (.*--overwrite)/);
      await setup.kubectl(command);
      await setup.gone(approved);
      expect([setup.tableNames(), setup.sandbox.scalableTargets()]).toEqual([[held], []]);
    });

    it("finishes the deletion of a namespace that takes the ProviderConfig with it", async (test) => {
      const setup = await setupOf(test);
      setup.start();
      await setup.apply(keys(OURS), config("default"), table("orders"));
      await setup.settled("orders");
      await setup.kubectl("delete secret/keys providerconfigs.aws.evenkeel.dev/default");
      await setup.says("orders", "ProviderConfig in its namespace is gone");
      await setup.kubectl(`delete namespace ${setup.namespace} --wait=false`);
      await setup.gone("orders");
      expect([setup.tableNames(), new Set(setup.sandbox.calls.map(({ account }) => account))]).toEqual([
        [],
        new Set([OURS]),
      ]);
    });

    it("says how to end that deletion when it has never seen the credentials", async (test) => {
      const setup = await setupOf(test);
      const first = setup.start();
      await setup.apply(keys(OURS), config("default"), table("kept"), table("redirected"));
      await Promise.all([setup.settled("kept"), setup.settled("redirected")]);
      await first.stop();
      await setup.kubectl(`delete namespace ${setup.namespace} --wait=false`);
      await Promise.all([
        setup.gone("default", "aws/providerconfigs"),
        eventually(async () => expect((await setup.get("kept")).metadata.deletionTimestamp).toBeDefined()),
      ]);
      setup.start();
      const [, command] = (await setup.says("kept", "is gone")).match(/kubectl (patch .*')/);
      await setup.kubectl(command.replaceAll("'", ""));
      const role = { assumeRoleChain: [{ roleARN: `arn:aws:iam::${OURS}:role/admin` }] };
      await setup.apply({ ...config("rescue", { source: "IRSA" }, role), kind: "ClusterProviderConfig" });
      await setup.patch("redirected", using("rescue", "ClusterProviderConfig"));
      await Promise.all([setup.gone("kept"), setup.gone("redirected")]);
      expect(setup.tableNames()).toEqual(["kept"]);
    });
  });

  // These share this file's cluster, since another would take longer to start than they take to run.
  describe.concurrent("when", () => {
    for (const add of [describeCompositions, describeDeletions, describeLostRecords, describeMoves, describeStalls])
      add(setupOf);
  });

  it("deletes nothing in AWS when its definitions and its chart are removed, and knows it all when they are back", async (test) => {
    const setup = await setupOf(test);
    setup.start(["--kubeconfig", setup.cluster.kubeconfig]);
    const orders = table("orders");
    await setup.apply(orders);
    await setup.settled("orders");
    await setup.kubectl("delete crd tables.dynamodb.evenkeel.dev --wait=false");
    await setup.gone("orders");
    await setup.cluster.helm(["uninstall", "evenkeel", "-n", "evenkeel-system"]);
    // Those of the earlier tests, whose operators have ended.
    for (const { metadata } of (await setup.cluster.request("GET", "/apis/dynamodb.evenkeel.dev/v1beta1/tables")).body
      .items ?? [])
      await setup.cluster.request(
        "PATCH",
        `/apis/dynamodb.evenkeel.dev/v1beta1/namespaces/${metadata.namespace}/tables/${metadata.name}`,
        { metadata: { finalizers: null } },
      );
    await setup.kubectl("wait --for=delete crd/tables.dynamodb.evenkeel.dev --timeout=90s");
    await setup.cluster.kubectl(["apply", "--server-side", "-f", "-"], setup.definitions);
    await eventually(() => setup.apply(orders));
    await setup.settled("orders");
    expect(setup.writes()).toEqual(["CreateTable"]);
  });
});
