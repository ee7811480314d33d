import type { Claimant, Removal } from "../../engine/graph/node.ts";
import type { Resource } from "../../model/resource.ts";
import type { Warning } from "../objects/findings.ts";
import type { ManagedObject } from "../objects/managed-object.ts";

/** Why an object is not Synced, where its record cannot say. */
export interface Notice {
  readonly reason: "ReconcileError" | "Reconciling";
  readonly message: string;
  /** True of an error that is being retried, and may end with nobody's help. */
  readonly isTransient?: boolean;
}

/** What has been decided for one version of one object. */
export interface Disposition {
  /**
   * - `declared`: the engine reconciles `resource`.
   * - `removing`: the engine removes its records on the terms of `removal`, and then its finalizer goes.
   * - `released`: its finalizer goes at once.
   * - `held`: nothing is read or written for it.
   * - `duplicate`: the same, and the record at its address is another object's.
   */
  readonly role: "declared" | "removing" | "released" | "held" | "duplicate";
  readonly resource?: Resource;
  readonly removal?: Removal;
  readonly notice?: Notice;
  /** Held only until a call to Kubernetes or AWS has ended. */
  readonly isPostponed?: boolean;
  /** Its record is to be made again from its annotation, for this resource. */
  readonly restoring?: Resource;
  /** Its resource stays in AWS and cannot be reached, so the operator removes its records itself. */
  readonly isAbandoned?: boolean;
  /** Its record is missing or out of date, and cannot be restored. */
  readonly isRecordLost?: boolean;
  /** Whether any version of the object has been `removing`, so that its record may rightly be gone. */
  readonly hasBegunRemoval?: boolean;
  /** What to announce, where its finalizer goes and the engine has not dealt with its resource. */
  readonly leftBehind?: string;
  readonly warnings?: readonly Warning[];
}

export const failing = (message: string): Notice => ({ reason: "ReconcileError", message });
export const retrying = (message: string): Notice => ({ ...failing(message), isTransient: true });
export const waiting = (message: string): Notice => ({ reason: "Reconciling", message });
export const held = (notice?: Notice): Disposition => ({ role: "held", notice });

export function claimantOf(
  { api, written }: ManagedObject,
  resource: Resource | undefined,
  isImminent: boolean,
): Claimant {
  return { kind: api.dialects[0]?.target ?? "", metadata: written.metadata, resource, isImminent };
}
