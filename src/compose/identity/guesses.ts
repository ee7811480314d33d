// The suffixes of a claim's generated names. Until a search of AWS has confirmed one, it is only a guess.

import { cached } from "../../model/collections.ts";
import { SUFFIX_LENGTH, suffixOf } from "./names.ts";

export class Guesses {
  readonly #salt: string;
  /** The id of each object that has a guessed suffix, by that suffix. */
  readonly #ids = new Map<string, string>();
  /** By id. */
  readonly #confirmed: Map<string, string>;
  /** Those that evenkeel has derived, by id, and as a set. */
  readonly #derived = new Map<string, string>();
  readonly #used = new Set<string>();

  constructor(salt = "", confirmed: ReadonlyMap<string, string> = new Map()) {
    this.#salt = salt;
    this.#confirmed = new Map(confirmed);
  }

  get size(): number {
    return this.#ids.size;
  }

  get ids(): string[] {
    return [...this.#ids.values()];
  }

  get hasConfirmed(): boolean {
    return this.#confirmed.size > 0;
  }

  /** It keeps what is confirmed, and guesses the rest differently. */
  varied(): Guesses {
    return new Guesses(`${this.#salt}other`, this.#confirmed);
  }

  /** The suffix of an object that Crossplane has not made needs no confirming. */
  suffixFor(id: string, isNew: boolean, isTaken: (suffix: string) => boolean = () => false): string {
    const confirmed = this.#confirmed.get(id);
    if (confirmed !== undefined) return confirmed;
    const suffix = cached(this.#derived, id, () => this.#derive(isNew ? id : id + this.#salt, isTaken));
    if (!isNew) this.#ids.set(suffix, id);
    return suffix;
  }

  /** Among 2,000 suffixes, two are equal one time in eight. */
  #derive(seed: string, isTaken: (suffix: string) => boolean): string {
    const suffix = suffixOf(seed);
    if (this.#used.has(suffix) || isTaken(suffix)) return this.#derive(`${seed} again`, isTaken);
    this.#used.add(suffix);
    return suffix;
  }

  /** Undefined if the object's suffix is not a guess. */
  of(id: string): string | undefined {
    const guess = this.#derived.get(id);
    return guess !== undefined && this.#ids.has(guess) ? guess : undefined;
  }

  foundIn(text: string): string[] {
    if (this.#ids.size === 0) return [];
    const found = new Set<string>();
    for (let at = 0; at + SUFFIX_LENGTH <= text.length; at++) {
      const part = text.slice(at, at + SUFFIX_LENGTH);
      if (this.#ids.has(part)) found.add(part);
    }
    return [...found];
  }

  /** Replaces a guess with the suffix that Crossplane chose, or with itself if Crossplane made no such object. */
  confirm(guess: string, suffix: string): void {
    const id = this.#ids.get(guess);
    if (id !== undefined) this.#confirmed.set(id, suffix);
    this.#ids.delete(guess);
  }

  clear(): void {
    this.#ids.clear();
  }
}
