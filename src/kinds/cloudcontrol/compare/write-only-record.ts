import type { JsonObject } from "../../../model/json.ts";
import type { Hashes, PrivateState } from "../private-state.ts";
import { leafHashesOf, writeOnlyLeaves } from "../schema/secrets.ts";
import type { TypeSchema } from "../schema/type-schema.ts";

// Keeps the private state's record of write-only values: their hashes, and which of them evenkeel has never sent.

type WriteOnlyRecord = Pick<PrivateState, "salt" | "hashes" | "leafHashes" | "unsent">;

function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

export function recordOfCreate(schema: TypeSchema, state: JsonObject, salt: string): WriteOnlyRecord {
  const leafHashes = unlessEmpty(leafHashesOf(schema.root, state, salt));
  return { salt, hashes: schema.writeOnlyHashes(state, salt), leafHashes };
}

/**
 * A declared value with no hash, as after an adoption, is given one so that a later edit shows. It is not sent, since
 * that could reset a password that is in use.
 */
export function recordAfterRead(
  schema: TypeSchema,
  state: JsonObject,
  privateState: PrivateState,
  owned: readonly string[],
  salt: string,
): WriteOnlyRecord {
  const leaves = writeOnlyLeaves(schema.root, state);
  if (leaves.length === 0) return {};
  const isFirstRead = privateState.createdWith === undefined;
  // The record of our own create has a hash of each value that it carried.
  const mayHaveThem = isFirstRead && !privateState.sent;
  const assumed = leaves.filter(
    ({ root }) =>
      privateState.hashes?.[root.path] === undefined &&
      (root.shape.is("createOnly") || (mayHaveThem && (owned.length === 0 || owned.includes(root.path)))),
  );
  const declared = schema.writeOnlyHashes(state, salt);
  const hashes = { ...privateState.hashes };
  for (const { root } of assumed) hashes[root.path] = declared[root.path] ?? "";
  // An object that has only one hash gets those of its leaves once it is seen unchanged.
  const unchanged = Object.entries(leafHashesOf(schema.root, state, salt)).filter(
    ([path]) => hashes[path] === declared[path],
  );
  const wasAdopted = isFirstRead && privateState.madeAt === undefined && !privateState.marked && !privateState.sent;
  const unsent = (wasAdopted ? leaves : assumed).map(({ path }) => path);
  return {
    salt,
    hashes,
    leafHashes: unlessEmpty({ ...Object.fromEntries(unchanged), ...privateState.leafHashes }),
    unsent: unlessEmpty([...new Set([...(privateState.unsent ?? []), ...unsent])]),
  };
}

/** Matches no value. */
const UNKNOWN = "";

function unknownWhereOther(stored: Hashes, sent: Hashes = {}): Hashes {
  return Object.fromEntries(Object.entries(stored).map(([key, hash]) => [key, sent[key] === hash ? hash : UNKNOWN]));
}

/**
 * What to store before a request is sent. If its reply is lost, or it fails halfway, AWS may have either value. So the
 * value is sent again even if the manifest goes back to the old one.
 */
export function recordWhileSending(stored: PrivateState, sent: WriteOnlyRecord): PrivateState {
  const { hashes, leafHashes } = stored;
  const leaves = Object.entries(leafHashes ?? {}).map(([path, own]) => [
    path,
    unknownWhereOther(own, sent.leafHashes?.[path] ?? own),
  ]);
  return {
    ...stored,
    ...(hashes && { hashes: unknownWhereOther(hashes, { ...hashes, ...sent.hashes }) }),
    ...(leafHashes && { leafHashes: Object.fromEntries(leaves) }),
  };
}

/** Every patch carries all the updatable write-only values (C12), but for those that the type's overrides withhold. */
export function recordAfterPatch(
  schema: TypeSchema,
  state: JsonObject,
  { salt = "", hashes = {}, leafHashes = {}, unsent = [] }: PrivateState,
  withholds?: (path: string) => boolean,
): Required<Omit<WriteOnlyRecord, "salt">> {
  const declared = schema.writeOnlyHashes(state, salt);
  const stillUnsent = writeOnlyLeaves(schema.root, state).filter(({ path, shape, root }) => {
    // With one hash for the object, nothing tells whether this edit touched a part that no patch can carry.
    const isInDoubt = root.path in hashes && hashes[root.path] !== declared[root.path] && !(root.path in leafHashes);
    return shape.is("createOnly") ? isInDoubt || unsent.includes(path) : withholds?.(path) && unsent.includes(path);
  });
  return {
    hashes: { ...hashes, ...declared },
    leafHashes: { ...leafHashes, ...leafHashesOf(schema.root, state, salt, leafHashes) },
    unsent: stillUnsent.map(({ path }) => path),
  };
}
