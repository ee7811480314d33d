import { isObject, type JsonObject } from "../../model/json.ts";
import type { WorkspaceSpec } from "./spec.ts";

/** A resource that an apply creates. An address or an id may hold a secret, so neither is stored as it is. */
export type Creation = {
  /** A digest of its address. */
  readonly key: string;
  /** Its address, as it may be shown. */
  readonly name: string;
  /** A digest of the id of the resource that it replaces. */
  readonly replaces?: string;
};

/** An apply or a destroy that has been started, and has not been seen to end. */
export type Running = {
  readonly host: string;
  readonly folder: string;
  /** Where OpenTofu writes the state that evenkeel keeps, or one that its backend would not take. */
  readonly stateFile: string;
  readonly startedAt: number;
  /** Tells whether a later run has the same secrets. */
  readonly secretsHash?: string;
  /** Whether the user has been told that it was on another machine. */
  readonly reported?: boolean;
  /** `goalOf` the request for which that was reported. */
  readonly reportedFor?: string;
  /** What its plan creates. */
  readonly creates?: readonly Creation[];
};

/** Identifies the state lock that a killed run left. Times are the machine's own. */
export type DeadRun = { readonly who: string; readonly from: number; readonly to: number };

/** What is stored between passes. Its names are part of the state's format. */
export type PrivateState = {
  /** OpenTofu's state file, while no backend holds it. */
  readonly state?: string;
  /** The lineage of the state, unless that was empty when it was last read. */
  readonly lineage?: string;
  /** A digest of where the last run put its state, until that has been read. */
  readonly location?: string;
  /** The spec that the state was last brought to, which is the one to destroy it with. */
  readonly spec?: JsonObject;
  /** Where the state that it adopted was found. */
  readonly restoredFrom?: string;
  /** The type of the backend that holds the state, if one does. */
  readonly backend?: string;
  /** The dependency lock file, so that another machine picks the same providers. */
  readonly lock?: string;
  readonly commit?: string;
  /** Whether an apply has ever succeeded. */
  readonly applied?: boolean;
  /** Whether the last run did not succeed. */
  readonly failed?: boolean;
  /** Digests of the addresses whose creates the failed runs began and did not finish. An earlier release stored none. */
  readonly unfinished?: readonly string[];
  /** The outputs last read that may be shown. */
  readonly outputs?: JsonObject;
  readonly running?: Running;
  readonly dead?: DeadRun;
  /** What a killed run may have created without saving it. */
  readonly untracked?: { readonly resources: readonly Creation[]; readonly reportedFor?: string };
  /** The references whose values were computed from a secret at the last apply. */
  readonly derived?: readonly string[];
  /** Digests of the outputs that held a secret, which stay withheld after it is rotated. */
  readonly withheld?: readonly string[];
  /** For approval digests. It is never shown. */
  readonly salt?: string;
};

export function privateStateOf(stored: unknown): PrivateState {
  return isObject(stored) ? (stored as PrivateState) : {};
}

export function storable(spec: WorkspaceSpec): JsonObject {
  return JSON.parse(JSON.stringify(spec));
}

/** A manifest may have changed, or broken, since its last apply. */
export function specToDestroyWith({ spec }: PrivateState, latest: WorkspaceSpec): WorkspaceSpec {
  return (spec as WorkspaceSpec | undefined) ?? latest;
}
