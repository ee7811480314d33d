// Crossplane merges with the Go library mergo. These are its results for JSON, odd ones included.

import { canonicalJson, ownMember } from "../../model/json.ts";
import { Fault } from "../go/fault.ts";
import { isValueList, isValueObject, Unknown, unknownsIn, type Value } from "../value.ts";

export interface MergeOptions {
  readonly keepMapValues: boolean;
  readonly appendSlice: boolean;
}

/** To mergo, false, 0 and "" are as good as absent. */
function isEmpty(value: Value): boolean {
  if (value instanceof Unknown) return false;
  return typeof value === "object" && value !== null ? Object.keys(value).length === 0 : !value;
}

function mergeMember(current: Value | undefined, patch: Value, options: MergeOptions): Value | undefined {
  if (patch === null) return options.keepMapValues ? current : null;
  if (current === undefined || current === null) return patch;
  if (current instanceof Unknown || patch instanceof Unknown) return Unknown.from(unknownsIn([current, patch]));
  if (isValueObject(current) && isValueObject(patch)) {
    const members = Object.entries(patch).flatMap(([key, member]) => {
      const value = member === undefined ? undefined : mergeMember(ownMember(current, key), member, options);
      return value === undefined ? [] : [[key, value] as const];
    });
    const merged = { ...current, ...Object.fromEntries(members) };
    return isEmpty(merged) ? patch : merged;
  }
  if (isValueList(patch) && options.appendSlice) {
    if (!isValueList(current)) throw new Fault("a list cannot be appended to a value that is not a list");
    return [...current, ...patch];
  }
  return options.keepMapValues && !isEmpty(current) ? current : patch;
}

export function merge(current: Value | undefined, patch: Value, options: MergeOptions): Value {
  if (current === undefined || current === null || patch === null) return patch;
  if (options.appendSlice && isValueList(current) && isValueList(patch)) {
    // Two empty lists make a nil slice in Go.
    if (current.length + patch.length === 0) return null;
    // Only the outermost list leaves out the items that it already has.
    const held = new Set(current.filter((item) => unknownsIn(item).length === 0).map(canonicalJson));
    return [...current, ...patch.filter((item) => !held.has(canonicalJson(item)))];
  }
  return mergeMember(current, patch, options) ?? null;
}
