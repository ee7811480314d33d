import { statSync } from "node:fs";
import { dirname } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import { formatDiagnostic, formatPath } from "../../manifests/diagnostic.ts";
import { parseDocuments } from "../../manifests/documents.ts";
import { check } from "../../manifests/schema-errors.ts";
import { readSources } from "../../manifests/sources.ts";
import { digestOf, isObject } from "../../model/json.ts";
import { parsedJson } from "../../model/json-text.ts";
import { describeExcess, excessInJson, FILE_LIMIT } from "../../model/limits.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { newerFormat } from "../../stores/opening.ts";
import { writeAtomically } from "../atomic-write.ts";
import { isSavedPlan, PLAN_FORMAT, PLAN_KIND, type SavedPlan, savedPlanSchema } from "./format.ts";

const MOST_ERRORS = 10;
const PLAN_AGAIN = 'Make it again with "evenkeel plan --out".';

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function readText(file: string): string {
  if (file === "-" || statOf(file)?.isDirectory()) throw new UserError(`Give --plan the path of a file, not ${file}.`);
  const { sources, diagnostics } = readSources([file]);
  const [source] = sources;
  if (!source) throw new UserError(`Cannot read the plan ${file}: ${diagnostics[0]?.message}.`);
  return source.text;
}

/** Throws unless a plan can be saved there, so that a slip loses neither a file nor the time that a plan takes. */
export function checkDestination(file: string): void {
  const stats = statOf(file);
  if (file === "-" || (stats && !stats.isFile())) throw new UserError(`Give --out the path of a file, not ${file}.`);
  if (!statOf(dirname(file))?.isDirectory())
    throw new UserError(`Cannot save the plan to ${file}: there is no folder ${dirname(file)}.`);
  if (stats && stats.size > 0 && !isSavedPlan(readSources([file]).sources[0]?.text ?? ""))
    throw new UserError(`${file} exists, and is not a saved plan. Remove it, or give --out another path.`);
}

export function writePlanFile(file: string, plan: Omit<SavedPlan, "kind" | "format" | "version">): void {
  const saved: SavedPlan = { kind: PLAN_KIND, format: PLAN_FORMAT, version: manifest.version, ...plan };
  const text = `${JSON.stringify({ ...saved, checksum: digestOf(saved) }, null, 2)}\n`;
  if (Buffer.byteLength(text) > FILE_LIMIT.characters || excessInJson(text, FILE_LIMIT.values))
    throw new UserError("The plan is too large to save. Split the stack, or apply it without a saved plan.");
  // A pull request may have put a link there.
  try {
    writeAtomically(file, text);
  } catch (error) {
    throw new UserError(`Cannot save the plan to ${file}: ${messageOf(error)}`);
  }
}

export function readPlanFile(file: string): SavedPlan {
  const text = readText(file);
  const refusal = (cause: string): UserError => new UserError(`The plan ${file} ${cause}. ${PLAN_AGAIN}`);
  const excess = excessInJson(text, FILE_LIMIT.values);
  if (excess) throw refusal(describeExcess({ of: excess }, FILE_LIMIT));
  const value: unknown = parsedJson(text);
  if (value === undefined) throw refusal("is not JSON, or was cut short");
  if (!isObject(value) || value.kind !== PLAN_KIND) throw refusal("is not a saved plan");
  if (typeof value.format === "number" && value.format > PLAN_FORMAT)
    throw newerFormat(`The plan ${file}`, value.format, PLAN_FORMAT);
  const { checksum, ...plan } = value;
  const checked = check(savedPlanSchema, plan);
  if ("errors" in checked) {
    const [document] = parseDocuments({ file, text }).documents;
    const lines = checked.errors
      .slice(0, MOST_ERRORS)
      .map(({ path, message }) =>
        document ? formatDiagnostic(document.diagnose("error", path, message)) : `${formatPath(path)}: ${message}`,
      );
    throw new UserError([refusal("is not valid").message, ...lines].join("\n"));
  }
  const { version, resources } = checked.data;
  if (version !== manifest.version) throw refusal(`was made by evenkeel ${version}, and this is ${manifest.version}`);
  // A reviewer might read one entry while the apply took the other.
  const seen = new Set<string>();
  const repeated = resources.find(({ address }) => seen.has(address) || !seen.add(address));
  if (repeated) throw refusal(`lists ${repeated.address} twice`);
  // Many members are optional, so a plan that has lost a line could be valid, and allow more than was reviewed.
  if (checksum !== digestOf(plan)) throw refusal("has been edited or damaged since it was saved");
  return checked.data;
}
