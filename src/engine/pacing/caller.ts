import type { Api, Caller, Limit } from "../../model/api.ts";
import { SECOND } from "../../model/clock.ts";
import { detailsOf, Failure, type FailureDetails } from "../../model/failure.ts";
import type { Priority } from "./circuit-breaker.ts";
import type { Permit, RateLimiter } from "./rate-limiter.ts";
import type { RateLimiters } from "./rate-limiters.ts";
import type { EndRead } from "./read-concurrency.ts";

type Wait = <T>(waiting: Promise<T>) => Promise<T>;

export interface CallerOptions {
  readonly rateLimiters: RateLimiters;
  readonly scope: string;
  readonly signal: AbortSignal;
  /** Frees the resource's worker during a wait. */
  readonly idle: Wait;
  /** Like `idle`, for long work that a reload does not wait for. */
  readonly away?: Wait;
  /** Leaves a wait out of the scheduler's lag, because it does not mean that the resource is stuck. */
  readonly untimed?: Wait;
  /** Told of each read as it is sent. */
  readonly onRead?: (api: Api) => EndRead | undefined;
  /** Waits until few enough other resources are being written. */
  readonly beforeWrite?: () => Promise<void>;
}

/** A call that takes this long gives up its worker, so that stalled resources hold up no others. */
const SLOW_CALL = 3 * SECOND;

/** Makes one resource's API calls, within the rate limits and circuit breakers. */
export class RateLimitedCaller implements Caller {
  readonly signal: AbortSignal;
  priority: Priority = { urgent: false, healthy: true };
  readonly #limiters: RateLimiters;
  readonly #options: CallerOptions & Required<Pick<CallerOptions, "away" | "untimed">>;
  /** The permits for the next write. */
  readonly #reserved = new Map<RateLimiter, Permit>();
  /** The permits of asynchronous writes, which count as in progress until the resource is Ready. */
  readonly #untilReady: Permit[] = [];
  #lastWrite: Permit | undefined;
  #readsInFlight = 0;

  constructor(options: CallerOptions) {
    this.signal = options.signal;
    this.#limiters = options.rateLimiters;
    this.#options = { away: options.idle, untimed: (waiting) => waiting, ...options };
  }

  async read<Output>(api: Api, send: () => Promise<Output>): Promise<Output> {
    this.checkService(api);
    const rate = this.#limiter(api, this.#limiters.rateOf(api));
    const permit = rate.take() ?? (await this.#wait(rate));
    for (const limiter of this.#limiters.sendLimitsOf(api).map((limit) => this.#limiter(api, limit)))
      (limiter.take() ?? (await this.#wait(limiter)))?.release("answered");
    if (!permit || this.signal.aborted) {
      permit?.release("unused");
      throw new Failure({ class: "transient", message: "the run was stopped" });
    }
    this.#readsInFlight++;
    const endRead = this.#options.onRead?.(api);
    try {
      const output = await this.#freeWorkerIfSlow(api, send(), this.#options.away);
      endRead?.(undefined);
      this.#record(api, permit, undefined);
      return output;
    } catch (error) {
      const failure = detailsOf(error);
      endRead?.(failure);
      this.#record(api, permit, failure);
      throw error;
    } finally {
      this.#readsInFlight--;
    }
  }

  /** Waits for a write's reply. A reload waits for it too, even after it has given up its worker. */
  write<Output>(api: Api, call: Promise<Output>): Promise<Output> {
    return this.#freeWorkerIfSlow(api, call, this.#options.idle);
  }

  /** A child process may run for long. A read that hangs is a fault, so it counts towards the lag. */
  idle<T>(work: Promise<T>): Promise<T> {
    const { away, untimed } = this.#options;
    return this.#readsInFlight > 0 ? away(work) : untimed(away(work));
  }

  /** Throws if the service's circuit breaker is open. */
  checkService(api: Api): void {
    const breaker = this.#limiters.breaker(this.#options.scope, api);
    const refusal = breaker.refusal(api.service, this.#limiters.clock.now(), this.priority);
    if (refusal) throw new Failure(refusal);
  }

  /**
   * Takes the permits for a write, and keeps them until it is sent or abandoned. `slow` takes those that may need a long
   * wait, after which the resource is read again. `quick` takes the rest, just before the write is sent.
   */
  async reserve(api: Api, part: "slow" | "quick", onWait?: () => Promise<void>): Promise<void> {
    if (part === "slow") await this.#options.beforeWrite?.();
    const limits =
      part === "slow"
        ? [...(api.queues ?? []).filter((limit) => limit.untilReady), this.#limiters.rateOf(api)]
        : this.#limiters.sendLimitsOf(api);
    for (const limiter of limits.map((limit) => this.#limiter(api, limit))) {
      if (this.#reserved.has(limiter)) continue;
      let permit = limiter.take();
      if (!permit) await onWait?.();
      permit ??= await this.#wait(limiter);
      if (permit) this.#reserved.set(limiter, permit);
    }
  }

  /** Records the result of the write that the permits were reserved for. */
  endWrite(api: Api, failure: FailureDetails | undefined): void {
    const take = (limit: Limit): Permit | undefined => {
      const limiter = this.#limiter(api, limit);
      const permit = this.#reserved.get(limiter);
      this.#reserved.delete(limiter);
      return permit;
    };
    for (const limit of new Set([...(api.queues ?? []), ...this.#limiters.sendLimitsOf(api)])) {
      const permit = take(limit);
      if (permit && limit.untilReady && (!failure || failure.outcomeUnknown)) this.#untilReady.push(permit);
      else permit?.release("answered");
    }
    this.#lastWrite = take(this.#limiters.rateOf(api));
    this.#record(api, this.#lastWrite, failure);
    this.releaseReserved();
  }

  /** For an asynchronous write that was accepted, and whose result then says that it was throttled. */
  noteLateThrottling(): void {
    this.#lastWrite?.throttledLater();
  }

  /** Returns the permits of a write that was not sent. */
  releaseReserved(): void {
    for (const permit of this.#reserved.values()) permit.release("unused");
    this.#reserved.clear();
  }

  /** Returns the permits of asynchronous writes, once those have ended. */
  finish(): void {
    for (const permit of this.#untilReady.splice(0)) permit.release("answered");
  }

  #limiter(api: Api, limit: Limit): RateLimiter {
    return this.#limiters.limiter(this.#options.scope, api, limit);
  }

  #wait(limiter: RateLimiter): Promise<Permit | undefined> {
    return this.#options.idle(limiter.wait(this.priority.urgent, this.signal));
  }

  /** A kind that runs locally frees its worker itself. */
  #freeWorkerIfSlow<T>({ isLocal }: Api, call: Promise<T>, free: Wait): Promise<T> {
    if (isLocal) return call;
    return call.finally(this.#limiters.clock.setTimer(SLOW_CALL, () => void free(call).catch(() => undefined)));
  }

  #record(api: Api, permit: Permit | undefined, failure: FailureDetails | undefined): void {
    permit?.release(failure?.class === "throttled" ? "throttled" : "answered");
    this.#limiters.onCall?.(api, failure);
    if (this.signal.aborted || api.isLocal) return;
    this.#limiters.breaker(this.#options.scope, api).record(failure, this.#limiters.clock.now());
  }
}
