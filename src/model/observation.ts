// What a kind's `observe` and `send` report to the engine.

import type { Evidence } from "./evidence.ts";
import type { FailureDetails } from "./failure.ts";
import type { Json, JsonObject } from "./json.ts";
import type { SensitiveField } from "./sensitive.ts";
import type { Step } from "./step.ts";

/** The result of one read. `Live` is the kind's own view of the resource, which the engine hands back to its planner. */
export type Observation<Live = unknown> = AbsentResource<Live> | PendingRequest | ObservedResource<Live>;

export interface AbsentResource<Live = unknown> {
  readonly state: "absent";
  /** True if reads do not lag, so that nothing of ours can still appear. */
  readonly certain?: boolean;
  /** The writes that remove related resources of ours, before this one is created or its record is dropped. */
  readonly cleanup?: readonly CleanupStep[];
  /** For an earlier create that is now known to have made nothing. */
  readonly stateUpdate?: Pick<StateUpdate, "privateState">;
  /** Whatever else was read in order to plan the creation. */
  readonly creationContext?: Live;
  /** Why an asynchronous create of ours made nothing. Its intent is dropped, unless the outcome is unknown. */
  readonly failure?: FailureDetails;
}

/** By default it removes what a deleted resource left behind. It needs the Update policy, and a create does not wait for it. */
export interface CleanupStep<Request = unknown> extends Step<Request> {
  /**
   * - `unblocksCreate`: it removes what is in the way of the create. It is part of the create, and is sent first.
   * - `bestEffort`: after a permanent failure it is given up, so that the record can still be dropped.
   */
  readonly role?: "unblocksCreate" | "bestEffort";
}

/** An asynchronous request of ours is running, or has just ended, so there is nothing to read yet. */
export interface PendingRequest {
  readonly state: "pending";
  readonly waitingFor: string;
  readonly stateUpdate?: StateUpdate;
  readonly failure?: FailureDetails;
}

/** A resource that exists. It may be anyone's: the kind reports facts, and the engine decides whose it is. */
export interface ObservedResource<Live = unknown> {
  readonly state: "present";
  readonly live: Live;
  /** Stored only if the resource is ours, or is adopted. */
  readonly stateUpdate: StateUpdate;
  readonly readiness: "Available" | "Creating" | "Deleting" | "Unavailable";
  /** Null if it has none, undefined if it was not or could not be read. */
  readonly ownerTag: string | null | undefined;
  readonly createdAt?: number;
  /** Needed only where the kind knows more about our create than the record does, such as the result of its request. */
  readonly evidence?: Evidence;
  /** True if it contains nothing that could be anyone's, so that it needs no adoption. */
  readonly isEmpty?: boolean;
  /** True if the server made it because of a write of this stack. Unless it has an owner tag, it needs no adoption. */
  readonly isSideEffect?: boolean;
  /** Shown before it is adopted: for example, a sign that another tool manages it. */
  readonly adoptionWarning?: string;
  /** Why it cannot be compared with its manifest, if it cannot. */
  readonly unverified?: string;
  /** For status. It should change only when the resource does. */
  readonly atProvider: JsonObject;
  /** Set by the engine, once it has concealed the sensitive parts of `atProvider`. `fields` are those that are still in use. */
  readonly concealed?: { readonly fields: readonly SensitiveField[]; reveal(): JsonObject };
  /** For a connection Secret, besides the `id` and `arn` of `atProvider`. They are never stored or shown. */
  readonly connection?: Readonly<Record<string, string | undefined>>;
  /**
   * The keys of `connection` that have no value, though the resource may have one that AWS returned only once. Each also
   * stands for the keys below it, such as `attribute.keys.0`. A connection Secret keeps what it has for them.
   */
  readonly unknownConnectionKeys?: readonly string[];
  /** What `atProvider` leaves out, in the same shape, for a connection Secret alone. */
  readonly withheldOutputs?: JsonObject;
}

export function unconcealed({ atProvider, concealed }: Pick<ObservedResource, "atProvider" | "concealed">): JsonObject {
  return concealed?.reveal() ?? atProvider;
}

/** What a read or a write has learnt. The engine stores it before it sends anything else. An omitted member is unchanged. */
export interface StateUpdate {
  /** The name, or the id that the server chose. */
  readonly externalName?: string;
  /** The external name in a form that is the same in every kind, so that two records cannot manage one resource. */
  readonly claim?: string;
  /** Tells this instance from an earlier or later one of the same name. */
  readonly fingerprint?: string;
  /** The kind's own data, such as the token of a request in progress. It replaces what was stored. */
  readonly privateState?: Json;
  /** Owned fields whose removal has been carried out. They are no longer managed, whatever reads show. */
  readonly released?: readonly string[];
  /** For a request that has just ended: how long its effect may still take to show. */
  readonly showsWithin?: number;
  /** True if the server is now known to have accepted a create whose reply has not come. */
  readonly accepted?: boolean;
  /** The resource is not read again before this time. `NEVER` ends the polls of a settled one. */
  readonly lookAgainAt?: number;
}
