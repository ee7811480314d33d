import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** The version that is installed, which need not be the one that package.json asks for. */
export function specVersion(): string {
  const path = createRequire(import.meta.url).resolve("@aws-cdk/aws-service-spec/package.json");
  return (JSON.parse(readFileSync(path, "utf8")) as { version: string }).version;
}
