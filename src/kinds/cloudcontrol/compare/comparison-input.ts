import type { PrivateState } from "../private-state.ts";
import { pathsTo } from "../schema/paths.ts";
import type { Readings } from "../schema/readings.ts";
import type { Found } from "../types/overrides.ts";
import type { TypedSpec } from "../writes.ts";
import type { StateInput } from "./compare-state.ts";

/** Observing and planning must compare alike, or a difference that one records would not be the one that the other finds. */
export function comparisonInput(
  { spec, schema }: TypedSpec,
  { hashes = {}, leafHashes, salt = "", createdWith, rewritten, unreturned }: PrivateState,
  owned: readonly string[],
  { properties: live }: Found,
  readings: Readings,
): StateInput {
  const { state: desired, initialState: initial } = spec;
  // The first read, which sets `createdWith`, gives a hash to every value that may be in place.
  const secrets = { hashes, leafHashes, salt, isComplete: createdWith !== undefined };
  const unseen = unreturned && new Set(Object.keys(unreturned).flatMap(pathsTo));
  return { unseen, schema, desired, initial, readings, live, owned, ...secrets, createdWith, rewritten, unreturned };
}
