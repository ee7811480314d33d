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
  readonly declared?: JsonObject;
  readonly live?: JsonObject;
  /** For its path: its name, or else a digest of its arguments. */
  readonly label: string;
}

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

function pairByName(
  key: string,
  declared: readonly JsonObject[],
  live: readonly JsonObject[],
): Map<JsonObject, JsonObject> {
  const byName = new Map(live.map((block) => [String(block[key]), block]));
  return new Map(
    declared.flatMap((block) =>
      byName.has(String(block[key])) ? [[block, byName.get(String(block[key])) ?? {}]] : [],
    ),
  );
}

function pairByContent(
  fields: Fields,
  declared: readonly JsonObject[],
  live: readonly JsonObject[],
  owned: ReadonlySet<string>,
  isOrdered: boolean,
): Map<JsonObject, JsonObject> {
  const partners = new Map<JsonObject, JsonObject>();
  const labels = new Map(live.map((block) => [block, digestLabelOf(fields, block)]));
  const isOurs = (block: JsonObject): boolean => owned.has(labels.get(block) ?? "");
  // Ours come first, and so win a tie.
  const free = new Set([...live.filter(isOurs), ...live]);
  const take = (block: JsonObject, partner: JsonObject | undefined): void => {
    if (partner && free.delete(partner)) partners.set(block, partner);
  };
  const unpaired = (): JsonObject[] => declared.filter((block) => !partners.has(block));
  const byLabel = new Map([...labels].map(([block, label]) => [label, block]));
  for (const block of declared) take(block, byLabel.get(digestLabelOf(fields, block)));
  for (const block of unpaired())
    take(
      block,
      [...free].find((other) => differencesOf(fields, block, other) === 0),
    );

  // What is left may have been edited: in the manifest, if a block of ours is still there, or in AWS, if one has gone.
  // Another's block is taken for an edit only if it differs in one argument, or is all that an ordered list holds.
  const isOnly = declared.length === 1 && live.length === 1;
  const gone = [...owned].filter((label) => label.startsWith("#") && !byLabel.has(label));
  let edits = isOnly ? 1 : gone.length;
  for (const block of unpaired()) {
    const nearest = [...free]
      .map((other) => ({ other, count: differencesOf(fields, block, other) }))
      .sort((a, b) => a.count - b.count);
    const ours = nearest.find(({ other }) => isOurs(other));
    const edited = nearest.find(({ count }) => count === 1 || (isOnly && isOrdered));
    take(block, (ours ?? (edited && edits-- > 0 ? edited : undefined))?.other);
  }
  return partners;
}

/** The declared blocks in their order, and then the other live ones. `owned` has the labels of those that evenkeel manages. */
export function pairBlocks(
  fields: Fields,
  declared: readonly JsonObject[],
  live: readonly JsonObject[],
  owned: ReadonlySet<string>,
  isOrdered: boolean,
): Pair[] {
  const keys = NAMING_KEYS.filter((key) =>
    fields.some((field) => field.key === key && !field.isSecret && !field.readOnly),
  );
  const key =
    declared.length > 0
      ? namingKeyOf(
          keys,
          declared,
          live.filter((block) => keys.some((one) => !isZero(block[one]))),
        )
      : undefined;
  const partners =
    key === undefined ? pairByContent(fields, declared, live, owned, isOrdered) : pairByName(key, declared, live);
  const labelOf = (block: JsonObject): string =>
    key === undefined ? digestLabelOf(fields, block) : String(block[key]);
  const paired = new Set(partners.values());
  // The manifest may have named its blocks otherwise when evenkeel added one.
  const ownedLabelOf = (block: JsonObject): string =>
    [...keys.map((one) => String(block[one])), digestLabelOf(fields, block)].find((label) => owned.has(label)) ?? "";
  return [
    ...declared.map((block) => ({
      declared: block,
      live: partners.get(block),
      label: labelOf(partners.get(block) ?? block),
    })),
    ...live.filter((block) => !paired.has(block)).map((block) => ({ live: block, label: ownedLabelOf(block) })),
  ];
}
