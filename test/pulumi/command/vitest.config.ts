import { defineConfig } from "vitest/config";
import base from "../../../vitest.config.ts";

export default defineConfig({
  test: { ...base.test, include: ["test/pulumi/command/*.suite.ts"], testTimeout: 1_200_000 },
});
