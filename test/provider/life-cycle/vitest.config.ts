import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.ts";

export default defineConfig({
  test: {
    ...base.test,
    include: ["test/provider/life-cycle/all.suite.ts", "test/compose/moto.suite.ts"],
    // The provider mostly sleeps. Each running sample has a region to itself, and there are 23.
    maxConcurrency: 23,
    testTimeout: 1_200_000,
  },
});
