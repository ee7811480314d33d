// The part of the build that is not bundling: declarations, and the modules of constructors.

import { projectJsonSchema } from "../../src/stack/project/schema.ts";
import { writeServiceModules } from "./aws/modules.ts";
import { writeFiles } from "./files.ts";
import { handWrittenDeclarations } from "./hand-written.ts";
import { nativeModules } from "./native/modules.ts";

writeFiles("dist", {
  ...handWrittenDeclarations(["src/index.ts", "src/testing/index.ts"]),
  "testing.d.ts": 'export * from "./types/testing/index.js";\n',
  ...nativeModules(),
  "project.schema.json": `${JSON.stringify(projectJsonSchema(), null, 2)}\n`,
});
await writeServiceModules();
