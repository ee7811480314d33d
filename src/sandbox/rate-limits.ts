import { SECOND } from "../model/clock.ts";
import type { Call } from "./call.ts";
import { AwsError } from "./errors.ts";
import type { Quirks } from "./quirks.ts";
import type { RegionView } from "./region-view.ts";

interface Rate {
  perSecond: number;
  burst: number;
}

/** A token bucket, kept per account and region. Operations that name the same bucket share it. */
export interface RateLimit extends Rate {
  bucket: string;
  /** What was recorded for each connection. With the quirk `connectionThrottles` it replaces the documented rate. */
  perConnection?: Rate | "unlimited";
  /** Who shares the bucket, if not the callers of one account and region. */
  scope?: (view: RegionView) => string;
  code: string;
  message: string;
}

// Keeps rounding from refusing a client that calls at exactly the limit.
const TOLERANCE = 1e-6;

export class RateLimiter {
  readonly #speed: number;
  readonly #buckets = new Map<string, { tokens: number; at: number }>();

  constructor(speed: number) {
    this.#speed = speed;
  }

  /** Takes a token for the call, or throws the limit's error. A call that AWS makes for us has no connection. */
  admit(
    call: Pick<Call, "at" | "account" | "region" | "service"> & { connection?: number },
    limit: RateLimit,
    view: RegionView & { readonly quirks: Quirks },
  ): void {
    const recorded = view.quirks.connectionThrottles && call.connection !== undefined ? limit.perConnection : undefined;
    if (recorded === "unlimited") return;
    const { burst, perSecond } = recorded ?? limit;
    const scope = limit.scope?.(view) ?? `${call.account}/${call.region}`;
    const key = `${scope}/${call.service}/${limit.bucket}/${recorded ? call.connection : ""}`;
    const last = this.#buckets.get(key) ?? { tokens: burst, at: call.at };
    const refill = (Math.max(0, call.at - last.at) * perSecond * this.#speed) / SECOND;
    const tokens = Math.min(burst, last.tokens + refill);
    if (tokens < 1 - TOLERANCE) throw new AwsError(limit.code, limit.message);
    this.#buckets.set(key, { tokens: tokens - 1, at: call.at });
  }
}
