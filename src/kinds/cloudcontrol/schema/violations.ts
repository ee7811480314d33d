import type { ErrorObject, ValidateFunction } from "ajv";
import type { Json, JsonObject } from "../../../model/json.ts";
import { closestTo } from "../../../model/suggest.ts";
import { isKnown } from "../../../model/values.ts";
import { coerce } from "./coerce.ts";
import { labelOf, listRuleOf } from "./lists.ts";
import type { Shape } from "./shape.ts";
import { entriesOf, fieldOf, isList, isMap } from "./values.ts";

type Path = (string | number)[];

/** One error in a desired state. It never quotes a value, which might be a secret. */
export interface Violation {
  readonly path: Path;
  readonly message: string;
  readonly remedy: string;
}

const MOST_CHOICES_LISTED = 12;

export function violationsOf(root: Shape, validator: ValidateFunction, given: JsonObject): Violation[] {
  const state = coerce(root, given);
  validator(state);
  // An error keeps the value, which must not outlive this call.
  // Two values that are not known yet may turn out to differ.
  const errors = (validator.errors ?? []).filter(({ keyword, data }) => keyword !== "uniqueItems" || isKnown(data));
  validator.errors = null;
  const found = [...misuses(root, state, []), ...explainAll(root, state, errors)];
  return [...new Map(found.map((one) => [JSON.stringify([one.path, one.message]), one])).values()];
}

/** The errors that JSON Schema cannot express. */
function misuses(shape: Shape, value: Json, path: Path): Violation[] {
  if (shape.is("readOnly")) return [{ path, message: "is read-only: AWS sets it", remedy: "Remove it." }];
  if (isMap(value)) {
    return entriesOf(value).flatMap(([name, inner]) => {
      // A few schemas demand a property that they also call read-only.
      const isDemanded = shape.required.includes(name) && shape.property(name).is("readOnly");
      return isDemanded ? [] : misuses(shape.property(name), inner, [...path, name]);
    });
  }
  if (!isList(value)) return [];
  const tagKeys = shape.holdsTags ? value.map((tag) => labelOf(tag, listRuleOf(shape).keys)) : [];
  return value.flatMap((member, index) =>
    tagKeys[index] !== undefined && isKnown(tagKeys[index]) && tagKeys.indexOf(tagKeys[index]) < index
      ? [{ path: [...path, index], message: "repeats an earlier tag's key", remedy: "Keep one of the two." }]
      : misuses(shape.items, member, [...path, index]),
  );
}

/** Ajv reports every branch of a failed choice. An error deeper inside says more than all of those. */
function explainAll(root: Shape, state: Json, errors: readonly ErrorObject[]): Violation[] {
  const isChoice = ({ keyword }: ErrorObject): boolean => keyword === "oneOf" || keyword === "anyOf";
  const places = new Set(errors.map((error) => error.instancePath));
  return [...places].flatMap((place) => {
    const here = errors.filter((error) => error.instancePath === place);
    if (typeof here[0]?.data === "string" && !isKnown(here[0].data)) return [];
    const { path, shape } = locate(root, state, place);
    const faults = here.filter((error) => !isChoice(error)).map((error) => explain(error, shape, path));
    if (!here.some(isChoice)) return faults;

    const unknown = faults.filter(({ message }) => message === UNKNOWN);
    if (unknown.length > 0 || [...places].some((other) => other.startsWith(`${place}/`))) return unknown;
    const reasons = new Set(faults.map((fault) => [...fault.path.slice(path.length), fault.message].join(" ")));
    const message =
      reasons.size === 0 || here.some((error) => error.params.passingSchemas)
        ? "combines properties that exclude each other"
        : `fits none of its forms: ${[...reasons].join(", or ")}`;
    return [{ path, message, remedy: "Give exactly one of the forms that the type's schema allows." }];
  });
}

function locate(root: Shape, state: Json, pointer: string): { path: Path; shape: Shape } {
  const path: Path = [];
  let shape = root;
  let value: Json | undefined = state;
  for (const segment of pointer.split("/").slice(1)) {
    const name = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    path.push(isList(value) ? Number(name) : name);
    shape = isList(value) ? shape.items : shape.property(name);
    value = isList(value) ? value[Number(name)] : fieldOf(value, name);
  }
  return { path, shape };
}

const UNKNOWN = "is not a known property";

function explain({ keyword, params, message, data }: ErrorObject, shape: Shape, path: Path): Violation {
  switch (keyword) {
    case "required":
    case "dependencies":
      return { path: [...path, params.missingProperty], message: "is required", remedy: "Add it." };
    case "additionalProperties":
      return explainExtra(params.additionalProperty, shape, path);
    case "enum": {
      const allowed: string[] = params.allowedValues.map(String);
      const shown = allowed.slice(0, MOST_CHOICES_LISTED).join(", ");
      const more = allowed.length > MOST_CHOICES_LISTED ? ` and ${allowed.length - MOST_CHOICES_LISTED} more` : "";
      const near = shape.is("writeOnly") ? undefined : closestTo(String(data), allowed);
      const remedy = near === undefined ? "Use one of those." : `Did you mean ${near}?`;
      return { path, message: `must be one of ${shown}${more}`, remedy };
    }
    case "type":
      return { path, message: `must be of type ${[params.type].flat().join(" or ")}`, remedy: "Change its type." };
    default:
      return { path, message: message?.replace("NOT", "not") ?? "is not valid", remedy: "Change the value." };
  }
}

function explainExtra(name: string, shape: Shape, parent: Path): Violation {
  const path = [...parent, name];
  if (shape.propertyNames.includes(name)) return { path, message: "is not allowed here", remedy: "Remove it." };
  const patterns = Object.keys(shape.keyword("patternProperties") ?? {});
  if (patterns.length > 0) return { path, message: `must match ${patterns.join(" or ")}`, remedy: "Rename it." };
  const settable = shape.propertyNames.filter((known) => !shape.property(known).is("readOnly"));
  const near = closestTo(name, settable);
  return { path, message: UNKNOWN, remedy: near === undefined ? "Remove it." : `Did you mean ${near}?` };
}
