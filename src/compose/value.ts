// The values that Compositions work on: JSON, in which any part may not be known yet.

import type { FieldPath } from "../manifests/diagnostic.ts";
import { knownLater } from "../model/values.ts";

/** Values are shared between renders, so code copies what it changes. */
export type Value = null | boolean | number | string | Unknown | readonly Value[] | ValueObject;
export interface ValueObject {
  readonly [key: string]: Value | undefined;
}

/** Where an unknown value will come from. */
export interface Origin {
  /** The address of a composed resource or of a composite resource. */
  readonly from: string;
  /** From the root of that object. */
  readonly path: FieldPath;
  /** True once a patch with the policy `Required` has carried it. Any other patch is skipped if it turns out absent. */
  readonly isRequired?: boolean;
}

/** A value that exists only once some resource does. Whatever is computed from one is unknown too. */
export class Unknown {
  readonly origins: readonly Origin[];
  /** As a plan shows it: a placeholder, or text with placeholders in it. */
  readonly text: string;
  readonly #read: ((keys: FieldPath) => Value | undefined) | undefined;

  /** `read` is for a structure of which some parts may be known. */
  constructor(origins: readonly Origin[], text = knownLater(), read?: (keys: FieldPath) => Value | undefined) {
    this.origins = origins;
    this.text = text;
    this.#read = read;
  }

  /** The result of computing with these. */
  static from(parts: readonly Unknown[], text?: string): Unknown {
    const origins = parts.flatMap((part) => part.origins);
    return new Unknown([...new Map(origins.map((origin) => [JSON.stringify(origin), origin])).values()], text);
  }

  /** The value at the rest of a field path, which may be empty. Undefined if there is certainly none. */
  at(keys: FieldPath): Value | undefined {
    if (this.#read) return this.#read(keys);
    return keys.length === 0 ? this : new Unknown(this.origins);
  }

  required(): Unknown {
    const read = this.#read;
    const origins = this.origins.map((origin) => ({ ...origin, isRequired: true }));
    const readRequired = (keys: FieldPath): Value | undefined => {
      const found = read?.(keys);
      return found instanceof Unknown ? found.required() : found;
    };
    return new Unknown(origins, this.text, read && readRequired);
  }

  /** Equal unknowns give equal JSON, so that `sameJson` and `digestOf` work on values. */
  toJSON(): unknown {
    return { $unknown: this.text, origins: this.origins };
  }
}

export function isValueObject(value: Value | undefined): value is ValueObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Unknown);
}

export const isValueList = (value: Value | undefined): value is readonly Value[] => Array.isArray(value);

/** A field of the object's own, so that `constructor` is a key like any other. */
export function fieldOf(object: Value | undefined, key: string): Value | undefined {
  return isValueObject(object) && Object.hasOwn(object, key) ? object[key] : undefined;
}

export function mappingAt(object: Value | undefined, key: string): ValueObject {
  const field = fieldOf(object, key);
  return isValueObject(field) ? field : {};
}

/** Mappings are merged, and any other member is replaced. An overlay that is no mapping adds nothing. */
export function merged(base: ValueObject, overlay: Value | undefined): ValueObject {
  const members = new Map(Object.entries(base));
  for (const [key, value] of isValueObject(overlay) ? Object.entries(overlay) : []) {
    if (value === undefined) continue;
    const before = members.get(key);
    members.set(key, isValueObject(before) && isValueObject(value) ? merged(before, value) : value);
  }
  return Object.fromEntries(members);
}

/** A copy in which each unknown is replaced. A member whose replacement is undefined is left out. */
export function mapUnknowns(
  value: Value | undefined,
  replace: (unknown: Unknown, at: FieldPath) => Value | undefined,
  at: FieldPath = [],
): Value | undefined {
  if (value instanceof Unknown) return replace(value, at);
  if (isValueList(value))
    return value.map((item, index) => mapUnknowns(item, replace, [...at, index])).filter((item) => item !== undefined);
  if (!isValueObject(value)) return value;
  const members = Object.entries(value).map(([key, member]) => [key, mapUnknowns(member, replace, [...at, key])]);
  return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}

export function unknownsIn(value: Value | undefined, found: Unknown[] = []): Unknown[] {
  if (value instanceof Unknown) found.push(value);
  else if (typeof value === "object" && value !== null)
    for (const member of Object.values(value)) unknownsIn(member as Value, found);
  return found;
}
