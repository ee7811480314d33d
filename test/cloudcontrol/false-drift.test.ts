import { describe, expect, it } from "vitest";
import { HOUR } from "../../src/model/clock.ts";
import { DATABASE, database, propertiesOf, rigWithTypes } from "../support/cloud-control.ts";
import { notesOf } from "../support/cloud-records.ts";
import type { Rig, RunOptions } from "../support/rig.ts";

const ALL = { allowDestroy: "*", adopt: "db" };
const Tags = [{ Key: "team", Value: "shop" }];
const operations = (rig: Rig) => rig.sandbox.cloudRequests().map(({ operation }) => operation);
const edit = (rig: Rig, change: (live: Record<string, unknown>) => unknown) =>
  rig.sandbox.editCloudResource(DATABASE.typeName, "shop", change);

/** As a handler would that stores a code in place of the text that it is given. No rule could know this. */
function encoding(rig: Rig, name: string): RunOptions {
  const encode = (live: Record<string, unknown>) => {
    if (!String(live[name]).startsWith("#")) live[name] = `#${Buffer.from(String(live[name])).toString("hex")}`;
  };
  return { ...ALL, onPoint: () => void (propertiesOf(rig).length > 0 && edit(rig, encode)) };
}

/** Someone else has made it, from the same properties. */
async function withExisting(state: object, schema: object = DATABASE): Promise<Rig> {
  const rig = rigWithTypes();
  rig.sandbox.addSchema(schema);
  await rig.settle([database(state)], { ownerTag: false });
  await rig.forget("cloudcontrol.Resource/db");
  return rig;
}

async function applyForHours(rig: Rig, state: object, options: RunOptions) {
  for (const _ of [1, 2, 3]) {
    await rig.apply([database(state)], { ownerTag: false, ...options });
    rig.clock.advance(HOUR);
  }
  return rig.apply([database(state)], { ownerTag: false, ...options });
}

describe.each([
  ["created", async () => rigWithTypes()],
  ["adopted", withExisting],
])("a value that a handler rewrites, in a resource that was %s", (origin, prepare) => {
  it("is patched once if it is updatable, and then named", async () => {
    const rig = await prepare({ Storage: "gp3" });
    const { problems } = await applyForHours(rig, { Storage: "gp3" }, encoding(rig, "Storage"));
    expect([operations(rig), problems]).toEqual([["CREATE", "UPDATE"], expect.stringContaining("Storage did not")]);
  });

  it("does not keep real drift from being corrected, nor an edit or a retry from being sent", async () => {
    const state = { Storage: "gp3", Size: 1 };
    const rig = await prepare(state);
    const options = { ...encoding(rig, "Storage"), ownerTag: false };
    await rig.apply([database(state)], options);
    for (const Size of [2, 3, 4, 5]) {
      edit(rig, (live) => Object.assign(live, { Size }));
      expect((await rig.apply([database(state)], options)).writes).toEqual(["UpdateResource"]);
      expect(propertiesOf(rig)[0]?.Size).toBe(1);
    }
    expect((await rig.apply([database(state)], { ...options, retryNow: true })).writes).toEqual(["UpdateResource"]);
    expect((await rig.apply([database({ ...state, Storage: "io2" })], options)).writes).toEqual(["UpdateResource"]);
  });

  it("causes no write if it is create-only, until the manifest's value is edited", async () => {
    const rig = await prepare({});
    const { problems } = await applyForHours(rig, {}, encoding(rig, "Engine"));
    expect(operations(rig)).toEqual(["CREATE"]);
    expect(origin === "created" ? notesOf(rig).join() : problems).toContain("Engine");
    await applyForHours(rig, { Size: 2 }, encoding(rig, "Engine"));
    await applyForHours(rig, { Size: 2, Engine: "mysql" }, encoding(rig, "Engine"));
    expect(operations(rig)).toEqual(["CREATE", "UPDATE", "DELETE", "CREATE"]);
  });
});

describe("a create-only value that differs with no edit", () => {
  it("causes no replacement if it read back as declared at first", async () => {
    const rig = rigWithTypes();
    await rig.settle([database()]);
    const { problems } = await applyForHours(rig, {}, encoding(rig, "Engine"));
    expect([operations(rig), problems]).toEqual([["CREATE"], expect.stringMatching(/Engine.*Declare the value/)]);
    await rig.settle([database({ Engine: propertiesOf(rig)[0]?.Engine })]);
  });

  it("causes none in an adopted resource whose type has no update", async () => {
    const rig = await withExisting(
      { Storage: "gp3" },
      { ...DATABASE, handlers: { ...DATABASE.handlers, update: undefined } },
    );
    const { problems } = await applyForHours(rig, { Storage: "gp3" }, encoding(rig, "Storage"));
    expect([operations(rig), problems]).toEqual([["CREATE"], expect.stringContaining("Storage")]);
  });
});

it("corrects a value that someone changes back while evenkeel is down after its patch", async () => {
  const start = rigWithTypes();
  await start.settle([database({ Size: 1 })]);
  for (let killAt = 0, killed = true; killed; killAt++) {
    const rig = start.fork();
    ({ killed } = await rig.apply([database({ Size: 2 })], { killAt }));
    rig.clock.advance(HOUR);
    edit(rig, (live) => Object.assign(live, { Size: 1 }));
    await rig.settle([database({ Size: 2 })]);
    expect(propertiesOf(rig)[0]?.Size, `killed at ${killAt}`).toBe(2);
  }
});

it.each([
  ["IMMUTABLE", "MUTABLE"],
  ["10.0.0.0/8", "0.0.0.0/8"],
  ["TLSv1.2_2021", "TLSv1"],
  ["arn:aws:iam::123456789012:role/app", "arn:aws:iam::123456789012:role/app-admin"],
])("does not report %s as applied while someone keeps it at %s", async (Storage, kept) => {
  const rig = rigWithTypes();
  await rig.settle([database({ Storage })]);
  const onPoint = () => edit(rig, (live) => Object.assign(live, { Storage: kept }));
  onPoint();
  const { problems } = await rig.apply([database({ Storage })], { ...ALL, onPoint });
  expect([operations(rig), problems]).toEqual([["CREATE", "UPDATE"], expect.stringContaining("Storage did not")]);
});

describe("an updatable value that reads hide", () => {
  it.each([
    ["by leaving it out", undefined],
    ["behind a mask", "****"],
  ])("%s is patched once after an adoption, and once for each edit", async (_, Storage) => {
    const rig = await withExisting({ Storage: "gp3" });
    const hiding = { ...ALL, onPoint: () => edit(rig, (live) => Object.assign(live, { Storage })) };
    for (const value of ["gp3", "io2"])
      expect((await applyForHours(rig, { Storage: value }, hiding)).settled).toBe(true);
    expect(operations(rig)).toEqual(["CREATE", "UPDATE", "UPDATE"]);
    expect(notesOf(rig)).toEqual([expect.stringContaining("unverified: Storage")]);
  });
});

describe("tags that reads withhold", () => {
  const handlers = { ...DATABASE.handlers, read: { permissions: ["data:GetDatabase", "data:ListTags"] } };
  const SUGGESTION = /reads show no tags.*data:ListTags/;

  it.each([
    ["leaving them out", undefined],
    ["an empty list", []],
  ])("by %s are patched once, and the permission is suggested", async (_, shown) => {
    const rig = await withExisting({ Tags }, { ...DATABASE, handlers });
    const onPoint = () => edit(rig, (live) => Object.assign(live, { Tags: shown }));
    await applyForHours(rig, { Tags }, { ...ALL, onPoint, ownerTag: true });
    expect(operations(rig)).toEqual(["CREATE", "UPDATE"]);
    expect(notesOf(rig).join()).toMatch(SUGGESTION);
  });

  it.each([
    ["from the start", 0],
    ["after they have shown", 1],
  ])("%s cause no patch, and the permission is suggested", async (_, runsBefore) => {
    const rig = rigWithTypes();
    rig.sandbox.addSchema({ ...DATABASE, handlers });
    if (runsBefore > 0) await rig.settle([database({ Tags })]);
    rig.sandbox.makeUnreadable(`${DATABASE.typeName}/Tags`);
    await applyForHours(rig, { Tags }, { ownerTag: true });
    expect(operations(rig)).toEqual(["CREATE"]);
    expect(notesOf(rig).join()).toMatch(SUGGESTION);
  });
});

describe("a value that the schema refuses and AWS holds", () => {
  const Storage = { type: "string", enum: ["gp2"] };
  const { Size: _, ...older } = DATABASE.properties;

  it("is adopted with a note, and an error in any other value is still refused", async () => {
    const state = { Storage: "gp3", Size: 1 };
    const rig = rigWithTypes();
    await rig.settle([database(state)]);
    await rig.forget("cloudcontrol.Resource/db");
    rig.sandbox.addSchema({ ...DATABASE, properties: { ...older, Storage } });
    await rig.settle([database(state)], { ...ALL, ownerTag: false });
    expect(notesOf(rig)).toEqual([expect.stringMatching(/schema.*AWS already has them: Size, Storage$/)]);
    for (const fault of [{ Storage: "gp4" }, { Size: 2 }, { Publik: false }, { Arn: "a" }]) {
      const { problems, writes } = await rig.apply([database({ ...state, ...fault })], { ...ALL, ownerTag: false });
      expect([problems, writes]).toEqual([expect.stringContaining(`desiredState.${Object.keys(fault)}`), []]);
    }
  });
});
