// Go has two kinds of number where JSON has one, and formats and converts them differently.

import { DEEPEST } from "../../model/json.ts";
import { isValueList, isValueObject, Unknown, type Value } from "../value.ts";
import { Fault } from "./fault.ts";

/** A `bigint` is an int64, and a `number` is a float64. */
export type GoValue = null | boolean | bigint | number | string | Unknown | readonly GoValue[] | GoMap;
export interface GoMap {
  readonly [key: string]: GoValue | undefined;
}

export const isSlice = (value: GoValue): value is readonly GoValue[] => Array.isArray(value);

export const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

/** As `%T` prints it. */
export function typeName(value: GoValue): string {
  if (value === null) return "<nil>";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int64";
  if (typeof value === "number") return "float64";
  if (typeof value === "string" || value instanceof Unknown) return "string";
  return isSlice(value) ? "[]interface {}" : "map[string]interface {}";
}

/** Go sorts keys by their UTF-8 bytes. */
export function sortedEntries(map: GoMap): [string, GoValue][] {
  return Object.entries(map)
    .flatMap(([key, member]) => (member === undefined ? [] : [{ key, member, bytes: Buffer.from(key) }]))
    .sort((a, b) => Buffer.compare(a.bytes, b.bytes))
    .map(({ key, member }) => [key, member]);
}

/** As Kubernetes decodes JSON: a whole number is an int64. */
export function withIntegers(value: Value): GoValue {
  if (typeof value === "number") return Number.isInteger(value) && fitsInt64(BigInt(value)) ? BigInt(value) : value;
  if (isValueList(value)) return value.map(withIntegers);
  if (!isValueObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === undefined ? [] : [[key, withIntegers(member)]])),
  );
}

/** The value as JSON holds it. */
export function fromGo(value: GoValue, depth = 0): Value {
  if (depth > DEEPEST) throw new Fault(`the result is nested deeper than the limit of ${DEEPEST} levels`);
  if (typeof value === "bigint") return Number(value);
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw new Fault(`the result is ${value}, which JSON cannot hold`);
    return value === 0 ? 0 : value;
  }
  if (value === null || typeof value !== "object" || value instanceof Unknown) return value;
  if (isSlice(value)) return value.map((item) => fromGo(item, depth + 1));
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === undefined ? [] : [[key, fromGo(member, depth + 1)]])),
  );
}
