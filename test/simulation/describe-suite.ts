import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { bundleSimulation, ENVIRONMENT } from "./bundle.mjs";
import { attempt } from "./search.ts";
import type { Plant, Suite } from "./suite.ts";

interface Checks<Scenario> {
  /** How many seeds CI plays. */
  seeds: number;
  /** The shrunk scenarios of seeds that once failed, by the behaviour that each shows. */
  regressions: Record<string, Scenario>;
  plants: readonly Plant[];
  /** The page below `docs` that names the suite's excuses. */
  page: string;
}

export const simulate = (bundle: string, ...args: (string | number)[]) =>
  promisify(execFile)(process.execPath, [bundle, ...args.map(String)], { env: ENVIRONMENT }).catch((failed) => failed);

/** The tests that every suite has. `name` is its folder. */
export function describeSuite<Scenario>(name: string, suite: Suite<Scenario>, checks: Checks<Scenario>) {
  const { seeds, regressions, plants, page } = checks;

  describe(`the simulation's ${name} suite`, () => {
    it(`keeps every promise from the first ${seeds} seeds`, async () => {
      const { code, stdout } = await simulate(await bundleSimulation(name, "fixed"), seeds, "--workers", 1);
      const verdict = `${seeds} of ${seeds} seeds were played, and 0 failed.`;
      expect([code, stdout]).toEqual([undefined, expect.stringContaining(verdict)]);
    });

    it.for(Object.entries(regressions))("%s", async ([, scenario]) => {
      expect((await attempt(suite, scenario)).error).toBeUndefined();
    });

    it("names every excuse and each ceiling in its page", () => {
      const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
      const names = Object.values(suite.excuses).flatMap(({ names, ceiling }) => [...names, `${ceiling}%`]);
      expect(names.filter((one) => !text.includes(one))).toEqual([]);
    });

    it("has planted faults that still fit the source", () => {
      const sourceOf = (file: string) => readFileSync(new URL(`../../src/${file}`, import.meta.url), "utf8");
      const edits = plants.flatMap((plant) => plant.edits);
      expect(edits.length).toBeGreaterThan(0);
      expect(edits.filter(([file, from]) => sourceOf(file).split(from).length !== 2)).toEqual([]);
    });
  });
}
