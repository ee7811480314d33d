import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { bundleSimulation, ENVIRONMENT } from "./bundle.mjs";
import { ALLOWANCES, CEILINGS, ENDINGS } from "./excuses.ts";
import { PLANTS } from "./plants.ts";
import REGRESSIONS from "./regressions.json" with { type: "json" };
import { scenarioOf } from "./scenario.ts";
import { attempt } from "./search.ts";
import { summaryOf } from "./totals.ts";

const simulate = (bundle: string, ...args: (string | number)[]) =>
  promisify(execFile)(process.execPath, [bundle, ...args.map(String)], { env: ENVIRONMENT }).catch((failed) => failed);

describe("the simulation", () => {
  it("keeps every promise from the first 60 seeds", async () => {
    const { code, stdout } = await simulate(await bundleSimulation("fixed"), 60, "--workers", 1);
    expect([code, stdout]).toEqual([undefined, expect.stringContaining("60 of 60 seeds were played, and 0 failed.")]);
  });

  it.for(Object.entries(REGRESSIONS))("%s", async ([, scenario]) => {
    expect((await attempt(scenario)).error).toBeUndefined();
  });

  it("answers a stale read with an earlier reply, and a late server fault with a 503", async () => {
    for (const [seed, fault] of [
      [11, "stale"],
      [37, "stale"],
      [14, "fail-after"],
    ] as const) {
      const { play } = await attempt(scenarioOf(seed));
      expect(play.rig.struck.get(fault)).toBeGreaterThan(0);
      expect(play.story.filter(({ text }) => text.includes("ERR_"))).toEqual([]);
    }
  });

  it("names every excuse and each ceiling in its page", () => {
    const page = readFileSync(new URL("../../docs/explanation/simulation.md", import.meta.url), "utf8");
    const names = [...Object.values(ENDINGS).flat(), ...ALLOWANCES, ...Object.values(CEILINGS).map((one) => `${one}%`)];
    expect(names.filter((name) => !page.includes(name))).toEqual([]);
  });

  it("fails a run in which more is excused than a ceiling allows", () => {
    const passes = (stops: number) =>
      summaryOf(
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
    const bundle = await bundleSimulation("replay");
    const replay = async (seed: number) => (await simulate(bundle, "--replay", seed, "--reads")).stdout;
    for (const seed of [4, 43]) {
      const first = await replay(seed);
      expect([first.split("\n").length > 100, await replay(seed)]).toEqual([true, first]);
    }
  });
});

describe("a planted fault", () => {
  it.for(PLANTS)("is caught: $fault", async ({ fault, breaks, from, edits }) => {
    const bundle = await bundleSimulation(fault.replace(/\W/g, "-"), edits);
    const { code, stdout } = await simulate(bundle, 400, "--from", from, "--workers", 1, "--max-failures", 1);
    expect([code, stdout]).toEqual([1, expect.stringMatching(new RegExp(`^Seed \\d+ fails. ${breaks}: `))]);
  });

  it("is shrunk to one round with no fault in it", async () => {
    const { from, edits } = PLANTS[0];
    const { stdout } = await simulate(await bundleSimulation("shrunk", edits), "--replay", from);
    const [scenario, verdict] = [JSON.parse(stdout.split("\n")[0]), stdout.trim().split("\n").at(-1)];
    expect(scenarioOf(from).rounds.length).toBeGreaterThan(1);
    expect([scenario.rounds.length, scenario.rounds[0].faults, verdict]).toEqual([
      1,
      [],
      expect.stringContaining("fails. quiet"),
    ]);
  });
});
