import jsonPatch, { type Operation } from "fast-json-patch";
import { AwsError, validationError } from "../errors.ts";
import { isRecord } from "../shape.ts";
import { parseJson } from "./requests.ts";
import { leadsInto, valuesAt, without } from "./schemas/pointers.ts";
import type { ResourceSchema } from "./schemas/schema.ts";
import { validateModel } from "./schemas/validation.ts";
import { normalised } from "./schemas/walk.ts";
import type { Model } from "./state.ts";

const VERBS: readonly unknown[] = ["add", "remove", "replace", "move", "copy", "test"];

export function parsePatch(document: string): Operation[] {
  const patch = parseJson(document);
  if (!Array.isArray(patch) || !patch.every((entry) => isRecord(entry) && VERBS.includes(entry.op))) {
    throw validationError("Invalid patch document: it must be a JSON array of RFC 6902 operations");
  }
  const error = jsonPatch.validate(patch);
  if (error) throw validationError(`Invalid patch document: ${error.message.split("\n")[0]}`);
  return patch;
}

function touched(patch: readonly Operation[], pointers: readonly string[] = []): string[] {
  const paths = patch.flatMap((entry) => (entry.op === "move" ? [entry.path, entry.from] : [entry.path]));
  return pointers.filter((pointer) => paths.some((path) => leadsInto(path, pointer)));
}

function checkPaths(schema: ResourceSchema, patch: readonly Operation[]): void {
  const readOnly = touched(
    patch.filter(({ op }) => op !== "test"),
    schema.readOnlyProperties,
  );
  if (readOnly.length > 0) {
    throw validationError(`Invalid patch update: readOnlyProperties [${readOnly.join(", ")}] cannot be updated`);
  }
  const writeOnly = touched(
    patch.filter(({ op }) => op !== "add"),
    schema.writeOnlyProperties,
  );
  if (writeOnly.length > 0) {
    throw validationError(
      `Invalid patch update: writeOnlyProperties [${writeOnly.join(", ")}] can only be updated using 'add' operation`,
    );
  }
}

function applied(previous: Model, patch: Operation[]): Model {
  let result: unknown;
  try {
    result = jsonPatch.applyPatch(structuredClone(previous), patch, true).newDocument;
  } catch (error) {
    // The rest of the library's message is the whole document.
    throw validationError(`Invalid patch update: ${(error as Error).message.split("\n")[0]}`);
  }
  if (!isRecord(result)) throw validationError("Invalid patch update: the result is not a JSON object");
  return result;
}

function canonical(value: unknown): string {
  return JSON.stringify(value, (_name, member: unknown) =>
    isRecord(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
}

/** C11, C12. A write-only value is not in the read, so sending one always counts as a change. */
function checkCreateOnly(schema: ResourceSchema, previous: Model, desired: Model): void {
  const comparable = (model: Model): Model =>
    normalised(schema, without(model, schema.readOnlyProperties), (items) =>
      items.sort((a, b) => (canonical(a) < canonical(b) ? -1 : 1)),
    );
  const before = comparable(previous);
  const after = comparable(desired);
  const changed = [...new Set([...(schema.createOnlyProperties ?? []), ...schema.primaryIdentifier])].filter(
    (pointer) => canonical(valuesAt(before, pointer)) !== canonical(valuesAt(after, pointer)),
  );
  if (changed.length === 0) return;
  throw new AwsError(
    "NotUpdatableException",
    `Invalid patch update: createOnlyProperties [${changed.join(", ")}] cannot be updated`,
  );
}

/** C11, C12: the model that a patch asks for. */
export function patched(schema: ResourceSchema, previous: Model, patch: Operation[]): Model {
  checkPaths(schema, patch);
  const desired = applied(previous, patch);
  checkCreateOnly(schema, previous, desired);
  validateModel(schema, desired, previous);
  return desired;
}
