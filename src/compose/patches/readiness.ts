import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import { Fault } from "../go/fault.ts";
import type { Result } from "../step.ts";
import { isValueList, isValueObject, Unknown, type Value, type ValueObject } from "../value.ts";
import { getValue } from "./field-path.ts";
import type { Fields } from "./fields.ts";

export interface ReadinessCheck {
  readonly at: FieldPath;
  /** Throws a `Fault` for a field of the wrong type. */
  passes(resource: ValueObject): boolean;
}

const TYPES = ["NonEmpty", "MatchString", "MatchInteger", "MatchTrue", "MatchFalse", "MatchCondition", "None"] as const;

function hasCondition(resource: ValueObject, type: string, status: string): boolean {
  const conditions = getValue(resource, ["status", "conditions"]) ?? [];
  if (!isValueList(conditions) || conditions.some((condition) => condition instanceof Unknown)) return false;
  const condition = conditions.filter(isValueObject).find((candidate) => candidate.type === type);
  return (condition ? getValue(condition, ["status"]) : "Unknown") === status;
}

function readCondition(fields: Fields): ReadinessCheck["passes"] {
  const condition = fields.require("matchCondition").child("matchCondition")?.only(["type", "status"]);
  if (fields.form === "function") condition?.requireFilled("type", "status");
  const type = condition?.text("type") ?? "Ready";
  const status = condition?.text("status") ?? "True";
  return (resource) => hasCondition(resource, type, status);
}

function readExpected(fields: Fields, type: (typeof TYPES)[number]): Value | undefined {
  if (type === "MatchTrue" || type === "MatchFalse") return type === "MatchTrue";
  if (type === "NonEmpty") return undefined;
  const key = type === "MatchString" ? "matchString" : "matchInteger";
  const expected = type === "MatchString" ? fields.require(key).text(key) : fields.require(key).integer(key);
  if (fields.form === "legacy" && (expected === "" || expected === 0))
    fields.invalid(key, "must not be empty or 0 in the Resources mode");
  return expected;
}

export function readReadinessCheck(fields: Fields): ReadinessCheck {
  const { at } = fields;
  fields.only(["type", "fieldPath", "matchString", "matchInteger", "matchCondition"]).require("type");
  const type = fields.choice("type", TYPES);
  for (const owner of ["MatchString", "MatchInteger", "MatchCondition"])
    if (type && type !== owner) fields.ignores([owner.replace("M", "m")], `the type is ${type}`);
  if (type === "None" || type === "MatchCondition") fields.ignores(["fieldPath"], `the type is ${type}`);
  if (type === undefined || type === "None") return { at, passes: () => true };
  if (type === "MatchCondition") return { at, passes: readCondition(fields) };
  const path = fields.requireFilled("fieldPath").path("fieldPath") ?? [];
  const expected = readExpected(fields, type);
  const passes = (resource: ValueObject): boolean => {
    const value = getValue(resource, path);
    if (value === undefined || value instanceof Unknown) return false;
    // In spite of its name, NonEmpty passes for any field that exists.
    if (type === "NonEmpty") return true;
    if (typeof value !== typeof expected) throw new Fault(`${formatPath(path)} is not a ${typeof expected}`);
    return value === expected;
  };
  return { at, passes };
}

/** What applies to a resource that lists no checks. */
export function defaultCheck(at: FieldPath): ReadinessCheck {
  return { at, passes: (resource) => hasCondition(resource, "Ready", "True") };
}

export function isReady(resource: ValueObject, checks: readonly ReadinessCheck[], results: Result[]): boolean {
  return checks.every(({ at, passes }) => {
    try {
      return passes(resource);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      results.push({ severity: "warning", message: `the resource counts as not ready, since ${error.message}`, at });
      return false;
    }
  });
}
