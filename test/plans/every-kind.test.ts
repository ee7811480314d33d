import { describe, expect, it } from "vitest";
import { SAMPLES } from "../conformance/samples.ts";
import { FROM_LATEST, pointedAt, running, service } from "../support/restores.ts";
import { Rig } from "../support/rig.ts";
import { save } from "./saved.ts";

describe("a saved plan, with the approvals that it printed,", () => {
  it.for(SAMPLES)("applies each version of $name, goes on after a kill, and then does nothing", async (sample) => {
    const rig = new Rig();
    for (const schema of sample.schemas ?? []) rig.sandbox.addSchema(schema);
    for (const manifests of [...sample.versions, []]) {
      const saved = await save(rig, manifests, { prune: true, ...sample.options, allowDestroy: undefined });
      const calls = saved.plans.flatMap((plan) => plan.calls);
      let writes = 0;
      const killed = await saved.apply(manifests, { killAfter: ({ write }) => write && ++writes > calls.length / 2 });
      const resumed = await saved.apply();
      expect([resumed.problems, resumed.settled]).toEqual(["", true]);
      expect(new Set([...killed.writes, ...resumed.writes])).toEqual(new Set(calls));
      expect(await saved.apply()).toMatchObject({ settled: true, writes: [] });
    }
  });

  it("switches a table and its dependents to a restored copy, and back", async () => {
    const rig = await running(service());
    for (const manifests of [service(FROM_LATEST, pointedAt("copy")), service()]) {
      const saved = await save(rig, manifests);
      const run = await saved.apply();
      expect([run.problems, run.writes.toSorted()]).toEqual(["", saved.plans.flatMap(({ calls }) => calls).sort()]);
    }
  });
});
