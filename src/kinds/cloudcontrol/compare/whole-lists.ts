import type { Json } from "../../../model/json.ts";
import { labelOf, listRuleOf } from "../schema/lists.ts";
import { memberPath, memberPaths } from "../schema/paths.ts";
import type { Shape } from "../schema/shape.ts";
import { entriesOf, fieldOf, isList, isMap } from "../schema/values.ts";
import { sparedPositions, withoutMember } from "./exclusive.ts";
import { matches, pairMembers } from "./pairing.ts";
import {
  ALL_PATHS,
  type Context,
  changed,
  findingsOf,
  hasNoDifferences,
  memberPosition,
  type Position,
  propertyPosition,
  type ValueDiff,
} from "./value-diff.ts";

/** Compares a list that is one value. What others set inside its members is still kept. */
export function compareWholeList(
  position: Position,
  declared: readonly Json[],
  live: readonly Json[],
  context: Context,
): ValueDiff {
  const { ordered, keys } = listRuleOf(position.shape);
  const positions = memberPaths(position.shape, position.path, declared).map((path, index) =>
    memberPosition(position, path, index),
  );
  const member = (index: number): [Position, Json] => [positions[index] as Position, declared[index] ?? null];

  const isMatch = (index: number, at: number): boolean => matches(...member(index), live[at], context);
  const hasSameKey = (index: number, at: number): boolean => {
    const label = labelOf(declared[index], keys);
    return label !== undefined && label === labelOf(live[at], keys);
  };
  const partners = pairMembers(declared.length, live.length, [
    (index, at) => ordered && index === at && isMatch(index, at),
    isMatch,
    hasSameKey,
    // Under another name, a replica or an index is a new one, however alike the two are.
    (index, at) => !position.shape.items.holdsData && resembles(...member(index), live[at], context),
  ]);

  const parts = partners.map((at, index) => {
    const [child, value] = member(index);
    return at === undefined ? changed(child, undefined, value) : context.compare(child, value, live[at], context);
  });
  const hasShrunk = context.ownedPaths.reaches(memberPath(position.path, declared.length));
  const isDefault = !hasShrunk && isDefaultMember(position.shape, declared, live);
  // Reads of a write-only list of settings show all that the service has, and not only those that were sent.
  const isAllSettings = context.inWriteOnly === true && position.shape.items.propertyNames.includes("Value");
  const isFilled =
    isDefault || isAllSettings || (!hasShrunk && live.length <= (position.shape.correction.filledTo ?? 0));
  const spared = sparedPositions(position, live, context).filter((at) => !partners.includes(at));
  const extras = live.flatMap((value, at) =>
    isFilled || partners.includes(at) || spared.includes(at)
      ? []
      : withoutMember(position, memberPosition(position, position.path, at), value, context),
  );
  const inside = findingsOf([...parts, ...extras]);
  const unchanged = (): Json => live.map((value, at) => parts[partners.indexOf(at)]?.patched(() => false) ?? value);
  const isInOrder = !ordered || partners.every((at, index) => at === index);
  if (hasNoDifferences(inside) && isInOrder)
    return { ...inside, unverified: isDefault ? [position.path] : inside.unverified, patched: unchanged };

  const wanted = [...parts.map((part) => part.patched(ALL_PATHS) ?? null), ...spared.map((at) => live[at] ?? null)];
  const { differences } = changed(position, live, wanted, inside.differences);
  return { ...inside, differences, patched: (chosen) => (chosen(position.path) ? wanted : unchanged()) };
}

/**
 * AWS may put one member in an empty list, which selects everything and narrows nothing. A member that names another
 * keyword, such as an authentication mode, is someone's choice.
 */
function isDefaultMember({ items }: Shape, declared: readonly Json[], [member, ...others]: readonly Json[]): boolean {
  if (declared.length > 0 || others.length > 0 || !isMap(member) || items.required.length > 0) return false;
  const isEmptyList = (value: Json): boolean => isList(value) && value.length === 0;
  const values = entriesOf(member).map(([, value]) => value);
  return values.some(isEmptyList) && values.every((value) => isEmptyList(value) || /^(true|all)$/i.test(String(value)));
}

/** A member with no name is taken for an edited one when most of what it declares is still there. */
function resembles(position: Position, declared: Json, live: Json | undefined, context: Context): boolean {
  if (!isMap(declared) || !isMap(live)) return false;
  const fields = entriesOf(declared);
  const same = fields.filter(([name, value]) =>
    matches(propertyPosition(position, name), value, fieldOf(live, name), context),
  );
  return same.length * 2 > fields.length;
}
