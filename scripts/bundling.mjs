/** What the command's bundle and the simulation's have in common. */
export const BUNDLING = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  // The first has a native binding. The others read large files beside them.
  external: ["libsql", "@aws-cdk/aws-service-spec", "jiti"],
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire as bundleRequire } from "node:module";\nconst require = bundleRequire(import.meta.url);',
  },
};

/** The package as it is published. */
export const PACKAGE_BUNDLING = {
  ...BUNDLING,
  entryPoints: {
    evenkeel: "src/cli/main.ts",
    testing: "src/testing/index.ts",
    worker: "src/program/worker.ts",
    "lease-worker": "src/operator/kube/lease-worker.ts",
    "pulumi-plugin": "src/pulumi/main.ts",
    // The generated modules import these two.
    "chunks/library": "src/index.ts",
    "chunks/constructors": "src/program/constructors.ts",
    // It finds the root from its own place. As an entry, it cannot be folded into one that is a folder higher.
    "chunks/collect": "src/program/collect.ts",
  },
  chunkNames: "chunks/[name]-[hash]",
  // Commands are separate chunks, so that each loads only what it needs.
  splitting: true,
  // Node compiles all that it loads at every start. Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
};
