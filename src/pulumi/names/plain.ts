// Reading values in which any part may be secret or unknown.

import { type Json, ownMember } from "../../model/json.ts";
import { isPropertyList, isPropertyMap, type PropertyMap, type PropertyValue, Secret, UNKNOWN } from "../values.ts";

export function entriesOf(map: PropertyMap): [string, PropertyValue][] {
  return Object.entries(map).filter((entry): entry is [string, PropertyValue] => entry[1] !== undefined);
}

/** Only the value itself. Secrets inside it stay. */
export function revealed(value: PropertyValue | undefined): Exclude<PropertyValue, Secret> | undefined {
  return value instanceof Secret ? revealed(value.reveal()) : value;
}

export function memberOf(value: PropertyValue | undefined, key: string | number): PropertyValue | undefined {
  if (typeof key === "number") return isPropertyList(value) ? value[key] : undefined;
  return isPropertyMap(value) ? ownMember(value, key) : undefined;
}

function holds(value: PropertyValue | undefined, test: (part: PropertyValue | undefined) => boolean): boolean {
  if (test(value)) return true;
  if (value instanceof Secret) return holds(value.reveal(), test);
  return typeof value === "object" && value !== null && Object.values(value).some((part) => holds(part, test));
}

export const holdsUnknown = (value: PropertyValue | undefined): boolean => holds(value, (part) => part === UNKNOWN);
export const holdsSecret = (value: PropertyValue | undefined): boolean =>
  holds(value, (part) => part instanceof Secret);

/** Undefined if any part is secret or unknown. */
export function plainJsonOf(value: PropertyValue): Json | undefined {
  return holdsUnknown(value) || holdsSecret(value) ? undefined : (value as Json);
}

export function withoutSecrets(value: PropertyValue): PropertyValue {
  if (value instanceof Secret) return withoutSecrets(value.reveal());
  if (isPropertyList(value)) return value.map(withoutSecrets);
  if (!isPropertyMap(value)) return value;
  return Object.fromEntries(entriesOf(value).map(([key, member]) => [key, withoutSecrets(member)]));
}

function valueWithoutNulls(value: PropertyValue): PropertyValue {
  if (isPropertyList(value)) return value.filter((member) => member !== null).map(valueWithoutNulls);
  return isPropertyMap(value) ? withoutNulls(value) : value;
}

/** In a program's inputs, null means "not set", in a list too. */
export function withoutNulls(map: PropertyMap): PropertyMap {
  const set = entriesOf(map).filter(([, value]) => value !== null);
  return Object.fromEntries(set.map(([key, value]) => [key, valueWithoutNulls(value)]));
}
