import type { JsonObject } from "../../../model/json.ts";
import { fieldsOf, pathsTo } from "../schema/paths.ts";
import type { TypeSchema } from "../schema/type-schema.ts";

/** The paths that are owned once a resource has been created from this state. */
export function declaredPaths(schema: TypeSchema, desired: JsonObject): string[] {
  return fieldsOf(schema.root, desired)
    .map(({ path }) => path)
    .sort();
}

/** What evenkeel set earlier, less what has since moved to the initial state. */
export class OwnedPaths {
  static readonly NONE = new OwnedPaths([], []);

  readonly #recorded: ReadonlySet<string>;
  readonly #leadingToRecorded: ReadonlySet<string>;
  readonly #initial: readonly string[];
  readonly #leadingToInitial: ReadonlySet<string>;

  constructor(recorded: readonly string[], initial: readonly string[]) {
    this.#recorded = new Set(recorded);
    this.#leadingToRecorded = new Set(recorded.flatMap(pathsTo));
    this.#initial = initial;
    this.#leadingToInitial = new Set(initial.flatMap(pathsTo));
  }

  get isEmpty(): boolean {
    return this.#recorded.size === 0;
  }

  withNoneRecorded(): OwnedPaths {
    return new OwnedPaths([], this.#initial);
  }

  /** Whether we set this path, or anything inside it. */
  reaches(path: string): boolean {
    return this.#leadingToRecorded.has(path);
  }

  /** Whether the initial state sets this path, or anything inside it. */
  isInitial(path: string): boolean {
    return this.#leadingToInitial.has(path);
  }

  /** Whether the value at this path is ours to remove as a whole. */
  holds(path: string): boolean {
    return this.#recorded.has(path) && !this.isInitial(path);
  }
}
