import { describe, expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { formatDiagnostic } from "../../src/manifests/diagnostic.ts";
import { type LoadOptions, loadManifests } from "../../src/manifests/load.ts";
import { capacity, ON_DEMAND, policy, policyOn, replica, table, target } from "../support/manifests.ts";

function read(objects: readonly object[], options: Partial<LoadOptions> = {}) {
  const text = objects.map((object) => JSON.stringify(object, null, 2)).join("\n---\n");
  const { resources, diagnostics } = loadManifests([{ file: "all.yaml", text }], {
    catalogue,
    otherProviderConfigs: "accept",
    ...options,
  });
  return { last: resources.at(-1), messages: diagnostics.map(formatDiagnostic) };
}

const labelled = (name: string, tier = "main") => table(ON_DEMAND, { name, labels: { tier } });
const replicaOf = (fields: object) => replica("us-east-1", { globalTableArnRef: undefined, ...fields });
const sourceOf = (objects: readonly object[], options?: Partial<LoadOptions>) =>
  (read(objects, options).last?.spec as { source: { name: string } } | undefined)?.source.name;
const ARN = "arn:aws:dynamodb:eu-west-1:123456789012:table/literal";
const selector = { matchLabels: { tier: "main" } };
const always = { policy: { resolve: "Always" } };

describe("a field with a reference and a selector", () => {
  const tables = [labelled("named", "other"), labelled("selected")];

  it.each([
    ["takes its own value first", { globalTableArn: ARN, globalTableArnRef: { name: "missing" } }, "literal"],
    ["then the reference", { globalTableArnRef: { name: "named" }, globalTableArnSelector: selector }, "named"],
    ["then the selector", { globalTableArnSelector: selector }, "selected"],
    [
      "lets a reference that resolves Always overrule the value",
      { globalTableArn: ARN, globalTableArnRef: { name: "named", ...always } },
      "named",
    ],
    [
      "lets such a selector overrule the reference",
      { globalTableArnRef: { name: "named" }, globalTableArnSelector: { ...selector, ...always } },
      "selected",
    ],
    [
      "keeps its value when an Optional target is missing",
      {
        globalTableArn: ARN,
        globalTableArnRef: { name: "missing", policy: { resolve: "Always", resolution: "Optional" } },
      },
      "literal",
    ],
  ])("%s", (_name, fields, expected) => {
    const objects = [...tables, replicaOf(fields)];
    expect([read(objects).messages, sourceOf(objects)]).toEqual([[], expected]);
  });
});

describe("a selector", () => {
  it("with several matches takes the first, says so, and keeps the one that it took before", () => {
    const objects = [labelled("bbb"), labelled("aaa"), replicaOf({ globalTableArnSelector: selector })];
    expect([sourceOf(objects), read(objects).messages]).toEqual([
      "aaa",
      [expect.stringMatching(/warning: .*It takes dynamodb.Table\/aaa/)],
    ]);
    expect(sourceOf(objects, { earlierDependencies: () => ["dynamodb.Table/bbb"] })).toBe("bbb");
  });

  it("with matchControllerRef takes only what has the same controller", () => {
    const ownedBy = (uid: string, object: ReturnType<typeof table>) => ({
      ...object,
      metadata: { ...object.metadata, ownerReferences: [{ uid, controller: true }] },
    });
    const selecting = ownedBy("two", replicaOf({ globalTableArnSelector: { matchControllerRef: true } }));
    expect(sourceOf([ownedBy("one", labelled("aaa")), ownedBy("two", labelled("bbb")), selecting])).toBe("bbb");
  });

  it("stays in its namespace unless it names another", () => {
    const within = (namespace: string, object: ReturnType<typeof table>) => ({
      ...object,
      apiVersion: "dynamodb.evenkeel.dev/v1beta1",
      metadata: { ...object.metadata, namespace },
    });
    const tables = [within("a", labelled("aaa")), within("b", labelled("bbb"))];
    expect(sourceOf([...tables, within("b", replicaOf({ globalTableArnSelector: selector }))])).toBe("bbb");
    expect(
      sourceOf([...tables, within("b", replicaOf({ globalTableArnSelector: { ...selector, namespace: "a" } }))]),
    ).toBe("aaa");
  });
});

describe("validation", () => {
  const after = (address: string, name: string) =>
    table(capacity(1), { name, annotations: { "evenkeel.dev/depends-on": address } });
  const inline = table({ ...ON_DEMAND, replica: [{ regionName: "us-east-1" }] });

  it.each([
    [
      "a missing target, with its path",
      [table(), replicaOf({ globalTableArnRef: { name: "ordres" } })],
      /all.yaml:\d+: error: spec.forProvider.globalTableArnRef: dynamodb.TableReplica\/orders-us-east-1 -> dynamodb.Table\/ordres, which is not in the files. Did you mean "orders"/,
    ],
    [
      "a selector that matches nothing",
      [table(), replicaOf({ globalTableArnSelector: selector })],
      /globalTableArnSelector: .*tier=main/,
    ],
    [
      "a missing dependency",
      [after("table/nowhere", "orders")],
      /depends-on"\]: dynamodb.Table\/orders -> table\/nowhere/,
    ],
    [
      "a cycle, with its path",
      [after("two", "one"), after("three", "two"), after("one", "three")],
      /Table\/one -> dynamodb.Table\/two -> dynamodb.Table\/three -> dynamodb.Table\/one/,
    ],
    [
      "a cycle that an implied link closes",
      [after("target/orders-read", "orders"), target("Read")],
      /Table\/orders -> appautoscaling.Target\/orders-read -> dynamodb.Table\/orders/,
    ],
    ["a replica in the table's own region", [table(), replica("eu-west-1")], /region: is the table's own/],
    [
      "one strongly consistent replica",
      [table({ ...ON_DEMAND, replica: [{ regionName: "us-east-1", consistencyMode: "STRONG" }] })],
      /consistencyMode: STRONG needs exactly three regions/,
    ],
    [
      "an inline replica that a TableReplica outranks, as a warning",
      [inline, replica("us-east-1")],
      /warning: .*TableReplica\/orders-us-east-1 .* outranks/,
    ],
    [
      "an inline replica where another Table is",
      [
        inline,
        table(
          { ...ON_DEMAND, region: "us-east-1" },
          { name: "east", annotations: { "crossplane.io/external-name": "orders" } },
        ),
      ],
      /error: .*Table\/east .*Table\/orders/,
    ],
    [
      "bounds the wrong way round",
      [target("Read", undefined, { minCapacity: 5, maxCapacity: 2 })],
      /maxCapacity: must be at least minCapacity/,
    ],
    [
      "a misspelt dimension",
      [target("Read", undefined, { scalableDimension: "dynamodb:table:ReadCapacityUnit" })],
      /Did you mean "dynamodb:table:ReadCapacityUnits"/,
    ],
    [
      "an index's dimension on a table",
      [target("Read", undefined, { scalableDimension: "dynamodb:index:ReadCapacityUnits" })],
      /must start with "dynamodb:table:"/,
    ],
    [
      "a utilisation that DynamoDB refuses",
      [target("Read"), policy("Read", undefined, { targetValue: 95 })],
      /targetValue: must be from 10 to 90/,
    ],
    [
      "the other dimension's metric",
      [
        target("Read"),
        policy("Read", undefined, {
          predefinedMetricSpecification: { predefinedMetricType: "DynamoDBWriteCapacityUtilization" },
        }),
      ],
      /must be DynamoDBReadCapacityUtilization/,
    ],
    [
      "a configuration without its type",
      [
        target("Read"),
        policyOn("orders-read", { targetTrackingScalingPolicyConfiguration: { targetValue: 50 } }, { name: "p" }),
      ],
      /needs policyType: TargetTrackingScaling/,
    ],
    [
      "a fault in a target once, and not again in what refers to it",
      [target("Read", undefined, { maxCapacty: 1 }), policy("Read")],
      /maxCapacty: unknown field/,
    ],
    [
      "Orphan beside an explicit Delete, as a warning",
      [table(ON_DEMAND, { spec: { deletionPolicy: "Orphan", managementPolicies: ["Observe", "Delete"] } })],
      /warning: spec.deletionPolicy: .*evenkeel keeps it/,
    ],
  ])("reports %s", (_name, objects, message) => {
    expect(read(objects).messages).toEqual([expect.stringMatching(message)]);
  });
});
