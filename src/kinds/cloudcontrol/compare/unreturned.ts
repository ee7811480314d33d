import { canonicalJson, type Json, type JsonObject } from "../../../model/json.ts";
import type { Change } from "../../../model/step.ts";
import { coerce } from "../schema/coerce.ts";
import { fieldsOf } from "../schema/paths.ts";
import { redact } from "../schema/secrets.ts";
import type { Shape } from "../schema/shape.ts";
import type { TypeSchema } from "../schema/type-schema.ts";
import { entriesOf, fieldOf, isList, isMap } from "../schema/values.ts";
import { type Context, hasNoDifferences, type Position, unverified, type ValueDiff } from "./value-diff.ts";

const comparable = (shape: Shape, value: Json): Json => redact(shape, coerce(shape, value));

/** By path. In a type that has no update, every field is create-only. */
export function createOnlyDigests(schema: TypeSchema, state: JsonObject): Record<string, string> {
  const isImmutable = schema.handlers?.has("update") === false;
  const fields = fieldsOf(schema.root, state).filter(
    ({ shape }) => !shape.is("writeOnly") && (isImmutable || shape.is("createOnly")),
  );
  return Object.fromEntries(
    fields.map(({ shape, path, value }) => [path, schema.digests.of(comparable(shape, value), path)]),
  );
}

/** A new resource made from the same value would read back the same way, so only an edit calls for a replacement. */
export function unlessSameAsCreated(
  position: Position,
  declared: Json,
  live: Json | undefined,
  diff: ValueDiff,
  { createdWith, rewritten, digests }: Context,
): ValueDiff {
  if (hasNoDifferences(diff) || (live !== undefined && !rewritten?.includes(position.path))) return diff;
  const digest = fieldOf(createdWith, position.path);
  if (digest === undefined || !digests.matches(digest, comparable(position.shape, declared))) return diff;
  return diff.differences.some(({ byHash }) => byHash) ? diff : unverified(position, live);
}

/** An absent value counts as `false` or empty, unless we earlier sent a different value that reads also left out. */
export function isEditedButUnreturned(
  position: Position,
  declared: Json,
  live: Json | undefined,
  context: Context,
): boolean {
  if (live !== undefined || declared === null) return false;
  const digest = fieldOf(context.createdWith, position.path);
  if (digest !== undefined) return !context.digests.matches(digest, comparable(position.shape, declared));
  return (
    context.unseen?.has(position.path) === true && !position.shape.holds(declared, (inner) => inner.is("createOnly"))
  );
}

function inAnyOrder(value: Json): Json {
  if (isList(value)) return value.map((member) => canonicalJson(inAnyOrder(member))).sort();
  return isMap(value) ? Object.fromEntries(entriesOf(value).map(([name, inner]) => [name, inAnyOrder(inner)])) : value;
}

/** Reads may return a list in a different order each time. */
export function digestOfChange({ digests }: TypeSchema, { path, from, to }: Change): string {
  return digests.of([inAnyOrder(from), to], path);
}
