import type { Failure } from "../contract.ts";
import { entriesOf, revealed } from "../names/plain.ts";
import { type PropertyMap, Secret } from "../values.ts";

export class BadArgument extends Error {
  readonly failure: Failure;

  constructor(property: string, problem: string) {
    super(`${property} ${problem}.`);
    this.failure = { property, reason: this.message };
  }
}

export function allowOnly(args: PropertyMap, names: readonly string[]): void {
  const [extra] = entriesOf(args).find(([name, value]) => value !== null && !names.includes(name)) ?? [];
  if (extra !== undefined) throw new BadArgument(extra, `is not an argument. It takes ${names.join(", ") || "none"}`);
}

export function textArgument(args: PropertyMap, name: string): string {
  const value = revealed(args[name]);
  if (typeof value === "number") return String(value);
  if (typeof value !== "string" || value === "") throw new BadArgument(name, "must be given, as text");
  return value;
}

export function integerArgument(args: PropertyMap, name: string, least: number, most: number): number {
  const value = revealed(args[name]);
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
  throw new BadArgument(name, `must be a whole number from ${least} to ${most}`);
}

/** For a message. */
export function shownArgument(args: PropertyMap, name: string): string {
  return args[name] instanceof Secret ? "[secret]" : JSON.stringify(textArgument(args, name));
}
