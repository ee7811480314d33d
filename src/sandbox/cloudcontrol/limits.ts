import { DAY, HOUR, SECOND } from "../../model/clock.ts";
import type { RateLimit } from "../rate-limits.ts";

/** At speed 1. */
export const DELAYS = {
  /** Before each step of a handler, and between its polls. */
  step: SECOND,
  retryAfter: 2 * SECOND,
} as const;

/** Speed shortens none of these: a client may count on them. */
export const LIFETIMES = { clientToken: 36 * HOUR, request: 7 * DAY, handler: 2 * HOUR } as const;

export const PAGE_SIZE = { usual: 20, max: 100 } as const;

/** C16, C17. */
export const RATES = {
  list: { bucket: "list", perSecond: 25, burst: 25, code: "ThrottlingException", message: "Rate exceeded" },
  describeType: { bucket: "describe type", perSecond: 5, burst: 10, code: "Throttling", message: "Rate exceeded" },
} satisfies Record<string, RateLimit>;
