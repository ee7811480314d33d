import { HOUR, MINUTE, SECOND } from "../../model/clock.ts";
import { cached } from "../../model/collections.ts";
import { exponentialBackoff } from "../../model/exponential-backoff.ts";
import { detailsOf, type FailureDetails } from "../../model/failure.ts";
import { isObject } from "../../model/json.ts";
import type { Location } from "../../model/location.ts";
import type { ResourceRecord, StoredFailure } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { UserError } from "../../model/user-error.ts";
import { nextFailure, OBSERVE } from "../pacing/backoff.ts";
import type { Runtime } from "../runtime.ts";
import { callerIn } from "../standalone-reads.ts";

export type Locatable = Pick<Resource, "kind" | "spec" | "providerConfig">;

export interface Unavailable {
  readonly failure: FailureDetails;
  /** The earliest time at which asking again makes a call. */
  readonly retryAt: number;
}

interface Queue {
  last: Promise<unknown>;
  failures: number;
  unavailable?: Unavailable;
}

/** What a command does, since nobody will ask again. */
const ATTEMPTS = 4;

export function errorOf({ message, remedy }: Pick<FailureDetails, "message" | "remedy">): UserError {
  return new UserError([message, remedy].filter(Boolean).join("\n"));
}

/** One that is paused, or waiting after a failure, causes no call. */
export function isResting({ policies }: Resource, record: ResourceRecord | undefined, now: number): boolean {
  return policies.paused || (record?.failures[OBSERVE]?.notBefore ?? 0) > now;
}

/**
 * Makes the calls that come before a resource's first read. Resources with the same credentials, kind and region ask one
 * at a time and share a failure, so bad credentials cost one call for each retry, and slow ones delay only their users.
 */
export class Locator {
  readonly #runtime: Runtime;
  readonly #queues = new Map<string, Map<string, Queue>>();
  /** Resources share these, to save memory. */
  readonly #locations = new Map<string, Location>();
  readonly #renewals = new Map<string | undefined, Promise<void>>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  locate(resource: Locatable, attempts = ATTEMPTS): Promise<Location | Unavailable> {
    const { kind, spec, providerConfig } = resource;
    return this.#ask(resource, "locate", attempts, async () => {
      await Promise.all([this.#renewals.get(providerConfig), this.#renewals.get(undefined)]);
      const location = await this.#runtime.kinds.require(kind).locate(spec, providerConfig);
      return cached(this.#locations, JSON.stringify(location), () => location);
    });
  }

  /** Lets a kind load what it needs, such as a schema. */
  async prepare(resource: Locatable, location: Location): Promise<Unavailable | undefined> {
    const { spec, providerConfig } = resource;
    const [kind, caller] = [this.#runtime.kinds.require(resource.kind), callerIn(this.#runtime, location)];
    const work = async (): Promise<undefined> => void (await kind.prepare?.(spec, providerConfig, caller));
    return this.#ask(resource, `prepare ${kind.identify(spec).type}`, ATTEMPTS, work);
  }

  /** The names that another controller may have given to resources like this one. Undefined if they cannot be listed. */
  listObjectNames(resource: Locatable, location: Location): Promise<string[] | undefined | Unavailable> {
    const { spec, providerConfig } = resource;
    const [kind, caller] = [this.#runtime.kinds.require(resource.kind), callerIn(this.#runtime, location)];
    return this.#ask(resource, "list", ATTEMPTS, async () => kind.listObjectNames?.({ spec, providerConfig, caller }));
  }

  /** Both steps, for a caller that has no engine. It throws if the credentials do not work. */
  async locateAndPrepare(resource: Locatable): Promise<Unavailable | undefined> {
    if (!this.#runtime.kinds.require(resource.kind).prepare) return undefined;
    const location = await this.locate(resource);
    if ("failure" in location) throw errorOf(location.failure);
    return this.prepare(resource, location);
  }

  /** For credentials that are changing, or for all: forgets their failures, and asks nothing until `renewal` has ended. */
  renew(providerConfig: string | undefined, renewal: Promise<void>): void {
    if (providerConfig === undefined) this.#queues.clear();
    else this.#queues.delete(providerConfig);
    this.#renewals.set(providerConfig, renewal);
  }

  #ask<T>(resource: Locatable, step: string, attempts: number, work: () => Promise<T>): Promise<T | Unavailable> {
    const { kind, spec, providerConfig } = resource;
    const queues = cached(this.#queues, providerConfig, () => new Map<string, Queue>());
    const key = `${step} ${kind} ${isObject(spec) ? spec.region : ""}`;
    const queue = cached(queues, key, (): Queue => ({ last: Promise.resolve(), failures: 0 }));
    const result = queue.last.then(() => this.#attempt(queue, attempts, work));
    queue.last = result;
    return result;
  }

  async #attempt<T>(queue: Queue, attempts: number, work: () => Promise<T>): Promise<T | Unavailable> {
    const { clock, random, signal } = this.#runtime;
    if (queue.unavailable && clock.now() < queue.unavailable.retryAt) return queue.unavailable;
    for (let last: StoredFailure | undefined; ; await clock.sleep(last.notBefore - last.at, signal)) {
      try {
        const result = await work();
        Object.assign(queue, { failures: 0, unavailable: undefined });
        return result;
      } catch (error) {
        const failure: FailureDetails =
          error instanceof UserError ? { class: "permanent", message: error.message } : detailsOf(error);
        last = nextFailure(last, failure, clock.now(), random);
        if (last.class !== "permanent" && last.attempts < attempts && !signal.aborted) continue;
        // Only a service's own refusal has a code. Anything else may be fixed without our knowing.
        const isRefusal = failure.code && (failure.class === "permanent" || failure.transientFor !== undefined);
        const delay = exponentialBackoff({ first: 2 * SECOND, longest: isRefusal ? HOUR : MINUTE }, queue.failures++);
        queue.unavailable = { failure, retryAt: clock.now() + delay };
        return queue.unavailable;
      }
    }
  }
}
