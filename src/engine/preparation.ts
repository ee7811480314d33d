import type { Address } from "../model/address.ts";
import { append } from "../model/collections.ts";
import { detailsOf } from "../model/failure.ts";
import type { Kind } from "../model/kind.ts";
import type { Location } from "../model/location.ts";
import type { ResourceRecord, StoredFailure } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { UserError } from "../model/user-error.ts";
import type { Background } from "./background.ts";
import { scopeOf } from "./graph/claims.ts";
import { nextFailure, OBSERVE } from "./pacing/backoff.ts";
import { RateLimitedCaller } from "./pacing/caller.ts";
import type { Runtime } from "./runtime.ts";

const ATTEMPTS = 4;

export function kindNamed(runtime: Runtime, name: string): Kind {
  return runtime.kinds.require(name);
}

/** Makes a few tries at what a run needs before it can start. Returns the last failure in place of throwing it. */
async function insist<T>(
  runtime: Runtime,
  attempt: () => Promise<T>,
): Promise<{ value: T } | { failure: StoredFailure }> {
  let failure: StoredFailure | undefined;
  for (;;) {
    try {
      return { value: await attempt() };
    } catch (error) {
      failure = nextFailure(failure, detailsOf(error), runtime.clock.now(), runtime.random);
      if (failure.class === "permanent" || failure.attempts >= ATTEMPTS || runtime.signal.aborted) return { failure };
      await runtime.clock.sleep(failure.notBefore - failure.at, runtime.signal);
    }
  }
}

/** Without credentials or an endpoint nothing can work, so this fails the whole run, and soon. */
export async function locate(runtime: Runtime, kind: Kind, spec: unknown, providerConfig: string): Promise<Location> {
  const result = await insist(runtime, () => kind.locate(spec, providerConfig));
  if ("value" in result) return result.value;
  throw new UserError([result.failure.message, result.failure.remedy].filter(Boolean).join("\n"));
}

type Locatable = Pick<Resource, "address" | "kind" | "spec" | "providerConfig">;

/** Runs all to their ends, and then throws the first error, so that nothing is left running. */
async function together(works: readonly Promise<void>[]): Promise<void> {
  for (const ended of await Promise.allSettled(works)) if (ended.status === "rejected") throw ended.reason;
}

/** Adds the places that are not known yet. Each kind and ProviderConfig is asked without waiting for the others. */
export async function locateEach(
  runtime: Runtime,
  wanted: readonly Locatable[],
  known: ReadonlyMap<Address, Location> = new Map(),
): Promise<Map<Address, Location>> {
  const locations = new Map(known);
  const groups = new Map<string, Locatable[]>();
  for (const one of wanted) if (!known.has(one.address)) append(groups, `${one.providerConfig} ${one.kind}`, one);
  await together(
    [...groups.values()].map(async (group) => {
      for (const { address, kind, spec, providerConfig } of group)
        locations.set(address, await locate(runtime, kindNamed(runtime, kind), spec, providerConfig));
    }),
  );
  return locations;
}

/** Lets a kind load what it needs for one resource. Returns why it could not. */
export async function prepare(
  runtime: Runtime,
  { kind: name, spec, providerConfig }: Resource,
  location?: Location,
): Promise<StoredFailure | undefined> {
  const kind = kindNamed(runtime, name);
  if (!kind.prepare) return undefined;
  const { rateLimiters, signal } = runtime;
  const scope = scopeOf(location ?? (await locate(runtime, kind, spec, providerConfig)));
  const caller = new RateLimitedCaller({ rateLimiters, signal, scope, idle: (waiting) => waiting });
  const result = await insist(runtime, async () => kind.prepare?.(spec, providerConfig, caller));
  return "failure" in result ? result.failure : undefined;
}

/** How far the resources of one sort have got. After a failure, the rest in that region are not tried. */
export interface Prepared {
  readonly done: ReadonlySet<Address>;
  readonly hasFailed: boolean;
}

export interface Preparation {
  /** Those that have been found already. */
  readonly locations?: ReadonlyMap<Address, Location>;
  /** With this, a sort whose preparation is slow is not waited for. */
  readonly background?: Background<Prepared>;
}

async function prepareSort(runtime: Runtime, sort: readonly Resource[], { locations }: Preparation): Promise<Prepared> {
  const done = new Set<Address>();
  const failedIn = new Set<string | undefined>();
  for (const resource of sort) {
    const { address, kind, spec, providerConfig } = resource;
    const location = locations?.get(address) ?? (await locate(runtime, kindNamed(runtime, kind), spec, providerConfig));
    if (failedIn.has(location.region)) continue;
    if (await prepare(runtime, resource, location)) failedIn.add(location.region);
    else done.add(address);
  }
  return { done, hasFailed: failedIn.size > 0 };
}

/**
 * Prepares all, so that their kinds can say what they name. One for which that failed reports it in its own first pass.
 * One that is paused, or waiting after a failure, causes no call. `preparing` are those of the unprepared that are slow.
 */
export async function prepareAll(
  runtime: Runtime,
  resources: readonly Resource[],
  records: ReadonlyMap<Address, ResourceRecord>,
  preparation: Preparation = {},
): Promise<{ readonly unprepared: ReadonlySet<Address>; readonly preparing: ReadonlySet<Address> }> {
  const [unprepared, preparing] = [new Set<Address>(), new Set<Address>()];
  const sorts = new Map<string, Resource[]>();
  for (const resource of resources) {
    const { address, spec, providerConfig, policies } = resource;
    const kind = kindNamed(runtime, resource.kind);
    if (!kind.prepare) continue;
    const resting = policies.paused || (records.get(address)?.failures[OBSERVE]?.notBefore ?? 0) > runtime.clock.now();
    if (resting) unprepared.add(address);
    else append(sorts, [providerConfig, kind.name, kind.identify(spec).type].join(), resource);
  }
  const { background } = preparation;
  await together(
    [...sorts].map(async ([key, sort]) => {
      // A result that comes from an earlier call may not cover them all.
      for (let left = sort; left.length > 0; ) {
        const start = (): Promise<Prepared> => prepareSort(runtime, left, preparation);
        const ended = background ? await background.run(key, start) : { result: await start() };
        left = left.filter(({ address }) => !ended?.result.done.has(address));
        if (ended && !ended.result.hasFailed) continue;
        for (const { address } of left)
          for (const set of ended ? [unprepared] : [unprepared, preparing]) set.add(address);
        return;
      }
    }),
  );
  return { unprepared, preparing };
}
