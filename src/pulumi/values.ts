// Pulumi's property values: JSON, in which any part may be secret, or unknown during a preview.

export const UNKNOWN = Symbol("unknown");

export class Secret {
  readonly #value: PropertyValue;

  constructor(value: PropertyValue) {
    this.#value = value;
  }

  reveal(): PropertyValue {
    return this.#value;
  }
}

export type PropertyValue =
  null | boolean | number | string | typeof UNKNOWN | Secret | readonly PropertyValue[] | PropertyMap;

export interface PropertyMap {
  readonly [key: string]: PropertyValue | undefined;
}

export const isPropertyList = (value: PropertyValue | undefined): value is readonly PropertyValue[] =>
  Array.isArray(value);

export function isPropertyMap(value: PropertyValue | undefined): value is PropertyMap {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Secret);
}
