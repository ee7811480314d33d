import type { Address } from "../model/address.ts";
import { detailsOf } from "../model/failure.ts";
import type { Kind } from "../model/kind.ts";
import type { Place } from "../model/place.ts";
import type { ResourceRecord, StoredFailure } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { UserError } from "../model/user-error.ts";
import { nextFailure, OBSERVE } from "./backoff.ts";
import { Spender } from "./budgets.ts";
import { scopeOf } from "./claims.ts";
import type { Runtime } from "./runtime.ts";

const ATTEMPTS = 4;

export function kindNamed(runtime: Runtime, name: string): Kind {
  const kind = runtime.kinds.find((candidate) => candidate.name === name);
  if (kind) return kind;
  throw new UserError(
    `The state holds a ${name}, a kind that this evenkeel does not know. Use the one that wrote it, or name its module with --plugin.`,
  );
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
export async function locate(runtime: Runtime, kind: Kind, spec: unknown, providerConfig: string): Promise<Place> {
  const result = await insist(runtime, () => kind.locate(spec, providerConfig));
  if ("value" in result) return result.value;
  throw new UserError([result.failure.message, result.failure.remedy].filter(Boolean).join("\n"));
}

/** Lets a kind load what it needs for one resource. Returns why it could not. */
export async function prepare(
  runtime: Runtime,
  { kind: name, spec, providerConfig }: Resource,
): Promise<StoredFailure | undefined> {
  const kind = kindNamed(runtime, name);
  if (!kind.prepare) return undefined;
  const { budgets, signal } = runtime;
  const scope = scopeOf(await locate(runtime, kind, spec, providerConfig));
  const caller = new Spender({ budgets, signal, scope, idle: (waiting) => waiting });
  const result = await insist(runtime, async () => kind.prepare?.(spec, providerConfig, caller));
  return "failure" in result ? result.failure : undefined;
}

/**
 * Prepares all, so that their kinds can say what they name. Returns those for which that failed: each reports it in its
 * own first pass. One that is paused, or waiting after a failure, causes no call.
 */
export async function prepareAll(
  runtime: Runtime,
  resources: readonly Resource[],
  records: ReadonlyMap<Address, ResourceRecord>,
): Promise<Set<Address>> {
  const unprepared = new Set<Address>();
  const failedSorts = new Set<string>();
  for (const resource of resources) {
    const { address, spec, providerConfig, policies } = resource;
    const kind = kindNamed(runtime, resource.kind);
    if (!kind.prepare) continue;
    const sort = [providerConfig, kind.name, kind.sortOf?.(spec)].join();
    const resting = policies.paused || (records.get(address)?.failures[OBSERVE]?.notBefore ?? 0) > runtime.clock.now();
    if (!resting && !failedSorts.has(sort) && (await prepare(runtime, resource))) failedSorts.add(sort);
    if (resting || failedSorts.has(sort)) unprepared.add(address);
  }
  return unprepared;
}
