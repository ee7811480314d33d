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

/** How many of its declared attributes a live block has, and whether that is all of them. */
function agreement(fields: Fields, declared: JsonObject, live: JsonObject): { count: number; isWhole: boolean } {
  const given = fields.filter(({ key }) => declared[key] !== undefined);
  const count = given.filter((field) => {
    const [mine, theirs] = [declared, live].map((block) => argumentsIn([field], block)[field.key]);
    const inner = field.fields;
    if (!inner || !Array.isArray(mine)) return isSame(mine, theirs);
    return mine.every((member) =>
      listIn(theirs).some((other) => agreement(inner, objectIn(member), objectIn(other)).isWhole),
    );
  }).length;
  return { count, isWhole: count === given.length };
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
      [...free].find((other) => agreement(fields, block, other).isWhole),
    );

  // What is left was edited. In the manifest, if a block of ours is still there. In AWS, if one of ours has gone.
  // A list's only block is also taken for the declared one, since many types allow just one.
  const isOnly = owned.size === 0 && declared.length === 1 && live.length === 1;
  let missing = isOnly ? 1 : [...owned].filter((label) => label.startsWith("#") && !byLabel.has(label)).length;
  for (const block of unpaired()) {
    const ours = [...free].filter(isOurs);
    const candidates = ours.length > 0 ? ours : missing-- > 0 ? [...free] : [];
    const scored = candidates.map((other) => ({ other, count: agreement(fields, block, other).count }));
    take(block, scored.sort((a, b) => b.count - a.count)[0]?.other);
  }
  return partners;
}

/** The declared blocks in their order, and then the other live ones. `owned` has the labels of those that evenkeel manages. */
export function pairBlocks(
  fields: Fields,
  declared: readonly JsonObject[],
  live: readonly JsonObject[],
  owned: ReadonlySet<string>,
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
  const partners = key === undefined ? pairByContent(fields, declared, live, owned) : pairByName(key, declared, live);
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
