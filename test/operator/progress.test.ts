import { describe, expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { isStalled } from "../../src/operator/status/progress.ts";
import { table } from "../support/cli.ts";
import { Rig } from "../support/rig.ts";

function refusing(code: string, status: number) {
  const rig = new Rig();
  const effect = { error: { code, message: "No.", status } };
  rig.sandbox.addFault({ match: { action: "CreateTable" }, effect, times: Number.POSITIVE_INFINITY });
  return { rig, record: () => rig.record() ?? expect.unreachable("there is no record") };
}

describe("an object is stalled", () => {
  it("by a transient failure only once that has lasted", async () => {
    const { rig, record } = refusing("InternalServerError", 500);
    await rig.watch([table("orders")], async () => {
      await rig.clock.sleep(5 * MINUTE);
      expect([rig.condition("Synced")?.reason, isStalled(record())]).toEqual(["ReconcileError", false]);
      await rig.clock.sleep(HOUR);
      expect(isStalled(record())).toBe(true);
    });
  });

  it("by a permanent failure at once, but not by that of an earlier spec", async () => {
    const { rig, record } = refusing("ValidationException", 400);
    await rig.apply([table("orders")]);
    expect(isStalled(record())).toBe(true);
    expect(isStalled({ ...record(), generation: record().generation + 1 })).toBe(false);
  });
});
