import { isExclusive } from "../../../model/exclusive.ts";
import type { Json, JsonObject } from "../../../model/json.ts";
import { holdsSecretPlaceholder } from "../../../model/sensitive.ts";
import { coerce } from "../schema/coerce.ts";
import { isKeyed } from "../schema/lists.ts";
import { isReservedTag, propertyPath } from "../schema/paths.ts";
import type { Reading } from "../schema/readings.ts";
import { entriesOf, fieldOf, isList, isMap, isPolicy, isScalar } from "../schema/values.ts";
import { contentOf } from "./documents.ts";
import { compareKeyedList } from "./keyed-lists.ts";
import { abbreviates, mayBeOmitted } from "./omissions.ts";
import { matches } from "./pairing.ts";
import { samePolicy } from "./policies.ts";
import { assemble, type Part, undeclaredParts } from "./removals.ts";
import { isResolvedAlias, sameScalar } from "./scalars.ts";
import { isEditedButUnreturned, unlessSameAsCreated } from "./unreturned.ts";
import {
  type Context,
  changed,
  hasNoDifferences,
  kept,
  type Position,
  propertyPosition,
  type UndeclaredMember,
  unlessLeftAlone,
  unverified,
  type ValueDiff,
} from "./value-diff.ts";
import { compareWholeList } from "./whole-lists.ts";
import { compareWriteOnly, isTrustworthy } from "./write-only.ts";

/** Whether a value that is compared as a whole holds a Secret that the plan goes without. */
function lacksSecret({ shape }: Position, declared: Json): boolean {
  return (isScalar(declared) || shape.is("writeOnly") || isPolicy(declared)) && holdsSecretPlaceholder(declared);
}

/** Compares one declared value, and all inside it, with the live one. */
export function compareValue(position: Position, declared: Json, live: Json | undefined, context: Context): ValueDiff {
  if (position.shape.is("readOnly")) return kept(live);
  if (lacksSecret(position, declared) && (live !== undefined || context.ownedPaths.reaches(position.path)))
    return kept(live);
  if (position.shape.is("writeOnly")) {
    if (!context.inWriteOnly)
      return unlessLeftAlone(position, compareWriteOnly(position, declared, live, context), context);
    if (!isTrustworthy(position.shape, live)) return kept(live);
  }

  const diff = compareAsGiven(position, declared, live ?? undefined, context);
  if (hasNoDifferences(diff))
    return isEditedButUnreturned(position, declared, live, context) ? changed(position, undefined, declared) : diff;
  const readsAs = ({ value, pattern }: Reading): boolean =>
    (typeof live === "string" && pattern?.test(live)) ||
    hasNoDifferences(compareAsGiven(position, value, live, context));
  if (context.readings.get(position.pointer)?.some(readsAs)) return kept(diff.patched(() => false));
  return unlessSameAsCreated(position, declared, live ?? undefined, unlessLeftAlone(position, diff, context), context);
}

function compareAsGiven(position: Position, declared: Json, live: Json | undefined, context: Context): ValueDiff {
  if (live === undefined) return compareAbsent(position, declared, context);
  const verdict = (isSame: boolean): ValueDiff => (isSame ? kept(live) : changed(position, live, declared));

  const [ours, theirs] = [contentOf(declared, live), contentOf(live, declared)];
  if (isPolicy(ours)) return verdict(samePolicy(ours, theirs));
  if (ours !== declared || theirs !== live) {
    // A tag's value or an environment variable is text even when it holds JSON, so nobody else has a share in it.
    const isText = isScalar(declared) && isScalar(live) && /^(Value)?$/.test(position.shape.name);
    const pairs: [Json, Json][] = isText
      ? [
          [ours, theirs],
          [theirs, ours],
        ]
      : [[ours, theirs]];
    return verdict(pairs.every(([a, b]) => hasNoDifferences(compareAsGiven(position, a, b, context))));
  }

  if (isMap(declared) && isMap(live)) {
    return isOtherChoice(position, declared, live) ? verdict(false) : compareObject(position, declared, live, context);
  }
  if (isList(declared) && isList(live)) {
    return (isKeyed(position.shape, declared) ? compareKeyedList : compareWholeList)(position, declared, live, context);
  }
  if (!isScalar(declared) || !isScalar(live)) return verdict(declared === live);
  return isResolvedAlias(declared, live)
    ? unverified(position, live)
    : verdict(sameScalar(position.shape, declared, live));
}

function compareObject(position: Position, declared: JsonObject, live: JsonObject, context: Context): ValueDiff {
  const fields = entriesOf(declared).filter(([name]) => !isReservedTag(position.shape, name));
  const names = new Set(fields.map(([name]) => name));
  const others = entriesOf(live).filter(([name]) => !names.has(name));
  const ours = fields.map(([name, value]): Part => {
    const child = propertyPosition(position, name);
    const diff = compareValue(child, value, fieldOf(live, name), context);
    const isSpeltOut = ([long, read]: [string, Json]): boolean =>
      abbreviates(position.shape, name, long) && matches(child, value, read, context);
    const isElsewhere = !hasNoDifferences(diff) && fieldOf(live, name) === undefined && others.some(isSpeltOut);
    return [name, isElsewhere ? unverified(child, undefined) : diff];
  });
  const diff = assemble([...ours, ...undeclaredParts(position, others, context)]);
  return { ...diff, undeclared: [...diff.undeclared, ...entriesOfOthers(position, others, context)] };
}

/** Only a free-form map has members. An undeclared property of an object is usually AWS's default. */
function entriesOfOthers(
  { shape, path }: Position,
  entries: readonly [string, Json][],
  { ownedPaths, exclusive }: Context,
): UndeclaredMember[] {
  if (shape.propertyNames.length > 0 || isExclusive(exclusive, path)) return [];
  const isOurs = (entry: string): boolean => ownedPaths.reaches(entry) || ownedPaths.isInitial(entry);
  return entries
    .filter(([name]) => !isReservedTag(shape, name) && !isOurs(propertyPath(path, name)))
    .map(([name]) => ({ holder: path, name }));
}

/** `{Allow: {}}` against `{Block: {}}`: an empty object that names a choice, where another was made. */
function isOtherChoice({ shape, path }: Position, declared: JsonObject, live: JsonObject): boolean {
  const [ours, theirs] = [entriesOf(declared), entriesOf(live)];
  const [[name, value] = ["", null]] = ours;
  const [[liveName, liveValue] = ["", null]] = theirs;
  if (path === "" || ours.length !== 1 || theirs.length !== 1 || name === liveName) return false;
  return shape.propertyNames.includes(name) && isMap(value) && entriesOf(value).length === 0 && isMap(liveValue);
}

/** What a read leaves out has been removed, unless something explains it. */
function compareAbsent(position: Position, declared: Json, context: Context): ValueDiff {
  const { shape } = position;
  if (declared === null) return kept(undefined);
  const holdsSecret = shape.holds(declared, (inner) => inner.is("writeOnly") && !inner.is("createOnly"));
  if (!holdsSecret && mayBeOmitted(shape, declared)) return unverified(position, undefined);

  if (isList(declared) && isKeyed(shape, declared)) {
    const diff = compareKeyedList(position, declared, [], context);
    const isWanted = (chosen: (path: string) => boolean): boolean =>
      diff.differences.some(({ change }) => chosen(change.path));
    return { ...diff, patched: (chosen) => (isWanted(chosen) ? diff.patched(chosen) : undefined) };
  }
  if (!isMap(declared) || isPolicy(declared) || entriesOf(declared).length === 0) {
    return changed(position, undefined, declared);
  }
  // An object is added whole, since a part of it may not be valid.
  const inside = compareObject(position, declared, {}, context);
  if (!hasNoDifferences(inside)) return changed(position, undefined, declared, inside.differences);
  return { ...inside, patched: () => (holdsSecret ? coerce(shape, declared) : undefined) };
}
