import { paginateListResources } from "@aws-sdk/client-cloudcontrol";
import { describe, expect, it } from "vitest";
import {
  CloudHarness,
  failed,
  HANDLERS,
  pointers,
  SUCCESS,
  set,
  string,
  WIDGET,
  WIDGET_SCHEMA,
} from "./cloud-harness.ts";
import { expectRefusal, INVALID } from "./harness.ts";

const FULL = {
  Name: "a",
  Zones: ["x", "y"],
  Steps: ["1", "2"],
  Rules: [{ Port: 80, Key: "k" }],
  Password: "p",
  Seed: "s",
};
const Arn = "arn:aws:shop:us-east-1:123456789012:widget/a";

async function withWidget(): Promise<CloudHarness> {
  const harness = new CloudHarness();
  await harness.widgets.created(FULL);
  return harness;
}

describe("a modelled resource", () => {
  it("reads with defaults and generated values, reordered, and without write-only values", async () => {
    const { widgets, sandbox } = await withWidget();
    expect(await widgets.read("a")).toEqual({
      Name: "a",
      Arn,
      Zones: ["y", "x"],
      Steps: ["1", "2"],
      Rules: [{ Port: 80, Protocol: "tcp" }],
      Size: 1,
    });
    expect(sandbox.cloudResources(WIDGET)[0]?.properties).toEqual({ ...FULL, Arn });
  });

  it.for([
    { model: { Colour: "red" }, problem: "#: extraneous key [Colour] is not permitted" },
    { model: { Rules: [{ Port: "80" }] }, problem: "#/Rules/0/Port: expected type: Integer, found: String" },
    { model: [], problem: "#: DesiredState is not a JSON object" },
  ])("is refused at once for $problem", async ({ model, problem }) => {
    const { widgets, sandbox } = new CloudHarness();
    await expectRefusal(widgets.start(model), INVALID, `Model validation failed (${problem})`);
    expect(sandbox.cloudRequests()).toEqual([]);
  });

  it("is made again by a second request when its identifier is generated", async () => {
    const harness = new CloudHarness();
    harness.redefine({
      properties: { Id: string, Name: string },
      primaryIdentifier: pointers("Id"),
      readOnlyProperties: pointers("Id"),
    });
    const first = await harness.widgets.created({ Name: "a" });
    expect(first).toMatch(/^widget-[0-9a-f]{17}$/);
    expect(await harness.widgets.created({ Name: "a" })).not.toBe(first);
  });

  it("collides by name when its identifier is an ARN", async () => {
    const harness = new CloudHarness();
    harness.redefine({ primaryIdentifier: pointers("Arn") });
    await harness.widgets.created({ Name: "a" });
    expect(await harness.widgets.create({ Name: "a" })).toMatchObject({ ...failed("AlreadyExists"), Identifier: Arn });
  });

  it("takes a compound identifier joined or as JSON, but not in part", async () => {
    const harness = new CloudHarness();
    const { widgets } = harness;
    harness.redefine({ primaryIdentifier: pointers("Name", "Size") });
    expect(await widgets.created({ Size: 2, Name: "a" })).toBe("a|2");
    expect(await widgets.read('{"Size":2,"Name":"a"}')).toEqual(await widgets.read("a|2"));
    for (const part of ["a", "a|", '{"Name":"a"}'])
      await expectRefusal(widgets.read(part), INVALID, "is not valid for identifier");
  });

  it("is listed a page at a time, by its identifier alone", async () => {
    const { widgets, api } = new CloudHarness();
    for (const Name of ["c", "a", "b"]) await widgets.created({ Name, Size: 2 });
    const pages = [];
    for await (const page of paginateListResources({ client: api, pageSize: 2 }, { TypeName: WIDGET })) {
      pages.push(page.ResourceDescriptions?.map(({ Properties }) => Properties));
    }
    expect(pages).toEqual([['{"Name":"a"}', '{"Name":"b"}'], ['{"Name":"c"}']]);
  });

  it("is listed only with the input that its schema asks for", async () => {
    const harness = new CloudHarness();
    harness.redefine({ handlers: { ...HANDLERS, list: { handlerSchema: { required: ["Size"] } } } });
    await harness.widgets.created({ Name: "a", Size: 2 });
    await harness.widgets.created({ Name: "b", Size: 3 });
    await expectRefusal(harness.widgets.list(), "InvalidRequestException", "Required property: [Size]");
    expect(await harness.widgets.list({ Size: 3 })).toEqual(["b"]);
  });
});

describe("a patch", () => {
  it("applies to what is there now", async () => {
    const { widgets, sandbox } = await withWidget();
    sandbox.editCloudResource(WIDGET, "a", (properties) => Object.assign(properties, { Steps: ["other"] }));
    expect(
      await widgets.update("a", set("/Steps/-", "last"), { op: "replace", path: "/Size", value: 5 }),
    ).toMatchObject(SUCCESS);
    expect(await widgets.read("a")).toMatchObject({ Steps: ["other", "last"], Size: 5, Arn });
  });

  it("drops the write-only values that it does not add again, except those that are create-only", async () => {
    const { widgets, sandbox } = await withWidget();
    await widgets.update("a", set("/Password", "new"));
    expect(sandbox.cloudResources()[0]?.properties).toEqual({ ...FULL, Arn, Password: "new", Rules: [{ Port: 80 }] });
    await widgets.update("a", set("/Size", 2));
    expect(sandbox.cloudResources()[0]?.properties).not.toHaveProperty("Password");
  });

  it("must add a required write-only value again", async () => {
    const harness = await withWidget();
    harness.redefine({ required: ["Password"] });
    await expectRefusal(
      harness.widgets.update("a", set("/Size", 2)),
      INVALID,
      "(#: required key [Password] not found)",
    );
    expect(await harness.widgets.update("a", set("/Size", 2), set("/Password", "p"))).toMatchObject(SUCCESS);
  });

  it("cannot pass if a required value is both write-only and create-only", async () => {
    const harness = await withWidget();
    const { widgets } = harness;
    harness.redefine({ required: ["Seed"] });
    await expectRefusal(widgets.update("a", set("/Size", 2)), INVALID, "(#: required key [Seed] not found)");
    await expectRefusal(widgets.update("a", set("/Seed", "s")), "NotUpdatableException", "createOnlyProperties");
  });

  it("may repeat a create-only value, in any order that means the same", async () => {
    const { widgets } = await withWidget();
    expect(await widgets.update("a", set("/Name", "a"), set("/Zones", ["x", "y"]))).toMatchObject(SUCCESS);
  });

  it.for([
    [{ op: "merge", path: "/Size" }, INVALID, "Invalid patch document"],
    [{ op: "add", path: "/Size" }, INVALID, "Invalid patch document"],
    [{ op: "replace", path: "/Steps/7", value: "x" }, INVALID, "path that does not exist"],
    [set("/__proto__/x", 1), INVALID, "Invalid patch update"],
    [set("/Size", "big"), INVALID, "Model validation failed"],
    [set("/Arn", Arn), INVALID, "Invalid patch update: readOnlyProperties [/properties/Arn]"],
    [{ op: "replace", path: "/Password", value: "x" }, INVALID, "can only be updated using 'add' operation"],
    [{ op: "remove", path: "/Rules/0/Key" }, INVALID, "can only be updated using 'add' operation"],
    [set("/Zones/-", "z"), "NotUpdatableException", "Invalid patch update: createOnlyProperties [/properties/Zones]"],
    [set("/Seed", "s"), "NotUpdatableException", "Invalid patch update: createOnlyProperties [/properties/Seed]"],
  ] as const)("is refused at once for %j", async ([operation, code, fragment]) => {
    const { widgets, sandbox } = await withWidget();
    await expectRefusal(widgets.update("a", operation), code, fragment);
    expect(sandbox.cloudRequests()).toHaveLength(1);
  });
});

describe("a type", () => {
  it("is described with its schema intact", async () => {
    const harness = new CloudHarness();
    const description = 'a <b> & "c" &amp; é';
    harness.redefine({ description });
    const { Schema = "", ProvisioningType, Arn } = await harness.describeType(WIDGET);
    expect(JSON.parse(Schema)).toEqual({ ...WIDGET_SCHEMA, description });
    expect(ProvisioningType).toBe("FULLY_MUTABLE");
    expect((await harness.registry.describeType({ Arn })).TypeName).toBe(WIDGET);
  });

  it("refuses the actions that it has no handler for", async () => {
    const harness = await withWidget();
    harness.redefine({ handlers: { create: {}, read: {}, delete: {} } });
    expect((await harness.describeType(WIDGET)).ProvisioningType).toBe("IMMUTABLE");
    await expectRefusal(harness.widgets.update("a"), "UnsupportedActionException", "does not support UPDATE action");
    await expectRefusal(harness.widgets.list(), "UnsupportedActionException", "does not support LIST action");
    harness.redefine({ handlers: undefined });
    expect((await harness.describeType(WIDGET)).ProvisioningType).toBe("NON_PROVISIONABLE");
    await expectRefusal(harness.widgets.start({}), "UnsupportedActionException", "does not support CREATE action");
  });
});
