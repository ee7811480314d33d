// Decides which live block each declared block stands for. The rest are someone else's, unless evenkeel added them.

import { digestOf, type JsonObject } from "../../../model/json.ts";
import { argumentsIn, comparisonKeyOf, isSame, isZero } from "./equality.ts";
import { type Fields, listIn, mapFields, objectIn } from "./fields.ts";

/** The attributes that name a block, the likeliest first. */
export const NAMING_KEYS = [
  "name",
  "id",
  "key",
  "rule_name",
  "rule_no",
  "device_name",
  "origin_id",
  "option_name",
  "path_pattern",
  "region_name",
  "vpc_id",
];

export interface Pair {
  readonly declared: JsonObject;
  /** Undefined if the block is to be added. */
  readonly live?: JsonObject;
  /** For its path: its name, or else a digest of its arguments. */
  readonly label: string;
}

export interface Pairing {
  /** The declared blocks, in their order. */
  readonly pairs: readonly Pair[];
  /** The live blocks that no declared one stands for. */
  readonly others: ReadonlySet<JsonObject>;
}

/** The live block of each declared block that has one. */
type Partners = Map<JsonObject, JsonObject | undefined>;

const namingKeysIn = (fields: Fields): string[] =>
  NAMING_KEYS.filter((key) => fields.some((field) => field.key === key && !field.isSecret && !field.readOnly));

/** The first attribute that every block has a value for, and no two share. */
export function namingKeyOf(keys: readonly string[], ...lists: (readonly JsonObject[])[]): string | undefined {
  const isName = (key: string, blocks: readonly JsonObject[]): boolean =>
    blocks.every((block) => !isZero(block[key]) && typeof block[key] !== "object") &&
    new Set(blocks.map((block) => block[key])).size === blocks.length;
  return keys.find((key) => lists.every((blocks) => isName(key, blocks)));
}

function digestLabelOf(fields: Fields, block: JsonObject): string {
  const open = mapFields(fields, argumentsIn(fields, block), ({ isSecret }, value) => (isSecret ? undefined : value));
  return `#${digestOf(comparisonKeyOf(open)).slice(0, 8)}`;
}

/** Each label that a live block may have been recorded under, since an earlier manifest may have named its blocks otherwise. */
export function labelsOf(fields: Fields, block: JsonObject): string[] {
  return [...namingKeysIn(fields).map((key) => String(block[key])), digestLabelOf(fields, block)];
}

/** How many of a block's declared arguments a live block lacks. */
function differencesOf(fields: Fields, declared: JsonObject, live: JsonObject): number {
  return fields.filter((field) => {
    if (declared[field.key] === undefined) return false;
    const [mine, theirs] = [declared, live].map((block) => argumentsIn([field], block)[field.key]);
    const inner = field.fields;
    if (!inner || !Array.isArray(mine)) return !isSame(mine, theirs);
    return mine.some((member) =>
      listIn(theirs).every((other) => differencesOf(inner, objectIn(member), objectIn(other)) > 0),
    );
  }).length;
}

function pairByName(key: string, declared: readonly JsonObject[], live: readonly JsonObject[]): Partners {
  const byName = new Map(live.map((block) => [String(block[key]), block]));
  return new Map(declared.map((block) => [block, byName.get(String(block[key]))]));
}

function pairByContent(
  fields: Fields,
  declared: readonly JsonObject[],
  live: readonly JsonObject[],
  owned: ReadonlySet<string>,
  isOrdered: boolean,
): Partners {
  const labelled = live.map((block) => [digestLabelOf(fields, block), block] as const);
  const byLabel = new Map(labelled);
  const ours = new Set(labelled.filter(([label]) => owned.has(label)).map(([, block]) => block));
  // Ours come first, and so win a tie.
  const free = new Set([...ours, ...live]);
  const partners: Partners = new Map();
  const pairEach = (choose: (block: JsonObject) => JsonObject | undefined): void => {
    for (const block of declared.filter((one) => !partners.has(one))) {
      const partner = choose(block);
      if (partner && free.delete(partner)) partners.set(block, partner);
    }
  };

  // 1. A block that has the declared values and no others.
  pairEach((block) => byLabel.get(digestLabelOf(fields, block)));
  // 2. A block that has the declared values, and more.
  pairEach((block) => [...free].find((other) => differencesOf(fields, block, other) === 0));

  // 3. A block that has been edited: in the manifest, if a block of ours is still there, or in AWS, if one has gone.
  const isOnly = declared.length === 1 && live.length === 1;
  const gone = [...owned].filter((label) => label.startsWith("#") && !byLabel.has(label));
  let editsInAws = isOnly ? 1 : gone.length;
  pairEach((block) => {
    const nearestFirst = [...free]
      .map((other) => ({ other, differences: differencesOf(fields, block, other) }))
      .sort((a, b) => a.differences - b.differences);
    const own = nearestFirst.find(({ other }) => ours.has(other));
    if (own || editsInAws === 0) return own?.other;
    // Another's block is taken for an edit only if it differs in one argument, or is all that an ordered list holds.
    const edited = nearestFirst.find(({ differences }) => differences === 1 || (isOnly && isOrdered));
    if (edited) editsInAws--;
    return edited?.other;
  });
  return partners;
}

/** `owned` has the labels of the blocks that evenkeel manages. */
export function pairBlocks(
  fields: Fields,
  declared: readonly JsonObject[],
  live: readonly JsonObject[],
  owned: ReadonlySet<string>,
  isOrdered: boolean,
): Pairing {
  const keys = namingKeysIn(fields);
  const named = live.filter((block) => keys.some((key) => !isZero(block[key])));
  const key = namingKeyOf(keys, declared, named);
  const partners =
    key === undefined ? pairByContent(fields, declared, live, owned, isOrdered) : pairByName(key, declared, live);
  const pairs = declared.map((block) => {
    const partner = partners.get(block);
    const label = key === undefined ? digestLabelOf(fields, partner ?? block) : String(block[key]);
    return { declared: block, live: partner, label };
  });
  const paired = new Set(partners.values());
  return { pairs, others: new Set(live.filter((block) => !paired.has(block))) };
}
