// The public API as files for review, read from what the build wrote.

import { digestOf } from "../../src/model/json.ts";
import { specVersion } from "./aws/spec-version.ts";
import { type Files, readFiles } from "./files.ts";

export const REPORT_FOLDER = "api";

/** Only figures, since the text is AWS's and runs to megabytes. */
function serviceSummary(): string {
  const files = readFiles("dist/aws", ".d.ts");
  const classes = Object.values(files).flatMap((text) => text.match(/^export declare class /gm) ?? []);
  return [
    `spec: @aws-cdk/aws-service-spec ${specVersion()}`,
    `services: ${Object.keys(files).filter((path) => !path.includes("/")).length}`,
    `types: ${classes.length}`,
    `digest: ${digestOf(files)}\n`,
  ].join("\n");
}

/** The names end in .txt so that no formatter or compiler takes them for source. */
export function apiReport(): Files {
  const declarations = Object.entries(readFiles("dist", ".d.ts")).filter(([path]) => !path.startsWith("aws/"));
  return {
    ...Object.fromEntries(declarations.map(([path, text]) => [`${path}.txt`, text])),
    "aws.txt": serviceSummary(),
  };
}
