import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { OWNER_TAG } from "../../src/model/kind.ts";
import { MemoryStore } from "../../src/testing/memory-store.ts";
import { DATABASE, database, propertiesOf, resource, rigWithTypes } from "../support/cloud-control.ts";
import { notesOf } from "../support/cloud-records.ts";
import type { Rig } from "../support/rig.ts";

const [string, object] = [{ type: "string" }, { type: "object" }];
const { handlers, properties } = DATABASE;
const generated = (typeName: string, id: string, more: object) => ({
  typeName,
  properties: { [id]: string, ...more },
  primaryIdentifier: [`/properties/${id}`],
  readOnlyProperties: [`/properties/${id}`],
  handlers,
});

const INSTANCE = generated("AWS::EC2::Instance", "InstanceId", {
  InstanceType: string,
  LaunchTemplate: object,
  MetadataOptions: object,
  Tags: properties.Tags,
});
const TEMPLATE = generated("AWS::EC2::LaunchTemplate", "LaunchTemplateId", {
  LaunchTemplateName: string,
  LaunchTemplateData: object,
});
const GROUP = generated("AWS::AutoScaling::AutoScalingGroup", "Arn", {
  LaunchTemplate: object,
  Tags: {
    type: "array",
    items: {
      properties: { Key: string, Value: string, PropagateAtLaunch: { type: "boolean" } },
      required: ["PropagateAtLaunch"],
    },
  },
});

const ON = { MetadataOptions: { InstanceMetadataTags: "enabled" } };
const FROM_TEMPLATE = { LaunchTemplate: { LaunchTemplateName: "web" } };
const Tags = [{ Key: "team", Value: "shop" }];
const REFUSAL = `'${OWNER_TAG}' is not a valid tag key`;
const template = resource("template", TEMPLATE.typeName, { LaunchTemplateName: "web", LaunchTemplateData: ON });
const instance = (state: object) => resource("web", INSTANCE.typeName, { Tags, ...state });
const requests = (rig: Rig) =>
  rig.sandbox
    .cloudRequests()
    .filter(({ typeName }) => typeName !== TEMPLATE.typeName)
    .map(({ operation, status }) => `${operation} ${status}`);
const tagsOf = (rig: Rig, type = INSTANCE as { typeName: string }) => propertiesOf(rig, type).map((one) => one.Tags);
const untagged = (cause: string) => expect.stringMatching(`^it has no ${OWNER_TAG} tag.*${cause}`);

async function rigWithTemplate(): Promise<Rig> {
  const rig = rigWithTypes();
  for (const schema of [INSTANCE, TEMPLATE, GROUP]) rig.sandbox.addSchema(schema);
  await rig.settle([template]);
  return rig;
}

describe("an instance that serves its tags as metadata", () => {
  it("is made without the owner tag at the first try, and is not given it later", async () => {
    const rig = await rigWithTemplate();
    expect((await rig.plan([instance(ON)]))[0]?.notes).toEqual([untagged("InstanceMetadataTags")]);
    await rig.settle([instance(ON)]);
    expect([requests(rig), notesOf(rig, "web")]).toEqual([["CREATE SUCCESS"], [untagged("InstanceMetadataTags")]]);
    await rig.settle([instance({ MetadataOptions: { InstanceMetadataTags: "disabled" } })]);
    expect([requests(rig), tagsOf(rig)]).toEqual([["CREATE SUCCESS", "UPDATE SUCCESS"], [Tags]]);
  });

  it("is made without it after EC2 refuses, where a launch template turns that on", async () => {
    const rig = await rigWithTemplate();
    for (const _ of [1, 2]) await rig.settle([instance(FROM_TEMPLATE)]);
    expect([requests(rig), tagsOf(rig), notesOf(rig, "web")]).toEqual([
      ["CREATE FAILED", "CREATE SUCCESS"],
      [Tags],
      [untagged(REFUSAL)],
    ]);
  });

  it("is made once and can be destroyed, wherever that run is killed", async () => {
    const start = await rigWithTemplate();
    for (let killAt = 0, killed = true; killed; killAt++) {
      const rig = start.fork();
      ({ killed } = await rig.apply([instance(FROM_TEMPLATE)], { killAt }));
      rig.clock.advance(HOUR);
      const abandoned = rig.fork();
      await rig.settle([instance(FROM_TEMPLATE)]);
      await abandoned.destroy();
      expect([tagsOf(rig), tagsOf(abandoned)], `killed at ${killAt}`).toEqual([[Tags], []]);
      expect(requests(rig), `killed at ${killAt}`).toEqual(["CREATE FAILED", "CREATE SUCCESS"]);
    }
  });

  it("loses the owner tag before the option is turned on", async () => {
    const rig = await rigWithTemplate();
    await rig.settle([instance({})]);
    for (const _ of [1, 2]) await rig.settle([instance(ON)]);
    expect(requests(rig)).toEqual(["CREATE SUCCESS", "UPDATE SUCCESS", "UPDATE SUCCESS"]);
    expect(propertiesOf(rig, INSTANCE)).toMatchObject([{ ...ON, Tags }]);
  });

  it("is adopted after one refused patch, which is not sent again", async () => {
    const rig = await rigWithTemplate();
    await rig.settle([instance(FROM_TEMPLATE)], { ownerTag: false });
    const annotations = { "crossplane.io/external-name": rig.record("web")?.external?.externalName };
    await rig.forget("cloudcontrol.Resource/web");
    for (const _ of [1, 2]) await rig.settle([resource("web", INSTANCE.typeName, { Tags }, { annotations })]);
    expect([requests(rig), notesOf(rig, "web")]).toEqual([["CREATE SUCCESS", "UPDATE FAILED"], [untagged(REFUSAL)]]);
  });

  it("reports a declared key that EC2 refuses, and has the owner tag once the option is dropped", async () => {
    const rig = await rigWithTemplate();
    const Tags = [{ Key: "a/b", Value: "c" }];
    expect((await rig.apply([instance({ ...FROM_TEMPLATE, Tags })])).problems).toContain("'a/b' is not a valid");
    await rig.settle([instance({ Tags })]);
    expect(tagsOf(rig)).toMatchObject([[...Tags, { Key: OWNER_TAG }]]);
  });

  it("is not passed the owner tag of its Auto Scaling group", async () => {
    const rig = await rigWithTemplate();
    await rig.settle([resource("group", GROUP.typeName, FROM_TEMPLATE)]);
    expect(tagsOf(rig, GROUP)).toMatchObject([[{ Key: OWNER_TAG, PropagateAtLaunch: false }]]);
    const passedOn = { ...FROM_TEMPLATE, Tags: [{ Key: "a/b", Value: "c", PropagateAtLaunch: true }] };
    expect((await rig.apply([resource("other", GROUP.typeName, passedOn)])).problems).toContain("'a/b' is not a valid");
  });
});

describe("any type that refuses the owner tag", () => {
  const refusal = { errorCode: "InvalidRequest", message: REFUSAL };

  it("by its schema is made without it", async () => {
    const rig = rigWithTypes();
    const items = { properties: { Key: { ...string, pattern: "^\\w+$" }, Value: string } };
    rig.sandbox.addSchema({ ...DATABASE, properties: { ...properties, Tags: { type: "array", items } } });
    for (const _ of [1, 2]) await rig.settle([database()]);
    expect([requests(rig), notesOf(rig)]).toEqual([["CREATE SUCCESS"], [untagged("schema")]]);
  });

  it("in its reply is made without it", async () => {
    const rig = rigWithTypes();
    const message = "Model validation failed (#/Tags/0/Key: failed validation constraint for keyword [pattern])";
    rig.sandbox.addFault({
      match: { action: "CreateResource" },
      effect: { error: { code: "ValidationException", message } },
    });
    for (const _ of [1, 2]) await rig.settle([database()]);
    expect([requests(rig), tagsOf(rig, DATABASE)]).toEqual([["CREATE SUCCESS"], [undefined]]);
    expect(notesOf(rig)).toEqual([untagged("Model validation failed")]);
  });

  it.each([
    ["named by the user", database(), DATABASE],
    ["named by AWS", instance({}), INSTANCE],
  ])("after making the resource keeps that one, if it is %s", async (_, manifest, type) => {
    const rig = await rigWithTemplate();
    rig.sandbox.failNextRequest({ ...refusal, halfBuilt: true });
    const onPoint = () => {
      for (const { identifier } of rig.sandbox.cloudResources(type.typeName))
        if (requests(rig).length === 1)
          rig.sandbox.editCloudResource(type.typeName, identifier, (live) => delete live.Tags);
    };
    await rig.settle([manifest], { onPoint });
    expect(requests(rig).filter((request) => request.startsWith("CREATE"))).toEqual(["CREATE FAILED"]);
    expect(propertiesOf(rig, type)).toHaveLength(1);
    expect(JSON.stringify(tagsOf(rig, type))).not.toContain(OWNER_TAG);
  });

  it("is not offered it again when the next create fails for another reason", async () => {
    const rig = rigWithTypes();
    for (const failure of [refusal, { errorCode: "ServiceInternalError" }]) rig.sandbox.failNextRequest(failure);
    await rig.settle([database()]);
    expect([requests(rig).length, tagsOf(rig, DATABASE)]).toEqual([3, [undefined]]);
  });

  it("does not take what someone else makes under its name meanwhile", async () => {
    const rig = rigWithTypes();
    for (const failure of [refusal, { errorCode: "AccessDenied" }]) rig.sandbox.failNextRequest(failure);
    await rig.apply([database()]);
    rig.clock.advance(2 * HOUR);
    await rig.settle([database({ Size: 9 })], { store: new MemoryStore("other"), ownerTag: false });
    expect((await rig.apply([database({ Size: 1 })])).problems).toContain("was not made by this stack");
    await rig.destroy();
    expect(propertiesOf(rig)).toMatchObject([{ Size: 9 }]);
  });

  it("does not take what someone else makes before the refusal is read", async () => {
    const rig = rigWithTypes();
    rig.sandbox.failNextRequest(refusal);
    for (let killAt = 0; requests(rig).length === 0; killAt++) await rig.apply([database({ Size: 1 })], { killAt });
    rig.clock.advance(MINUTE);
    await rig.settle([database({ Size: 9 })], { store: new MemoryStore("other"), ownerTag: false });
    expect((await rig.apply([database({ Size: 1 })])).problems).toMatch(/may have made.*--adopt/);
    await rig.destroy();
    expect(propertiesOf(rig)).toMatchObject([{ Size: 9 }]);
  });

  it("in a later patch loses the tag, and stays ours", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    rig.sandbox.failNextRequest(refusal);
    for (const _ of [1, 2]) await rig.settle([database({ Size: 2 })]);
    expect(propertiesOf(rig)).toMatchObject([{ Size: 2, Tags: [] }]);
  });

  it.each([
    ["AccessDenied", `not authorized to perform TagResource with invalid key ${OWNER_TAG}`],
    ["InvalidRequest", "Invalid stage name"],
  ])("is not what %s: %s means", async (errorCode, message) => {
    const rig = rigWithTypes();
    rig.sandbox.failNextRequest({ errorCode, message });
    await rig.apply([database()]);
    await rig.settle([database()], { retryNow: true });
    expect(tagsOf(rig, DATABASE)).toMatchObject([[{ Key: OWNER_TAG }]]);
  });
});
