import type { Address } from "./address.ts";
import type { FailureClass } from "./failure.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { Links } from "./links.ts";
import type { Location } from "./location.ts";
import type { Manifest, Policies, RetryPolicy } from "./resource.ts";
import type { Sensitivity } from "./sensitive.ts";
import type { SideEffect } from "./side-effect.ts";
import type { Change } from "./step.ts";
import type { Fence } from "./transfer.ts";

/** All that evenkeel remembers about one resource. Plain JSON; each record stands alone. */
export interface ResourceRecord {
  readonly address: Address;
  readonly kind: string;
  readonly manifest: Manifest;
  readonly providerConfig: string;
  readonly policies: Policies;
  readonly retryPolicy: RetryPolicy;
  readonly dependsOn: readonly Address[];
  /** Of the declared spec and policies, in the kind's model: a change of dialect does not alter it. */
  readonly specDigest: string;
  readonly generation: number;
  readonly external?: ExternalResource;
  /** Set on a deposed instance that is to be deleted once its successor, at this address, has settled. */
  readonly replacedBy?: Address;
  /** True once its removal has begun. */
  readonly removing?: boolean;
  /** Set on an operator's record that it must not act on. */
  readonly fence?: Fence;
  /** The move that brought it from another stack. */
  readonly transferId?: string;
  /** Set by a move from an operator, which cannot tell whether the namespace came from the manifest or from kubectl. */
  readonly mayOmitNamespace?: boolean;
  /** Whose credentials it was last worked on with. */
  readonly principal?: string;
  /** The last reviewed plan that changed it. */
  readonly appliedPlan?: AppliedPlan;
  /** Set once it has had a sensitive value. */
  readonly sensitive?: Sensitivity;
  /** The last failure of each step that has yet to succeed, by step id. */
  readonly failures: Readonly<Record<string, StoredFailure>>;
  readonly status: Status;
  /** The latest writes, oldest first. */
  readonly history: readonly WriteEntry[];
}

/** How far a reviewed plan has got with one record, so that it can go on after a kill, and is never applied twice. */
export interface AppliedPlan {
  readonly id: string;
  /** A digest of the record's generation and policies as that plan left them. It tells whether another run has followed. */
  readonly revision: string;
  readonly progress: "declared" | "writing" | "done";
}

/** One instance of a resource in AWS, with the proof that it is ours. */
export interface ExternalResource {
  /** Identifies this instance. It is the idempotency token of its create, and the second half of its owner tag. */
  readonly intentId: string;
  readonly lifecycle: Lifecycle;
  /** When its create was sent, or it was adopted. */
  readonly since: number;
  readonly location: Location;
  readonly identity?: string;
  /** The last spec that named this instance, which is enough to find and delete it. */
  readonly spec: unknown;
  readonly links: Links;
  readonly externalName?: string;
  /** What the external name stands for, where that is more than the name itself. */
  readonly claim?: string;
  readonly fingerprint?: string;
  readonly privateState?: Json;
  /** Whether the create carried the owner tag. */
  readonly tagged: boolean;
  /** The differences in immutable fields that reads showed straight after that create, as digests. */
  readonly survivedCreation?: readonly string[];
  /** What this resource depends on, while its manifest has other dependencies that describe a replacement. */
  readonly dependsOn?: readonly Address[];
  /** The other stack's owner tag that adoption was allowed to overwrite. */
  readonly adoptedFrom?: string;
  /** Those that it may overwrite too, from the stacks before that one. */
  readonly formerOwnerTags?: readonly string[];
  /** The resources that its manifest has left by a switchover, oldest first. They stay in AWS. */
  readonly former?: readonly FormerResource[];
  /** Each field that evenkeel has set, or found as declared. */
  readonly owned: readonly string[];
  readonly sent?: SentStep;
  /** Our latest writes that made the server create other resources, oldest first. */
  readonly sideEffects?: readonly SideEffect[];
  /** For each change, how many accepted writes in a row have had no visible effect. */
  readonly unseen?: Readonly<Record<string, number>>;
  /** By path, the undeclared members of exclusive lists and maps that are to be removed, or were lately. */
  readonly removedMembers?: Readonly<Record<string, RemovedMember>>;
  /** How many writes have lost data. It is part of each digest, so that no approval works twice. */
  readonly losses: number;
  /** Also part of each digest. The count starts again when the state is lost, and this does not repeat. */
  readonly approvalSalt?: string;
  /** An approval that is under way, and the changes that it still covers. */
  readonly approval?: { readonly digest: string; readonly changes: readonly string[] };
}

export interface RemovedMember {
  /** How many times in a row it has come back. */
  readonly returns: number;
  /** When a read first lacked it. Undefined while it is there. */
  readonly goneAt?: number;
}

export interface FormerResource
  extends Pick<ExternalResource, "identity" | "intentId" | "fingerprint" | "adoptedFrom" | "formerOwnerTags"> {
  /** Its link keys, by which its parts are known. */
  readonly provides: readonly string[];
  /** True if it had been deleted by then. */
  readonly wasGone?: boolean;
}

/** A write that has left, or is about to, and has not been seen to take effect. */
export interface SentStep {
  readonly id: string;
  readonly effect: "create" | "update" | "delete";
  readonly summary: string;
  readonly changes: readonly string[];
  readonly touches: readonly string[];
  readonly exclusive?: string;
  /** What it was planned for: a spec digest, or removal. */
  readonly goal: string;
  readonly accepted: boolean;
  /** It is not sent again before this time. */
  readonly showBy: number;
}

export interface StoredFailure {
  readonly class: FailureClass;
  readonly message: string;
  readonly remedy?: string;
  readonly attempts: number;
  /** How many of those were throttled. */
  readonly throttles?: number;
  readonly heldBack?: boolean;
  readonly needsLogin?: boolean;
  readonly since: number;
  readonly at: number;
  /** When it would be due by its class, or by the word of the API. */
  readonly ownDueAt: number;
  /** Whether that time is the API's, and so cannot be brought forward. */
  readonly binding?: boolean;
  readonly holdsAll?: boolean;
  /** Whether `retry-after` governs it. */
  readonly byUser?: boolean;
  readonly notBefore: number;
}

export interface WriteEntry {
  readonly at: number;
  readonly call: string;
  readonly summary: string;
  readonly changes: readonly Change[];
  readonly error?: string;
  readonly requestId?: string;
}

export interface Condition {
  readonly type: "Ready" | "Synced";
  readonly status: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message?: string;
  readonly lastTransitionTime: string;
  readonly observedGeneration: number;
}

/** The `status` of the Kubernetes object. */
export interface Status {
  readonly conditions: readonly Condition[];
  readonly atProvider?: JsonObject;
  /** Differences that remain. */
  readonly drift?: readonly Change[];
  /** What was left alone, or could not be checked. */
  readonly notes?: readonly string[];
  readonly retry?: {
    readonly attempts: number;
    /** The time of the last failure, and the Synced condition that it gave. */
    readonly lastSyncFailed: string;
    readonly lastSyncFailedCondition: Condition;
    /** Absent when no retry is to be made. */
    readonly nextAttemptAt?: string;
  };
  /** The value of `evenkeel.dev/approve` that it is waiting for. */
  readonly approvalDigest?: string;
  /** The last value of `crossplane.io/reconcile-requested-at` that was acted on. */
  readonly lastHandledReconcileAt?: string;
}
