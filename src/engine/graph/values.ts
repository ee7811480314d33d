import type { Address } from "../../model/address.ts";
import { type Json, type JsonObject, sameJson } from "../../model/json.ts";
import type { ObservedResource } from "../../model/kind.ts";
import { unconcealed } from "../../model/observation.ts";
import { describeChoices } from "../../model/outputs.ts";
import type { Resource } from "../../model/resource.ts";
import { hasConcealed, SENSITIVE, SensitiveValue, secretPlaceholder, WRITE_ONLY } from "../../model/sensitive.ts";
import type { Problem } from "../../model/step.ts";
import type { StoredRecord } from "../../model/store.ts";
import { type Input, isKnown, keysNear, parseValuePath, type ValueSource, valueAt } from "../../model/values.ts";
import { worded } from "../../model/wording.ts";
import type { StateCache } from "../state-cache.ts";
import type { Partition } from "./remote.ts";

type Outputs = Partial<Pick<ObservedResource, "atProvider" | "concealed" | "readiness">>;

/** A read has found just what the stored status has, so no second copy is kept. */
const AS_STORED: Outputs = { readiness: "Available" };

/** The part of the outputs that a path leads to, or the concealed value that it leads into. */
function shownIn(shown: JsonObject | undefined, keys: readonly (string | number)[]): Json | undefined {
  const found = valueAt(shown, keys);
  return found === undefined && keys.some((_, at) => valueAt(shown, keys.slice(0, at)) === SENSITIVE)
    ? SENSITIVE
    : found;
}

/** What the resources of one run have been seen to be, for those that take values from them. */
export class Values {
  readonly #records: Pick<StateCache, "get">;
  readonly #partition: Partition | undefined;
  readonly #remote = new Map<Address, JsonObject>();
  readonly #seen = new Map<Address, Outputs | undefined>();
  readonly #declared = new Map<Address, JsonObject>();
  readonly #changing = new Map<Address, readonly string[]>();

  /** Until a resource has been read, its stored status stands. */
  constructor(records: Pick<StateCache, "get">, partition?: Partition) {
    this.#records = records;
    this.#partition = partition;
  }

  /** Notes a resource's outputs, or that it has none, and says whether that is news. */
  learn(address: Address, after: Outputs | undefined): boolean {
    const before = [this.#of(address), this.#realOf(address)];
    this.#remote.delete(address);
    const { atProvider, concealed, readiness } = after ?? {};
    const isStored =
      readiness === "Available" && !concealed && sameJson(atProvider, this.#records.get(address)?.status.atProvider);
    this.#seen.set(address, isStored ? AS_STORED : after && { atProvider, concealed, readiness });
    return !sameJson(before, [this.#of(address), this.#realOf(address)]);
  }

  /** A move or a reload may change a status with no read. What was read still stands, so that the next read is news. */
  noteStored(address: Address, before: StoredRecord | undefined): void {
    if (this.#seen.get(address) !== AS_STORED) return;
    const atProvider = before?.record.status.atProvider;
    if (!sameJson(atProvider, this.#of(address))) this.#seen.set(address, { ...AS_STORED, atProvider });
  }

  /** Notes the outputs of another engine's resource. They count as a stored status does, and not as a read. */
  learnRemote(address: Address, outputs: JsonObject | undefined): void {
    this.forget(address);
    if (outputs) this.#remote.set(address, outputs);
  }

  /** Notes the outputs that a manifest decides. They outrank what was read, which may be of the resource that it named before. */
  declare(address: Address, outputs: JsonObject | undefined): void {
    if (outputs && isKnown(outputs)) this.#declared.set(address, outputs);
    else this.#declared.delete(address);
  }

  forget(address: Address): void {
    this.#seen.delete(address);
    this.#remote.delete(address);
  }

  /** For a plan: hides the values that the planned steps would change. */
  expectChange(address: Address, paths: readonly string[]): void {
    this.#changing.set(address, paths);
  }

  /** The resource with its inputs as they now stand. */
  bind(resource: Resource): Resource {
    const values: ValueSource = (from, path, isOptional) =>
      this.#at(from, path, resource.address) ?? (isOptional && this.#lacks(from, path) ? null : undefined);
    const isCurrent = ({ from, path, isOptional, value }: Input): boolean => {
      const now = values(from, path, isOptional);
      return now === null || value === null ? now === value : sameJson(value, now);
    };
    return resource.inputs.every(isCurrent) ? resource : (resource.bind?.(values) ?? resource);
  }

  /** An output as it may be shown. */
  shownAt(from: Address, path: string): Json | undefined {
    const value = shownIn(this.#of(from), parseValuePath(path) ?? []);
    return value === WRITE_ONLY ? undefined : value;
  }

  /** For an input whose source has settled without it. */
  lackOf({ from, path, field }: Input, user?: Address): Problem {
    if (user !== undefined && !this.#mayReveal(from, user) && hasConcealed(this.shownAt(from, path)))
      return {
        cause: `${field} is to come from ${path} of ${from}, which is sensitive, and is in another account's shard`,
        remedy: `Write it to the connection Secret of ${from}, and refer to that Secret instead.`,
      };
    if (!this.#seen.has(from) && hasConcealed(this.shownAt(from, path)))
      return {
        cause: `${field} is to come from ${path} of ${from}, which is sensitive, and so is known only from a read`,
        remedy: `Do not pause ${from}.`,
      };
    const { wanted, names } = keysNear(this.#of(from), parseValuePath(path) ?? []);
    const others = names.filter((name) => name !== wanted);
    const see = worded({ cli: `See "evenkeel describe ${from}".`, cluster: `See the status.atProvider of ${from}.` });
    return {
      cause: `${field} is to come from ${path} of ${from}, which has no such value`,
      remedy: names.length > 0 ? describeChoices(wanted, others) : see,
    };
  }

  #of(address: Address): JsonObject | undefined {
    return this.#seen.has(address) && this.#seen.get(address) !== AS_STORED
      ? this.#seen.get(address)?.atProvider
      : (this.#records.get(address)?.status.atProvider ?? this.#remote.get(address));
  }

  #mayReveal(from: Address, user: Address): boolean {
    return this.#partition?.areTogether(from, user) ?? true;
  }

  #realOf(address: Address): JsonObject | undefined {
    const seen = this.#seen.get(address);
    return seen?.atProvider ? unconcealed({ ...seen, atProvider: seen.atProvider }) : this.#of(address);
  }

  #isChanging(from: Address, path: string): boolean {
    const keys = parseValuePath(path) ?? [];
    const overlaps = (other: string): boolean =>
      (parseValuePath(other) ?? []).every((key, depth) => depth >= keys.length || keys[depth] === key);
    return this.#changing.get(from)?.some(overlaps) ?? false;
  }

  /** For an output that has no value: whether a read has shown that none is on its way. */
  #lacks(from: Address, path: string): boolean {
    const seen = this.#seen.get(from);
    return seen !== undefined && seen.readiness !== "Creating" && !this.#isChanging(from, path);
  }

  #at(from: Address, path: string, user: Address): Input["value"] {
    const keys = parseValuePath(path) ?? [];
    const declared = valueAt(this.#declared.get(from), keys);
    if (declared !== undefined) return declared;
    const shown = this.#isChanging(from, path) ? undefined : this.shownAt(from, path);
    if (!hasConcealed(shown)) return shown;
    // The stored status has no sensitive value, so that waits for the source to be read.
    const value = this.#seen.has(from) && this.#mayReveal(from, user) ? valueAt(this.#realOf(from), keys) : undefined;
    if (value === undefined || value === WRITE_ONLY) return undefined;
    if (sameJson(value, shown)) return value;
    const placeholder = secretPlaceholder(`from ${from}`);
    return new SensitiveValue(value, JSON.parse(JSON.stringify(shown).replaceAll(SENSITIVE, placeholder)));
  }
}
