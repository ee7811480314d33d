import { describe, expect, it } from "vitest";
import { forget } from "../../src/engine/edit-records.ts";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { outsiderCalls } from "../simulation/small/outsider.ts";
import { DATABASE, propertiesOf, resource } from "../support/cloud-control.ts";
import { Rig } from "../support/rig.ts";

const naming = (name: string, Name: string) => resource(name, DATABASE.typeName, { Name, Engine: "pg" });
const PRUNE = { prune: true, allowDestroy: "*" };
const POINTED = [naming("a", "second")];

const namesIn = (rig: Rig) => propertiesOf(rig).map(({ Name }) => Name);
const holdings = (rig: Rig) => ["a", "b"].map((name) => rig.record(name)?.external?.externalName);

async function withTwo() {
  const rig = new Rig();
  rig.sandbox.addSchema(DATABASE);
  await rig.settle([naming("a", "first"), naming("b", "second")]);
  rig.clock.advance(HOUR);
  return rig;
}

function deleteFirst({ sandbox, clock }: Rig) {
  outsiderCalls(sandbox, "cloudcontrolapi", "DeleteResource", { TypeName: DATABASE.typeName, Identifier: "first" });
  clock.advance(HOUR);
}

describe("a manifest that holds one resource, and is pointed at that of a removed record,", () => {
  it("keeps that record, and takes it over once its own is forgotten", async () => {
    const rig = await withTwo();
    const { writes, problems } = await rig.apply(POINTED, PRUNE);
    expect([writes, holdings(rig)]).toEqual([[], ["first", "second"]]);
    expect(problems).toContain("second, which cloudcontrol.Resource/b holds");
    await forget(rig.store, ["cloudcontrol.Resource/a"]);
    expect((await rig.settle(POINTED, PRUNE)).writes).toEqual([]);
    expect(holdings(rig)).toEqual(["second", undefined]);
  });

  it("lets that resource be pruned once the name is put back", async () => {
    const rig = await withTwo();
    await rig.apply(POINTED, PRUNE);
    await rig.settle([naming("a", "first")], PRUNE);
    expect(namesIn(rig)).toEqual(["first"]);
  });

  it("takes it over at the next run, if its own has been deleted", async () => {
    const rig = await withTwo();
    deleteFirst(rig);
    const first = await rig.apply(POINTED, PRUNE);
    expect(first.problems).toContain("name the resource that cloudcontrol.Resource/b holds");
    const second = await rig.settle(POINTED, PRUNE);
    expect([first.writes, second.writes, holdings(rig)]).toEqual([[], [], ["second", undefined]]);
  });

  it("takes it over within one watch, if its own has been deleted", async () => {
    const rig = await withTwo();
    deleteFirst(rig);
    await rig.watch(POINTED, () => rig.clock.sleep(MINUTE), { prune: true });
    expect([holdings(rig), namesIn(rig)]).toEqual([["second", undefined], ["second"]]);
  });
});
