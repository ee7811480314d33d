import type { Api, Caller, Limit, RateLimit } from "../../model/api.ts";
import { type Clock, SECOND } from "../../model/clock.ts";
import { detailsOf, Failure, type FailureDetails } from "../../model/failure.ts";
import { Breaker } from "./breaker.ts";
import { type Permit, RateLimiter } from "./rate-limiter.ts";

/** Every budget and breaker of one process. They outlast a run, so that what was learnt is kept. */
export class RateLimiters {
  readonly clock: Clock;
  readonly #overrides: readonly RateLimit[];
  readonly #rateLimiters = new Map<string, RateLimiter>();
  readonly #breakers = new Map<string, Breaker>();

  /** Told of every call that was made under them. */
  onCall: ((api: Api, failure: FailureDetails | undefined) => void) | undefined;

  constructor(clock: Clock, overrides: readonly RateLimit[] = []) {
    this.clock = clock;
    this.#overrides = overrides;
  }

  rateOf(api: Api): Limit {
    return this.#given(api, "given") ?? api.rate ?? { name: api.action };
  }

  /**
   * What a call passes at the last moment. A write may leave well after its turn came, so a rate that the user gave is
   * kept a second time here, or such writes would bunch up.
   */
  gatesOf(api: Api): Limit[] {
    const spacing = this.#given(api, "spacing");
    return [...(api.queues ?? []).filter((limit) => !limit.untilReady), ...(spacing ? [spacing] : [])];
  }

  #given(api: Api, purpose: string): Limit | undefined {
    const [override] = [api, ...(api.via ? [api.via] : [])].flatMap(({ service, action }) => {
      const ofService = this.#overrides.filter((other) => other.service === service);
      return (
        ofService.findLast((other) => other.action === action) ??
        ofService.findLast((other) => other.action === undefined) ??
        []
      );
    });
    return (
      override && { name: `${purpose}:${override.action}`, service: override.service, perSecond: override.perSecond }
    );
  }

  limiter(scope: string, { service, region }: Api, limit: Limit): RateLimiter {
    const key = `${scope} ${region} ${limit.service ?? service} ${limit.name}`;
    const limiter = this.#rateLimiters.get(key) ?? new RateLimiter(this.clock, limit);
    this.#rateLimiters.set(key, limiter);
    return limiter;
  }

  breaker(scope: string, { service, region }: Api): Breaker {
    const key = `${scope} ${region} ${service}`;
    const breaker = this.#breakers.get(key) ?? new Breaker();
    this.#breakers.set(key, breaker);
    return breaker;
  }
}

export interface Standing {
  /** New and changed work goes ahead of polls and retries. */
  readonly urgent: boolean;
  /** Whether it has no failure of its own. */
  readonly healthy: boolean;
}

export interface CallerOptions {
  readonly rateLimiters: RateLimiters;
  readonly scope: string;
  readonly signal: AbortSignal;
  /** Waits without holding a worker. */
  idle<T>(waiting: Promise<T>): Promise<T>;
  /** The same, for work that may last long. */
  away?<T>(work: Promise<T>): Promise<T>;
}

/** A call that takes this long gives up its worker, so that stalled resources hold up no others. */
const SLOW_CALL = 3 * SECOND;

const STOPPED: FailureDetails = { class: "transient", message: "the run was stopped" };

/** One resource's use of the budgets. */
export class RateLimitedCaller implements Caller {
  readonly signal: AbortSignal;
  standing: Standing = { urgent: false, healthy: true };
  readonly #options: CallerOptions;
  /** The permits taken for the next write, by limit. */
  readonly #reserved = new Map<RateLimiter, Permit>();
  /** Those of writes that are in progress until the resource is Ready. */
  readonly #lasting: Permit[] = [];
  #lastWrite: Permit | undefined;

  constructor(options: CallerOptions) {
    this.signal = options.signal;
    this.#options = options;
  }

  async read<Output>(api: Api, send: () => Promise<Output>): Promise<Output> {
    this.checkService(api);
    const { rateLimiters, scope } = this.#options;
    const limiter = rateLimiters.limiter(scope, api, rateLimiters.rateOf(api));
    const permit = limiter.take() ?? (await this.#wait(limiter));
    for (const gate of rateLimiters.gatesOf(api).map((limit) => rateLimiters.limiter(scope, api, limit)))
      (gate.take() ?? (await this.#wait(gate)))?.release("answered");
    if (!permit || this.signal.aborted) {
      permit?.release("unused");
      throw new Failure(STOPPED);
    }
    try {
      const output = await this.#ifSlow(api, send(), (call) => this.idle(call));
      this.#note(api, permit, undefined);
      return output;
    } catch (error) {
      this.#note(api, permit, detailsOf(error));
      throw error;
    }
  }

  /** Sees a write to its end. A reload still waits for it, even once it holds no worker. */
  write<Output>(api: Api, call: Promise<Output>): Promise<Output> {
    return this.#ifSlow(api, call, this.#options.idle);
  }

  idle<T>(work: Promise<T>): Promise<T> {
    return this.#options.away?.(work) ?? this.#options.idle(work);
  }

  /** Throws instead of letting a call go to a service that is down. */
  checkService(api: Api): void {
    const { rateLimiters, scope } = this.#options;
    const refusal = rateLimiters.breaker(scope, api).refusal(api.service, rateLimiters.clock.now(), this.standing);
    if (refusal) throw new Failure(refusal);
  }

  /**
   * Takes the permits for a write, and keeps them until it is sent or given up. `slow` takes those that may need a long
   * wait, after which the resource is read again; the rest are taken at the last moment.
   */
  async reserve(api: Api, part: "slow" | "quick", onWait?: () => Promise<void>): Promise<void> {
    const { rateLimiters, scope } = this.#options;
    const { queues = [] } = api;
    const limits =
      part === "slow"
        ? [...queues.filter((limit) => limit.untilReady), rateLimiters.rateOf(api)]
        : rateLimiters.gatesOf(api);
    for (const limiter of limits.map((limit) => rateLimiters.limiter(scope, api, limit))) {
      if (this.#reserved.has(limiter)) continue;
      let permit = limiter.take();
      if (!permit) await onWait?.();
      permit ??= await this.#wait(limiter);
      if (permit) this.#reserved.set(limiter, permit);
    }
  }

  /** Ends the write that the permits were reserved for. */
  spend(api: Api, failure: FailureDetails | undefined): void {
    const { rateLimiters, scope } = this.#options;
    const take = (limit: Limit): Permit | undefined => {
      const limiter = rateLimiters.limiter(scope, api, limit);
      const permit = this.#reserved.get(limiter);
      this.#reserved.delete(limiter);
      return permit;
    };
    for (const limit of new Set([...(api.queues ?? []), ...rateLimiters.gatesOf(api)])) {
      const permit = take(limit);
      if (permit && limit.untilReady && (!failure || failure.outcomeUnknown)) this.#lasting.push(permit);
      else permit?.release("answered");
    }
    this.#lastWrite = take(rateLimiters.rateOf(api));
    this.#note(api, this.#lastWrite, failure);
    this.giveBack();
  }

  /** For throttling that arrives in the result of the last write, not in its reply. */
  noteLateThrottling(): void {
    this.#lastWrite?.retract();
  }

  /** Returns the permits of a write that was not sent after all. */
  giveBack(): void {
    for (const permit of this.#reserved.values()) permit.release("unused");
    this.#reserved.clear();
  }

  /** Says that whatever it had in progress has ended. */
  finish(): void {
    for (const permit of this.#lasting.splice(0)) permit.release("answered");
  }

  /** A local kind frees its worker itself. */
  #ifSlow<T>({ isLocal }: Api, call: Promise<T>, free: (call: Promise<T>) => Promise<T>): Promise<T> {
    if (isLocal) return call;
    return call.finally(
      this.#options.rateLimiters.clock.setTimer(SLOW_CALL, () => void free(call).catch(() => undefined)),
    );
  }

  #wait(limiter: RateLimiter): Promise<Permit | undefined> {
    return this.#options.idle(limiter.wait(this.standing.urgent, this.signal));
  }

  #note(api: Api, permit: Permit | undefined, failure: FailureDetails | undefined): void {
    const { rateLimiters, scope } = this.#options;
    permit?.release(failure?.class === "throttled" ? "throttled" : "answered");
    rateLimiters.onCall?.(api, failure);
    if (!this.signal.aborted && !api.isLocal) rateLimiters.breaker(scope, api).note(failure, rateLimiters.clock.now());
  }
}
