import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually, REGION } from "../support/cli.ts";
import { linesOf, TOFU, prefix as tofu, traced } from "../workspace/setup.ts";
import { object, type SetupOf, table } from "./setup.ts";

export const WORKSPACES = "tf/workspaces";
/** These tests do a lot at once, and none of them waits for a Lease to run out. */
export const LONG_LEASE = ["--lease-duration", "1m"];
const KEYED_OTHERWISE = { hashKey: "other", attribute: [{ name: "other", type: "S" }] };
const ORPHAN = { spec: { deletionPolicy: "Orphan" } };
const naming = (name: string, more = {}) => ({ annotations: { "crossplane.io/external-name": name, ...more } });
const holder = (kind: string, name: string, word: string) => ({
  apiVersion: "v1",
  kind,
  metadata: { name },
  [kind === "Secret" ? "stringData" : "data"]: { word },
});

export const announcements = async (setup) =>
  (await setup.events()).filter(({ reason }) => reason === "OrphanedExternalResource").map(({ message }) => message);

export function describeDeletions(setupOf: SetupOf) {
  describe("objects are deleted", () => {
    it("one that has never managed a table leaves it, and says so", async (test) => {
      const [setup, other] = [await setupOf(test), await setupOf(test)];
      const operator = setup.start([...LONG_LEASE, "--namespace", other.namespace]);
      const names = ["adopted", "far", "near"];
      await setup.apply(...names.map((name) => table(name, {}, ORPHAN)));
      await Promise.all(names.map((name) => setup.settled(name)));
      await setup.apply(table("taker", KEYED_OTHERWISE, naming("near")));
      await other.apply(table("far", KEYED_OTHERWISE));
      await Promise.all([setup.says("taker", "both declare"), other.says("far", "both declare")]);
      await Promise.all(names.map((name) => setup.remove(name).then(() => setup.gone(name))));
      await other.apply(table("adopted", KEYED_OTHERWISE, naming("adopted", { "evenkeel.dev/adopt": "true" })));
      await Promise.all([
        setup.says("taker", "has never managed it"),
        other.says("far", "was not made by this stack"),
        other.says("adopted", "To approve"),
      ]);
      const takers = [
        [setup, "taker"],
        [other, "far"],
        [other, "adopted"],
      ] as const;
      await Promise.all(takers.map(([where, name]) => where.remove(name).then(() => where.gone(name))));
      expect([setup.tableNames(), setup.writes().includes("DeleteTable")]).toEqual([names, false]);
      await eventually(async () =>
        expect((await announcements(setup)).map((text) => text.replace(/: it stays in AWS.*/, "")).sort()).toEqual(
          names.map((name) => `table ${name}`),
        ),
      );
      expect(operator.entries("left-behind")).toHaveLength(4);
    });

    it.skipIf(!tofu)(
      "with their namespace, a Workspace uses the values that it last had, or names a way out",
      async (test) => {
        const setup = await setupOf(test);
        const trace = join(setup.folder, "trace");
        setup.environment.TRACE = trace;
        const workspace = (name: string) => {
          const env = [
            { name: "TF_VAR_secret", secretKeyRef: { name, key: "word" } },
            { name: "TF_VAR_plain", configMapKeyRef: { name: "words", key: "word" } },
          ];
          const module = `${traced(name)}\nvariable "secret" {}\nvariable "plain" {}\noutput "one" { value = 1 }`;
          const { spec, ...rest } = object("tf", "Workspace", name, { source: "Inline", module, env });
          return { ...rest, spec: { ...spec, writeConnectionSecretToRef: { name: `${name}-outputs` } } };
        };
        const credentials = [{ filename: "keys.txt", source: "Secret", secretRef: { name: "keys", key: "word" } }];
        await setup.apply(
          ...["seen", "unseen", "keys"].map((name) => holder("Secret", name, "hush-hush")),
          holder("ConfigMap", "words", "plain"),
          {
            apiVersion: "tf.evenkeel.dev/v1beta1",
            kind: "ProviderConfig",
            metadata: { name: "default" },
            spec: { credentials },
          },
          workspace("seen"),
          workspace("unseen"),
        );
        const flags = [...LONG_LEASE, "--workspaces", "--tofu-binary", TOFU];
        const first = setup.start(flags);
        await Promise.all(["seen", "unseen"].map((name) => setup.settled(name, WORKSPACES)));
        await first.stop();
        await setup.kubectl("delete secret unseen");
        const second = setup.start(flags);
        await second.logs("loaded");
        // Kubernetes deletes these in no fixed order, so here they go first.
        await setup.kubectl("delete secret/seen secret/keys configmap/words providerconfigs.tf.evenkeel.dev/default");
        await setup.says("seen", "is gone", WORKSPACES);
        await setup.kubectl(`delete namespace ${setup.namespace} --wait=false`);
        await setup.gone("seen", WORKSPACES);
        const [, command] = (await setup.says("unseen", "cannot be destroyed without", WORKSPACES)).match(
          /kubectl (patch .*')/,
        );
        await setup.kubectl(command.replaceAll("'", ""));
        await setup.gone("unseen", WORKSPACES);
        expect(linesOf(trace).sort()).toEqual(["+seen", "+unseen", "-seen"]);
        await eventually(async () =>
          expect(await setup.cluster.kubectl(["get", "events", "-n", "default"])).toMatch(
            new RegExp(`namespace/${setup.namespace} +Workspace unseen: .*its state is kept in`),
          ),
        );
        expect(second.log).not.toContain("hush-hush");
      },
    );
  });

  it("every kind writes the connection details that the docs promise", async (test) => {
    const setup = await setupOf(test);
    setup.start([...LONG_LEASE, "--rate-limit", "organizations=50/s", "--rate-limit", "cloudcontrol=50/s"]);
    const scaling = {
      region: REGION,
      serviceNamespace: "ecs",
      resourceId: "service/a/b",
      scalableDimension: "ecs:service:DesiredCount",
    };
    const tracking = {
      targetValue: 50,
      predefinedMetricSpecification: { predefinedMetricType: "ECSServiceAverageCPUUtilization" },
    };
    const onDemand = { billingMode: "PAY_PER_REQUEST", readCapacity: undefined, writeCapacity: undefined };
    const content = JSON.stringify({
      Version: "2012-10-17",
      Statement: [{ Effect: "Deny", Action: "s3:*", Resource: "*" }],
    });
    const usual = ["arn", "id"];
    const promised: [ReturnType<typeof object>, string[]][] = [
      [
        table("table", { ...onDemand, streamEnabled: true, streamViewType: "NEW_AND_OLD_IMAGES" }),
        [...usual, "latestStreamArn", "latestStreamLabel", "tableArn", "tableName"],
      ],
      [
        object("dynamodb", "TableReplica", "replica", { region: "us-east-1", globalTableArnRef: { name: "table" } }),
        usual,
      ],
      [object("appautoscaling", "Target", "target", { ...scaling, minCapacity: 1, maxCapacity: 2 }), usual],
      [
        object("appautoscaling", "Policy", "scaling", {
          ...scaling,
          policyType: "TargetTrackingScaling",
          targetTrackingScalingPolicyConfiguration: tracking,
        }),
        usual,
      ],
      [object("organizations", "OrganizationalUnit", "unit", { name: "unit" }), usual],
      [object("organizations", "Account", "account", { name: "account", email: "a@example.com" }), usual],
      [object("organizations", "Policy", "policy", { name: "policy", content }), usual],
      [
        object("organizations", "PolicyAttachment", "attachment", {
          policyIdRef: { name: "policy" },
          targetIdRef: { name: "unit" },
        }),
        ["id"],
      ],
      [
        object("cloudcontrol", "Resource", "queue", { region: REGION, typeName: "AWS::SQS::Queue", desiredState: {} }),
        usual,
      ],
    ];
    await setup.apply(
      ...promised.map(([one]) => ({
        ...one,
        spec: { ...one.spec, writeConnectionSecretToRef: { name: one.metadata.name } },
      })),
    );
    await eventually(async () => {
      const { items } = (await setup.cluster.request("GET", `/api/v1/namespaces/${setup.namespace}/secrets`)).body;
      expect(Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, Object.keys(data).sort()]))).toEqual(
        Object.fromEntries(promised.map(([{ metadata }, keys]) => [metadata.name, keys])),
      );
      for (const { data } of items.filter((one) => one.data.arn)) expect(atob(data.arn)).toMatch(/^arn:aws:/);
    });
  });
}
