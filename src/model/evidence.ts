// The facts from which the engine decides whether our create made a resource. A kind reports them, and
// `engine/lifecycle/ownership.ts` has the rule.
import { MINUTE } from "./clock.ts";

/** The tag that marks a resource as ours. Its value is `STACK_ID/INTENT_ID`. */
export const OWNER_TAG = "evenkeel.dev/owner";

/**
 * How far from our create an untagged resource may have been made and still be ours. It allows for a slow request, and
 * for our clock differing from the server's.
 */
export const CREATION_WINDOW = 15 * MINUTE;

/** The answer to "did our create make this?" */
export type Verdict = "yes" | "no" | "unknown";

/** What is known of one resource, and of the create that may have made it. */
export interface Evidence {
  readonly create: CreateResult;
  /** The resource's owner tag: null if it has none, undefined if it was not read. */
  readonly ownerTag?: string | null;
  /** When the server says that the resource was created. */
  readonly createdAt?: number;
  /** How the resource was found. The default is `name`. */
  readonly match?: Match;
}

export type CreateResult =
  /** No create of ours was aimed at this resource. For example, the record has another id. */
  | { readonly result: "none" }
  /** The server refused it, for example because the name was in use. An earlier try may have worked. */
  | { readonly result: "rejected" }
  | SentCreate
  | RecordedCreate;

/** A create that may or may not have made something. */
export interface SentCreate {
  /**
   * - `unanswered`: it was sent at `at`, and its result is not known.
   * - `ended`: it ended at `at` by the server's clock, and made nothing after that.
   * - `timedOut`: it failed at about `at`, but the server may have carried on with it.
   */
  readonly result: "unanswered" | "ended" | "timedOut";
  readonly at: number;
  /** Whether it carried the owner tag. */
  readonly tagged: boolean;
}

/** The record has this resource's id. The resource may since have been deleted, and its name taken. */
export interface RecordedCreate {
  readonly result: "recorded";
  readonly tagged: boolean;
  /** When it ended by the server's clock. Give it only until a read has found the resource. */
  readonly endedAt?: number;
  /** True if a read has shown an owner tag, and there is no fingerprint to tell instances apart. */
  readonly hadOwnerTag?: boolean;
  /** When it was made, if it has been missing from reads and lists since, and others can reuse its id. */
  readonly missingSince?: number;
  /** True if the id was recorded while the verdict was `unknown`. */
  readonly inconclusive?: boolean;
}

export type Match =
  /** The server chose this id, and returned it in the result of our create. */
  | { readonly by: "returnedId" }
  /** It has the name that the create was sent with. */
  | { readonly by: "name" }
  /** The same, but the manifest has since given that name up. */
  | { readonly by: "formerName" }
  /** It has that name, but the read contradicts another value that the create sent. */
  | { readonly by: "nameOnly" }
  | SearchMatch;

/** A candidate from the server's log of create requests, which does not say who sent them. */
export interface SearchMatch {
  readonly by: "search";
  /**
   * - `identity`: it is the one resource that the manifest can name.
   * - `exact`: it has the unique name, or all the properties, that were sent.
   * - `partial`: it differs, but in nothing that is fixed at creation.
   */
  readonly quality: "identity" | "exact" | "partial";
  /** When our create was sent. */
  readonly sentAt: number;
  /** The earliest time that the log gives for its create. Undefined if the log has expired or cannot be read. */
  readonly loggedAt?: number;
}
