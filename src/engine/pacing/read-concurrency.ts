import type { Api } from "../../model/api.ts";
import { type Clock, NEVER, SECOND } from "../../model/clock.ts";
import { cached } from "../../model/collections.ts";
import type { FailureDetails } from "../../model/failure.ts";

const MOST = 64;
/** What each read adds or takes away. While a service keeps up, its limit grows by half with each round trip. */
const STEP = 0.5;
/** A service keeps up while its reads take less than this many times as long as they do under little load. */
const SLOWDOWN = 2;
/** The weight of a new sample in the usual time of a read. */
const SMOOTHING = 0.2;
/** A service that has throttled or failed is not given more for this long. */
const COOLDOWN = 30 * SECOND;
/** A service counts as being read for this long after its last answer, which covers the gap between two resources. */
const STILL_IN_USE = SECOND / 10;

interface ServiceLoad {
  limit: number;
  inFlight: number;
  answeredAt: number;
  growsFrom: number;
}

/** Ends a read that `begin` has counted. */
export type EndRead = (failure: FailureDetails | undefined) => void;

/**
 * How many resources may be read at once. It grows while AWS answers promptly, and halves at each throttle. Each service
 * has a limit of its own, so that a slow one is not sent the burst that a fast one has earned.
 */
export class ReadConcurrency {
  readonly #clock: Clock;
  readonly #least: number;
  readonly #services = new Map<string, ServiceLoad>();
  readonly #usualTimes = new Map<string, number>();
  #inFlight = 0;

  constructor(clock: Clock, least: number) {
    this.#clock = clock;
    this.#least = least;
  }

  /** The lowest limit among the services that are being read. */
  limit(): number {
    const since = this.#clock.now() - STILL_IN_USE;
    const inUse = [...this.#services.values()].filter(({ inFlight, answeredAt }) => inFlight > 0 || answeredAt > since);
    const limits = inUse.map(({ limit }) => limit);
    return limits.length === 0 ? this.#least : Math.floor(Math.min(...limits));
  }

  begin({ service, region, action, isThirdParty }: Api): EndRead {
    const load = cached(this.#services, service, () => ({
      limit: this.#least,
      inFlight: 0,
      answeredAt: 0,
      growsFrom: isThirdParty ? NEVER : 0,
    }));
    const [key, sentAt] = [`${service} ${region} ${action}`, this.#clock.now()];
    const isLightLoad = ++this.#inFlight <= this.#least;
    // A limit that is far from being reached has not been tested.
    const testsLimit = 2 * ++load.inFlight > load.limit;
    return (failure) => {
      const now = this.#clock.now();
      this.#inFlight--;
      load.inFlight--;
      load.answeredAt = now;
      if (failure?.class === "throttled" || failure?.class === "transient") {
        load.growsFrom = Math.max(load.growsFrom, now + COOLDOWN);
        return this.#set(load, load.limit / 2);
      }
      const [time, usual = time] = [now - sentAt, this.#usualTimes.get(key)];
      this.#usualTimes.set(key, isLightLoad ? usual + SMOOTHING * (time - usual) : usual);
      if (time >= SLOWDOWN * usual) this.#set(load, load.limit - STEP);
      else if (testsLimit && now >= load.growsFrom) this.#set(load, load.limit + STEP);
    };
  }

  #set(load: ServiceLoad, limit: number): void {
    load.limit = Math.max(this.#least, Math.min(MOST, limit));
  }
}
