import { closeSync, existsSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { dump } from "js-yaml";
import type { ImportMessage } from "../../kinds/shared/import/context.ts";
import type { Catalogue } from "../../manifests/catalogue.ts";
import { loadManifests } from "../../manifests/load.ts";
import type { JsonObject } from "../../model/json.ts";
import { messageOf, UserError } from "../../model/user-error.ts";

/** The dumper quotes whatever YAML 1.1 or 1.2 would take for something other than text. */
export function yamlOf(manifests: readonly JsonObject[]): string {
  return manifests
    .map((manifest) => dump(manifest, { lineWidth: -1, noRefs: true, quoteStyle: "double" }))
    .join("---\n");
}

/** AWS may hold a value that `validate` refuses, which is better learnt now than at the first plan. */
export function validationErrorsIn(text: string, file: string, catalogue: Catalogue): ImportMessage[] {
  if (text === "") return [];
  const { diagnostics } = loadManifests([{ file, text }], { catalogue, otherProviderConfigs: "accept" });
  return diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ line, field, message }) => ({
      subject: [file, line].filter(Boolean).join(":"),
      message: `written as it is in AWS, and needs an edit: ${[field, message].filter(Boolean).join(" ")}`,
    }));
}

/** Asked before the first read, so that a long import does not end in this. */
export function checkNewFile(file: string): void {
  if (existsSync(file)) throw new UserError(`${file} exists, and import never overwrites. Choose another name.`);
  if (!existsSync(dirname(file))) throw new UserError(`Cannot write ${file}: there is no folder ${dirname(file)}.`);
}

export function writeNewFile(file: string, text: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "wx");
    writeFileSync(descriptor, text);
    closeSync(descriptor);
  } catch (error) {
    // YAML that is cut short may still be valid.
    if (descriptor !== undefined) rmSync(file, { force: true });
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}
