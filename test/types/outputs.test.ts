import { describe, expect, it } from "vitest";
import { offeredOutputsOf } from "../../scripts/typings/native/fields.ts";
import { catalogue } from "../../src/kinds/registry.ts";
import type { SchemaNode } from "../../src/manifests/json-schema.ts";
import { isObject } from "../../src/model/json.ts";
import { SAMPLES } from "../conformance/samples.ts";
import { manifest } from "../support/manifests.ts";
import { load, REGION, Rig } from "../support/rig.ts";
import { prefix, setUpCli, workspace } from "../workspace/setup.ts";

const own = catalogue.dialects.filter(({ family }) => family === "evenkeel");

function declaredFor(kind: string): SchemaNode {
  const dialect = own.find(({ target }) => target === kind);
  if (!dialect) throw new Error(`there is no kind ${kind}`);
  return { type: "object", properties: offeredOutputsOf(dialect) };
}

/** The places in a real value that its declaration lacks, or gives another type. */
function misfits(node: SchemaNode | undefined, value: unknown, path: string): string[] {
  if (value === undefined || (node && node.type === undefined)) return [];
  const types = [node?.type].flat().map((type) => (type === "integer" ? "number" : type));
  if (!node || !types.includes(Array.isArray(value) ? "array" : typeof value)) return [path];
  if (Array.isArray(node.enum)) return node.enum.includes(value) ? [] : [path];
  if (Array.isArray(value)) return value.flatMap((item) => misfits(node.items, item, `${path}[]`));
  const others = isObject(node.additionalProperties) ? node.additionalProperties : undefined;
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, member]) =>
    misfits(node.properties?.[key] ?? others, member, `${path}.${key}`),
  );
}

/** The outputs that are declared, and that none of the values has. */
function unseen(node: SchemaNode, values: readonly unknown[], path: string): string[] {
  const present = values.filter((value) => value !== undefined);
  if (present.length === 0) return [path];
  if (node.items) return unseen(node.items, present.flat(), `${path}[]`);
  // A policy's configuration is read back by a general rule, so its parts are checked only where they are seen.
  if (path.endsWith("Configuration")) return [];
  return Object.entries(node.properties ?? {}).flatMap(([key, child]) =>
    unseen(
      child,
      present.map((value) => (isObject(value) ? value[key] : undefined)),
      `${path}.${key}`,
    ),
  );
}

function resource(address: string, fields: object) {
  const [group, kind = "", name] = address.split(/[./]/);
  return manifest(`${group}.evenkeel.dev/v1beta1`, kind, { region: REGION, ...fields }, { name });
}

const output = (target: string) => `\${ref:${target}}`;
const tags = { team: "a" };
const attribute = ["id", "at", "by"].map((name) => ({ name, type: "S" }));
const index = { rangeKey: "by", projectionType: "INCLUDE", nonKeyAttributes: ["note"] };
const capacity = { readCapacity: 1, writeCapacity: 1 };
const onDemandThroughput = { maxReadRequestUnits: 10, maxWriteRequestUnits: 10 };
const table = { attribute, hashKey: "id", rangeKey: "at", tags };
const service = { serviceNamespace: "ecs", resourceId: "service/a/b", scalableDimension: "ecs:service:DesiredCount" };
const scaled = Object.fromEntries(Object.keys(service).map((key) => [key, output(`appautoscaling.Target/a#${key}`)]));
const metricStat = { stat: "Sum", metric: { metricName: "a", namespace: "b", dimension: [{ name: "c", value: "d" }] } };
const metric = { metricDataQuery: [{ id: "a", metricStat }] };

const EVERYTHING = [
  resource("dynamodb.Table/provisioned", {
    ...table,
    ...capacity,
    globalSecondaryIndex: [{ name: "global", hashKey: "at", ...index, ...capacity }],
    localSecondaryIndex: [{ name: "local", ...index }],
    ttl: { enabled: true, attributeName: "expires" },
    pointInTimeRecovery: { enabled: true, recoveryPeriodInDays: 7 },
  }),
  resource("dynamodb.Table/global", {
    ...table,
    billingMode: "PAY_PER_REQUEST",
    onDemandThroughput,
    globalSecondaryIndex: [{ name: "global", hashKey: "at", ...index, onDemandThroughput }],
    streamEnabled: true,
    streamViewType: "NEW_AND_OLD_IMAGES",
    serverSideEncryption: { enabled: true },
  }),
  resource("dynamodb.Table/strong", {
    hashKey: "id",
    attribute: attribute.slice(0, 1),
    billingMode: "PAY_PER_REQUEST",
    replica: [{ regionName: "eu-west-2", consistencyMode: "STRONG" }],
    globalTableWitness: { regionName: "eu-west-3" },
  }),
  resource("dynamodb.TableReplica/a", {
    region: "us-east-1",
    globalTableArnRef: { name: "global" },
    tableClassOverride: "STANDARD_INFREQUENT_ACCESS",
    pointInTimeRecovery: true,
    tags,
  }),
  resource("appautoscaling.Target/a", { ...service, minCapacity: 1, maxCapacity: 2, tags }),
  resource("appautoscaling.Policy/step", {
    ...scaled,
    stepScalingPolicyConfiguration: {
      adjustmentType: "ChangeInCapacity",
      stepAdjustment: [{ metricIntervalLowerBound: 0, scalingAdjustment: 1 }],
    },
  }),
  resource("appautoscaling.Policy/tracking", {
    ...scaled,
    policyType: "TargetTrackingScaling",
    targetTrackingScalingPolicyConfiguration: {
      targetValue: 50,
      predefinedMetricSpecification: { predefinedMetricType: "ECSServiceAverageCPUUtilization" },
    },
  }),
  resource("appautoscaling.Policy/predictive", {
    ...scaled,
    policyType: "PredictiveScaling",
    predictiveScalingPolicyConfiguration: {
      metricSpecification: [
        { targetValue: 50, customizedLoadMetricSpecification: metric, customizedScalingMetricSpecification: metric },
      ],
    },
  }),
  resource("organizations.Organization/a", {
    awsServiceAccessPrincipals: ["config.amazonaws.com"],
    enabledPolicyTypes: ["SERVICE_CONTROL_POLICY"],
  }),
  resource("organizations.OrganizationalUnit/a", {
    name: "a",
    parentId: output("organizations.Organization/a#roots[0].id"),
    tags,
  }),
  resource("organizations.Account/a", { name: "a", email: "a@example.com", tags }),
  resource("organizations.Policy/a", {
    name: "a",
    description: "A policy",
    content: JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Deny", Action: "s3:*", Resource: "*" }] }),
    tags,
  }),
  resource("organizations.PolicyAttachment/a", {
    policyId: output("organizations.Policy/a#id"),
    targetId: output("organizations.Account/a#id"),
  }),
  resource("cloudcontrol.Resource/a", { typeName: "AWS::SQS::Queue", desiredState: { QueueName: "a" } }),
];

describe("the declared outputs", () => {
  it("are what each kind of AWS resource publishes, no more and no less", async () => {
    const rig = new Rig();
    await rig.settle(EVERYTHING, { adopt: "organizations.Organization/a" });
    // A table shows its replica only when it is read again.
    await rig.settle(EVERYTHING);
    const published = rig.store.records();
    // A kind that is not listed above is judged by its conformance samples.
    const listed = new Set(published.map(({ kind }) => kind));
    for (const { versions, options } of SAMPLES) {
      const manifests = versions.at(-1) ?? [];
      if (load(manifests).every(({ kind }) => listed.has(kind))) continue;
      const other = new Rig();
      await other.settle(manifests, options);
      published.push(...other.store.records());
    }
    const faults = own
      .filter(({ provider }) => provider !== "tf")
      .flatMap(({ target }) => {
        const records = published.filter(({ address }) => address.startsWith(`${target}/`));
        const [declared, values] = [declaredFor(target), records.map(({ status }) => status.atProvider)];
        return [
          ...values.flatMap((value) => misfits(declared, value, target)).map((path) => `${path} is misdeclared`),
          ...unseen(declared, values, target).map((path) => `${path} is never published`),
        ];
      });
    expect(faults).toEqual([]);
  });

  it.skipIf(!prefix)("are what a Workspace publishes", async (test) => {
    const { cli, status } = setUpCli(test);
    cli.declare(workspace('output "x" { value = 1 }'));
    await cli.apply();
    const [{ status: published }] = await status();
    const declared = declaredFor("tf.Workspace");
    expect(misfits(declared, published.atProvider, "")).toEqual([]);
    // These need a backend and a repository.
    expect(unseen(declared, [published.atProvider], "")).toEqual([".backend", ".commit"]);
  });
});
