import { isExclusive } from "../../../model/exclusive.ts";
import type { Json, JsonObject } from "../../../model/json.ts";
import { isKeyed } from "../schema/lists.ts";
import { isReservedTag } from "../schema/paths.ts";
import type { Shape } from "../schema/shape.ts";
import { entriesOf, isList, isMap, isPolicy } from "../schema/values.ts";
import { compareExcluded, leadsToExclusive, sparedPositions } from "./exclusive.ts";
import { compareKeyedList } from "./keyed-lists.ts";
import { equalsUnset } from "./omissions.ts";
import {
  ALL_PATHS,
  type Context,
  changed,
  findingsOf,
  hasNoDifferences,
  kept,
  type Position,
  propertyPosition,
  unlessLeftAlone,
  type ValueDiff,
} from "./value-diff.ts";

/** Removing a protection from the manifest does not switch it off. That takes an explicit value. */
const PROTECTION = /(Delet(e|ion)|Termination)Protect|DisableApiTermination|PointInTimeRecovery|Encrypt|K[Mm][Ss]|^SSE/;

export const isProtection = ({ name }: Shape): boolean => PROTECTION.test(name);

function mustStay(shape: Shape): boolean {
  return shape.is("readOnly") || shape.is("writeOnly") || shape.is("createOnly") || isProtection(shape);
}

/** Takes what we set out of a live value that is no longer declared, and leaves the rest. */
function compareUndeclared(position: Position, live: Json, context: Context): ValueDiff {
  const { ownedPaths, exclusive } = context;
  if (isExclusive(exclusive, position.path)) return compareWithEmpty(position, live, context);
  if (ownedPaths.reaches(position.path) && !mustStay(position.shape))
    return unlessLeftAlone(position, withoutOurs(position, live, context), context);
  if (!isMap(live) || !leadsToExclusive(exclusive, position.path)) return kept(live);
  const onlyExclusive = { ...context, ownedPaths: ownedPaths.withNoneRecorded() };
  return assemble(undeclaredParts(position, entriesOf(live), onlyExclusive));
}

/** An exclusive list or map that is not declared is empty. */
function compareWithEmpty(position: Position, live: Json, context: Context): ValueDiff {
  if (isMap(live) && !isPolicy(live)) return assemble(undeclaredParts(position, entriesOf(live), context));
  if (!isList(live)) return kept(live);
  if (isKeyed(position.shape, [])) return withoutMembers(position, live, context);
  const diff = context.compare(position, [], live, context);
  if (hasNoDifferences(diff)) return kept(live);
  if (sparedPositions(position, live, context).length > 0) return diff;
  return compareExcluded(position, position, undefined, live, context) ?? kept(live);
}

function withoutMembers(position: Position, live: readonly Json[], context: Context): ValueDiff {
  const diff = compareKeyedList(position, [], live, context);
  return { ...diff, undeclared: [], patched: (chosen) => noneIfEmptied(live, diff.patched(chosen)) };
}

function withoutOurs(position: Position, live: Json, context: Context): ValueDiff {
  const isOurs = context.ownedPaths.holds(position.path);
  if (isMap(live) && entriesOf(live).length > 0 && !isPolicy(live)) return withoutOurFields(position, live, context);
  if (isList(live) && !isOurs && isKeyed(position.shape, [])) return withoutMembers(position, live, context);
  // An empty object can be a setting in itself.
  const isUnset = !isMap(live) && equalsUnset(position.shape, live);
  return isOurs && !isUnset ? changed(position, live, undefined) : kept(live);
}

function noneIfEmptied(live: readonly Json[], members: Json | undefined): Json | undefined {
  return isList(members) && members.length === 0 && live.length > 0 ? undefined : members;
}

function withoutOurFields(position: Position, live: JsonObject, context: Context): ValueDiff {
  const { shape } = position;
  const parts = undeclaredParts(position, entriesOf(live), context);
  const partial = assemble(parts);
  if (hasNoDifferences(partial)) return partial;

  const isBroken = ([name, part]: Part): boolean =>
    shape.required.includes(name) && part.patched(ALL_PATHS) === undefined;
  const isEmptied = parts.some(isBroken) || equalsUnset(shape, partial.patched(ALL_PATHS) ?? null);
  const mayGo =
    !shape.holds(live, mustStay) && !context.ownedPaths.isInitial(position.path) && partial.leftAlone.length === 0;
  if (isEmptied && mayGo) return changed(position, live, undefined);
  return assemble(parts.map((part) => (isBroken(part) ? [part[0], kept(live[part[0]])] : part)));
}

export type Part = readonly [name: string, diff: ValueDiff];

export function undeclaredParts(position: Position, fields: readonly [string, Json][], context: Context): Part[] {
  return fields.map(([name, value]) => {
    if (isReservedTag(position.shape, name)) return [name, kept(value)];
    const child = propertyPosition(position, name);
    return [name, compareExcluded(position, child, name, value, context) ?? compareUndeclared(child, value, context)];
  });
}

/** The diff for an object, from those for its properties. */
export function assemble(parts: readonly Part[]): ValueDiff {
  return {
    ...findingsOf(parts.map(([, part]) => part)),
    patched: (chosen) =>
      Object.fromEntries(
        parts.map(([name, part]) => [name, part.patched(chosen)]).filter(([, value]) => value !== undefined),
      ),
  };
}
