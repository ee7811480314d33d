import { type Json, type JsonObject, sameJson } from "../../../model/json.ts";
import { overlaps, propertyPath } from "../schema/paths.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { valueAt } from "../schema/values.ts";
import type { Violation } from "../schema/violations.ts";
import type { StateComparison } from "./compare-state.ts";

/**
 * Whether AWS already holds the value that the schema refuses. Schemas lag behind their services, and the read is the
 * better evidence. A list is judged as a whole, since a patch sends it so.
 */
export function isAlreadyLive(
  { path }: Violation,
  { root }: TypeSchema,
  desired: JsonObject,
  live: JsonObject,
  { changes, unverified, leftAlone }: StateComparison,
): boolean {
  const firstIndex = path.findIndex((part) => typeof part === "number");
  const names = path.slice(0, firstIndex < 0 ? undefined : firstIndex).map(String);
  const shape = names.reduce((outer, name) => outer.property(name), root);
  const [declared, read]: (Json | undefined)[] = [valueAt(desired, names), valueAt(live, names)];
  if (declared === undefined || read === undefined) return false;
  // Comparison skips these, so it has not shown them to agree.
  if (shape.holds(declared, (inner) => inner.is("readOnly") || inner.is("writeOnly"))) return sameJson(declared, read);

  const place = names.reduce(propertyPath, "");
  const unconfirmed = [...[...changes, ...leftAlone].map((change) => change.path), ...unverified];
  return !unconfirmed.some((other) => place === "" || overlaps(place, other));
}
