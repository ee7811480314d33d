import { beforeAll, describe, expect, it } from "vitest";
import { HOUR } from "../../src/model/clock.ts";
import { organization, under, unit } from "../support/organizations.ts";
import { Rig } from "../support/rig.ts";

const PARENTS = [organization(), unit("a"), unit("b")];
const idIn = (rig: Rig) => rig.record("team")?.external?.externalName ?? "";

describe("a unit whose old parent is put back before the old unit has gone", () => {
  let moved: Rig;
  let oldId: string;
  beforeAll(async () => {
    moved = new Rig();
    await moved.settle([...PARENTS, unit("team", under("a"))], { adopt: "*" });
    oldId = idIn(moved);
    moved.sandbox.addFault({
      match: { action: "DeleteOrganizationalUnit" },
      effect: { error: { code: "AccessDeniedException", message: "not authorized" } },
    });
    await moved.apply([...PARENTS, unit("team", under("b"))], { allowDestroy: "*" });
    moved.clock.advance(HOUR);
  });

  it("is the old unit again", async () => {
    const rig = moved.fork();
    expect(idIn(rig)).not.toBe(oldId);
    const run = await rig.settle([...PARENTS, unit("team", under("a"))], { allowDestroy: "*" });
    expect([run.writes, idIn(rig)]).toEqual([["DeleteOrganizationalUnit"], oldId]);
  });

  it("stays the new unit if its external name says so", async () => {
    const rig = moved.fork();
    const annotations = { "crossplane.io/external-name": idIn(moved) };
    const run = await rig.apply([...PARENTS, unit("team", under("a"), { annotations })]);
    expect([run.writes, idIn(rig)]).toEqual([[], idIn(moved)]);
  });
});
