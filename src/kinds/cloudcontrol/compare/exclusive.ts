import { type Exclusive, excludes, isExclusive } from "../../../model/exclusive.ts";
import type { Json } from "../../../model/json.ts";
import { pairOf } from "../schema/lists.ts";
import { isReservedKey, memberPath, pathsTo } from "../schema/paths.ts";
import { type Context, changed, kept, type Position, unlessLeftAlone, type ValueDiff } from "./value-diff.ts";

// The members of exclusive lists and maps that the manifest does not declare.

/** No schema says which members hold data, so beyond the known lists, the name decides. It errs toward asking for consent. */
const HOLDS_DATA =
  /Replica|Witness|Index|Column|Volume|Disk|BlockDevice|Shard|Partition|(Instance|Node)Group|Regions|RegionList|StackSetAccounts|Members/;
const NOT_SHOWN = "(not shown)";

export function leadsToExclusive(exclusive: Exclusive | undefined, path: string): boolean {
  return exclusive?.paths.some((one) => pathsTo(one).includes(path)) ?? false;
}

/** For a list that is one value: the positions of the members that something else manages. */
export function sparedPositions({ path }: Position, live: readonly Json[], { exclusive }: Context): number[] {
  return live.flatMap((_, at) => (exclusive?.spared?.includes(memberPath(path, at)) ? at : []));
}

/** Removes a member of `holder`. If that is exclusive, the member may be anyone's, so its data is presumed. */
export function withoutMember(holder: Position, member: Position, live: Json, { exclusive }: Context): ValueDiff {
  const removal = changed(member, live, undefined);
  if (!isExclusive(exclusive, holder.path) || !HOLDS_DATA.test(holder.shape.name)) return removal;
  return { ...removal, differences: removal.differences.map((difference) => ({ ...difference, losesData: true })) };
}

/** Removes one undeclared member of `holder`, or the whole of it if it is one value. Undefined unless it is exclusive. */
export function compareExcluded(
  holder: Position,
  member: Position,
  name: string | undefined,
  live: Json,
  context: Context,
): ValueDiff | undefined {
  const { exclusive, ownedPaths } = context;
  if (!isExclusive(exclusive, holder.path)) return undefined;
  const { shape } = holder;
  const holdsTags = shape.holdsTags || /Tags$/.test(shape.name);
  const isReserved = holdsTags && isReservedKey(name ?? "");
  if (isReserved || ownedPaths.isInitial(member.path) || !excludes(exclusive, holder.path, member.path))
    return kept(live);

  const removal = withoutMember(holder, member, live, context);
  // Someone else's setting, such as an environment variable, may be a secret that we cannot recognize.
  const isSetting = !holdsTags && (!shape.types.has("array") || pairOf(shape.items) !== undefined);
  const differences = removal.differences.map((difference) => ({
    ...difference,
    change: isSetting ? { ...difference.change, from: NOT_SHOWN } : difference.change,
  }));
  return unlessLeftAlone(member, { ...removal, differences }, context);
}
