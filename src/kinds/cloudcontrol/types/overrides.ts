import type { Asked, Aws } from "../../../aws/aws.ts";
import type { AwsError, Verdict } from "../../../aws/errors.ts";
import type { Api, Caller } from "../../../model/api.ts";
import type { JsonObject } from "../../../model/json.ts";
import type {
  CleanupStep,
  ObservedResource,
  ObserveRequest,
  Permissions,
  SendContext,
  StateUpdate,
} from "../../../model/kind.ts";
import type { Links, Neighbours } from "../../../model/links.ts";
import type { Change, EventSource, Problem, Step } from "../../../model/step.ts";
import type { Scalers } from "../../appautoscaling/held-capacity.ts";
import type { StateComparison, StateInput } from "../compare/compare-state.ts";
import type { PatchOperation } from "../compare/patch.ts";

export type Operation = "create" | "read" | "update" | "delete";

export interface Write {
  readonly api: Api;
  send(aws: Aws, context: SendContext<unknown>): Promise<StateUpdate>;
}

export type NativeWrite = Pick<Step<Write>, "effect" | "call" | "request" | "showsWithin">;

/** What an override needs in order to read. `state` is the whole declared state. */
export interface ReadContext {
  readonly aws: Aws;
  readonly caller: Caller;
  readonly region: string;
  readonly state: JsonObject;
}

export interface Found {
  readonly identifier: string;
  readonly properties: JsonObject;
  /** True if only the service's own API could read it, and so only that can be trusted to change it. */
  readonly native?: boolean;
  readonly createdAt?: number;
  /** True if Cloud Control has deleted it, and only the steps that follow a deletion are left. */
  readonly isDeleted?: boolean;
  /** A state that only a person can end. Its properties are then incomplete, so it can only be deleted. */
  readonly problem?: Problem;
}

/** What the service's own API knows and Cloud Control does not tell. */
export interface Inspection extends Partial<Pick<ObservedResource, "readiness" | "createdAt" | "isSideEffect">> {
  readonly fingerprint?: string;
  readonly busyWith?: string;
  readonly exclusive?: string;
  readonly replicas?: readonly string[];
  /** The resource ids whose writes have a scaling policy. Asked only before rebuilding a global table's index. */
  readonly writeScaled?: Asked<readonly string[]>;
  readonly scalers?: Scalers;
  /** For a type whose targets may be in several regions. */
  readonly scalersByRegion?: ReadonlyMap<string, Scalers>;
  readonly rootId?: string;
}

export interface Existing {
  readonly region: string;
  readonly found: Found;
  readonly inspection: Inspection;
  readonly neighbours: Neighbours;
}

export interface Draft extends Existing {
  readonly desired: JsonObject;
  readonly owned: readonly string[];
  compare(
    overrides?: Partial<Pick<StateInput, "desired" | "initial" | "live" | "owned" | "exclusive" | "leaveAlone">>,
  ): StateComparison;
}

/** The changes that one patch makes. */
export interface Edit
  extends Pick<Step, "id" | "summary" | "changes" | "loses" | "lossKey" | "after" | "needs" | "sideEffect"> {
  /** Where they come from, if that is not the plan's own comparison. */
  readonly comparison?: StateComparison;
  /** For what the service demands beyond these changes. */
  amend?(patch: readonly PatchOperation[]): PatchOperation[];
  /** The read-only properties that it changes. */
  readonly changing?: readonly string[];
}

export interface Edits {
  readonly comparison: StateComparison;
  readonly edits: readonly Edit[];
  readonly replace: readonly Change[];
  readonly problems?: readonly Problem[];
  readonly unplanned?: readonly Change[];
  readonly notes?: readonly string[];
  /** Whether the patches leave out the declared write-only value at this path. */
  withholds?(path: string): boolean;
}

export interface Removal extends Partial<Pick<Step, "summary" | "loses" | "needs">> {
  /** The steps that follow the deletion. */
  readonly afterwards?: readonly Step<Write>[];
  /** A protection that is switched off first, because the manifest says so. */
  readonly unprotects?: string;
  readonly problems?: readonly Problem[];
}

/** Used instead of Cloud Control where its read of a type is broken. */
export interface Fallback {
  read(context: ReadContext, identifier: string): Promise<Found | undefined>;
  update?(region: string, found: Found, patch: readonly PatchOperation[], stateUpdate: StateUpdate): NativeWrite;
  delete(region: string, found: Found): NativeWrite;
}

/** What evenkeel knows of a type beyond its schema, so that it keeps the same promises as the native kind. */
export interface TypeOverrides {
  /** True if the region plays no part in where it lives. */
  readonly global?: boolean;
  /** True if Cloud Control is known to read every resource of the type. */
  readonly readable?: boolean;
  /** By path, why a list cannot be exclusive. */
  readonly neverExclusive?: Readonly<Record<string, string>>;
  /** For a type that holds no data, and only passes on the events of another resource. */
  eventSourceOf?(properties: JsonObject): EventSource | undefined;
  /** These two give the same text as the native kind, so that the two kinds cannot manage one resource. */
  identify?(state: JsonObject): string | undefined;
  claimForIdentifier?(identifier: string): string | undefined;
  links?(region: string, state: JsonObject): Links;
  api?(operation: Operation, region: string): Api;
  classify?(error: AwsError, now: number): Verdict | undefined;
  /** The identifier of what the state names, where AWS chooses it. `fresh` is for when a create may have just ended. */
  find?(context: ReadContext, fresh?: boolean): Promise<string | undefined>;
  /** When the service says that the resource was created. Undefined if it cannot be asked. */
  creationTimeOf?(context: ReadContext, identifier: string): Promise<number | undefined>;
  /** Whether the service is still running a create that Cloud Control no longer follows. */
  isBeingCreated?(context: ReadContext): Promise<boolean>;
  inspect?(
    context: ReadContext,
    found: Found,
    request: Pick<
      ObserveRequest<unknown, unknown>,
      "needsOwnerTag" | "owned" | "removing" | "neighbours" | "fingerprint" | "madeByOurCreate"
    >,
  ): Promise<Inspection>;
  /** For a resource that does not exist: the `cleanup` of its observation. */
  inspectAbsent?(
    context: ReadContext,
    request: ObserveRequest<unknown, unknown>,
  ): Promise<{ readonly cleanup?: readonly CleanupStep<Write>[] }>;
  /** `plain` gives the edits that the schema alone would. */
  edit?(draft: Draft, plain: (draft: Draft) => Edits): Edits;
  /** `successor` is the declared state of what will replace it. */
  removal?(existing: Existing, successor?: JsonObject): Removal;
  /** What remains of a deleted resource, for the `afterwards` steps of its removal. */
  remainsOf?(context: ReadContext, identifier: string): Promise<Found | undefined>;
  /** Whether a replacement can exist beside the old resource. */
  coexists?(old: JsonObject, successor: JsonObject): boolean;
  readonly fallback?: Fallback;
  /** For the calls that go to the service itself. */
  readonly permissions?: Permissions;
}

export function textIn(state: JsonObject, name: string): string | undefined {
  const value = state[name];
  return typeof value === "string" ? value : undefined;
}
