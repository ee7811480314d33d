import type { Api, Limit, RateLimit } from "../../model/api.ts";
import type { Clock } from "../../model/clock.ts";
import { cached } from "../../model/collections.ts";
import type { FailureDetails } from "../../model/failure.ts";
import { CircuitBreaker } from "./circuit-breaker.ts";
import { RateLimiter } from "./rate-limiter.ts";

/** All the rate limiters and circuit breakers of one process. They outlive a run, so that adapted rates are kept. */
export class RateLimiters {
  readonly clock: Clock;
  readonly #overrides: readonly RateLimit[];
  readonly #limiters = new Map<string, RateLimiter>();
  readonly #breakers = new Map<string, CircuitBreaker>();
  /** Called after every API call, for metrics. */
  onCall: ((api: Api, failure: FailureDetails | undefined) => void) | undefined;

  constructor(clock: Clock, overrides: readonly RateLimit[] = []) {
    this.clock = clock;
    this.#overrides = overrides;
  }

  rateOf(api: Api): Limit {
    return this.#userLimit(api, "given") ?? api.rate ?? { name: api.action };
  }

  /**
   * The limits that apply just before a call is sent. A write may be sent well after it got its permit, so a rate from
   * `--rate-limit` is applied a second time here, or such writes would bunch up.
   */
  sendLimitsOf(api: Api): Limit[] {
    const spacing = this.#userLimit(api, "spacing");
    return [...(api.queues ?? []).filter((limit) => !limit.untilReady), ...(spacing ? [spacing] : [])];
  }

  limiter(scope: string, { service, region }: Api, limit: Limit): RateLimiter {
    const key = `${scope} ${region} ${limit.service ?? service} ${limit.name}`;
    return cached(this.#limiters, key, () => new RateLimiter(this.clock, limit));
  }

  breaker(scope: string, { service, region }: Api): CircuitBreaker {
    return cached(this.#breakers, `${scope} ${region} ${service}`, () => new CircuitBreaker());
  }

  #userLimit(api: Api, purpose: string): Limit | undefined {
    const find = (service: string, action?: string): RateLimit | undefined =>
      this.#overrides.findLast((other) => other.service === service && other.action === action);
    const [match] = [api, ...(api.via ? [api.via] : [])].flatMap(
      ({ service, action }) => find(service, action) ?? find(service) ?? [],
    );
    return match && { name: `${purpose}:${match.action}`, service: match.service, perSecond: match.perSecond };
  }
}
