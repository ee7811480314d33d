import { EXCLUSIVE, EXTERNAL_NAME } from "../model/write-annotations.ts";

export { EXCLUSIVE, EXTERNAL_NAME };

export const PAUSED = "crossplane.io/paused";

export const POLL_INTERVAL = "crossplane.io/poll-interval";
export const RECONCILE_REQUESTED_AT = "crossplane.io/reconcile-requested-at";

export const RETRY_AFTER = "evenkeel.dev/retry-after";
export const RETRY_MAX_DELAY = "evenkeel.dev/retry-max-delay";
export const ADOPT = "evenkeel.dev/adopt";
export const APPROVE = "evenkeel.dev/approve";
export const CONNECTION_DETAILS = "evenkeel.dev/connection-details";
export const DEPENDS_ON = "evenkeel.dev/depends-on";
export const PROTECT = "evenkeel.dev/protect";

/** The operator's copy of the identity of an object's external resource. */
export const IDENTITY = "evenkeel.dev/identity";
/** In a record only: the claim that a composed resource belongs to, and the names that were found for it. */
export const COMPOSED = "evenkeel.dev/composed";
/** Holds a whole copy of the spec, and kubectl alone has a use for it. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

export const OURS = [ADOPT, APPROVE, CONNECTION_DETAILS, DEPENDS_ON, EXCLUSIVE, PROTECT, RETRY_AFTER, RETRY_MAX_DELAY];
export const CROSSPLANES = [EXTERNAL_NAME, PAUSED, POLL_INTERVAL, RECONCILE_REQUESTED_AT];
