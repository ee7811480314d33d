import { describe, expect, it } from "vitest";
import { DATABASE, database, propertiesOf, resource, rigWithTypes } from "../support/cloud-control.ts";
import { notesOf } from "../support/cloud-records.ts";
import type { Extras } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

const schemas = findThirdPartyData("cloudformation-schemas");
const PIPE = { typeName: "AWS::Pipes::Pipe" };
const FilterCriteria = { Filters: [{ Pattern: '{"eventName":["REMOVE"]}' }] };
const kafka = (more: object = {}) => ({ ManagedStreamingKafkaParameters: { TopicName: "orders", ...more } });
const pipe = (SourceParameters: object, extras?: Extras) =>
  resource(
    "pipe",
    PIPE.typeName,
    {
      Name: "changes",
      RoleArn: "arn:aws:iam::123456789012:role/runner",
      Source: "arn:aws:kafka:eu-west-1:123456789012:cluster/main/1",
      Target: "arn:aws:sqs:eu-west-1:123456789012:out",
      SourceParameters,
    },
    extras,
  );

async function withPipe(source: object): Promise<Rig> {
  const rig = new Rig({ schemas });
  await rig.settle([pipe(source)]);
  return rig;
}

describe.skipIf(!schemas)("a Pipe, whose source has a required member that no patch may carry", () => {
  it.each([[kafka()], [{ DynamoDBStreamParameters: { StartingPosition: "LATEST" } }]])(
    "gains a filter by one patch: %j",
    async (source) => {
      const rig = await withPipe(source);
      expect((await rig.settle([pipe({ ...source, FilterCriteria })])).writes).toEqual(["UpdateResource"]);
      expect(propertiesOf(rig, PIPE)[0]?.SourceParameters).toEqual({ ...source, FilterCriteria });
    },
  );

  it("needs consent for a patch that must leave its other settings out", async () => {
    const rig = await withPipe(kafka({ BatchSize: 5 }));
    const manifests = [pipe({ ...kafka({ BatchSize: 5 }), FilterCriteria })];
    const { problems, writes } = await rig.apply(manifests);
    expect([problems, writes]).toEqual([expect.stringMatching(/consent.*KafkaParameters\.BatchSize/), []]);
    const run = await rig.settle(manifests, { allowDestroy: "pipe" });
    expect([run.writes, run.refused]).toEqual([["UpdateResource"], []]);
    expect(propertiesOf(rig, PIPE)).toMatchObject([{ SourceParameters: { ...kafka(), FilterCriteria } }]);
    expect(notesOf(rig, "pipe")).toContainEqual(expect.stringMatching(/^no patch can carry.*BatchSize$/));
  });

  it("keeps the settings of initProvider, and needs that consent for them too", async () => {
    const initProvider = { desiredState: { SourceParameters: kafka({ BatchSize: 5 }) } };
    const rig = new Rig({ schemas });
    expect((await rig.settle([pipe(kafka(), { spec: { initProvider } })])).writes).toEqual(["CreateResource"]);
    const { problems, writes } = await rig.apply([pipe({ ...kafka(), FilterCriteria }, { spec: { initProvider } })]);
    expect([problems, writes]).toEqual([expect.stringMatching(/consent.*KafkaParameters\.BatchSize/), []]);
  });

  it("is blocked with no write when one of those settings is edited", async () => {
    const rig = await withPipe(kafka({ BatchSize: 5 }));
    const { problems, writes } = await rig.apply([pipe(kafka({ BatchSize: 6 }))], { allowDestroy: "*" });
    expect([problems, writes]).toEqual([expect.stringMatching(/BatchSize cannot be changed.*TopicName/), []]);
    expect((await rig.settle([pipe(kafka({ BatchSize: 5 }))])).writes).toEqual([]);
  });
});

describe("a type with such a member at its top level", () => {
  it("is adopted and released with no patch, and a refused edit names the remedy", async () => {
    const rig = rigWithTypes();
    rig.sandbox.addSchema({ ...DATABASE, writeOnlyProperties: ["/properties/Engine"] });
    await rig.settle([database()]);
    const kept = rig.fork();
    await kept.settle([database({}, { spec: { deletionPolicy: "Orphan" } })]);
    expect(await kept.destroy()).toMatchObject({ settled: true, writes: [] });

    await rig.forget("cloudcontrol.Resource/db");
    expect((await rig.settle([database()], { adopt: "db" })).writes).toEqual([]);
    const { problems } = await rig.apply([database({ Size: 2 })]);
    expect(problems).toMatch(/required key \[Engine\] not found.*destroy the resource/);
  });
});
