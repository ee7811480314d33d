import { DAY, HOUR, SECOND } from "../../model/clock.ts";

/** At speed 1. */
export const DELAYS = {
  /** Before each step of a handler, and between its polls. */
  step: SECOND,
  retryAfter: 2 * SECOND,
} as const;

/** Speed shortens none of these: a client may count on them. */
export const LIFETIMES = { clientToken: 36 * HOUR, request: 7 * DAY, handler: 2 * HOUR } as const;

export const PAGE_SIZE = { usual: 20, max: 100 } as const;
