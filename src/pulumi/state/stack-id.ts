// A URN does not tell two stacks of one name apart. So each provider gets a random id among its own inputs, which
// Pulumi stores before it creates any resource with that provider.

import type { Random } from "../../model/random.ts";
import type { PropertyMap } from "../values.ts";

const KEY = "__evenkeelStackV1";

export function stackIdIn(config: PropertyMap): string | undefined {
  const id = config[KEY];
  return typeof id === "string" ? id : undefined;
}

export function withStackId(news: PropertyMap, olds: PropertyMap, random: Random): PropertyMap {
  // With a letter in front, it is never read as a number.
  return { ...news, [KEY]: stackIdIn(olds) ?? `s${random.id()}` };
}

export function withoutStackId({ [KEY]: _id, ...config }: PropertyMap): PropertyMap {
  return config;
}
