import type { Evidence } from "../../model/evidence.ts";
import { PROPAGATION_TIME } from "../../model/failure.ts";
import { type Observation, type ObserveRequest, OWNER_TAG } from "../../model/kind.ts";
import type { Problem } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import type { Instance } from "../../tfplugin/client.ts";
import { ownershipFromTags } from "../shared/tags.ts";
import { outputsOf } from "./compare/changes.ts";
import { Finder, tagsOf } from "./finder.ts";
import { claimOf } from "./identity.ts";
import type { InstanceStore } from "./instance-store.ts";
import { type Journal, type PrivateState, privateStateOf, storable } from "./private-state.ts";
import { wasAccepted, writesIn } from "./proxy/journal.ts";
import type { ResourceClient } from "./resource-client.ts";
import { secretsIn, sensitiveAttributesOf, withoutSecrets } from "./secrets.ts";
import type { ProviderSpec } from "./spec.ts";
import { isEc2 } from "./tag-search.ts";

/** What a read has found. Without `instance`, it says how the resource may be created. */
export interface Live {
  readonly instance?: Instance;
  /** Of a create that stopped after AWS had accepted a write, and is to be finished. */
  readonly journal?: Journal;
  readonly isRecovered?: boolean;
  /** What it is doing, if it is busy. */
  readonly activity?: string;
  /** Why it must not be created. */
  readonly problem?: Problem;
  /** True if nothing could be read to tell whether it exists. */
  readonly isUnchecked?: boolean;
}

type Request = ObserveRequest<ProviderSpec, Live>;

interface Reading extends Live {
  readonly certain?: boolean;
  /** True if it was not found, and a later read can be certain. */
  readonly mayStillAppear?: boolean;
  readonly evidence?: Evidence;
  /** True if it was read from the manifest's values, and not from a stored state. */
  readonly isSeeded?: boolean;
}

const STATUS_KEYS = ["status", "state"];
const BUSY =
  /^(creating|modifying|updating|upgrading|deleting|rebooting|renaming|provisioning|resetting-.*|configuring-.*|(create|update|delete)_in_progress)$/i;

function activityOf({ fields }: ResourceClient, { state }: Instance): string | undefined {
  const statuses = fields
    .filter(({ key, readOnly }) => readOnly && STATUS_KEYS.includes(key))
    .map(({ key }) => String(state[key]));
  return statuses.find((status) => BUSY.test(status))?.toLowerCase();
}

/** A setting that is as AWS leaves it is nobody's, so writing it overwrites nothing. */
function unlessDefault({ rules }: ResourceClient, instance: Instance | undefined): Instance | undefined {
  return instance && rules.isDefault?.(instance.state) ? undefined : instance;
}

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

async function readStored(
  client: ResourceClient,
  request: Request,
  stored: PrivateState,
  store: InstanceStore,
): Promise<Reading> {
  const prior = await store.restore(stored);
  const recorded = new Finder(client, { ...request.spec, arguments: prior.state });
  const isGone = client.rules.looksUpFirst && !isKnown(await recorded.locatorOf(undefined));
  const instance = isGone ? undefined : await client.read(prior);
  if (instance) {
    // With nothing else to tell instances apart, one that has lost the owner tag may be a later one of the same name.
    const isNamed = client.rules.keyOf(request.spec.arguments) !== undefined && client.rules.fingerprint === undefined;
    const hadOwnerTag = isNamed && tagsOf(prior)[OWNER_TAG] !== undefined;
    return {
      instance,
      isRecovered: stored.isRecovered,
      evidence: hadOwnerTag ? { create: { result: "recorded", tagged: true, hadOwnerTag } } : undefined,
    };
  }
  // Something else may have its name now.
  const finder = new Finder(client, request.spec);
  const locator = request.removing ? undefined : await finder.locatorOf(undefined);
  const other = locator && locator.id !== prior.state.id ? await finder.read(locator) : undefined;
  return { instance: unlessDefault(client, other), isSeeded: true, evidence: { create: { result: "none" } } };
}

/** For a create that has not ended. */
async function readByJournal(client: ResourceClient, request: Request, journal: Journal): Promise<Reading> {
  const { spec, removing } = request;
  const [first, last] = [writesIn(journal)[0], writesIn(journal).at(-1)];
  if (!first || !last)
    return {
      ...(await readByManifest(client, request, !removing)),
      certain: true,
      evidence: { create: { result: "rejected" } },
    };

  const finder = new Finder(client, spec);
  const isAccepted = wasAccepted(journal);
  const locator =
    (await finder.locatorOf(request.externalName ?? spec.externalName)) ??
    (isAccepted ? await finder.locatorInJournal(journal) : undefined);
  if (isAccepted && !locator && !removing) return { journal, certain: true };
  const instance = locator
    ? await finder.read(locator)
    : journal.ownerTag === undefined
      ? undefined
      : await finder.byOwnerTag(journal.ownerTag);
  const isConclusive = locator !== undefined || (journal.ownerTag !== undefined && isEc2(client));
  const certain = isConclusive && client.aws.clock.now() > last.at + PROPAGATION_TIME;
  // A create that has a name need not wait, since AWS would refuse a second one.
  const mayRepeat = !isAccepted && !removing && client.rules.keyOf(spec.arguments) !== undefined;
  if (!instance && isConclusive && !certain && !mayRepeat) return { mayStillAppear: true };
  if (isAccepted) return { instance, journal: instance && journal, certain };
  const create = { result: "unanswered", at: first.at, tagged: journal.ownerTag !== undefined } as const;
  return { instance: unlessDefault(client, instance), isRecovered: true, certain, evidence: { create } };
}

function read(client: ResourceClient, request: Request, store: InstanceStore): Promise<Reading> | Reading {
  const stored = privateStateOf(request.privateState);
  if (stored.journal) return readByJournal(client, request, stored.journal);
  if (stored.state) return readStored(client, request, stored, store);
  if (!stored.isDeleted) return readByManifest(client, request, !request.removing);
  // Its own id may still be readable, as a key that is pending deletion is. Only its name matters to a successor.
  return request.removing || client.rules.isDefault
    ? { certain: true }
    : readByManifest(client, { ...request, externalName: undefined }, false);
}

export async function observeResource(
  client: ResourceClient,
  request: Request,
  store: InstanceStore,
): Promise<Observation<Live>> {
  const { facts, rules, fields, names } = client;
  const { certain, mayStillAppear, evidence, isSeeded, ...live } = await read(client, request, store);
  const { instance, journal, isRecovered } = live;
  if (mayStillAppear) return { state: "pending", waitingFor: "an interrupted create to show in reads" };
  if (!instance) return { state: "absent", certain, creationContext: live };

  // A secret may not have been part of the one write that is known to have been made.
  const state =
    isRecovered && privateStateOf(request.privateState).journal
      ? withoutSecrets(fields, instance.state)
      : instance.state;
  const [externalName, activity] = [rules.externalNameOf(state), activityOf(client, instance)];
  const { ownerTag, adoptionWarning } = ownershipFromTags(facts.isTaggable ? tagsOf(instance) : {});
  const details = Object.entries(rules.connectionDetails ?? {}).map(([key, valueIn]) => [
    key,
    valueIn(state) || undefined,
  ]);
  const connection = { ...sensitiveAttributesOf(fields, state), ...Object.fromEntries(details) };
  const connectionKeys = [
    ...fields.flatMap(({ key, isSecret }) => (isSecret ? `attribute.${key}` : [])),
    ...Object.keys(rules.connectionDetails ?? {}),
  ];
  const hasSecrets = isSeeded && secretsIn(fields, request.spec.arguments).length > 0;
  return {
    state: "present",
    live: { ...live, instance: { ...instance, state }, activity },
    stateUpdate: {
      externalName,
      claim: claimOf(client, state),
      fingerprint: rules.fingerprint && state[rules.fingerprint] ? String(state[rules.fingerprint]) : undefined,
      privateState: journal ? undefined : storable({ ...store.conceal({ ...instance, state }), isRecovered }),
    },
    readiness: activity?.startsWith("delet")
      ? "Deleting"
      : journal || activity?.startsWith("creat")
        ? "Creating"
        : "Available",
    ownerTag,
    adoptionWarning,
    evidence: evidence && { ...evidence, ownerTag },
    unverified: hasSecrets ? "a secret that AWS does not return is taken to be as declared" : undefined,
    atProvider: { ...outputsOf(names, withoutSecrets(fields, state)), externalName },
    connection,
    unknownConnectionKeys: connectionKeys.filter((key) => connection[key] === undefined),
  };
}
