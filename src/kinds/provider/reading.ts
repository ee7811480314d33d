// Finds a record's resource in the way that fits what the record has: a journal, a stored state, or nothing yet.

import type { Evidence } from "../../model/evidence.ts";
import { PROPAGATION_TIME } from "../../model/failure.ts";
import { type ObserveRequest, OWNER_TAG } from "../../model/kind.ts";
import { isKnown } from "../../model/values.ts";
import type { Instance } from "../../tfplugin/client.ts";
import { Finder, tagsOf } from "./finder.ts";
import { claimOf } from "./identity.ts";
import type { InstanceStore } from "./instance-store.ts";
import { formerNameOf, formerValuesOf } from "./interrupted-create.ts";
import { partitionSent } from "./interrupted-update.ts";
import type { Live } from "./live.ts";
import { type Journal, type PrivateState, privateStateOf } from "./private-state.ts";
import { wasAccepted, writesIn } from "./proxy/journal.ts";
import type { ResourceClient } from "./resource-client.ts";
import { withoutSecrets } from "./secrets.ts";
import type { ProviderSpec } from "./spec.ts";
import { isEc2 } from "./tag-search.ts";

export type Request = ObserveRequest<ProviderSpec, Live>;

export interface Reading extends Live {
  /** True if nothing of ours can still appear. */
  readonly certain?: boolean;
  /** True if it was not found, and a later read can be certain. */
  readonly mayStillAppear?: boolean;
  readonly evidence?: Evidence;
  /** True if it was read from the manifest's values, and not from a stored state. */
  readonly isSeeded?: boolean;
  /** What the record is to keep of an interrupted update. */
  readonly sent?: PrivateState["sent"];
}

/** Ours had the owner tag, so one without it is a later resource of the same name. */
const HAD_OWNER_TAG: Evidence = { create: { result: "recorded", tagged: true, hadOwnerTag: true } };
const NOT_FROM_OUR_CREATE: Evidence = { create: { result: "none" } };

/** A setting that is as AWS leaves it is nobody's, so writing it overwrites nothing. */
function unlessDefault({ rules }: ResourceClient, instance: Instance | undefined): Instance | undefined {
  return instance && rules.isDefault?.(instance.state) ? undefined : instance;
}

const hasName = ({ rules }: ResourceClient, { arguments: declared }: ProviderSpec): boolean =>
  rules.keyOf(declared) !== undefined;

/** For a record that has nothing yet, or whose resource has been deleted. */
async function readByManifest(client: ResourceClient, request: Request, maySearch: boolean): Promise<Reading> {
  const { spec, externalName = spec.externalName, isHeld } = request;
  const finder = new Finder(client, spec);
  const locator = await finder.locatorOf(externalName);
  if (locator) {
    const instance = await finder.read(locator);
    const isWanted = request.needsOwnerTag && (request.externalName === undefined || !maySearch);
    return { instance: isWanted ? unlessDefault(client, instance) : instance, isSeeded: true };
  }
  if (!maySearch) return {};
  if (!client.facts.isTaggable) return { isUnchecked: !request.adopting };
  const { found, problem } = await finder.byCrossplaneTags(({ state }) => isHeld(claimOf(client, state)));
  // A create that takes over what is there, as a default VPC's does, would also take over what has no tags.
  const isUnchecked = !found && client.rules.overwrites && !request.adopting;
  return { instance: found, problem, isUnchecked, isSeeded: true };
}

/** Reads what has the manifest's name, whatever id the record has. */
const readByName = (client: ResourceClient, request: Request): Promise<Reading> =>
  readByManifest(client, { ...request, externalName: undefined }, false);

async function readStored(
  client: ResourceClient,
  request: Request,
  stored: PrivateState,
  store: InstanceStore,
): Promise<Reading> {
  const { rules } = client;
  const restored = await store.restore(stored);
  // Each abandoned value is taken to have been written. The read corrects those that AWS returns.
  const { abandoned, stillDeclared } = partitionSent(stored.sent ?? {}, request.spec.arguments);
  const prior = request.removing ? restored : { ...restored, state: { ...restored.state, ...abandoned } };
  const recorded = new Finder(client, { ...request.spec, arguments: prior.state });
  const isGone = rules.looksUpFirst && !isKnown(await recorded.locatorOf(undefined));
  const instance = isGone ? undefined : await client.read(prior);
  if (instance) {
    const reliesOnTag = hasName(client, request.spec) && rules.fingerprint === undefined;
    const evidence = reliesOnTag && tagsOf(prior)[OWNER_TAG] !== undefined ? HAD_OWNER_TAG : undefined;
    return { instance, isRecovered: stored.isRecovered, evidence, sent: stillDeclared };
  }
  // Something else may have its name now.
  const finder = new Finder(client, request.spec);
  const locator = request.removing ? undefined : await finder.locatorOf(undefined);
  const other = locator && locator.id !== prior.state.id ? await finder.read(locator) : undefined;
  return { instance: unlessDefault(client, other), isSeeded: true, evidence: NOT_FROM_OUR_CREATE };
}

interface Search {
  readonly instance?: Instance;
  /** True if a search that finds nothing shows that there is nothing, once reads have caught up. */
  readonly isConclusive: boolean;
}

/** Looks for what an interrupted create made, by the arguments that it was sent with. */
async function searchByJournal(client: ResourceClient, request: Request, journal: Journal): Promise<Search | "noId"> {
  const { spec } = request;
  const sent = { ...spec.arguments, ...formerValuesOf(client, journal, spec.arguments) };
  const finder = new Finder(client, { ...spec, arguments: sent });
  let locator = await finder.locatorOf(request.externalName ?? spec.externalName);
  if (wasAccepted(journal)) locator ??= await finder.locatorInJournal(journal);
  if (locator) return { instance: await finder.read(locator), isConclusive: true };
  if (wasAccepted(journal) && !request.removing) return "noId";
  if (journal.ownerTag === undefined) return { isConclusive: false };
  return { instance: await finder.byOwnerTag(journal.ownerTag), isConclusive: isEc2(client) };
}

/** For a create that has not ended. */
async function readByJournal(client: ResourceClient, request: Request, journal: Journal): Promise<Reading> {
  const { spec, removing } = request;
  const [first, last] = [writesIn(journal)[0], writesIn(journal).at(-1)];
  if (!first || !last) {
    const reading = await readByManifest(client, request, !removing);
    return { ...reading, certain: true, evidence: { create: { result: "rejected" } } };
  }

  const search = await searchByJournal(client, request, journal);
  // Finishing the create will give the id.
  if (search === "noId") return { journal, certain: true };
  const { instance, isConclusive } = search;
  const certain = isConclusive && client.aws.clock.now() > last.at + PROPAGATION_TIME;
  const isRenamed = Object.keys(formerNameOf(client, journal, spec.arguments)).length > 0;

  if (!instance) {
    // A create that has the same name need not wait, since AWS would refuse a second one.
    const mayRepeat = !wasAccepted(journal) && !removing && hasName(client, spec) && !isRenamed;
    if (isConclusive && !certain && !mayRepeat) return { mayStillAppear: true };
    if (!isRenamed || removing) return { certain };
    return { ...(await readByName(client, request)), certain, evidence: NOT_FROM_OUR_CREATE };
  }

  const tagged = journal.ownerTag !== undefined;
  if (!wasAccepted(journal)) {
    // A secret may not have been part of the one write that is known to have been made.
    const recovered = unlessDefault(client, instance);
    return {
      instance: recovered && { ...recovered, state: withoutSecrets(client.fields, recovered.state) },
      isRecovered: true,
      certain,
      evidence: { create: { result: "unanswered", at: first.at, tagged } },
    };
  }

  const reliesOnTag = tagged && hasName(client, spec) && request.fingerprint === undefined;
  if (!reliesOnTag || tagsOf(instance)[OWNER_TAG] !== undefined) return { instance, journal, certain };
  return certain ? { instance, isSeeded: true, evidence: HAD_OWNER_TAG } : { mayStillAppear: true };
}

/** Its own id may still be readable, as a key that is pending deletion is. Only its name matters to a successor. */
async function readDeleted(client: ResourceClient, request: Request, stored: PrivateState): Promise<Reading> {
  if (request.removing || client.rules.isDefault) return { certain: true };
  const { hadOwnerTag, deletedAt = Number.POSITIVE_INFINITY } = stored;
  // For a while, a read may still show the one that was deleted.
  const isLate = client.aws.clock.now() > deletedAt + PROPAGATION_TIME;
  const evidence = hadOwnerTag ? HAD_OWNER_TAG : isLate ? NOT_FROM_OUR_CREATE : undefined;
  return { ...(await readByName(client, request)), evidence };
}

export async function readResource(client: ResourceClient, request: Request, store: InstanceStore): Promise<Reading> {
  const stored = privateStateOf(request.privateState);
  if (stored.journal) return readByJournal(client, request, stored.journal);
  if (stored.state) return readStored(client, request, stored, store);
  if (stored.isDeleted) return readDeleted(client, request, stored);
  return readByManifest(client, request, !request.removing);
}
