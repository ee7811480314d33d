import { isObject, type Json } from "../../../model/json.ts";
import type { DataSource } from "./spec.ts";

// The member names are stored, so they never change.

/** A restore or an import that we sent. AWS keeps no sign of it on the table (D35). */
export type Sent = {
  readonly source: DataSource;
  /** The create cannot carry it, and a Create-only policy gives no later plan one. */
  readonly ownerTag?: string;
  /** The TTL attribute that was declared then, which therefore needs no consent however long the create takes. */
  readonly expiry?: string;
  /** A table of that name that was seen to come from another source. */
  readonly foreignTableId?: string;
  readonly clientToken?: string;
  readonly importArn?: string;
  /** Why an import that did make its table failed. */
  readonly importFailure?: string;
};

export type PrivateState = {
  /** The KMS key that was last sent or first declared. */
  readonly key?: string | null;
  readonly sent?: Sent;
  /** A digest of the source that the manifest had when the table was last seen. */
  readonly seenWith?: string;
  /** How many imports have made no table. AWS would answer a token that was used before with its old failure. */
  readonly failedImports?: number;
};

export function privateStateOf(stored: Json | undefined): PrivateState {
  return isObject(stored) ? stored : {};
}
