// What rendering a claim gives, and how a fault in it is traced to its Composition.

import { type Diagnostic, type FieldPath, formatPath, startsWith } from "../../manifests/diagnostic.ts";
import type { Composition } from "../definitions/registry.ts";
import type { Identity } from "../identity/identity.ts";
import type { DesiredResource, Result } from "../step.ts";
import type { ValueObject } from "../value.ts";
import type { Claim } from "./claims.ts";

/** One resource of a Composition. */
export interface Position {
  readonly composition: Composition;
  readonly at: FieldPath;
  /** Its name there. */
  readonly key: string;
  readonly desired: DesiredResource;
}

export interface Finding {
  readonly severity: Result["severity"];
  readonly message: string;
  /** Of the composed resource, or without a place, of the claim. */
  readonly field?: FieldPath;
  readonly place?: Position | Pick<Position, "composition" | "at">;
  /** The path of the resource that is not rendered because of this. */
  readonly withheld?: readonly string[];
}

/** Ends the rendering of a claim. Without a finding, a function has yet to answer. */
export class Stopped extends Error {
  readonly finding: Finding | undefined;

  constructor(finding: Finding | undefined) {
    super(finding?.message ?? "a function has yet to answer");
    this.finding = finding;
  }
}

export interface RenderedResource {
  readonly identity: Identity;
  readonly object: ValueObject;
  readonly place: Position;
}

export interface RenderedComposite {
  readonly identity: Identity;
  readonly composition: Composition;
  /** With the status that its pipeline has given it. */
  readonly composite: ValueObject;
  readonly resources: readonly RenderedResource[];
  readonly nested: readonly RenderedComposite[];
  readonly findings: readonly Finding[];
  readonly isReady: boolean;
}

export function compositesIn(composite: RenderedComposite): RenderedComposite[] {
  return [composite, ...composite.nested.flatMap(compositesIn)];
}

/** The last patch that set a field, or else the resource's base or step. */
function sourceOf(place: NonNullable<Finding["place"]>, field: FieldPath = []): FieldPath {
  if (!("desired" in place) || field.length === 0) return place.at;
  return place.desired.patches.findLast((patch) => startsWith(field, patch.field))?.at ?? place.at;
}

/** Such as `resource "table" of Composition tables, at tables.yaml:31, spec.resources[0].patches[2]`. */
export function describePosition(place: NonNullable<Finding["place"]>, field?: FieldPath): string {
  const { name, document } = place.composition;
  const { file, line, field: where } = document.diagnose("error", sourceOf(place, field), "");
  const resource = "key" in place ? `resource ${JSON.stringify(place.key)} of ` : "";
  return `${resource}Composition ${name}, at ${[file, line].filter(Boolean).join(":")}${where ? `, ${where}` : ""}`;
}

export function describeFinding({ message, field, place }: Finding): string {
  const text = [field && formatPath(field), message].filter(Boolean).join(": ");
  return place ? `${text} (${describePosition(place, field)})` : text;
}

/** It is at the claim's line, and names the Composition's in its message. */
export function diagnose({ document }: Claim, { severity: given, message, field = [], place }: Finding): Diagnostic {
  const severity = given === "invalid" || given === "fatal" ? "error" : "warning";
  if (!place) return document.diagnose(severity, field, message);
  const atClaim = document.diagnose(severity, [], `${message} (${describePosition(place, field)})`);
  return { ...atClaim, field: formatPath(field) || undefined };
}
