import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import { DATABASE, database } from "../support/cloud-control.ts";
import { allowingAllBut, withPermissions } from "../support/least-privilege.ts";
import { type Manifests, Rig } from "../support/rig.ts";

const WITHHOLDING = allowingAllBut("data:ListTags");
const KEPT = { spec: { deletionPolicy: "Orphan" } };
const tagged = [database({ Tags: [{ Key: "team", Value: "a" }] })];

function rigWith(policies?: object[]) {
  const rig = new Rig({ policies });
  rig.sandbox.addSchema(withPermissions(DATABASE));
  return rig;
}

const notesOf = async (rig: Rig, manifests: Manifests) => (await rig.plan(manifests)).flatMap(({ notes }) => notes);
const NAMED = expect.stringContaining("allow data:ListTags");

describe("where reads withhold tags for want of a permission", () => {
  it("a create is not followed by a patch, and plan and status name the permission until it is allowed", async () => {
    const rig = rigWith(WITHHOLDING);
    expect((await rig.settle(tagged)).writes).toEqual(["CreateResource"]);
    expect(await notesOf(rig, tagged)).toContainEqual(NAMED);
    expect(rig.record("db")?.status.notes).toContainEqual(NAMED);
    rig.sandbox.setPolicies(undefined);
    expect([(await rig.settle(tagged)).writes, await notesOf(rig, tagged)]).toEqual([[], []]);
  });

  it("the patches that add a tag stop for good, and status names the permission", async () => {
    const rig = rigWith(WITHHOLDING);
    await rig.settle([database()], { ownerTag: false });
    const { writes } = await rig.apply(tagged, { ownerTag: false });
    expect(writes.length).toBeOneOf([1, 2, 3]);
    expect(rig.record("db")?.status.notes).toContainEqual(NAMED);
    rig.clock.advance(DAY);
    expect((await rig.apply(tagged, { ownerTag: false })).writes).toEqual([]);
  });

  it("a resource whose owner tag no longer shows is left alone, and the plan names the permission", async () => {
    const rig = rigWith();
    await rig.settle(tagged);
    rig.sandbox.setPolicies(WITHHOLDING);
    expect(await rig.apply(tagged)).toMatchObject({ writes: [], settled: false });
    expect(rig.condition("Synced", "db")?.status).toBe("False");
    expect(await notesOf(rig, tagged)).toContainEqual(NAMED);
    rig.sandbox.setPolicies(undefined);
    expect((await rig.settle(tagged)).writes).toEqual([]);
  });

  it.for(["destroy", "a new name"])("%s keeps the record, and deletes it once tags show again", async (what) => {
    const rig = rigWith();
    await rig.settle(tagged);
    const run = () =>
      what === "destroy" ? rig.destroy() : rig.apply([database({ Name: "other" })], { allowDestroy: "*" });
    rig.sandbox.setPolicies(WITHHOLDING);
    expect(await run()).toMatchObject({ writes: [], settled: false, problems: NAMED });
    expect(rig.record("db")?.external?.externalName).toBe("shop");
    rig.sandbox.setPolicies(undefined);
    expect(await run()).toMatchObject({ writes: expect.arrayContaining(["DeleteResource"]), settled: true });
  });

  it("destroy keeps the record of a create whose reply was lost", async () => {
    const rig = rigWith(WITHHOLDING);
    const stop = new AbortController();
    rig.sandbox.addFault({ match: { action: "CreateResource" }, effect: "lose-reply" });
    await rig.apply(tagged, { stop, onEvent: ({ type }) => type === "wrote" && stop.abort() });
    expect(await rig.destroy()).toMatchObject({ writes: [], settled: false, problems: NAMED });
    rig.sandbox.setPolicies(undefined);
    expect((await rig.destroy()).writes).toEqual(["DeleteResource"]);
  });

  it("destroy drops the record of a resource that is to be kept", async () => {
    const rig = rigWith();
    await rig.settle([database({}, KEPT)]);
    rig.sandbox.setPolicies(WITHHOLDING);
    expect([(await rig.destroy()).writes, rig.record("db")]).toEqual([[], undefined]);
  });
});
