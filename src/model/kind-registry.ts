import type { Kind } from "./kind.ts";
import { UserError } from "./user-error.ts";

/** The implementations of the kinds, each loaded when it is first needed. */
export class KindRegistry {
  readonly #find: (name: string) => Promise<Kind | undefined>;
  readonly #loading = new Map<string, Promise<void>>();
  readonly #loaded = new Map<string, Kind>();

  constructor(find: (name: string) => Promise<Kind | undefined>) {
    this.#find = find;
  }

  /** A name that no kind has is an error only in `require`. */
  async load(names: Iterable<string>): Promise<void> {
    await Promise.all([...new Set(names)].map((name) => this.#load(name)));
  }

  /** Undefined until it has been loaded. */
  get(name: string): Kind | undefined {
    return this.#loaded.get(name);
  }

  require(name: string): Kind {
    const kind = this.get(name);
    if (kind) return kind;
    throw new UserError(
      `The state holds a ${name}, a kind that this evenkeel does not know. Use the one that wrote it, or name its module with --plugin.`,
    );
  }

  #load(name: string): Promise<void> {
    const loading =
      this.#loading.get(name) ?? this.#find(name).then((kind) => void (kind && this.#loaded.set(name, kind)));
    this.#loading.set(name, loading);
    return loading;
  }
}
