import { validationError } from "../errors.ts";
import { after, type Context } from "../service.ts";
import { parse } from "../shape.ts";
import { checkEstablished } from "./admission.ts";
import { sortedBy } from "./describe.ts";
import { limitExceeded, notFound } from "./errors.ts";
import { checkWithoutDetail, peersOf } from "./group.ts";
import { isKnownToTagsAndBackups } from "./lifecycle.ts";
import { DELAYS, LIMITS } from "./limits.ts";
import { listTagsRequest, type Tag, tagResourceRequest, untagResourceRequest } from "./requests.ts";
import { firstDuplicate } from "./schema-rules.ts";
import type { Table } from "./state.ts";
import { findRegionalTable, nameFromArn, saveTable } from "./store.ts";

const TAG_CHARACTERS = /^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u;
const TOKEN_PREFIX = "after:";

function checkKey(key: string): void {
  if (key.toLowerCase().startsWith("aws:")) {
    throw validationError(`Tag Key cannot be prefixed with aws:, Key: ${key}`);
  }
  if (!TAG_CHARACTERS.test(key)) throw validationError(`The Tag Key provided is invalid, Key: ${key}`);
}

/** D21. */
export function mergeTags(present: readonly Tag[], added: readonly Tag[]): Tag[] {
  for (const { Key, Value } of added) {
    checkKey(Key);
    if (!TAG_CHARACTERS.test(Value)) throw validationError(`The Tag Value provided is invalid, Value: ${Value}`);
  }
  const keys = added.map((tag) => tag.Key);
  const duplicate = firstDuplicate(keys);
  if (duplicate !== undefined)
    throw validationError(`Duplicate Tag Keys provided as input: Duplicate Tag Key found ${duplicate}`);
  const merged = [...present.filter((tag) => !keys.includes(tag.Key)), ...added];
  if (merged.length > LIMITS.tags) {
    throw validationError("Number of Tags exceed the current limit for the provided ResourceArn");
  }
  return merged;
}

function requireTaggable(context: Context, arn: string): Table {
  const table = findRegionalTable(context.world, context, nameFromArn(context, arn), context.now);
  if (!table || !isKnownToTagsAndBackups(table, context.now)) throw notFound(`ResourceArn: ${arn} not found`);
  return table;
}

/** D21. */
function writeTags(context: Context, table: Table, tags: Tag[]): object {
  checkWithoutDetail(peersOf(context, table), () => checkEstablished(table, context.now));
  if (table.tagWrite) throw limitExceeded(`Table tags are being updated: ${table.name}`);
  // Only a write that changes something takes the lock.
  const isPresent = ({ Key, Value }: Tag): boolean => table.tags.some((tag) => tag.Key === Key && tag.Value === Value);
  if (tags.length === table.tags.length && tags.every(isPresent)) return {};
  saveTable(context, { ...table, tags, tagWrite: { until: after(context, DELAYS.tagWrite), before: table.tags } });
  return {};
}

export function tagResource(input: unknown, context: Context): object {
  const { ResourceArn, Tags } = parse(tagResourceRequest, input);
  if (Tags.length === 0) throw validationError("Atleast one Tag needs to be provided as Input.");
  const table = requireTaggable(context, ResourceArn);
  return writeTags(context, table, mergeTags(table.tags, Tags));
}

export function untagResource(input: unknown, context: Context): object {
  const { ResourceArn, TagKeys } = parse(untagResourceRequest, input);
  if (TagKeys.length === 0) throw validationError("Atleast one Tag Key needs to be provided as Input.");
  for (const key of TagKeys) checkKey(key);
  const table = requireTaggable(context, ResourceArn);
  const kept = table.tags.filter((tag) => !TagKeys.includes(tag.Key));
  return writeTags(context, table, kept);
}

function lastKeyOf(token: string): string {
  const decoded = Buffer.from(token, "base64url").toString();
  if (!decoded.startsWith(TOKEN_PREFIX)) throw validationError("Invalid NextToken");
  return decoded.slice(TOKEN_PREFIX.length);
}

export function listTagsOfResource(input: unknown, context: Context): object {
  const { ResourceArn, NextToken } = parse(listTagsRequest, input);
  const lastKey = NextToken === undefined ? undefined : lastKeyOf(NextToken);
  const table = requireTaggable(context, ResourceArn);
  const remaining = sortedBy(table.tagWrite?.before ?? table.tags, (tag) => tag.Key)
    .reverse()
    .filter((tag) => lastKey === undefined || tag.Key < lastKey);
  const page = remaining.slice(0, LIMITS.tagsPerPage);
  if (page.length === remaining.length) return { Tags: page };
  return { Tags: page, NextToken: Buffer.from(`${TOKEN_PREFIX}${page.at(-1)?.Key}`).toString("base64url") };
}
