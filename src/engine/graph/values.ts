import type { Address } from "../../model/address.ts";
import { type Json, type JsonObject, sameJson } from "../../model/json.ts";
import { describeChoices } from "../../model/outputs.ts";
import type { Resource } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";
import { type Input, keysNear, parseValuePath, valueAt } from "../../model/values.ts";
import { worded } from "../../model/wording.ts";
import type { StateCache } from "../state-cache.ts";

/** What a kind publishes instead of a write-only value that its API returns. */
const WRITE_ONLY = "(write-only)";

/** What the resources of one run have been seen to be, for those that take values from them. */
export class Values {
  readonly #records: Pick<StateCache, "get">;
  readonly #seen = new Map<Address, JsonObject | undefined>();
  readonly #changing = new Map<Address, readonly string[]>();

  /** Until a resource has been read, its stored status stands. */
  constructor(records: Pick<StateCache, "get">) {
    this.#records = records;
  }

  /** Notes a resource's outputs, or that it has none, and says whether that is news. */
  learn(address: Address, after: JsonObject | undefined): boolean {
    const before = this.#of(address);
    this.#seen.set(address, after);
    return !sameJson(before, after);
  }

  forget(address: Address): void {
    this.#seen.delete(address);
  }

  /** For a plan: hides the values that the planned steps would change. */
  expectChange(address: Address, paths: readonly string[]): void {
    this.#changing.set(address, paths);
  }

  /** The resource with its inputs as they now stand. */
  bind(resource: Resource): Resource {
    const current = resource.inputs.every(({ from, path, value }) => sameJson(value, this.#at(from, path)));
    return current ? resource : (resource.bind?.((from, path) => this.#at(from, path)) ?? resource);
  }

  /** For an input whose source has settled without it. */
  lackOf({ from, path, field }: Input): Problem {
    const { wanted, names } = keysNear(this.#of(from), parseValuePath(path) ?? []);
    const others = names.filter((name) => name !== wanted);
    const see = worded({ cli: `See "evenkeel describe ${from}".`, cluster: `See the status.atProvider of ${from}.` });
    return {
      cause: `${field} is to come from ${path} of ${from}, which has no such value`,
      remedy: names.length > 0 ? describeChoices(wanted, others) : see,
    };
  }

  #of(address: Address): JsonObject | undefined {
    return this.#seen.has(address) ? this.#seen.get(address) : this.#records.get(address)?.status.atProvider;
  }

  #at(from: Address, path: string): Json | undefined {
    const keys = parseValuePath(path) ?? [];
    const overlaps = (other: string): boolean =>
      (parseValuePath(other) ?? []).every((key, depth) => depth >= keys.length || keys[depth] === key);
    const value = this.#changing.get(from)?.some(overlaps) ? undefined : valueAt(this.#of(from), keys);
    return value === WRITE_ONLY ? undefined : value;
  }
}
