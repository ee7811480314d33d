import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { resourcesSource } from "../../src/kinds/cloudcontrol/import/resources.ts";
import { example } from "../support/cli.ts";
import {
  cloudAccount,
  cloudIndex,
  cloudTable,
  DATABASE,
  database,
  LINK,
  link,
  ref,
  resource,
  rigWithTypes,
} from "../support/cloud-control.ts";
import { REGION, Rig } from "../support/rig.ts";
import { DIALECTS, existing, expectCleanAdoption, importFrom } from "./support.ts";

const QUEUE = "AWS::SQS::Queue";
const SCALING_POLICY = "AWS::ApplicationAutoScaling::ScalingPolicy";
const Tags = [{ Key: "team", Value: "shop" }];
const TRUST = {
  Statement: [{ Effect: "Allow", Principal: { Service: "ec2.amazonaws.com" }, Action: "sts:AssumeRole" }],
};

const SAMPLES = {
  [QUEUE]: resource("jobs", QUEUE, { QueueName: "jobs", VisibilityTimeout: 60, Tags }),
  "AWS::IAM::Role": resource("role", "AWS::IAM::Role", { RoleName: "Web_Server", AssumeRolePolicyDocument: TRUST }),
  "AWS::Logs::LogGroup": resource("logs", "AWS::Logs::LogGroup", { LogGroupName: "/app/web", RetentionInDays: 7 }),
  "AWS::DynamoDB::Table": cloudTable({ BillingMode: "PAY_PER_REQUEST", GlobalSecondaryIndexes: [cloudIndex("day")] }),
  "AWS::Organizations::Account": cloudAccount("shop"),
  [LINK.typeName]: link({ Target: "b" }),
};

describe("importing a Cloud Control type", () => {
  it.for(Object.entries(SAMPLES).flatMap(([type, sample]) => DIALECTS.map((dialect) => ({ type, sample, dialect }))))(
    "adopts $type in the $dialect dialect with no change",
    async ({ type, sample, dialect }) => {
      const rig = await existing(rigWithTypes(), [sample]);
      await expectCleanAdoption(rig, await importFrom(rig, resourcesSource(type), { dialect }));
    },
  );

  it("writes what a table declared, and none of what a read adds", async () => {
    const sample = SAMPLES["AWS::DynamoDB::Table"];
    const { objects } = await importFrom(await existing(new Rig(), [sample]), resourcesSource("AWS::DynamoDB::Table"));
    const { desiredState } = sample.spec.forProvider as { desiredState: { AttributeDefinitions: object[] } };
    const AttributeDefinitions = desiredState.AttributeDefinitions.toReversed();
    expect(objects.map(({ metadata }) => metadata)).toEqual([{ name: "table-orders" }]);
    expect(objects[0]?.spec.forProvider.desiredState).toEqual({ ...desiredState, AttributeDefinitions });
  });

  it("leaves out read-only values and others' tags, and names the write-only ones", async () => {
    const made = database({ Password: "hunter2", Tags: [...Tags, { Key: "crossplane-name", Value: "db" }] });
    const rig = await existing(rigWithTypes(), [made]);
    const imported = await importFrom(rig, resourcesSource(DATABASE.typeName));
    expect(imported.objects[0]?.spec.forProvider.desiredState).toEqual({ Name: "shop", Engine: "pg", Tags });
    expect(imported.warnings).toMatch(/no read shows these.*Password/);
    expect(imported.warnings).toContain("Crossplane manages it");
    await expectCleanAdoption(rig, imported);
  });

  it("leaves out a live value that the schema refuses, and says so", async () => {
    const rig = await existing(rigWithTypes(), [database()]);
    rig.sandbox.editCloudResource(DATABASE.typeName, "shop", (live) =>
      Object.assign(live, { Size: "large", Novel: 1 }),
    );
    const imported = await importFrom(rig, resourcesSource(DATABASE.typeName));
    expect(imported.warnings).toContain("Size is left out: by the type's schema, Size must be of type integer");
    expect(imported.warnings).toContain("Novel is left out");
    await expectCleanAdoption(rig, imported);
  });

  it("keeps text that looks like a reference as text", async () => {
    const rig = await existing(rigWithTypes(), [database()]);
    const Storage = `${ref("table/a#arn")} $${ref("b")}\n\tand more`;
    rig.sandbox.editCloudResource(DATABASE.typeName, "shop", (live) => Object.assign(live, { Storage }));
    await expectCleanAdoption(rig, await importFrom(rig, resourcesSource(DATABASE.typeName)));
  });

  it.for(DIALECTS)("includes scaling policies that Cloud Control cannot read, in the %s dialect", async (dialect) => {
    const text = readFileSync(example("unreadable-policy.yaml"), "utf8").replaceAll("us-east-1", REGION);
    const rig = await existing(new Rig(), text);
    const parts = [];
    for (const type of [SCALING_POLICY, "AWS::ApplicationAutoScaling::ScalableTarget"]) {
      const imported = await importFrom(rig, resourcesSource(type, { ServiceNamespace: "dynamodb" }), { dialect });
      expect(imported.objects).toHaveLength(2);
      await expectCleanAdoption(rig, imported);
      parts.push(imported.text);
    }
    expect(parts[0]).toContain("DynamoDBReadCapacityUtilization:table/leases");
  });

  it("asks for --list-input where the listing needs it", async () => {
    await expect(importFrom(new Rig(), resourcesSource(SCALING_POLICY))).rejects.toThrow(
      /ServiceNamespace.*--list-input/s,
    );
  });

  it("reads every page, and filters by a resource's own name and its tags", async () => {
    const queue = (at: number) => resource(`q${at}`, QUEUE, { QueueName: `q${at}`, Tags: at % 2 ? Tags : undefined });
    const rig = await existing(
      new Rig(),
      Array.from({ length: 23 }, (_, at) => queue(at)),
    );
    expect((await importFrom(rig, resourcesSource(QUEUE))).names).toHaveLength(23);
    const filtered = await importFrom(rig, resourcesSource(QUEUE), { names: ["q2*"], tags: [{ key: "team" }] });
    expect(filtered.names).toEqual(["Resource/queue-q21"]);
  });

  it("reports what is listed and cannot be read", async () => {
    const rig = await existing(rigWithTypes(), [database()]);
    rig.sandbox.makeUnreadable(DATABASE.typeName);
    const { failures } = await importFrom(rig, resourcesSource(DATABASE.typeName));
    expect(failures).toEqual([`${DATABASE.typeName} shop: Cloud Control lists it, and answers NotFound to a read`]);
  });
});
