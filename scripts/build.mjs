import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { evenkeel: "src/cli/main.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  // Commands are separate chunks, so that each loads only what it needs.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  // The first has a native binding. The second reads a large file beside it, and only the sandbox ever loads it.
  external: ["libsql", "@aws-cdk/aws-service-spec"],
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire as bundleRequire } from "node:module";\nconst require = bundleRequire(import.meta.url);',
  },
  logLevel: "warning",
});
chmodSync("dist/evenkeel.js", 0o755);
