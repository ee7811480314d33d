import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CACHE_HOME, hasPrograms, providerBinary, startMoto } from "../provider/support/moto.ts";
import { members, outsiderOf } from "../provider/support/outsider.ts";
import { eventually, example } from "../support/cli.ts";
import { illegal } from "../support/rig.ts";
import { linesOf, TOFU, prefix as tofu, traced } from "../workspace/setup.ts";
import { prefix } from "./cluster.ts";
import { conditionOf, object, withCluster } from "./setup.ts";

const SCENARIOS = ["quiet-table", "table-with-replica", "unreadable-policy", "accounts", "failing-workspace"];
const SERVED = [
  "database.aws.crossplane.io",
  "dynamodb.aws.upbound.io",
  "cloudcontrol.aws.upbound.io",
  "tf.upbound.io",
  "roles.iam.aws.m.upbound.io",
];
const WORKSPACES = ["--workspaces", "--tofu-binary", TOFU];

describe.skipIf(!prefix || !tofu)("in a provider's place, the operator", () => {
  const setupOf = withCluster({ serve: SERVED, values: ["resources.limits.memory=1536Mi"] });

  it("gives each scenario its right result, and on deletion leaves only what the policies keep", async (test) => {
    const { sandbox, kubectl, cluster, namespace, ...setup } = await setupOf(test, { speed: 100 });
    const limits = ["organizations", "dynamodb", "cloudcontrol"].flatMap((service) => [
      "--rate-limit",
      `${service}=50/s`,
    ]);
    const flags = [...WORKSPACES, ...limits, "--poll", "2s", "--deletion-brake", "off"];
    const files = (names: string[]) => ["-n", namespace, ...names.flatMap((name) => ["-f", example(`${name}.yaml`)])];
    const first = setup.start(flags, []);
    await cluster.kubectl(["apply", "--server-side", ...files(SCENARIOS)]);
    for (const type of ["Ready", "Synced"])
      await cluster.kubectl(["wait", `--for=condition=${type}`, "--timeout=120s", ...files(SCENARIOS.slice(0, -1))]);
    const failing = async () => JSON.parse(await kubectl("get workspaces.tf.upbound.io fragile-api -o json"));
    await eventually(async () =>
      expect(conditionOf(await failing(), "Synced")).toMatchObject({
        status: "False",
        message: expect.stringContaining("the API said no"),
      }),
    );
    const { retry } = (await failing()).status;
    expect(Date.parse(retry.nextAttemptAt) - Date.parse(retry.lastSyncFailed)).toBeGreaterThanOrEqual(600_000);
    await setup.polled();

    const versions = () => cluster.kubectl(["get", ...files(SCENARIOS), "-o", "jsonpath={..metadata.resourceVersion}"]);
    const [before, written] = [await versions(), setup.writes()];
    await first.stop();
    const second = setup.start(flags, []);
    await cluster.kubectl(["apply", "--server-side", ...files(SCENARIOS)]);
    await setup.polled();
    expect([await versions(), setup.writes(), second.entries("write"), second.entries("progress")]).toEqual([
      before,
      written,
      [],
      [],
    ]);
    const writes = sandbox.calls.filter(({ write }) => write);
    const on = (name: string) => writes.filter(({ input, error }) => !error && input.TableName === name);
    expect(on("audit-log").map(({ action }) => action)).toEqual(["CreateTable"]);
    expect(on("global-profiles").flatMap(({ input }) => input.ReplicaUpdates ?? [])).toMatchObject([
      { Create: { RegionName: "us-east-1" } },
    ]);
    expect([sandbox.scalableTargets().length, sandbox.scalingPolicies().length]).toEqual([2, 2]);
    const production = sandbox.organization()?.units.find(({ name }) => name === "production");
    expect(sandbox.organization()?.accounts.map(({ parentId }) => parentId)).toEqual(Array(5).fill(production?.id));
    expect(illegal(writes.filter(({ error }) => error))).toEqual([]);

    await kubectl(
      "patch tables.v1beta2.dynamodb.aws.upbound.io profiles --type=merge -p " +
        JSON.stringify({ spec: { initProvider: { replica: [{}] } } }),
    );
    await eventually(async () =>
      expect(
        await kubectl("get tables.dynamodb.aws.upbound.io profiles -o jsonpath={.status.observedGeneration}"),
      ).toBe("2"),
    );
    expect(setup.writes()).toEqual(written);

    await cluster.kubectl(["delete", "--timeout=120s", ...files(SCENARIOS)]);
    expect([
      setup.tableNames(),
      sandbox.scalableTargets(),
      sandbox.scalingPolicies(),
      sandbox.organization()?.units,
    ]).toEqual([["audit-log"], [], [], []]);
    expect(sandbox.organization()?.accounts.filter(({ state }) => state === "ACTIVE")).toEqual([]);
    expect(await kubectl("-n evenkeel-system get secrets -l evenkeel.dev/record -o name")).toBe("");
    await second.stop();
  });

  describe.concurrent("besides", () => {
    it.skipIf(!hasPrograms)(
      "makes and deletes a Role through the AWS provider, with the chart's rules",
      async (test) => {
        const [setup, moto] = await Promise.all([setupOf(test), startMoto()]);
        test.onTestFinished(moto.stop);
        Object.assign(setup.environment, { AWS_ENDPOINT_URL: moto.url, XDG_CACHE_HOME: CACHE_HOME });
        const operator = setup.start(["--aws-provider", providerBinary()]);
        const roles = async () =>
          members((await outsiderOf(moto.url, "us-east-1").query("iam", "ListRoles")).Roles).map(
            ({ RoleName }) => RoleName,
          );
        const assumeRolePolicy = JSON.stringify({
          Version: "2012-10-17",
          Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
        });
        await setup.apply({
          apiVersion: "iam.aws.m.upbound.io/v1beta1",
          kind: "Role",
          metadata: { name: "app" },
          spec: { forProvider: { assumeRolePolicy } },
        });
        await setup.kubectl("wait --for=condition=Ready --timeout=90s roles.iam.aws.m.upbound.io/app");
        expect(await roles()).toEqual(["app"]);
        expect(await setup.kubectl("get roles.iam.aws.m.upbound.io/app -o jsonpath={.status.atProvider.arn}")).toMatch(
          /:role\/app$/,
        );
        await setup.kubectl("delete --timeout=90s roles.iam.aws.m.upbound.io/app");
        expect(await roles()).toEqual([]);
        expect(await operator.stop()).toBe(0);
      },
    );

    it("reads an older version's shape, and hands the table to our own group with no write", async (test) => {
      const setup = await setupOf(test);
      const operator = setup.start(["--selector", "older"], []);
      const keys = {
        region: "eu-west-1",
        hashKey: "id",
        attribute: [{ name: "id", type: "S" }],
        billingMode: "PAY_PER_REQUEST",
      };
      const older = {
        apiVersion: "dynamodb.aws.upbound.io/v1beta1",
        kind: "Table",
        metadata: { name: "orders", labels: { older: "" } },
      };
      await setup.apply({
        ...older,
        spec: { deletionPolicy: "Orphan", forProvider: { ...keys, ttl: [{ attributeName: "until", enabled: true }] } },
      });
      await setup.kubectl("wait --for=condition=Synced --timeout=90s tables.dynamodb.aws.upbound.io/orders");
      const written = setup.writes();
      expect(written).toEqual(["CreateTable", "UpdateTimeToLive"]);
      const ours = object("dynamodb", "Table", "orders", { ...keys, ttl: { attributeName: "until", enabled: true } });
      // It moves from cluster scope into a namespace, which takes adoption.
      await setup.apply({ ...ours, metadata: { ...older.metadata, annotations: { "evenkeel.dev/adopt": "true" } } });
      await setup.says("orders", "both declare");
      await setup.kubectl("delete tables.dynamodb.aws.upbound.io/orders");
      await setup.settled("orders");
      expect([setup.writes(), await operator.stop()]).toEqual([written, 0]);
    });

    it("keeps a Workspace's state in its own namespace, and puts every output in the connection Secret", async (test) => {
      const setup = await setupOf(test);
      const [trace, kind] = [join(setup.folder, "trace"), "tf/workspaces"];
      setup.environment.TRACE = trace;
      const module = `${traced("a")}\nvariable "word" {}\noutput "open" { value = [1] }\noutput "shut" {\n value = var.word\n sensitive = true\n}`;
      const env = [{ name: "TF_VAR_word", secretKeyRef: { name: "words", key: "word" } }];
      const app = object("tf", "Workspace", "app", { source: "Inline", module, env });
      const words = (word: string) => ({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "words" },
        stringData: { word },
      });
      await setup.apply(words("hush-first"), {
        ...app,
        spec: { ...app.spec, writeConnectionSecretToRef: { name: "app" } },
      });
      const refusing = setup.start();
      await setup.says("app", "--workspaces", kind);
      await refusing.stop();

      const first = setup.start(WORKSPACES);
      const shows = (word: string) =>
        eventually(async () =>
          expect(JSON.parse(await setup.kubectl("get secret app -o json")).data).toEqual({
            open: btoa("[1]"),
            shut: btoa(word),
          }),
        );
      await shows("hush-first");
      await setup.apply(words("hush-second"));
      await shows("hush-second");
      await setup.kubectl(
        "annotate workspaces.tf.evenkeel.dev app evenkeel.dev/connection-details=PASSWORD=outputs.shut",
      );
      await eventually(async () =>
        expect(JSON.parse(await setup.kubectl("get secret app -o json")).data).toEqual({
          PASSWORD: btoa("hush-second"),
        }),
      );
      expect(JSON.stringify([await setup.settled("app", kind), await setup.events(), first.log])).not.toContain(
        "hush-",
      );
      await first.stop();
      rmSync(join(setup.folder, ".evenkeel"), { recursive: true });
      setup.start(WORKSPACES);
      await setup.remove("app", kind);
      await setup.gone("app", kind);
      expect(linesOf(trace)).toEqual(["+a", "-a"]);
    });
  });

  it("refuses a group whose definitions belong to a Crossplane package", async (test) => {
    const setup = await setupOf(test);
    const ownerReferences = [
      { apiVersion: "pkg.crossplane.io/v1", kind: "ProviderRevision", name: "provider-aws-dynamodb-1", uid: "1" },
    ];
    const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/tables.dynamodb.aws.upbound.io";
    await setup.cluster.request("PATCH", path, { metadata: { ownerReferences } });
    const operator = setup.start();
    expect([await operator.ended, operator.log]).toEqual([
      1,
      expect.stringMatching(/provider-aws-dynamodb-1.*\n.*Leave out --serve dynamodb.aws.upbound.io/),
    ]);
  });
});
