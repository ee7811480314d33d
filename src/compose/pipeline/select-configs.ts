// Finds EnvironmentConfigs. Crossplane 1 and function-environment-configs differ in details, which `isLegacy` chooses.

import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import { asText } from "../../model/json.ts";
import { Fault, getValue } from "../patches/field-path.ts";
import type { Result } from "../step.ts";
import { Unknown, type ValueObject } from "../value.ts";
import type { Selector } from "./environment-schema.ts";
import type { ObjectIndex } from "./objects.ts";

const KIND = { apiVersion: "apiextensions.crossplane.io/v1beta1", kind: "EnvironmentConfig" };
const ADD_IT = "Add it, or name its file with -f.";

export class SelectionFault extends Error {
  readonly result: Result;

  constructor(message: string, at: FieldPath, severity: Result["severity"] = "invalid") {
    super(message);
    this.result = { severity, message, at };
  }
}

/** Gives a place to a field path that cannot be followed. */
export function located<T>(at: FieldPath, follow: () => T): T {
  try {
    return follow();
  } catch (error) {
    throw error instanceof Fault ? new SelectionFault(error.message, at) : error;
  }
}

export interface Selection {
  readonly objects: ObjectIndex;
  readonly composite: ValueObject;
  readonly isLegacy: boolean;
  readonly isOptional: boolean;
}

export function configsNamed(name: string, at: FieldPath, { objects, isOptional }: Selection): ValueObject[] {
  const found = objects.find({ ...KIND, name });
  if (found.length > 0 || isOptional) return found;
  throw new SelectionFault(`The EnvironmentConfig "${name}" is not in the files. ${ADD_IT}`, at);
}

function labelsOf(selector: Selector, at: FieldPath, { composite, isLegacy }: Selection): Map<string, string> {
  const labels = new Map<string, string>();
  for (const [index, label] of (selector.matchLabels ?? []).entries()) {
    const path = label.valueFromFieldPath ?? [];
    const here = [...at, "matchLabels", index];
    const value = label.type === "Value" ? label.value : located(here, () => getValue(composite, path));
    const fault = (problem: string, severity: Result["severity"]): SelectionFault =>
      new SelectionFault(`The label ${label.key} is taken from ${formatPath(path)}, which ${problem}`, here, severity);
    if (value instanceof Unknown) throw fault("is not known yet, so no EnvironmentConfig can be selected.", "fatal");
    if (typeof value === "string" || (isLegacy && value !== undefined)) labels.set(label.key, asText(value));
    else if (label.fromFieldPathPolicy !== "Optional")
      throw fault(
        `${value === undefined ? "is not set" : "is not text"}. Set it, or use fromFieldPathPolicy: Optional.`,
        path[0] === "status" ? "fatal" : "invalid",
      );
  }
  return labels;
}

function sorted(configs: readonly ValueObject[], path: FieldPath, at: FieldPath, isLegacy: boolean): ValueObject[] {
  const values = configs.map((config) => located(at, () => getValue(config, path)) ?? undefined);
  // Only the function allows a value to be absent, and then sorts it as zero or as empty text.
  const types = new Set(values.filter((value) => isLegacy || value !== undefined).map((value) => typeof value));
  if (types.size > 1 || [...types].some((type) => type !== "string" && type !== "number"))
    throw new SelectionFault(
      `The EnvironmentConfigs cannot be sorted by ${formatPath(path)}. Make it text in all of them, or a number in all of them.`,
      at,
    );
  const zero = types.has("number") ? 0 : "";
  return configs
    .map((config, index) => ({ config, key: values[index] ?? zero }))
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ config }) => config);
}

/** Undefined if the function would pass over the selector, since it has no labels. */
export function configsSelected(selector: Selector, at: FieldPath, selection: Selection): ValueObject[] | undefined {
  const { objects, isLegacy } = selection;
  const labels = labelsOf(selector, at, selection);
  if (labels.size === 0 && !isLegacy) return undefined;
  const found = labels.size === 0 ? [] : objects.find({ ...KIND, matchLabels: Object.fromEntries(labels) });
  const fault = (wanted: string, remedy: string): SelectionFault => {
    const terms = [...labels].map(([key, value]) => `${key}=${value}`).join(", ") || "no labels";
    const problem = `The selector (${terms}) must match ${wanted} of the EnvironmentConfigs in the files`;
    return new SelectionFault(`${problem}, but matches ${found.length}. ${remedy}`, at);
  };
  const { mode, minMatch = 0, maxMatch, sortByFieldPath = ["metadata", "name"] } = selector;
  if (mode !== "Multiple") {
    if (found.length === 1) return found;
    throw fault("exactly one", found.length === 0 ? ADD_IT : "Add a label, or set mode: Multiple.");
  }
  if (found.length < minMatch) throw fault(`at least ${minMatch}`, "Add the others, or name their files with -f.");
  return sorted(found, sortByFieldPath, [...at, "sortByFieldPath"], isLegacy).slice(0, maxMatch);
}
