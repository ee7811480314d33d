// The first step of `npm run api`. It comes before the build, which bundles the index that it writes.

import { rmSync } from "node:fs";
import { derivedFiles } from "./kinds/derived-files.ts";
import { REFERENCE_FOLDER } from "./kinds/reference.ts";
import { writeFiles } from "./typings/files.ts";

const files = await derivedFiles();
rmSync(REFERENCE_FOLDER, { recursive: true, force: true });
writeFiles(".", files);
