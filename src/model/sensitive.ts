// A resource's spec has a placeholder for each sensitive value. Only `engine/sensitive/` asks for the values themselves,
// and only to hand them to the kind.
import { createHmac, randomBytes } from "node:crypto";
import { canonicalJson, digestOf, type Json } from "./json.ts";

/** Stands for a sensitive value wherever one would be shown. */
export const SENSITIVE = "(sensitive)";
/** What a kind shows in place of a value that its API calls write-only. */
export const WRITE_ONLY = "(write-only)";

/** Whether stored outputs lack values that only a read can give. */
export const hasConcealed = (value: Json | undefined): boolean => JSON.stringify(value ?? null).includes(SENSITIVE);

const OPENING = "(known later: secret ";
const KEY_PLACEHOLDER = /^\(known later: secret ([^\s#]+)#([^\s)]+)\)$/;

/** It has the form of a value that is not known yet, which every kind can already translate and validate. */
export function secretPlaceholder(source: string): string {
  return `${OPENING}${source})`;
}

/** In a spec that a kind is given, it stands for a Secret that a plan was allowed to go without. */
export function holdsSecretPlaceholder(value: unknown): boolean {
  return (typeof value === "string" ? value : JSON.stringify(value ?? null)).includes(OPENING);
}

/** The Secret and the key that a whole text stands for, if it is such a placeholder. */
export function secretKeyIn(text: string | undefined): { readonly name: string; readonly key: string } | undefined {
  const [, name, key] = KEY_PLACEHOLDER.exec(text ?? "") ?? [];
  return name === undefined || key === undefined ? undefined : { name, key };
}

export function saltedDigest(salt: string, value: unknown): string {
  return createHmac("sha256", salt).update(canonicalJson(value)).digest("hex").slice(0, 32);
}

const PROCESS_KEY = randomBytes(32).toString("hex");

/** The same for equal values while this process lives. Nobody outside it can compute one, or test a guess against one. */
export const privateDigest = (value: unknown): string => saltedDigest(PROCESS_KEY, value);

/** An output that is sensitive, or has sensitive parts. It can be compared and serialized without revealing them. */
export class SensitiveValue {
  /** With a placeholder for each sensitive part. */
  readonly concealed: Json;
  readonly version: string;
  readonly #value: Json;

  constructor(value: Json, concealed: Json) {
    this.concealed = concealed;
    this.version = privateDigest(value);
    this.#value = value;
  }

  reveal(): Json {
    return this.#value;
  }
}

/**
 * The way to a value. A text is a key, and a list of texts is a list's member: the one that goes by any of those names, or
 * every member if there are none. Positions play no part, since an API may return a list in another order.
 */
export type Route = readonly (string | readonly string[])[];

/** Where one sensitive value shows in what a kind reports. It is stored, so its names are part of the state's format. */
export interface SensitiveField {
  readonly changes: readonly Route[];
  readonly outputs: readonly Route[];
  readonly privateState: readonly Route[];
}

/** One value of a manifest that is sensitive, or is text that holds something sensitive. */
export interface SensitiveInput {
  /** For messages: `desiredState.MasterUserPassword`. */
  readonly path: string;
  /** As the spec has it, with its placeholders. */
  readonly concealed: string;
  readonly field: SensitiveField;
}

export interface Revealed<Spec = unknown> {
  readonly spec: Spec;
  readonly initial: Spec;
  /** That of each input, in their order. A kind that reads its Secrets itself has no inputs, and has its secrets here. */
  readonly values: readonly (Json | undefined)[];
  /** What those were made from: the keys of Secrets, and the sensitive parts of outputs. */
  readonly secrets: readonly Json[];
}

export interface SensitiveInputs<Spec = unknown> {
  readonly inputs: readonly SensitiveInput[];
  /** The keys of Secrets that are not at hand, in words. Such a resource can be planned, but not applied. */
  readonly missing: readonly string[];
  /** Changes with the values. It is never stored. */
  readonly version: string;
  reveal(): Revealed<Spec>;
}

/** What a record remembers, so that old values stay concealed after a rotation, and with no manifest. */
export interface Sensitivity {
  /** For every digest of a sensitive value. Unlike the intent id, it is in no tag and no annotation. */
  readonly salt: string;
  readonly fields: readonly SensitiveField[];
}

/** For a kind that keeps digests of declared values in its private state. Paths are as in its changes. */
export interface Digests {
  /** Whether the value at a path is sensitive, or has sensitive parts. */
  isSensitive(path: string): boolean;
  /** It is salted if the value may be sensitive. Without a path, the value is the whole spec. */
  of(value: unknown, path?: string): string;
  /** It accepts either form, since a field may become sensitive, or cease to be, and keep its value. */
  matches(digest: unknown, value: unknown): boolean;
}

/** For a resource that has never had a sensitive value. */
export const PLAIN_DIGESTS: Digests = {
  isSensitive: () => false,
  of: (value) => digestOf(value),
  matches: (digest, value) => digest === digestOf(value),
};
