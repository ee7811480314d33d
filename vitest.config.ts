import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Much of the time goes to waiting for child processes, so even a small machine has room for three.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Loading the SDK and the kinds afresh for each file would take minutes.
    isolate: false,
    // Nearly all that a run allocates dies young.
    execArgv: ["--max-semi-space-size=64"],
    unstubEnvs: true,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    // Whatever the developer's shell holds, no test may find real credentials or instance metadata.
    env: {
      AWS_ACCESS_KEY_ID: "test",
      AWS_SECRET_ACCESS_KEY: "test",
      AWS_SESSION_TOKEN: "",
      AWS_PROFILE: "",
      AWS_CONFIG_FILE: "/dev/null",
      AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
      CHECKPOINT_DISABLE: "1",
    },
  },
});
