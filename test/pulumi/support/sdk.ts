// Pulumi's SDKs are large, and want an older TypeScript than the project's, so they have a package of their own.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { findPrograms, installOnce } from "../../support/programs.ts";

const PACKAGE = fileURLToPath(new URL("../sdk", import.meta.url));

/** Returns the folder whose `node_modules` holds `@pulumi/pulumi` and `@pulumi/aws-native`. Installs them on first use. */
export async function findPulumiSdk(): Promise<string> {
  const lockFile = await readFile(join(PACKAGE, "package-lock.json"));
  return installOnce("pulumi-sdk", createHash("sha256").update(lockFile).digest("hex"), async (folder) => {
    await cp(PACKAGE, folder, { recursive: true });
    // An install script would download the real plugin.
    const args = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"];
    await promisify(execFile)("npm", args, { cwd: folder });
  });
}

/** Returns the conda prefix that holds `bin/pulumi`. */
export function findPulumi(): Promise<string | undefined> {
  return findPrograms("pulumi", ["pulumi-core=3.125.0"]);
}
