import type { Json } from "../../../model/json.ts";
import { labelOf, listRuleOf } from "../schema/lists.ts";
import { isReservedTag, memberPath } from "../schema/paths.ts";
import { entriesOf, isMap } from "../schema/values.ts";
import { compareExcluded } from "./exclusive.ts";
import { matches, pairMembers } from "./pairing.ts";
import { unlessSameAsCreated } from "./unreturned.ts";
import {
  type Context,
  changed,
  findingsOf,
  kept,
  memberPosition,
  type Position,
  unlessLeftAlone,
  type ValueDiff,
} from "./value-diff.ts";

/** Compares a list member by member. Members that are neither declared nor ours stay, unless the list is exclusive. */
export function compareKeyedList(
  position: Position,
  declared: readonly Json[],
  live: readonly Json[],
  context: Context,
): ValueDiff {
  const { keys = [] } = listRuleOf(position.shape);
  const { ownedPaths } = context;
  const liveLabels = live.map((member) => labelOf(member, keys));
  const members = declared
    .map((value, index) => {
      const label = labelOf(value, keys) ?? "";
      return { value, label, position: memberPosition(position, memberPath(position.path, label), index) };
    })
    .filter(({ label }) => !isReservedTag(position.shape, label));

  type Member = (typeof members)[number];
  const tests = [
    (ours: Member, at: number): boolean =>
      ours.label === liveLabels[at] && matches(ours.position, ours.value, live[at], context),
    (ours: Member, at: number): boolean => ours.label === liveLabels[at],
    // AWS may have rewritten the key itself.
    (ours: Member, at: number): boolean =>
      !position.shape.holdsTags && matches(ours.position, keyPart(ours.value, keys), live[at], context),
  ];
  const partners = pairMembers(
    members.length,
    live.length,
    tests.map((test) => (index, at) => test(members[index] as Member, at)),
  );

  const present = live.map((value, at) => {
    const label = liveLabels[at];
    if (isReservedTag(position.shape, label)) return kept(value);
    const path = memberPath(position.path, label ?? at);
    const ours = members[partners.indexOf(at)];
    if (ours) {
      const diff = context.compare(ours.position, ours.value, value, context);
      return label === ours.label ? diff : { ...diff, aliases: [...diff.aliases, path] };
    }
    const gone = memberPosition(position, path, at);
    const excluded = compareExcluded(position, gone, label, value, context);
    if (excluded) return excluded;
    // A list that we last set as one value is ours throughout.
    const isRemoved =
      ownedPaths.holds(position.path) || (ownedPaths.holds(path) && !members.some((one) => one.label === label));
    if (isRemoved) return unlessLeftAlone(gone, changed(gone, value, undefined), context);
    return { ...kept(value), undeclared: ownedPaths.isInitial(path) ? [] : [{ holder: position.path, name: label }] };
  });
  const missing = members
    .filter((_, index) => partners[index] === undefined)
    .map(({ position: child, value }) => {
      const added = changed(child, undefined, value);
      // A read that shows other members does return the list, so it contradicts this one.
      const isContradicted = live.length > 0 && !context.rewritten?.includes(child.path);
      const diff = isContradicted ? added : unlessSameAsCreated(child, value, undefined, added, context);
      return unlessLeftAlone(child, diff, context);
    });

  const parts = [...present, ...missing];
  return {
    ...findingsOf(parts),
    patched: (chosen) => parts.map((part) => part.patched(chosen)).filter((member) => member !== undefined),
  };
}

function keyPart(member: Json, keys: readonly string[]): Json {
  return isMap(member) ? Object.fromEntries(entriesOf(member).filter(([name]) => keys.includes(name))) : member;
}
