import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const BESIDE_THE_PROJECT = fileURLToPath(new URL("../../../shared/data", import.meta.url));

/**
 * Returns the path of other people's data, which is read where it lies.
 * Without it, says what is skipped and returns undefined, except in CI, where a skip would hide a failure.
 */
export function findThirdPartyData(name: string): string | undefined {
  const path = resolve(process.env.EVENKEEL_TEST_DATA || BESIDE_THE_PROJECT, name);
  if (existsSync(path)) return path;
  const problem = `The ${name} tests need ${path}. Set EVENKEEL_TEST_DATA to the folder that holds ${name}.`;
  if (process.env.CI === "true") throw new Error(problem);
  process.stderr.write(`Skipped: ${problem}\n`);
  return undefined;
}
