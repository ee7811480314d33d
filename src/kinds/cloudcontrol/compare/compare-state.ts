import type { JsonObject } from "../../../model/json.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import type { Change } from "../../../model/step.ts";
import { pathsTo } from "../schema/paths.ts";
import type { Readings } from "../schema/readings.ts";
import { writeOnlyLeaves } from "../schema/secrets.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { fieldOf } from "../schema/values.ts";
import { declaredPaths, OwnedPaths } from "./owned-paths.ts";
import { type PatchOperation, patchBetween } from "./patch.ts";
import { digestOfChange } from "./unreturned.ts";
import type { Context, Difference, Secrets, UndeclaredMember } from "./value-diff.ts";
import { compareValue } from "./values.ts";

export interface StateInput extends Secrets, Pick<Context, "createdWith" | "rewritten" | "unseen" | "exclusive"> {
  readonly schema: TypeSchema;
  readonly desired: JsonObject;
  /** From `readingsOf`, for this same desired state. */
  readonly readings: Readings;
  readonly live: JsonObject;
  /** The paths that evenkeel set earlier. */
  readonly owned: Iterable<string>;
  /** Applied at creation, and neither enforced nor removed. */
  readonly initial?: JsonObject;
  /** Digests of the differences that are only the way the type reads back, by path. */
  readonly unreturned?: Readonly<Record<string, string>>;
  /** Exempts a path and all inside it. */
  readonly leaveAlone?: (path: string) => boolean;
}

export interface StateComparison {
  /** Every difference, those in `replace` and `conditional` included. No write-only value shows. */
  readonly changes: readonly Change[];
  /** The changes to create-only paths, which no patch carries. */
  readonly replace: readonly Change[];
  /** The changes that the type's handler may refuse to make in place. */
  readonly conditional: readonly Change[];
  /** The changes that remove something that may hold data. */
  readonly losingData: readonly Change[];
  /** The changes in which the read lacks or contradicts a declared value. */
  readonly readDifferences: readonly Change[];
  readonly leftAlone: readonly Change[];
  /** Declared paths that the read cannot confirm or refute. */
  readonly unverified: readonly string[];
  /** What others have added to declared lists and maps. */
  readonly undeclared: readonly UndeclaredMember[];
  /** The managed paths once every change is made. Removed paths are dropped, so that a removal is sent only once. */
  readonly owned: readonly string[];
  /** The managed paths once only these changes are made. Removals not yet sent stay in it. */
  ownedAfter(sent: readonly Change[]): string[];
  /** The patch for some changes, or for all. The owner tag is kept, unless `ownerTag` sets it or (null) removes it. */
  patchFor(subset?: readonly Change[], options?: { readonly ownerTag?: string | null }): PatchOperation[];
}

export function compareState(input: StateInput): StateComparison {
  const { schema, desired, readings, live, initial = {}, leaveAlone = () => false } = input;
  const recorded = [...input.owned];
  const initialLeaves = writeOnlyLeaves(schema.root, initial).map(({ path }) => path);
  const ownedPaths = new OwnedPaths(recorded, [...declaredPaths(schema, initial), ...initialLeaves]);
  const { createdWith, rewritten, unseen, exclusive, hashes, leafHashes, isComplete, salt } = input;
  const secrets = { hashes, leafHashes, isComplete, salt };
  const context = {
    readings,
    ownedPaths,
    exclusive,
    secrets,
    digests: schema.digests,
    createdWith,
    rewritten,
    unseen,
    leaveAlone,
    compare: compareValue,
  };
  const diff = compareValue({ shape: schema.root, path: "", pointer: "" }, desired, live, context);

  const isUnreturned = ({ change, byHash }: Difference): boolean => {
    const digest = fieldOf(input.unreturned, change.path);
    return !byHash && digest !== undefined && digest === digestOfChange(schema, change);
  };
  const unreturned = diff.differences.filter(isUnreturned);
  const differences = diff.differences.filter((difference) => !isUnreturned(difference));
  const changesWhere = (test: (difference: Difference) => boolean): Change[] =>
    differences.filter(test).map(({ change }) => change);
  const changes = changesWhere(() => true);
  const patchable = changesWhere(({ createOnly }) => !createOnly);
  const owned = [...new Set([...declaredPaths(schema, desired), ...diff.aliases])].sort();

  return {
    changes,
    replace: changesWhere(({ createOnly }) => createOnly),
    conditional: changesWhere(({ createOnly, conditional }) => conditional && !createOnly),
    losingData: changesWhere(({ losesData = false }) => losesData),
    readDifferences: changesWhere(({ byHash, change }) => !byHash && change.to !== null),
    leftAlone: diff.leftAlone,
    unverified: [...diff.unverified, ...unreturned.map(({ change }) => change.path)],
    undeclared: diff.undeclared,
    owned,
    ownedAfter(sent): string[] {
      const done = new Set(sent.map(({ path }) => path));
      const pending = new Set(changes.map(({ path }) => path).filter((path) => !done.has(path)));
      const isPending = (path: string): boolean => pathsTo(path).some((prefix) => pending.has(prefix));
      const leadingToPending = new Set([...pending].flatMap(pathsTo));
      const unfinished = recorded.filter((path) => isPending(path) || leadingToPending.has(path));
      return [...new Set([...owned.filter((path) => !isPending(path)), ...unfinished])].sort();
    },
    patchFor(subset = changes, { ownerTag } = {}): PatchOperation[] {
      const asked = new Set(subset.map(({ path }) => path));
      const chosen = new Set(patchable.map(({ path }) => path).filter((path) => asked.has(path)));
      const isHidden = schema.tagging?.readable === false;
      const present = schema.tagsOf(live)[OWNER_TAG] ?? (isHidden ? schema.tagsOf(desired)[OWNER_TAG] : null) ?? null;
      const wanted = ownerTag === undefined || !schema.tagging?.updatable ? present : ownerTag;
      if (chosen.size === 0 && (wanted === present || isHidden)) return [];
      // A patch applies to what a read returns, so it would drop these unless it repeats them.
      for (const { change, createOnly } of unreturned) if (!createOnly) chosen.add(change.path);
      const target = diff.patched((path) => chosen.has(path)) as JsonObject;
      return patchBetween(schema.root, live, schema.withTag(target, OWNER_TAG, wanted), desired);
    },
  };
}
