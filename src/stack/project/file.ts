import { lstatSync, statSync } from "node:fs";
import { type Diagnostic, type FieldPath, InvalidInput } from "../../manifests/diagnostic.ts";
import { type Document, parseDocuments } from "../../manifests/documents.ts";
import { checkPattern } from "../../manifests/exclusions.ts";
import { check, type FieldError } from "../../manifests/schema-errors.ts";
import { readSources } from "../../manifests/sources.ts";
import { parseYaml } from "../../manifests/yaml.ts";
import { isObject } from "../../model/json.ts";
import { count } from "../../model/text.ts";
import { sharedLocationOf } from "../../stores/state-url.ts";
import { checkState, isLinkOutward } from "./confinement.ts";
import { explained } from "./errors.ts";
import { PROJECT_FILE_NAME as FILE, PROJECT_FORMAT, type ProjectKeys, projectSchema } from "./schema.ts";

const LARGEST = 1024 * 1024;
const MOST_ERRORS = 100;
/** These are left with no value when their last entry is removed. */
const COLLECTIONS = ["serve", "providerConfigs", "exclude", "approvals"];

export interface ProjectFile {
  readonly keys: ProjectKeys;
  diagnose(severity: Diagnostic["severity"], path: FieldPath, message: string): Diagnostic;
}

function invalid(diagnostics: readonly Diagnostic[]): InvalidInput {
  const shown = diagnostics.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)).slice(0, MOST_ERRORS);
  return new InvalidInput(`${FILE} has ${count(diagnostics.length, "error")}. Nothing was done.`, shown);
}

const refusal = (message: string): InvalidInput => invalid([{ severity: "error", file: FILE, message }]);

/** Undefined if the file holds nothing but comments. */
function readDocument(): Document | undefined {
  // An error may quote the file, and may be posted on the pull request.
  if (isLinkOutward(FILE))
    throw refusal("is a link that leads out of its folder, or nowhere. Put the file itself here.");
  const stats = statSync(FILE);
  if (!stats.isFile()) throw refusal("is not a regular file. Replace it with one.");
  if (stats.size > LARGEST) throw refusal("is larger than 1 MiB. Remove the approvals that have been used.");
  const { sources, diagnostics: unread } = readSources([FILE]);
  const [source] = sources;
  if (!source) throw invalid(unread);
  const { documents, diagnostics } = parseDocuments(source);
  if (diagnostics.length > 0) throw invalid(diagnostics);
  // A manifest's lists are opened and its nulls dropped. Here an empty `state` must not pass for the default one.
  const [value, ...others] = parseYaml(source.text, LARGEST).filter((one) => one !== null && one !== undefined);
  const last = documents.at(-1);
  if (value === undefined) return undefined;
  if (!last || !isObject(value) || others.length > 0) {
    const message = 'expected one mapping of keys, such as "state: …"';
    throw last ? invalid([last.diagnose("error", [], message)]) : refusal(message);
  }
  const given = Object.entries(value).filter(([key, member]) => member !== null || !COLLECTIONS.includes(key));
  return { ...last, value: Object.fromEntries(given) };
}

/** The rules that the schema does not state. */
function errorsIn({ state, stack, exclude = [] }: ProjectKeys): FieldError[] {
  const stateProblem = state === undefined ? undefined : checkState(state);
  const named = state === undefined || stateProblem ? undefined : sharedLocationOf(state)?.stack;
  const differs = named !== undefined && stack !== undefined && named !== stack;
  return [
    { path: ["state"], message: stateProblem },
    { path: ["stack"], message: differs ? `differs from "${named}" in the state's URL. Remove this line.` : undefined },
    ...exclude.map((pattern, at) => ({ path: ["exclude", at], message: checkPattern(pattern) })),
  ].flatMap(({ path, message }) => (message === undefined ? [] : { path, message }));
}

/** The project file of the working folder, if there is one. It throws `InvalidInput` for one that has errors. */
export function readProjectFile(): ProjectFile | undefined {
  if (!lstatSync(FILE, { throwIfNoEntry: false })) return undefined;
  const document = readDocument();
  if (!document) return { keys: {}, diagnose: (severity, _path, message) => ({ severity, file: FILE, message }) };
  const { value, diagnose } = document;
  // A newer format may have other keys, so it is refused before they are looked at.
  if (isObject(value) && typeof value.version === "number" && value.version > PROJECT_FORMAT) {
    const message = `is ${value.version}, and this evenkeel reads ${PROJECT_FORMAT}. Upgrade evenkeel.`;
    throw invalid([diagnose("error", ["version"], message)]);
  }
  const checked = check(projectSchema, value);
  const errors = "errors" in checked ? checked.errors.map(explained) : errorsIn(checked.data);
  if ("data" in checked && errors.length === 0) return { keys: checked.data, diagnose };
  throw invalid(errors.map(({ path, message }) => diagnose("error", path, message)));
}
