import type { Address } from "../../model/address.ts";
import type { Step } from "../../model/step.ts";
import type { Action } from "../diff/diff.ts";

// A plan as the user was shown it, at the prompt or in a saved plan. It can only narrow what an apply does.
// These are the members of the saved plan's format too, so their names are fixed.

export type ReviewedStep = Pick<
  Step,
  "id" | "effect" | "call" | "summary" | "changes" | "loses" | "provisional" | "commit"
> & {
  /** True if it waits for another of the planned steps, which may alter what it starts from. */
  readonly follows?: boolean;
  /** The step's `contentHash`, under the state's key. */
  readonly content?: string;
};

/** Digests of the parts of a declaration. */
export interface ManifestDigests {
  /** Of the concealed spec, and the annotations that bear on what is written. */
  readonly spec: string;
  readonly policies: string;
  /** Of where its values from other resources come from. */
  readonly sources: string;
  /** Of the whole of it, secrets included, under the state's key. */
  readonly secrets?: string;
}

export interface ReviewedResource {
  readonly address: Address;
  readonly action: Action;
  readonly steps: readonly ReviewedStep[];
  /** The account and region, in words. */
  readonly location?: string;
  /** What its spec names, in words. */
  readonly name?: string;
  /** Undefined for a removal. */
  readonly manifest?: ManifestDigests;
  /** Whether some value that it takes from another resource was `(known later)`. */
  readonly hasUnknownInputs?: boolean;
  /** A digest of each other such value that its changes may not show, by its source. */
  readonly knownInputs?: Readonly<Record<string, string>>;
  /** A digest of the version of its record, or of its having none. */
  readonly record: string;
  /** A digest of the identity of the instance that was read. Undefined if there was none. */
  readonly instance?: string;
  /** Only at the prompt, and never in a file: the user has agreed to the steps that the plan could not list. */
  readonly allowsAnyStep?: boolean;
}

export interface ReviewedMove {
  readonly from: Address;
  readonly to: Address;
  /** The version of the record at `from`. */
  readonly record: string;
}

export interface ReviewedPlan {
  /** Random. The records that it changes remember it. */
  readonly id: string;
  /** Identifies the state's key. Undefined if the state had none. */
  readonly keyId?: string;
  readonly resources: readonly ReviewedResource[];
  readonly moves: readonly ReviewedMove[];
}
