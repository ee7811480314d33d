export interface BackoffRange {
  /** The delay before the first retry, in milliseconds. */
  readonly first: number;
  readonly longest: number;
}

/** The delay after `retries` earlier retries: `first`, doubled for each of them, up to `longest`. It adds no jitter. */
export function exponentialBackoff({ first, longest }: BackoffRange, retries: number): number {
  return Math.min(longest, first * 2 ** retries);
}
