// The state of one run of the patches, which both forms share.

import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import {
  type DesiredResource,
  ENVIRONMENT_KEY,
  type FieldSource,
  type Result,
  type StepRequest,
  type StepResponse,
} from "../step.ts";
import { isValueObject, type ValueObject } from "../value.ts";
import { applyPatch, type Outcome, type Source } from "./apply-patch.ts";
import type { Patch, PatchedObject } from "./read-patch.ts";
import type { Template } from "./read-templates.ts";
import { isReady } from "./readiness.ts";

/** In characters, for all the patches of one run. */
const MOST_WRITTEN = 20_000_000;

const OBJECT_NAMES: Readonly<Record<PatchedObject, string>> = {
  composite: "the composite resource",
  composed: "the composed resource",
  environment: "the environment",
};

/** A composed resource while it is patched. */
export interface Draft {
  resource: ValueObject;
  readonly at: FieldPath;
  readonly patches: FieldSource[];
}

export function draftOf(template: Template, base: ValueObject): Draft {
  return { resource: base, at: [...template.at, "base"], patches: [] };
}

export function waitsFor(patch: Patch, field: FieldPath): string {
  // The field is the target when a wildcard meets null.
  const place = field === patch.target && patch.hasWildcards ? patch.to : patch.from;
  return `the patch to ${formatPath(patch.target)} requires ${formatPath(field)}, which ${OBJECT_NAMES[place]} does not have`;
}

export class Run {
  readonly request: StepRequest;
  readonly results: Result[] = [];
  readonly resources: Map<string, DesiredResource>;
  /** The desired composite resource. */
  composite: ValueObject;
  ready: boolean | undefined;
  /** Crossplane decodes it again after each patch to it, which turns its whole numbers into int64. */
  environment: Source;
  #isEnvironmentLive = false;
  #written = 0;

  constructor(request: StepRequest) {
    this.request = request;
    this.resources = new Map(request.desired.resources);
    this.composite = request.desired.composite;
    this.ready = request.desired.ready;
    const given = request.context[ENVIRONMENT_KEY];
    const object = isValueObject(given) ? given : {};
    const type =
      object.apiVersion || object.kind ? {} : { apiVersion: "internal.crossplane.io/v1alpha1", kind: "Environment" };
    this.environment = { object: { ...object, ...type }, hasIntegers: false };
  }

  /** Whether the patch's input may come from AWS, so that its failure need not be a fault in the files. */
  isLive(patch: Patch): boolean {
    if (patch.from === "environment") return this.#isEnvironmentLive;
    return patch.from === "composed" || patch.sources.some(([key]) => key === "status");
  }

  /** Gives the outcome, and changes nothing. */
  attempt(patch: Patch, source: Source, target: ValueObject): Outcome {
    const outcome = applyPatch(patch, source, target, this.results);
    if (outcome.kind !== "set") return outcome;
    this.#written += outcome.size;
    if (this.#written <= MOST_WRITTEN) return outcome;
    const message = `the patches write more than the limit of ${MOST_WRITTEN.toLocaleString("en-US")} characters in all`;
    return { kind: "failed", message, at: patch.at };
  }

  /** Patches the draft, the environment or the desired composite resource. */
  apply(patch: Patch, source: Source, draft?: Draft): Outcome {
    const targets = {
      composite: this.composite,
      environment: this.environment.object,
      composed: draft?.resource ?? {},
    };
    const outcome = this.attempt(patch, source, targets[patch.to]);
    if (outcome.kind !== "set") return outcome;
    if (patch.to === "composite") this.composite = outcome.target;
    else if (patch.to === "environment") {
      this.environment = { object: outcome.target, hasIntegers: true };
      this.#isEnvironmentLive ||= this.isLive(patch);
    } else if (draft) {
      draft.resource = outcome.target;
      for (const field of outcome.fields) draft.patches.push({ field, at: patch.at });
    }
    return outcome;
  }

  isReady({ name, readinessChecks }: Template): boolean {
    const { resources, existing } = this.request.observed;
    const observed = resources.get(name);
    return observed !== undefined && existing.has(name) && isReady(observed, readinessChecks, this.results);
  }

  warn(message: string, at: FieldPath): void {
    this.results.push({ severity: "warning", message, at });
  }

  /** Leaves the resource out, and so keeps the composite resource from being ready. */
  withhold(name: string, reason: string, at: FieldPath): void {
    this.ready = false;
    // What an earlier step has made stays as it was.
    if (this.resources.has(name)) this.warn(`${name} is left as an earlier step made it: ${reason}`, at);
    else this.results.push({ severity: "warning", message: `${name} is not rendered: ${reason}`, at, withheld: name });
  }

  /** The response for an outcome that ends the run: a fault, or a required field that is absent. */
  stopAt(patch: Patch, outcome: Outcome): StepResponse | undefined {
    const severity = this.isLive(patch) ? "fatal" : "invalid";
    if (outcome.kind === "failed") return this.fail({ severity, message: outcome.message, at: outcome.at });
    if (outcome.kind === "set" || !patch.isRequired) return undefined;
    return this.fail({ severity, message: waitsFor(patch, outcome.field), at: patch.at });
  }

  fail(result: Result): StepResponse {
    return { desired: this.request.desired, context: this.request.context, results: [...this.results, result] };
  }

  finish(): StepResponse {
    const { composite, ready, resources, results } = this;
    const context = { ...this.request.context, [ENVIRONMENT_KEY]: this.environment.object };
    return { desired: { composite, resources, ...(ready === undefined ? {} : { ready }) }, context, results };
  }
}
