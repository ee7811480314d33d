// The contract of one step of a Composition. It follows Crossplane's RunFunction messages.

import type { FieldPath } from "../manifests/diagnostic.ts";
import type { ValueObject } from "./value.ts";

/** A patch, and the field that it has set. */
export interface FieldSource {
  readonly field: FieldPath;
  /** From the root of the Composition. */
  readonly at: FieldPath;
}

export interface DesiredResource {
  readonly resource: ValueObject;
  /** Undefined where no step has said. */
  readonly ready?: boolean;
  /** From the root of the Composition: its `base`, or the step that made it. */
  readonly at: FieldPath;
  /** In the order in which they were applied. */
  readonly patches: readonly FieldSource[];
}

export interface Observed {
  readonly composite: ValueObject;
  /** By their names in the Composition. One that has yet to be created has an `Unknown` as its `status.atProvider`. */
  readonly resources: ReadonlyMap<string, ValueObject>;
  /** The names of those that exist. Only a built-in function may see the others. */
  readonly existing: ReadonlySet<string>;
}

export interface Desired {
  /** Only what the steps have set. */
  readonly composite: ValueObject;
  readonly ready?: boolean;
  readonly resources: ReadonlyMap<string, DesiredResource>;
}

export interface Result {
  /**
   * `invalid` is a fault in the files, which refuses the input. `fatal` is a failure that blocks one composite resource.
   * Both end the pipeline.
   */
  readonly severity: "invalid" | "fatal" | "warning" | "normal";
  readonly message: string;
  /** From the root of the Composition. */
  readonly at: FieldPath;
  /** Set if this is why the resource of that name is not rendered. Such a resource is never pruned. */
  readonly withheld?: string;
}

export interface StepRequest {
  readonly observed: Observed;
  readonly desired: Desired;
  /** It is the same object at every call, so a function can keep what it has parsed in a WeakMap. */
  readonly input: ValueObject | undefined;
  /** Where the input is, from the root of the Composition. */
  readonly at: FieldPath;
  readonly context: ValueObject;
}

export interface StepResponse {
  readonly desired: Desired;
  readonly context: ValueObject;
  readonly results: readonly Result[];
}

export const ENVIRONMENT_KEY = "apiextensions.crossplane.io/environment";

/** The most that one composite resource may compose. */
export const MOST_COMPOSED = 2000;
