/** One dimension of the resource that a target and its policies scale. */
export interface Scaled {
  readonly region: string;
  readonly namespace: string;
  readonly resourceId: string;
  readonly dimension: string;
}

/** The DynamoDB table behind a target, as it is now. */
export interface ScaledTable {
  /** Why it cannot be scaled yet, if it cannot (S2). */
  readonly lacks?: string;
  readonly id?: string;
  readonly createdAt?: number;
  /** For an index of a provisioned table: the digest of its definition, or `NO_INDEX`. */
  readonly index?: string;
  /** A switch from on-demand shows its outcome from the start, so any update of such a table may be one (D11). */
  readonly mayBeSwitching?: boolean;
  /** The other regions that it is in. */
  readonly replicas?: readonly string[];
}
