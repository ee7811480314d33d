import { describe, expect, it } from "vitest";
import { bundleSimulation } from "./bundle.mjs";
import { simulate } from "./describe-suite.ts";
import type { Plant } from "./suite.ts";

const files = import.meta.glob<{ PLANTS: Plant[] }>("./*/plants.ts", { eager: true });

for (const [path, { PLANTS }] of Object.entries(files)) {
  const [, suite] = path.split("/");
  describe(`the simulation's ${suite} suite`, () => {
    it.for(PLANTS)("catches a planted fault: $fault", async ({ fault, breaks, from, edits }) => {
      const bundle = await bundleSimulation(suite, fault.replace(/\W/g, "-"), edits);
      const { code, stdout } = await simulate(bundle, 400, "--from", from, "--workers", 1, "--max-failures", 1);
      expect([code, stdout]).toEqual([1, expect.stringMatching(new RegExp(`^Seed \\d+ fails. ${breaks}: `))]);
    });
  });
}
