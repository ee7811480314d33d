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
