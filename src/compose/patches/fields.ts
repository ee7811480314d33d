// Reads the objects of a Composition field by field, and records what is wrong with them.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import { ownMember } from "../../model/json.ts";
import { closestTo } from "../../model/suggest.ts";
import { Fault, quoted } from "../go/fault.ts";
import type { Result } from "../step.ts";
import { isValueList, isValueObject, type Value, type ValueObject } from "../value.ts";
import { parseFieldPath } from "./field-path.ts";

/** function-patch-and-transform, or the `Resources` mode of Crossplane 1. */
export type Form = "function" | "legacy";

export function didYouMean(text: string, candidates: Iterable<string>): string {
  const meant = closestTo(text, candidates);
  return meant === undefined ? "" : ` Did you mean ${quoted(meant)}?`;
}

/** A reader gives undefined for a field that is absent, null or wrong. */
export class Fields {
  readonly object: ValueObject;
  readonly at: FieldPath;
  readonly form: Form;
  readonly results: Result[];

  constructor(object: ValueObject, at: FieldPath, form: Form, results: Result[]) {
    this.object = object;
    this.at = at;
    this.form = form;
    this.results = results;
  }

  invalid(key: string, message: string): undefined {
    this.results.push({ severity: "invalid", message, at: [...this.at, key] });
  }

  warn(key: string, message: string): undefined {
    this.results.push({ severity: "warning", message, at: [...this.at, key] });
  }

  get(key: string): Value | undefined {
    return ownMember(this.object, key) ?? undefined;
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  /**
   * The function refuses any other field. In the legacy form, the API server drops it.
   * `leftovers` has the remedies for fields that working Compositions still carry, which only get a warning.
   */
  only(keys: readonly string[], leftovers: Readonly<Record<string, string>> = {}): this {
    for (const key of Object.keys(this.object)) {
      if (keys.includes(key)) continue;
      const remedy = Object.hasOwn(leftovers, key) ? ` ${leftovers[key]}` : undefined;
      const advice = remedy ?? (didYouMean(key, keys) || ` The fields here are ${keys.join(", ")}.`);
      if (this.form === "legacy") this.warn(key, `unknown field, which Crossplane ignores.${advice}`);
      else if (remedy === undefined) this.invalid(key, `unknown field.${advice}`);
      else
        this.warn(
          key,
          `unknown field, which function-patch-and-transform ignores before v0.4 and refuses since.${advice}`,
        );
    }
    return this;
  }

  require(...keys: string[]): this {
    for (const key of keys) if (!this.has(key)) this.invalid(key, "is required");
    return this;
  }

  /** As `require`, and empty text, an empty list or an empty object is refused too. */
  requireFilled(...keys: string[]): this {
    for (const key of keys) {
      const value = this.get(key);
      if (value === "" || (typeof value === "object" && Object.keys(value ?? {}).length === 0))
        this.invalid(key, "must not be empty");
    }
    return this.require(...keys);
  }

  /** Warns of those of the fields that are set. */
  ignores(keys: readonly string[], reason: string): void {
    for (const key of keys) if (this.has(key)) this.warn(key, `is ignored, since ${reason}`);
  }

  text(key: string): string | undefined {
    const value = this.get(key);
    return value === undefined || typeof value === "string"
      ? value
      : this.invalid(key, "must be text: put it in quotes");
  }

  integer(key: string): number | undefined {
    const value = this.get(key);
    if (value === undefined) return undefined;
    const isInteger = typeof value === "number" && Number.isInteger(value) && Math.abs(value) < 2 ** 63;
    return isInteger ? value : this.invalid(key, "must be a whole number of at most 64 bits");
  }

  boolean(key: string): boolean | undefined {
    const value = this.get(key);
    return value === undefined || typeof value === "boolean" ? value : this.invalid(key, "must be true or false");
  }

  /** `fallback` is for an absent field. */
  choice<T extends string>(key: string, choices: readonly T[], fallback?: T): T | undefined {
    if (!this.has(key)) return fallback;
    const text = this.text(key);
    if (text === undefined) return undefined;
    const chosen = choices.find((choice) => choice === text);
    return (
      chosen ?? this.invalid(key, `${quoted(text)} is not one of ${choices.join(", ")}.${didYouMean(text, choices)}`)
    );
  }

  /** As `choice`, for a default that only the API server applies. It does not look inside a function's input. */
  defaulted<T extends string>(key: string, choices: readonly T[], usual: T): T | undefined {
    if (this.form === "function" && !this.has(key))
      return this.invalid(key, `is required by function-patch-and-transform. Add "${key}: ${usual}".`);
    return this.choice(key, choices, usual);
  }

  parsed<T>(key: string, parse: (text: string) => T): T | undefined {
    const text = this.text(key);
    try {
      return text === undefined ? undefined : parse(text);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      return this.invalid(key, error.message);
    }
  }

  path(key: string): FieldPath | undefined {
    return this.parsed(key, parseFieldPath);
  }

  child(key: string): Fields | undefined {
    const value = this.get(key);
    return value === undefined ? undefined : this.#nested(value, [...this.at, key]);
  }

  list(key: string): Fields[] {
    const value = this.get(key) ?? [];
    if (isValueList(value)) return value.flatMap((item, index) => this.#nested(item, [...this.at, key, index]) ?? []);
    this.invalid(key, "must be a list");
    return [];
  }

  #nested(value: Value, at: FieldPath): Fields | undefined {
    if (isValueObject(value)) return new Fields(value, at, this.form, this.results);
    this.results.push({ severity: "invalid", message: "must be an object", at });
    return undefined;
  }
}
