// The provider keeps secrets in its state. evenkeel stores a digest of each, and puts the value back while it has it.

import { type Json, type JsonObject, leavesOf } from "../../model/json.ts";
import { type Digests, holdsSecretPlaceholder, privateDigest } from "../../model/sensitive.ts";
import { isZero } from "./compare/equality.ts";
import { type Fields, mapFields, mapLeaves } from "./compare/fields.ts";

const OPENING = "(secret ";

export function secretsIn(fields: Fields, state: JsonObject): string[] {
  const secrets: string[] = [];
  mapFields(fields, state, ({ isSecret }, value) => {
    if (isSecret) secrets.push(...leavesOf(value));
    return undefined;
  });
  return secrets.filter((secret) => secret !== "" && !holdsSecretPlaceholder(secret));
}

export function withoutSecrets(fields: Fields, state: JsonObject): JsonObject {
  return mapFields(fields, state, ({ isSecret }, value) => (isSecret ? undefined : value));
}

/** The secrets of one resource that this process has: those of its manifest, and those that its create returned. */
export class KnownSecrets {
  readonly #fields: Fields;
  readonly #tokens = new Map<string, string>();

  /** A declared secret gets the record's salted digest. Any other gets one that no other process can compute. */
  constructor(fields: Fields, declared: JsonObject, digests: Digests | undefined, generated: readonly string[] = []) {
    this.#fields = fields;
    for (const secret of generated) this.#tokens.set(secret, `${OPENING}${privateDigest(secret)})`);
    if (digests)
      for (const secret of secretsIn(fields, declared)) this.#tokens.set(secret, `${OPENING}${digests.of(secret)})`);
  }

  /** A secret that is not known is dropped, since a digest of it would be of no use. */
  conceal(state: JsonObject): JsonObject {
    return this.#map(state, (leaf) => this.#tokens.get(String(leaf)) ?? null);
  }

  /** A digest never reaches the provider, which might send it to AWS. A rotated secret is null, and so differs. */
  restore(state: JsonObject): JsonObject {
    const secrets = new Map<Json, string>([...this.#tokens].map(([secret, token]) => [token, secret]));
    return this.#map(state, (leaf) => secrets.get(leaf) ?? null);
  }

  #map(state: JsonObject, map: (leaf: Json) => Json): JsonObject {
    return mapFields(this.#fields, state, ({ isSecret, fields }, value) => {
      if (!isSecret) return value;
      const mapped = mapLeaves(value, (leaf) => (isZero(leaf) ? leaf : map(leaf)));
      // A list or a map of secrets is known whole, or not at all.
      return fields || leavesOf(mapped).length === leavesOf(value).length ? mapped : undefined;
    });
  }
}

/** Crossplane publishes each sensitive attribute under a key such as `attribute.password`. */
export function sensitiveAttributesOf(fields: Fields, state: JsonObject, prefix = "attribute"): Record<string, string> {
  const details: Record<string, string> = {};
  const add = (key: string, value: Json | undefined): void => {
    if (typeof value === "object")
      for (const [name, member] of Object.entries(value ?? {})) add(`${key}.${name}`, member);
    else if (value !== undefined && value !== "") details[key] = String(value);
  };
  for (const { key, isSecret, fields: inner } of fields) {
    const value = state[key];
    if (isSecret) add(`${prefix}.${key}`, value);
    else if (inner && Array.isArray(value))
      for (const [at, member] of value.entries())
        Object.assign(details, sensitiveAttributesOf(inner, member ?? {}, `${prefix}.${key}.${at}`));
  }
  return details;
}
