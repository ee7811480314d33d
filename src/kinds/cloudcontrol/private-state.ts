import { isObject, type JsonObject } from "../../model/json.ts";

export type Hashes = Readonly<Record<string, string>>;

/** What to store if a request succeeds. */
export type OnSuccess = {
  readonly hashes?: Hashes;
  readonly leafHashes?: Readonly<Record<string, Hashes>>;
  readonly unsent?: readonly string[];
  readonly released?: readonly string[];
  readonly marked?: boolean;
  /** Digests of the top-level properties that it changes. */
  readonly properties?: Hashes;
};

/** What is stored between passes. Its names are part of the state's format. */
export type PrivateState = {
  /** A create has been sent with this client token, and its reply has not been stored. */
  readonly unanswered?: { readonly token: string; readonly at: number };
  /** The request in progress. `other` is someone else's request that blocked ours. */
  readonly request?: OnSuccess & {
    readonly token: string;
    readonly operation: "create" | "update" | "delete" | "other";
    readonly at: number;
    /** For an update: how far our clock was ahead of the server's when it was accepted. */
    readonly clockOffset?: number;
    /** For a create: true if Cloud Control is working on an earlier try, which had another state. */
    readonly isEarlierTry?: boolean;
  };
  /** When a create ended with something made. */
  readonly madeAt?: number;
  /** When that was by the server's clock, until the resource has been read once. */
  readonly endedAt?: number;
  /** True once neither a read nor a list has shown what was made. */
  readonly missed?: boolean;
  /** The state that was sent, without its write-only values, until the resource has been read once. */
  readonly sent?: JsonObject;
  /** The top-level properties that differed between tries of one create, of which Cloud Control accepted only one. */
  readonly resentWithChanges?: readonly string[];
  /** Digests of those later states that Cloud Control may have accepted. */
  readonly resentAs?: readonly string[];
  /** Digests of the create-only values that it is known to have, by path. Absent until the first read. */
  readonly createdWith?: Hashes;
  /** The paths of those that the first read did not show as they were sent. */
  readonly rewritten?: readonly string[];
  /** Digests of the differences that survived a write of ours, by path. */
  readonly unreturned?: Hashes;
  /** Digests of the other differences that a patch of ours is known not to remove, by path. */
  readonly survived?: Hashes;
  /** Digests of the declared create-only values that the read contradicted at adoption, by path. */
  readonly adoptedWith?: Hashes;
  /** The patch that has just succeeded, until reads show it or have had the time to. */
  readonly patched?: {
    readonly properties: Hashes;
    readonly at: number;
    /** Until the first read: when a run that was not interrupted will have made that. */
    readonly readBy?: number;
  };
  /** True if the ownership rule could not tell whether our create made the resource that was found. */
  readonly unproven?: boolean;
  /** Why the create failed after making something. */
  readonly halfBuilt?: string;
  /** The existing resource that made a create of the state with this digest fail with AlreadyExists (C7). */
  readonly conflict?: { readonly identifier: string; readonly digest: string };
  readonly salt?: string;
  /** Of the write-only values last sent, by path. */
  readonly hashes?: Hashes;
  /** For those that are objects, of each leaf too. An older record has only the one hash. */
  readonly leafHashes?: Readonly<Record<string, Hashes>>;
  /** The write-only leaves whose hash is of the manifest's value, and not of one that evenkeel sent. */
  readonly unsent?: readonly string[];
  /** Whether the owner tag has been sent. Some types never show it. */
  readonly marked?: boolean;
  /** Whether a read has shown an owner tag. */
  readonly markShown?: boolean;
  /** Why it goes without the owner tag. `state` is a digest of the declared state, if it was AWS that refused. */
  readonly tagRefusal?: { readonly reason: string; readonly state?: string };
};

export function privateStateOf(stored: unknown): PrivateState {
  return isObject(stored) ? (stored as PrivateState) : {};
}
