import { InvalidInput } from "../../manifests/diagnostic.ts";
import { isSecret, parseDocuments } from "../../manifests/documents.ts";
import type { JsonObject } from "../../model/json.ts";
import { UserError } from "../../model/user-error.ts";
import { yamlOf } from "../import/output.ts";
import { readInput } from "../input.ts";
import { EXIT, type StateOptions } from "../options.ts";
import { composedObjectsOf } from "../synth/composed.ts";
import { checkNames, withRenamedProtected } from "../synth/names.ts";
import { neededSecretLines } from "../synth/secrets.ts";
import { diagnosticLine, printJson, printLog, printResult } from "../terminal.ts";

/** Other files may be given too, for the programs to refer to. They are only checked, since they may hold Secrets. */
export async function synth(options: StateOptions): Promise<number> {
  if (options.namespace !== undefined && !options.cluster) throw new UserError("--namespace needs --cluster.");
  const operator = options.cluster ? (await import("../cluster.ts")).operatorStateOf(options) : undefined;
  const input = await readInput({ ...options, operator, offline: !operator }, "accept");
  if (input.claims) return print(composedObjectsOf(input, input.claims), options);
  const programs = input.sources.filter(({ described }) => described?.length);
  if (programs.length === 0)
    throw new UserError("No program that declares anything was given. Name a .ts or .js file with -f.");
  const found = checkNames(programs, operator !== undefined);
  printLog(found.map(diagnosticLine));
  if (found.some(({ severity }) => severity === "error"))
    throw new InvalidInput("A new name would make the operator delete a resource. Nothing was printed.", found);
  const objects = programs.flatMap((source) =>
    parseDocuments(withRenamedProtected(source)).documents.map(({ value }) => value as JsonObject),
  );
  const items = objects.filter((object) => !isSecret(object));
  printLog(neededSecretLines(items));
  return print(items, options);
}

function print(items: readonly JsonObject[], options: StateOptions): number {
  if (options.json) printJson({ apiVersion: "v1", kind: "List", items });
  else printResult(yamlOf(items).replace(/\n$/, "").split("\n"));
  return EXIT.done;
}
