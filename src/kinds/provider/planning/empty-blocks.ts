// The provider takes some lists of blocks to be undeclared when they are empty. One empty block is its way to empty them.

import type { JsonObject } from "../../../model/json.ts";
import { isZero } from "../compare/equality.ts";
import { listIn, objectIn } from "../compare/fields.ts";
import type { TypeRules } from "../types/rules.ts";

export function withEmptyBlocks({ emptiedByBlock = [] }: TypeRules, config: JsonObject, prior: JsonObject): JsonObject {
  const emptied = emptiedByBlock.filter((key) => isZero(config[key]) && !isZero(prior[key]));
  return { ...config, ...Object.fromEntries(emptied.map((key) => [key, [{}]])) };
}

export function withoutEmptyBlocks({ emptiedByBlock = [] }: TypeRules, state: JsonObject): JsonObject {
  const lists = emptiedByBlock.map((key) => [
    key,
    listIn(state[key]).filter((block) => !Object.values(objectIn(block)).every(isZero)),
  ]);
  return { ...state, ...Object.fromEntries(lists) };
}
