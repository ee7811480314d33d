import { matchesParts } from "../../model/address.ts";
import { isObject, ownMember, sameJson } from "../../model/json.ts";
import { SENSITIVE } from "../../model/sensitive.ts";
import { isKnown, isPlaceholder, knownPartsOf } from "../../model/values.ts";

/** A list may be put in another order once its members are known. */
function fitsList(planned: readonly unknown[], actual: readonly unknown[]): boolean {
  if (planned.length !== actual.length) return false;
  if (planned.every((member, at) => fits(member, actual[at]))) return true;
  const left = [...actual];
  const looseness = (member: unknown): number => (isKnown(member) ? 0 : isPlaceholder(member) ? 2 : 1);
  return planned
    .toSorted((a, b) => looseness(a) - looseness(b))
    .every((member) => {
      const at = left.findIndex((other) => fits(member, other));
      return at >= 0 && left.splice(at, 1).length > 0;
    });
}

/** Whether a value is the planned one, with anything in place of each `(known later)`. */
export function fits(planned: unknown, actual: unknown): boolean {
  if (isKnown(planned)) return sameJson(planned ?? null, actual ?? null);
  if (isPlaceholder(planned) || actual === SENSITIVE) return true;
  if (typeof planned === "string") return typeof actual === "string" && matchesParts(knownPartsOf(planned), actual);
  if (Array.isArray(planned)) return Array.isArray(actual) && fitsList(planned, actual);
  if (!isObject(planned) || !isObject(actual)) return false;
  return Object.keys({ ...planned, ...actual }).every((key) => fits(ownMember(planned, key), ownMember(actual, key)));
}
