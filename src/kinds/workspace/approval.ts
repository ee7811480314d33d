import { canonicalJson } from "../../model/json.ts";
import type { Machine } from "./machine.ts";
import type { PrivateState } from "./private-state.ts";
import type { State } from "./state/state-file.ts";

/**
 * What an approval digest covers of a change, which may hold secrets. The digest is public, so the hash is slow, and its
 * salt is never shown: nobody can test a guess at a secret against it. Until an apply has given the record a salt, its state
 * serves as one.
 */
export function lossKeyOf(
  machine: Machine,
  change: unknown,
  { salt, state }: PrivateState,
  { lineage }: State,
): string {
  return machine.slowHash(canonicalJson(change), canonicalJson(salt ?? [state, lineage]));
}
