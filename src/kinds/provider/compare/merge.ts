// Terraform resets whatever a configuration leaves out. So the configuration that the provider is given holds the declared
// values, and the live ones for all that evenkeel does not manage. What it did manage, and is no longer declared, is left out.

import { append } from "../../../model/collections.ts";
import { type Exclusive, isExclusive } from "../../../model/exclusive.ts";
import type { Json, JsonObject } from "../../../model/json.ts";
import { holdsSecretPlaceholder } from "../../../model/sensitive.ts";
import { isZero } from "./equality.ts";
import { type Field, type Fields, listIn, mapFields, objectIn, pathTo } from "./fields.ts";
import { labelsOf, pairBlocks } from "./pairing.ts";

export interface MergeOptions {
  /** The paths of the fields and members that evenkeel manages, in the manifest's names. */
  readonly owned: readonly string[];
  readonly exclusive?: Exclusive;
  /** As in `TypeRules`. */
  readonly wholeValues?: readonly string[];
  /**
   * Leaves out the undeclared values that are computed or zero, as a person who wrote the configuration would. The provider
   * may then adjust them to fit a change, but it may also reset them to a default.
   */
  readonly isSparse?: boolean;
}

export interface Merged {
  readonly config: JsonObject;
  /** The paths of all that is declared. */
  readonly declared: readonly string[];
  /** The paths of the managed values that are left out, so that the provider resets them. */
  readonly reset: readonly string[];
  /** By the path of each list or map, the names of the members that are someone else's. */
  readonly foreign: ReadonlyMap<string, readonly string[]>;
}

interface Position {
  readonly path: string;
  /** In the provider's names, with no members. */
  readonly keyPath: string;
}

const withoutReadOnly = (fields: Fields, object: JsonObject): JsonObject =>
  mapFields(fields, object, ({ readOnly }, value) => (readOnly ? undefined : value));

/** The label in each of these paths that is `list[label]`. */
function labelsIn(list: string, paths: readonly string[]): Set<string> {
  const rests = paths.filter((path) => path.startsWith(`${list}[`)).map((path) => path.slice(list.length + 1));
  return new Set(rests.filter((rest) => /^[^\]]*]$/.test(rest)).map((rest) => rest.slice(0, -1)));
}

class Merge {
  readonly declared: string[] = [];
  readonly reset: string[] = [];
  readonly foreign = new Map<string, string[]>();
  readonly #options: MergeOptions;
  readonly #owned: ReadonlySet<string>;

  constructor(options: MergeOptions) {
    this.#options = options;
    this.#owned = new Set(options.owned);
  }

  object(fields: Fields, declared: JsonObject, live: JsonObject, at: Position): JsonObject {
    const config: Record<string, Json> = {};
    for (const field of fields.filter(({ readOnly }) => !readOnly)) {
      const position = { path: pathTo(at.path, field.name), keyPath: pathTo(at.keyPath, field.key) };
      config[field.key] = this.#field(field, declared[field.key] ?? undefined, live[field.key] ?? null, position);
    }
    return config;
  }

  #field(field: Field, declared: Json | undefined, live: Json, at: Position): Json {
    const { path, keyPath } = at;
    const { type, fields, isSingleton } = field;
    if (declared !== undefined) this.declared.push(path);
    else if (!this.#owned.has(path) && !isExclusive(this.#options.exclusive, path)) return this.#unmanaged(field, live);
    // A plan may go without a Secret. Its value is then taken to be as it was.
    if (field.isSecret && live !== null && holdsSecretPlaceholder(declared)) return live;

    const isWhole = typeof declared === "string" || field.isSecret || this.#options.wholeValues?.includes(keyPath);
    if (!isWhole) {
      if (fields && type.kind === "object") return this.#block(fields, declared, live, at);
      if (fields && isSingleton)
        return [this.#block(fields, listIn(declared)[0], listIn(live)[0] ?? null, at)].filter(Boolean);
      if (fields)
        return this.#blocks(
          fields,
          listIn(declared).map(objectIn),
          listIn(live).map(objectIn),
          at,
          type.kind === "list",
        );
      if (type.kind === "map") return this.#map(objectIn(declared), objectIn(live), path);
      if (type.kind === "set") return this.#set(listIn(declared), listIn(live), path);
    }
    if (declared === undefined && !isZero(live)) this.reset.push(path);
    return declared ?? null;
  }

  #unmanaged(field: Field, live: Json): Json {
    if (this.#options.isSparse && (field.computed || isZero(live))) return null;
    return withoutReadOnly([field], { [field.key]: live })[field.key] ?? null;
  }

  /** A block that is no longer declared goes, unless someone else has set something in it that can stand alone. */
  #block(fields: Fields, declared: Json | undefined, live: Json, at: Position): JsonObject | null {
    const config = this.object(fields, objectIn(declared), objectIn(live), at);
    if (declared !== undefined) return config;
    const isIncomplete = fields.some(({ name, required }) => required && this.#owned.has(pathTo(at.path, name)));
    const holdsValue = (value: Json | undefined): boolean =>
      typeof value === "object" ? Object.values(value ?? {}).some(holdsValue) : Boolean(value);
    return isIncomplete || !holdsValue(config) ? null : config;
  }

  #blocks(
    fields: Fields,
    declared: readonly JsonObject[],
    live: readonly JsonObject[],
    at: Position,
    isOrdered: boolean,
  ): Json[] {
    const { path } = at;
    const owned = labelsIn(path, this.#options.owned);
    const { pairs, others } = pairBlocks(fields, declared, live, owned, isOrdered);
    const blocks = pairs.map(({ declared: given, live: found = {}, label }) => {
      this.declared.push(`${path}[${label}]`);
      return this.object(fields, given, found, { ...at, path: `${path}[${label}]` });
    });
    const known = new Set([...owned, ...labelsIn(path, this.#options.exclusive?.spared ?? [])]);
    for (const [position, block] of live.entries()) {
      if (!others.has(block)) continue;
      const label = labelsOf(fields, block).find((one) => known.has(one)) ?? "";
      const name = String(block.name ?? block.id ?? `number ${position + 1}`);
      // Other people's blocks keep their positions, since the order of a list may matter.
      if (this.#stays(path, `${path}[${label}]`, name)) blocks.splice(position, 0, withoutReadOnly(fields, block));
    }
    return blocks;
  }

  #map(declared: JsonObject, live: JsonObject, path: string): JsonObject {
    for (const key of Object.keys(declared)) this.declared.push(`${path}.${key}`);
    const others = Object.entries(live).filter(
      ([key]) => !Object.hasOwn(declared, key) && this.#stays(path, `${path}.${key}`, key),
    );
    return { ...Object.fromEntries(others), ...declared };
  }

  #set(declared: readonly Json[], live: readonly Json[], path: string): Json[] {
    const given = new Map(declared.map((member) => [String(member), member]));
    for (const name of given.keys()) this.declared.push(`${path}[${name}]`);
    const others = live.filter(
      (member) => !given.has(String(member)) && this.#stays(path, `${path}[${member}]`, String(member)),
    );
    return [...given.values(), ...others];
  }

  /** For a member that is not declared. */
  #stays(holder: string, path: string, name: string): boolean {
    const { exclusive } = this.#options;
    if (exclusive?.spared?.includes(path)) return true;
    const stays = !this.#owned.has(path) && !isExclusive(exclusive, holder);
    if (stays) append(this.foreign, holder, name);
    return stays;
  }
}

export function merge(fields: Fields, declared: JsonObject, live: JsonObject, options: MergeOptions): Merged {
  const merging = new Merge(options);
  const config = merging.object(fields, declared, live, { path: "", keyPath: "" });
  return { config, declared: merging.declared, reset: merging.reset, foreign: merging.foreign };
}
