/** Why an object is not Synced, where the engine is not the one to say. */
export interface Notice {
  readonly reason: "ReconcileError" | "Reconciling";
  readonly message: string;
  /** True of an error that is being retried, and may pass with nobody's help. */
  readonly isTransient?: boolean;
}

/** What has been decided for one version of one object. */
export interface Disposition {
  readonly digest: string;
  /**
   * - `declared`: the engine keeps it as it says.
   * - `removing`: the engine removes it, and then its finalizer goes.
   * - `released`: its finalizer goes at once.
   * - `aside`: nothing is read or written for it.
   * - `twin`: the same, and the record at its address is another object's.
   */
  readonly role: "declared" | "removing" | "released" | "aside" | "twin";
  readonly notice?: Notice;
  /** Set aside only because its record could not be removed. AWS need not be asked again. */
  readonly isAbandoned?: boolean;
  /** Set aside only until a call to Kubernetes has ended. */
  readonly isPostponed?: boolean;
  /** Its record is missing or out of date, and has not been made good. */
  readonly isRecordLost?: boolean;
  /** What to announce, where its finalizer goes and the engine has not dealt with its resource. */
  readonly leftBehind?: string;
  readonly warnings?: readonly string[];
}

export const failing = (message: string): Notice => ({ reason: "ReconcileError", message });
export const retrying = (message: string): Notice => ({ ...failing(message), isTransient: true });
export const waiting = (message: string): Notice => ({ reason: "Reconciling", message });
