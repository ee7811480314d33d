import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { bundleSimulation, ENVIRONMENT } from "./bundle.mjs";
import { PLANTS } from "./plants.ts";
import { attempt, scenarioOf, transcriptOf } from "./search.ts";

const SEEDS = Array.from({ length: 60 }, (_, at) => at + 1);

const simulate = (bundle: string, ...args: (string | number)[]) =>
  promisify(execFile)(process.execPath, [bundle, ...args.map(String)], { env: ENVIRONMENT }).catch((failed) => failed);

describe("the simulation", () => {
  it.for(SEEDS)("keeps every promise from seed %i", async (seed) => {
    const { error } = await attempt(scenarioOf(seed));
    expect(error?.message, `npm run simulate -- --replay ${seed}`).toBeUndefined();
  });

  it("replays a seed call for call in another process", async () => {
    const bundle = await bundleSimulation("replay");
    for (const seed of [2, 6, 43]) {
      const { play } = await attempt(scenarioOf(seed));
      const { stdout } = await simulate(bundle, "--replay", seed, "--reads");
      expect(stdout.split("\n").slice(1, -2)).toEqual(transcriptOf(play, true));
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
