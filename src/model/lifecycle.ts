// absent → createPending → createAccepted → initializing → managed, with createUnknown for a person to settle.
// A write that is in flight, a delete included, is not a phase: see `ExternalResource.sent`.

interface Common {
  /** True if its create failed after making it. */
  readonly tainted?: boolean;
}

interface Creating extends Common {
  /** The record's `specDigest` when the create was sent, if every try sent the same. */
  readonly createdFrom?: string;
}

export type Lifecycle =
  /** No create is outstanding. The record keeps the intent, because it is the idempotency token of the next one. */
  | (Creating & { readonly phase: "absent" })
  /** A create is about to be sent, or its reply never came. */
  | (Creating & { readonly phase: "createPending" })
  /** The create was accepted, and no read has found the resource yet. */
  | (Creating & { readonly phase: "createAccepted" })
  /** Something has its name, and the user has been asked whether our create made that. */
  | (Creating & { readonly phase: "createUnknown"; readonly wasAccepted: boolean })
  /** It exists, and still needs settings that the create could not carry. */
  | (Creating & { readonly phase: "initializing" })
  /** It exists, or did at the last read. */
  | (Common & { readonly phase: "managed"; readonly createdFrom?: undefined });

export type LifecycleEvent =
  | { readonly type: "createSent"; readonly specDigest: string }
  | { readonly type: "createAccepted" }
  /** A request failed and left no resource, or another write goes before the create. */
  | { readonly type: "nothingCreated" }
  /** A request failed for good, and left its resource. */
  | { readonly type: "requestRefused" }
  | { readonly type: "ownerUnknown" }
  /** A read has found it, and the ownership rule says that it is ours. */
  | { readonly type: "found" }
  /** The server has created it because of another write of ours. */
  | { readonly type: "createdByServer" }
  | { readonly type: "initialized" }
  | { readonly type: "adopted" };

/** Whether a read has ever found the resource. */
export function wasSeen(lifecycle: Lifecycle | undefined): boolean {
  return lifecycle?.phase === "initializing" || lifecycle?.phase === "managed";
}

/** Whether a create was accepted, and no read has found its resource. */
export function isAcceptedUnseen(lifecycle: Lifecycle | undefined): boolean {
  return lifecycle?.phase === "createAccepted" || (lifecycle?.phase === "createUnknown" && lifecycle.wasAccepted);
}

/** Whether the intent is all that the record has: neither a reply nor a read has shown that a resource exists. */
export function isIntentOnly(lifecycle: Lifecycle): boolean {
  return !wasSeen(lifecycle) && !isAcceptedUnseen(lifecycle);
}

/** True from the create until every step that completes it has been made. */
export function isCreating(lifecycle: Lifecycle | undefined): boolean {
  return lifecycle !== undefined && lifecycle.phase !== "absent" && lifecycle.phase !== "managed";
}

/** The only way in which a phase changes. `from` is undefined for a record that has no external resource. */
export function transition(from: Lifecycle | undefined, event: LifecycleEvent): Lifecycle {
  const current = from ?? { phase: "absent" };
  const { tainted, createdFrom } = current;
  switch (event.type) {
    case "createSent": {
      // An earlier try with another spec may be the one that worked.
      const isSameSpec = !from || wasSeen(from) || createdFrom === event.specDigest;
      return { phase: "createPending", createdFrom: isSameSpec ? event.specDigest : undefined };
    }
    case "createAccepted":
      return isIntentOnly(current) ? { phase: "createAccepted", tainted, createdFrom } : current;
    case "nothingCreated":
      return { phase: "absent", tainted, createdFrom };
    case "requestRefused":
      return wasSeen(current) ? current : { ...current, tainted: true };
    case "ownerUnknown":
      return wasSeen(current)
        ? current
        : { phase: "createUnknown", wasAccepted: isAcceptedUnseen(current), tainted, createdFrom };
    case "found":
      return isCreating(current) || createdFrom
        ? { phase: "initializing", tainted, createdFrom }
        : { phase: "managed", tainted };
    case "createdByServer":
      return { phase: "initializing" };
    case "initialized":
      return { phase: "managed", tainted };
    case "adopted":
      return { phase: "managed" };
  }
}
