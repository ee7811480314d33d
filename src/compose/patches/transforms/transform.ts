import type { FieldPath } from "../../../manifests/diagnostic.ts";
import { Fault, quoted } from "../../go/fault.ts";
import { sprintf } from "../../go/sprintf.ts";
import { type GoValue, isSlice } from "../../go/value.ts";

export type Warn = (message: string) => void;

/** Throws a `Fault` for an input that it cannot take. */
export type Apply = (input: GoValue, warn: Warn) => GoValue;

export interface Transform {
  readonly at: FieldPath;
  readonly apply: Apply;
  /** True if it can take unknowns, and gives text with their placeholders in it. */
  readonly keepsText: boolean;
}

export type Action = Omit<Transform, "at">;

function described(value: GoValue): string {
  if (typeof value === "string") return `the text ${quoted(value)}`;
  if (value === null || typeof value !== "object") return String(value);
  return isSlice(value) ? "a list" : "an object";
}

export function wrongInput(wanted: string, input: GoValue): Fault {
  return new Fault(`the transform takes ${wanted}, but its input is ${described(input)}`);
}

/** Go puts its complaints in the text and goes on, so Crossplane would send them to AWS. */
export function format(template: string, operands: readonly GoValue[], warn: Warn): string {
  const { text, complaint } = sprintf(template, operands);
  if (complaint === undefined) return text;
  const remedy = complaint.startsWith("%!d(float64=")
    ? "The number is a float64 here: use %.0f, or convert it to int64 first."
    : "Give the format one verb for each value: %v takes any, and %% is a percent sign.";
  warn(`the format does not suit its values, so the result contains ${quoted(complaint)}, as in Crossplane. ${remedy}`);
  return text;
}
