import type { RateLimit } from "../rate-limits.ts";

/** C16, C17. */
export const RATES = {
  list: { bucket: "list", perSecond: 25, burst: 25, code: "ThrottlingException", message: "Rate exceeded" },
  describeType: { bucket: "describe type", perSecond: 5, burst: 10, code: "Throttling", message: "Rate exceeded" },
} satisfies Record<string, RateLimit>;
