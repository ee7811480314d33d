import type { Model } from "../state.ts";

export interface Tag {
  Key: string;
  Value: string;
}

/** The inputs of the native UntagResource and TagResource calls that an update needs, without the resource. */
export function tagChanges(previous: Model, desired: Model): (readonly [action: string, input: object])[] {
  const before = (previous.Tags ?? []) as Tag[];
  const wanted = (desired.Tags ?? []) as Tag[];
  const TagKeys = before.map(({ Key }) => Key).filter((key) => !wanted.some(({ Key }) => Key === key));
  const Tags = wanted.filter(({ Key, Value }) => !before.some((tag) => tag.Key === Key && tag.Value === Value));
  return [
    ...(TagKeys.length > 0 ? [["UntagResource", { TagKeys }] as const] : []),
    ...(Tags.length > 0 ? [["TagResource", { Tags }] as const] : []),
  ];
}
