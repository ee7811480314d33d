import type { Address } from "../model/address.ts";
import { append } from "../model/collections.ts";
import type { Kind } from "../model/kind.ts";
import { type Location, locationKey } from "../model/location.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import type { Problem } from "../model/step.ts";
import { isKnown } from "../model/values.ts";
import {
  claimOf,
  conflictsAmong,
  heldClaimOf,
  type Located,
  locatedAt,
  locationMismatch,
  scopeOf,
} from "./graph/claims.ts";
import { handOver, type Move } from "./graph/moves.ts";
import { Values } from "./graph/values.ts";
import { LateClaims, type PendingName } from "./late-claims.ts";
import { guardedResource } from "./lifecycle/deletion-guard.ts";
import { type CallerOptions, RateLimitedCaller } from "./pacing/caller.ts";
import type { Scheduler } from "./pacing/scheduler.ts";
import { possibleRenames } from "./possible-renames.ts";
import { kindNamed, locate, locateEach, type Preparation, prepareAll } from "./preparation.ts";
import { isDeletable, type Relations, relate, withParts } from "./relations.ts";
import type { Runtime } from "./runtime.ts";
import { UniqueNames } from "./unique-names.ts";

/** One resource's part in a run. */
export interface Job extends Relations {
  readonly address: Address;
  readonly kind: Kind;
  /** Undefined when the job is to remove the resource. It is bound afresh to its inputs before each pass. */
  resource?: Resource;
  /** Where the credentials lead. Undefined when there is nothing to look for. */
  readonly location?: Location;
  /** Why it must not even be read. */
  readonly refusal?: Problem;
  /** The record that it has just taken ownership from. */
  readonly takesFrom?: Address;
  /** Whether another record that is staying holds the same thing, as after a kill in the middle of a handover. */
  readonly sharesHolding?: boolean;
  isAnothersIntent(intentId: string): boolean;
  isHeld(identity: string): boolean;
  /**
   * Another manifest or record that names what this job's record holds, which is therefore never deleted. What a manifest
   * names may depend on values, so a run gives those that it has learnt since.
   */
  claimant(learnt?: Values): Address | undefined;
  /**
   * The other party to a handover that was missed, since a manifest's name became known only during the run: for that
   * manifest, the record that holds what it names, and for the removal of that record, the manifest.
   */
  missedHandover(learnt: Values): Address | undefined;
  /** For a removal, the manifests of its kind that take their names from values which are not known yet. */
  readonly unnamed: readonly Address[];
  /** One of those whose name is still unknown, and may be that of what this job's record holds. */
  pendingName(learnt: Values): PendingName | undefined;
  /** For a removal, the new manifests that may be meant for its resource, which are therefore created first. */
  readonly possibleRenames: readonly Address[];
  /** For the removal of an old incarnation, its successor. */
  readonly successor?: Address;
}

export interface Assignment {
  readonly jobs: readonly Job[];
  /** The records as they stand after the handovers. */
  readonly records: ReadonlyMap<Address, ResourceRecord>;
  readonly moves: readonly Move[];
  readonly values: Values;
  /** Records that have no manifest and were not asked to go. */
  readonly leftAlone: readonly Address[];
  /** Those whose kinds are still loading what they need, in the background. */
  readonly preparing: ReadonlySet<Address>;
}

export interface Circumstances extends Preparation {
  /** Records with no manifest whose resources are to go. */
  readonly remove?: ReadonlySet<Address>;
  /** Records whose manifests cannot be used for now. Nothing takes them over, and nothing takes them along. */
  readonly frozen?: ReadonlySet<Address>;
  /** True where namespaces are tenants, so that a resource passes from one to another only by adoption. */
  readonly multiTenant?: boolean;
}

/** Finds where each manifest leads, and makes the handovers in `records`. */
async function locateAll(
  runtime: Runtime,
  resources: readonly Resource[],
  records: Map<Address, ResourceRecord>,
  values: Values,
  { locations, multiTenant }: Circumstances,
): Promise<Pick<Cast, "located" | "moves" | "names">> {
  const moves: Move[] = [];
  // A handover brings stored values with it, and those may tell what another manifest names.
  for (;;) {
    const located: Located[] = [];
    const bound = resources.map((unbound) => values.bind(unbound));
    const found = await locateEach(runtime, bound, locations);
    const names = new UniqueNames(runtime.kinds, bound, records);
    for (const resource of bound) {
      const [kind, location] = [kindNamed(runtime, resource.kind), found.get(resource.address)];
      if (!location) throw new Error(`${resource.address} was not located`);
      located.push(locatedAt(location, kind, resource, records.get(resource.address), names));
    }
    const made = handOver(runtime, located, records, multiTenant);
    for (const move of made) moves.push(move);
    if (made.length > 0) continue;
    const guarded = located.map((entry) => ({
      ...entry,
      resource: guardedResource(entry.resource, records.get(entry.resource.address)),
    }));
    return { located: guarded, moves, names };
  }
}

interface Cast extends Pick<Assignment, "records" | "moves" | "values"> {
  readonly located: readonly Located[];
  readonly removing: ReadonlySet<Address>;
  /** The manifests whose identity is not known yet. */
  readonly nameless: readonly Located[];
  readonly names: UniqueNames;
}

type JobMaker = (address: Address, kind: Kind, location: Location | undefined, resource?: Resource) => Job;

/** Indexes the whole run once, so that each job knows of the others. */
function jobMaker({ located, records, removing, moves, values, nameless, names }: Cast, multiTenant = false): JobMaker {
  const relationsOf = relate(located, records, removing);
  const conflicts = conflictsAmong(located, records);
  const declared = new Set(located.map(({ resource }) => resource.address));
  const namedBy = new Map(located.map(({ claim, resource }) => [claim, resource.address]));
  const staying = [...records.values()].filter(({ address }) => !removing.has(address));
  const heldBy = new Map(staying.map((record) => [heldClaimOf(record), record.address]));
  const allHeld = new Map([...records.values()].map((record) => [heldClaimOf(record), record.address]));
  const intents = new Map([...records.values()].map(({ address, external }) => [external?.intentId, address]));
  const givers = new Map(moves.flatMap(({ from, to }) => (from === to ? [] : [[to, from]])));
  const lateClaims = new LateClaims(nameless, names);
  // In a cluster, one object's failure must not hold up the deletion of another.
  const renamesOf = possibleRenames(multiTenant ? [] : located, records);
  const isNameless = new Set(nameless.map(({ resource }) => resource.address));
  const unnamed = new Map<Kind, Address[]>();
  for (const { kind, resource } of nameless) append(unnamed, kind, resource.address);

  return (address, kind, location, resource) => {
    const record = records.get(address);
    const relations = relationsOf(address);
    const claim = heldClaimOf(record);
    const embedders =
      record?.external?.links.embeddedAs && !resource
        ? record.external.links.provides.flatMap(relations.neighbours)
        : [];
    const embedder = embedders.find(
      ({ disposition }) => disposition === "managed" || disposition === "observed",
    )?.address;
    const [declarer, holder] = [namedBy, heldBy].map((holders) =>
      claim === undefined ? undefined : holders.get(claim),
    );
    return {
      address,
      kind,
      resource,
      location,
      refusal: (location && locationMismatch(record, location)) ?? conflicts.get(address),
      claimant: (learnt = values) =>
        [declarer, holder, embedder, lateClaims.claimantOf(claim, learnt)].find(
          (other) => other !== undefined && other !== address,
        ),
      missedHandover: (learnt) => {
        if (!resource) return multiTenant ? undefined : lateClaims.claimantOf(claim, learnt);
        if (!location || !isNameless.has(address) || resource.policies.observeOnly) return undefined;
        const bound = learnt.bind(resource);
        const named = locatedAt(location, kind, bound, undefined, names).claim;
        // A create that has yet to return an id is known only by its name.
        const creating = names.holdingOf(kind, bound.spec, location, undefined);
        const holder =
          (named === undefined ? undefined : allHeld.get(named)) ?? (creating && intents.get(creating.intentId));
        return holder === address ? undefined : holder;
      },
      unnamed: resource ? [] : (unnamed.get(kind) ?? []),
      pendingName: (learnt) =>
        record?.external && !resource ? lateClaims.pendingNameFor(kind, record.external, learnt) : undefined,
      possibleRenames: record?.external && !resource && !record.replacedBy ? renamesOf(kind, record.external) : [],
      successor: record?.replacedBy !== undefined && declared.has(record.replacedBy) ? record.replacedBy : undefined,
      takesFrom: givers.get(address),
      sharesHolding: holder !== undefined && holder !== address,
      isHeld: (identity) => location !== undefined && (allHeld.get(claimOf(location, identity)) ?? address) !== address,
      isAnothersIntent: (intentId) => (intents.get(intentId) ?? address) !== address,
      ...relations,
    };
  };
}

/** Works out what a run has to do: a job for each manifest, and for each record that has none and is to go. */
export async function assignJobs(
  runtime: Runtime,
  resources: readonly Resource[],
  stored: readonly ResourceRecord[],
  circumstances: Circumstances = {},
): Promise<Assignment> {
  const { remove = new Set(), frozen = new Set(), locations } = circumstances;
  const records = new Map(
    stored.filter(({ address }) => !frozen.has(address)).map((record) => [record.address, record]),
  );
  await runtime.clock.hold(runtime.kinds.load([...resources, ...stored].map(({ kind }) => kind)));
  const { unprepared, preparing } = await prepareAll(runtime, resources, records, circumstances);
  const values = new Values(records);
  const { located, moves, names } = await locateAll(runtime, resources, records, values, circumstances);

  const declared = new Map(resources.map((resource) => [resource.address, resource]));
  const undeclared = [...records.values()].filter((record) => !declared.has(record.address));
  const removing = withParts(undeclared, remove);
  for (const { address, replacedBy = "" } of undeclared) {
    const successor = declared.get(replacedBy);
    if (successor ? isDeletable(successor) : removing.has(replacedBy)) removing.add(address);
  }
  for (const record of stored) if (frozen.has(record.address)) records.set(record.address, record);
  const nameless = located.filter(({ identity, resource }) => !isKnown(identity) || unprepared.has(resource.address));
  const jobOf = jobMaker({ located, records, removing, moves, values, nameless, names }, circumstances.multiTenant);

  const jobs = located.map(({ resource, kind, location }) => jobOf(resource.address, kind, location, resource));
  for (const { address, external, providerConfig, kind: name } of undeclared) {
    if (!removing.has(address)) continue;
    const kind = kindNamed(runtime, name);
    const location =
      external && (locations?.get(address) ?? (await locate(runtime, kind, external.spec, providerConfig)));
    jobs.push(jobOf(address, kind, location));
  }
  const leftAlone = undeclared.map((record) => record.address).filter((address) => !removing.has(address));
  return { jobs, records, moves, values, leftAlone, preparing };
}

/** The job that removes what `job` held, once its successor has settled. */
export function retirementOf(job: Job, address: Address): Job {
  const unrelated = { dependencies: [], parents: [], dependants: [], siblings: [], unnamed: [] };
  return {
    ...job,
    ...unrelated,
    missedHandover: () => undefined,
    address,
    resource: undefined,
    takesFrom: undefined,
    successor: job.address,
  };
}

export function locationsOf(jobs: readonly Job[]): Location[] {
  return [
    ...new Map(jobs.flatMap(({ location }) => (location ? [[locationKey(location), location] as const] : []))).values(),
  ];
}

export function callerFor(
  { rateLimiters, signal }: Runtime,
  { address, location }: Job,
  scheduler: Scheduler,
  away?: CallerOptions["away"],
): RateLimitedCaller {
  return new RateLimitedCaller({
    rateLimiters,
    signal,
    scope: location ? scopeOf(location) : "",
    idle: (waiting) => scheduler.idle(waiting),
    away,
    untimed: (waiting) => scheduler.untimed(address, waiting),
  });
}
