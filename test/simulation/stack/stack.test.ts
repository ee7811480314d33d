import { describe, expect, it } from "vitest";
import { bundleSimulation } from "../bundle.mjs";
import { describeSuite, simulate } from "../describe-suite.ts";
import { attempt } from "../search.ts";
import { summaryOf } from "../totals.ts";
import { CEILINGS } from "./excuses.ts";
import { PLANTS } from "./plants.ts";
import regressions from "./regressions.json" with { type: "json" };
import { scenarioOf } from "./scenario.ts";
import suite from "./suite.ts";

describeSuite("stack", suite, { seeds: 60, regressions, plants: PLANTS, page: "explanation/simulation/stack.md" });

describe("the simulation", () => {
  it("answers a stale read with an earlier reply, and a late server fault with a 503", async () => {
    for (const [seed, fault] of [
      [11, "stale"],
      [37, "stale"],
      [14, "fail-after"],
    ] as const) {
      const { history: play } = await attempt(suite, scenarioOf(seed));
      expect(play.rig.struck.get(fault)).toBeGreaterThan(0);
      expect(play.story.filter(({ text }) => text.includes("ERR_"))).toEqual([]);
    }
  });

  it("fails a run in which more is excused than a ceiling allows", () => {
    const passes = (stops: number) =>
      summaryOf(
        suite,
        new Map([
          ["slots", 100],
          ["an untagged create was never confirmed", stops],
        ]),
        60,
      ).isWithinCeilings;
    const ceiling = CEILINGS["stopped for a person"];
    expect([passes(ceiling), passes(ceiling + 1)]).toEqual([true, false]);
  });

  it("replays a seed call for call in another process", async () => {
    const bundle = await bundleSimulation("stack", "replay");
    const replay = async (seed: number) => (await simulate(bundle, "--replay", seed, "--reads")).stdout;
    for (const seed of [4, 43]) {
      const first = await replay(seed);
      expect([first.split("\n").length > 100, await replay(seed)]).toEqual([true, first]);
    }
  });

  it("shrinks a planted fault to one round with no fault in it", async () => {
    const { from, edits } = PLANTS[0];
    const { stdout } = await simulate(await bundleSimulation("stack", "shrunk", edits), "--replay", from);
    const [scenario, verdict] = [JSON.parse(stdout.split("\n")[0]), stdout.trim().split("\n").at(-1)];
    expect(scenarioOf(from).rounds.length).toBeGreaterThan(1);
    expect([scenario.rounds.length, scenario.rounds[0].faults, verdict]).toEqual([
      1,
      [],
      expect.stringContaining("fails. quiet"),
    ]);
  });
});
