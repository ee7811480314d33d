import { type Exclusive, excludes } from "../../model/exclusive.ts";
import { type Json, sameJson } from "../../model/json.ts";
import { holdsSecretPlaceholder } from "../../model/sensitive.ts";
import type { Change, Step } from "../../model/step.ts";

/** A resource as a flat map from path to value. A path that is absent is not declared; null is "declared unset". */
export type Fields = ReadonlyMap<string, Json>;

export function fieldsFrom(entries: Iterable<readonly [string, Json | undefined]>): Fields {
  const fields = new Map<string, Json>();
  for (const [path, value] of entries) if (value !== undefined) fields.set(path, value);
  return fields;
}

/** The changes that make something new. */
export function additionsOf(fields: Fields): Change[] {
  return [...fields].filter(([, to]) => to !== null).map(([path, to]) => ({ path, from: null, to }));
}

/** What evenkeel manages besides the fields that are declared. */
export interface Managed {
  readonly owned: readonly string[];
  readonly exclusive?: Exclusive;
}

/** An entry of a map, `tags.team`, or a member of a list, `replica[us-east-1]`. */
const MEMBER = /^(\w+)(?:\..*|\[[^\]]*\])$/s;

/**
 * The rule for managed fields: declared fields are enforced, removed ones are undone, and all others are someone else's.
 * Every undeclared member of an exclusive list or map counts as removed.
 */
export class Comparison {
  readonly #declared: Fields;
  readonly #initial: Fields;
  readonly #live: Fields;
  readonly #owned: ReadonlySet<string>;
  readonly #exclusive: Exclusive | undefined;
  readonly #lasting: Fields;

  /** `lasting` is less than `declared` while values from `initProvider`, which never become ours, are still to be set. */
  constructor(declared: Fields, initial: Fields, live: Fields, { owned, exclusive }: Managed, lasting = declared) {
    this.#lasting = lasting;
    this.#declared = declared;
    this.#initial = initial;
    this.#live = live;
    this.#owned = new Set(owned);
    this.#exclusive = exclusive;
  }

  declares(path: string): boolean {
    return this.#declared.has(path);
  }

  /** Ours, and gone from the manifest. A field that moved to `initProvider` is no longer managed, and keeps its value. */
  removed(path: string): boolean {
    return this.#isManaged(path) && !this.#declared.has(path) && !this.#initial.has(path);
  }

  /** Neither in the manifest, nor ours from an earlier one. */
  isForeign(path: string): boolean {
    return !this.#declared.has(path) && !this.#initial.has(path) && !this.#isManaged(path);
  }

  /** The change that a field needs, if any. Without `resetTo`, a removed field keeps its value and is no longer managed. */
  change(path: string, resetTo?: Json): Change | undefined {
    const to = this.removed(path) ? resetTo : this.#declared.get(path);
    const from = this.#live.get(path) ?? null;
    if (to === undefined || sameJson(from, to)) return undefined;
    // A plan that goes without a Secret cannot compare its value.
    return from !== null && holdsSecretPlaceholder(to) ? undefined : { path, from, to };
  }

  changes(paths: readonly string[], resetTo?: Json): Change[] {
    return paths.flatMap((path) => this.change(path, resetTo) ?? []);
  }

  ownable(paths: readonly string[]): string[] {
    return paths.filter((path) => this.#lasting.has(path));
  }

  /** The fields among these changes that become ours when they are sent. */
  claims(changes: readonly Change[]): string[] {
    return this.ownable(changes.map((change) => change.path));
  }

  /** The managed fields: declared fields that we set or found as declared, and removed ones still to be undone. */
  ownedGiven(steps: readonly Step[]): string[] {
    const pending = new Set(steps.flatMap((step) => step.changes.map((change) => change.path)));
    const kept = [...this.#owned].filter(
      (path) => this.#lasting.has(path) || (this.removed(path) && pending.has(path)),
    );
    const matching = [...this.#lasting.keys()].filter((path) => !this.change(path));
    return [...new Set([...kept, ...matching])].sort();
  }

  #isManaged(path: string): boolean {
    return this.#owned.has(path) || excludes(this.#exclusive, MEMBER.exec(path)?.[1] ?? "", path);
  }
}
