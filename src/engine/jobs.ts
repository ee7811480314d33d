import type { Address } from "../model/address.ts";
import { detailsOf } from "../model/failure.ts";
import type { Kind } from "../model/kind.ts";
import { describePlace, type Place, placeKey } from "../model/place.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import type { Problem } from "../model/step.ts";
import { UserError } from "../model/user-error.ts";
import { nextFailure } from "./backoff.ts";
import type { Runtime } from "./runtime.ts";

/** One resource's part in a run. */
export interface Job {
  readonly address: Address;
  readonly kind: Kind;
  /** Undefined when the job is to remove the resource. */
  readonly resource?: Resource;
  /** Where the credentials lead. Undefined when there is nothing to look for. */
  readonly place?: Place;
  /** Why it must not even be read. */
  readonly refusal?: Problem;
  /** Another manifest that names what this job's record holds, which is therefore never deleted. */
  readonly claimant?: Address;
}

export interface Assignment {
  readonly jobs: readonly Job[];
  /** The records as they stand once renamed objects have taken over their old ones. */
  readonly records: ReadonlyMap<Address, ResourceRecord>;
  /** For each object that took a record over, the address that the record had. */
  readonly renamed: ReadonlyMap<Address, Address>;
  /** Records that have no manifest and were not asked to go. */
  readonly leftAlone: readonly Address[];
}

interface Located {
  readonly resource: Resource;
  readonly kind: Kind;
  readonly place: Place;
  readonly identity: string | undefined;
  readonly claim: string | undefined;
}

const LOCATE_ATTEMPTS = 4;

function kindNamed(runtime: Runtime, name: string): Kind {
  const kind = runtime.kinds.find((candidate) => candidate.name === name);
  if (kind) return kind;
  throw new UserError(`The state holds a ${name}, a kind that this evenkeel does not know. Use the one that wrote it.`);
}

/** Without credentials or an endpoint nothing can work, so this fails the whole run, and soon. */
async function locate(runtime: Runtime, kind: Kind, spec: unknown, providerConfig: string): Promise<Place> {
  let failure: ReturnType<typeof nextFailure> | undefined;
  for (;;) {
    try {
      return await kind.locate(spec, providerConfig);
    } catch (error) {
      failure = nextFailure(failure, detailsOf(error), runtime.clock.now(), runtime.random);
      if (failure.class === "permanent" || failure.attempts >= LOCATE_ATTEMPTS || runtime.signal.aborted) {
        throw new UserError([failure.message, failure.remedy].filter(Boolean).join("\n"));
      }
      await runtime.clock.sleep(failure.notBefore - failure.at, runtime.signal);
    }
  }
}

function claimOf(place: Place, identity: string | undefined): string | undefined {
  return identity === undefined ? undefined : `${placeKey(place)}:${identity}`;
}

function heldClaimOf(record: ResourceRecord | undefined): string | undefined {
  return record?.holding && claimOf(record.holding.place, record.holding.identity);
}

function placeMismatch(record: ResourceRecord | undefined, place: Place): Problem | undefined {
  const held = record?.holding?.place;
  if (!held || placeKey(held) === placeKey(place)) return undefined;
  const onlyRegion = placeKey({ ...held, region: place.region }) === placeKey(place);
  const [was, is] = [held, place].map((p) => describePlace(p) + (p.endpoint === "real" ? " on AWS" : ""));
  return {
    cause: `it was made in ${was}, but this run would look for it in ${is}`,
    remedy: onlyRegion
      ? `Nothing moves between regions. Put the region back, or run "evenkeel destroy ${record.address}" first.`
      : "Use the credentials and endpoint that it was made with, or give this run its own --state.",
  };
}

/** Hands each record whose own manifest has stopped naming its resource to the manifest that names it now. */
function takeOver(located: readonly Located[], records: Map<Address, ResourceRecord>): Map<Address, Address> {
  const declared = new Map(located.map((entry) => [entry.resource.address, entry.claim]));
  const loose = new Map<string, ResourceRecord>();
  for (const record of records.values()) {
    const claim = heldClaimOf(record);
    if (claim !== undefined && declared.get(record.address) !== claim) loose.set(claim, record);
  }

  const renamed = new Map<Address, Address>();
  for (const { resource, claim } of located) {
    const old = claim === undefined ? undefined : loose.get(claim);
    if (claim === undefined || !old || old.kind !== resource.kind || resource.policies.observeOnly) continue;
    const own = records.get(resource.address);
    // Holding the same claim already means that an earlier run was killed between the two writes of a rename.
    if (own?.holding && heldClaimOf(own) !== claim) continue;
    records.set(resource.address, own?.holding ? own : { ...old, address: resource.address });
    records.delete(old.address);
    renamed.set(resource.address, old.address);
    loose.delete(claim);
  }
  return renamed;
}

/** For each claim, the manifest that prevails: the one whose record holds it, or else the first. */
function prevailing(located: readonly Located[], records: ReadonlyMap<Address, ResourceRecord>): Map<string, Resource> {
  const winners = new Map<string, Resource>();
  for (const { resource, claim } of located) {
    if (claim === undefined || resource.policies.observeOnly) continue;
    if (!winners.has(claim) || heldClaimOf(records.get(resource.address)) === claim) winners.set(claim, resource);
  }
  return winners;
}

function conflictOf({ resource, identity }: Located, winner: Resource | undefined): Problem | undefined {
  if (!winner || winner === resource || resource.policies.observeOnly) return undefined;
  return {
    cause: `${winner.address} (${winner.source()}) and ${resource.address} (${resource.source()}) both declare ${identity}`,
    remedy: "Remove one of them, give it another name, or make it observe-only.",
  };
}

/** Works out what a run has to do: a job for each manifest, and for each record in `removing` that has none. */
export async function assignJobs(
  runtime: Runtime,
  resources: readonly Resource[],
  stored: readonly ResourceRecord[],
  removing: (address: Address) => boolean,
): Promise<Assignment> {
  const located: Located[] = [];
  for (const resource of resources) {
    const kind = kindNamed(runtime, resource.kind);
    const place = await locate(runtime, kind, resource.spec, resource.providerConfig);
    const identity = kind.identify(resource.spec);
    located.push({ resource, kind, place, identity, claim: claimOf(place, identity) });
  }

  const records = new Map(stored.map((record) => [record.address, record]));
  const renamed = takeOver(located, records);
  const winners = prevailing(located, records);
  const namedBy = new Map(located.map(({ claim, resource }) => [claim, resource.address]));
  const claimantOf = (address: Address): Address | undefined => {
    const claim = heldClaimOf(records.get(address));
    const claimant = claim === undefined ? undefined : namedBy.get(claim);
    return claimant === address ? undefined : claimant;
  };

  const jobs: Job[] = located.map((entry) => {
    const { resource, kind, place, claim } = entry;
    const { address } = resource;
    const refusal = placeMismatch(records.get(address), place) ?? conflictOf(entry, winners.get(claim ?? ""));
    return { address, kind, resource, place, refusal, claimant: claimantOf(address) };
  });

  const declared = new Set(resources.map((resource) => resource.address));
  const undeclared = [...records.values()].filter((record) => !declared.has(record.address));
  for (const record of undeclared.filter(({ address }) => removing(address))) {
    const { address, holding } = record;
    const kind = kindNamed(runtime, record.kind);
    const place = holding && (await locate(runtime, kind, holding.spec, record.providerConfig));
    jobs.push({ address, kind, place, refusal: place && placeMismatch(record, place), claimant: claimantOf(address) });
  }
  const leftAlone = undeclared.map((record) => record.address).filter((address) => !removing(address));
  return { jobs, records, renamed, leftAlone };
}

export function placesOf(jobs: readonly Job[]): Place[] {
  return [...new Map(jobs.flatMap(({ place }) => (place ? [[placeKey(place), place] as const] : []))).values()];
}
