import { formatDiagnostic } from "../../manifests/diagnostic.ts";
import { parseDocuments } from "../../manifests/documents.ts";
import type { JsonObject } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import { yamlOf } from "../import/output.ts";
import { readInput } from "../input.ts";
import { EXIT, type Options } from "../options.ts";
import { isSecret, neededSecretLines } from "../synth-secrets.ts";
import { namingWarnings } from "../synth-warnings.ts";
import { printJson, printLog, printResult } from "../terminal.ts";

/** Other files may be given too, for the programs to refer to. They are only checked, since they may hold Secrets. */
export async function synth(options: Options): Promise<number> {
  const operator = options.cluster ? (await import("../cluster.ts")).operatorStateOf(options) : undefined;
  const { sources } = await readInput({ ...options, operator, offline: !operator }, "accept");
  const programs = sources.filter(({ described }) => described?.length);
  if (programs.length === 0)
    throw new UserError("No program that declares anything was given. Name a .ts or .js file with -f.");
  const warnings = namingWarnings(programs, operator !== undefined);
  printLog(warnings.map((warning) => ({ text: formatDiagnostic(warning), style: "yellow" })));
  const objects = programs.flatMap((source) =>
    parseDocuments(source).documents.map(({ value }) => value as JsonObject),
  );
  const items = objects.filter((object) => !isSecret(object));
  printLog(neededSecretLines(items));
  if (options.json) printJson({ apiVersion: "v1", kind: "List", items });
  else printResult(yamlOf(items).replace(/\n$/, "").split("\n"));
  return EXIT.done;
}
