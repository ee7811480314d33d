import { digestOf, type JsonObject } from "../../model/json.ts";
import type { Identity, StateUpdate } from "../../model/kind.ts";
import type { ProviderKindFacts, ProviderSpec } from "./spec.ts";
import type { TypeRules } from "./types/rules.ts";

export interface KindRules {
  readonly facts: ProviderKindFacts;
  readonly rules: TypeRules;
}

/** In words: `iam.Role app`. */
const textOf = ({ facts }: KindRules, name: string): string => `${facts.name} ${name}`;

/** What no two records may both manage. */
export function claimOf(kind: KindRules, state: JsonObject): string {
  const { rules } = kind;
  return textOf(kind, (rules.isRenamable ? undefined : rules.keyOf(state)) ?? rules.externalNameOf(state));
}

/** What a record keeps in order to recognize this instance. */
export function identifiersOf(
  kind: KindRules,
  state: JsonObject,
): Pick<StateUpdate, "externalName" | "claim" | "fingerprint"> {
  const { rules } = kind;
  const fingerprint = rules.fingerprint && state[rules.fingerprint];
  return {
    externalName: rules.externalNameOf(state),
    claim: claimOf(kind, state),
    fingerprint: fingerprint ? String(fingerprint) : undefined,
  };
}

export function identityOf(kind: KindRules, { arguments: declared, externalName, objectName }: ProviderSpec): Identity {
  const { facts, rules } = kind;
  const key = rules.keyOf(declared);
  if (key !== undefined && !rules.isRenamable) return { name: textOf(kind, key) };
  return {
    id: externalName,
    idClaim: externalName === undefined ? undefined : textOf(kind, externalName),
    uniqueName: key === undefined ? undefined : { name: key, text: `${facts.name} named ${key}`, updatable: true },
    alias: key === undefined ? digestOf(declared) : undefined,
    // For a type that overwrites, adoption is the user's word that it may.
    needsIdToAdopt: key === undefined && externalName === undefined && !rules.overwrites,
    mayConflict: true,
    description: `the ${facts.name} ${key ?? objectName}`,
  };
}
