import { describeKey, nameIn } from "../../manifests/config-sources.ts";
import type { Address } from "../../model/address.ts";
import { abridged, cached } from "../../model/collections.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { missingSecrets, type Resource } from "../../model/resource.ts";
import { describeFence, type Fence } from "../../model/transfer.ts";
import type { Context } from "../context.ts";
import type { Track } from "../objects/dependents.ts";
import { FINALIZER, type ManagedObject } from "../objects/managed-object.ts";
import { destroyKeyOf, secretsToDestroy } from "../objects/workspace-records.ts";
import { leftBehindMessage } from "../status/event-recorder.ts";
import {
  hasUnappliedChanges,
  howToOrphan,
  isKept,
  isTerminating,
  isUndeleted,
  namesConfigKind,
  namesSameConfig,
  policiesOf,
  removalOf,
  withoutCreate,
  withoutCredentials,
} from "./deletion.ts";
import { type Disposition, failing, held, type Notice, waiting } from "./disposition.ts";
import type { Reading } from "./reading.ts";
import { lacksAnnotatedResource, recoveryOf, unrecoverable, wouldMissResource } from "./recovery.ts";

// Decides what the engine is to do with one object. Nothing here waits for a call, and only `Reconciler` acts on it.

/** What the calls that precede a decision have found. */
export interface Prepared {
  /** The version that they were made for. */
  readonly object?: ManagedObject;
  /** Whether it is being deleted because its definition is. */
  readonly isUninstalled?: boolean;
  /** Set once there has been an attempt to restore its record. */
  readonly restoration?: Restoration;
  readonly failure?: Notice;
}

interface Subject extends Prepared {
  readonly object: ManagedObject;
  readonly reading: Reading;
  /** Its last disposition, in whatever version. */
  readonly last: Disposition | undefined;
  /** Whether the engine has worked with its record since that was loaded, so that it cannot be out of date. */
  readonly isRecordTrusted: boolean;
  /** Names an object whose changes and outcomes may alter this decision. */
  readonly waitFor: Track;
}

/** `refusal` says why the annotation does not fit the object, and `failure` why that could not be checked. */
export interface Restoration {
  readonly refusal?: string;
  readonly failure?: Notice;
}

export function decide(context: Context, subject: Subject): Disposition {
  const { object, reading, waitFor } = subject;
  if (context.sharding?.isMisplaced(object.address)) return held();
  context.sharding?.remote.requireOutputs(reading);
  const fence = context.shard.fenceOf(object.address);
  if (fence) return dispositionOfFenced(object, fence);
  // Deleting a namespace deletes Secrets and ProviderConfigs too, so whatever a removal needs is kept at hand.
  for (const record of context.shard.of(object.address)) {
    if (record.external) credentialsFaultOf(context, subject, record.providerConfig);
    for (const ref of secretsToDestroy(record)) reading.sources.text("Secret", ref);
  }
  if (!isTerminating(object)) return recover(context, subject) ?? keep(context, subject);

  if (subject.isUninstalled) {
    // The record stays, so that the object is known again once it is put back.
    const record = context.shard.state.get(object.address);
    const why = "it stays in AWS, with its record, since the kind's definition was deleted";
    return { role: "released", leftBehind: record?.external && leftBehindMessage(record, why) };
  }
  waitFor(object.address);
  const recovery = recover(context, subject);
  if (recovery) return recovery;
  const users = stayingUsersOf(context, object, waitFor, new Map());
  if (users.length > 0) {
    const remote = context.sharding?.remote.usersOf(object.address) ?? [];
    const message =
      remote.filter(isTerminating).length === users.length
        ? `Its deletion waits for ${abridged(users)} to be removed.`
        : `Its deletion waits for ${abridged(users)}, which still uses it. Delete that too, or point it elsewhere.`;
    return { ...keep(context, subject), notice: waiting(message) };
  }
  // Last edits that cannot be applied must not keep an object from being removed.
  const kept = isApplyingLastEdits(context, object) ? keep(context, subject) : undefined;
  return kept?.role === "declared" ? kept : remove(context, subject);
}

/** Its identity annotation is not consulted, since the record is not lost. */
function dispositionOfFenced(object: ManagedObject, fence: Fence): Disposition {
  if (isTerminating(object)) return { role: "released" };
  const message = describeFence(object.address, fence);
  return held(fence.type === "awaited" ? waiting(message) : failing(message));
}

function keep(context: Context, subject: Subject): Disposition {
  const { object, reading } = subject;
  const [{ resource, fault = "", sources }, record] = [reading, context.shard.state.get(object.address)];
  if (!resource) return held(failing(sources.withRefusal(fault)));
  if (hasLostConfig(context, object, resource, record)) {
    const remedy = "Put it back, or name a ClusterProviderConfig in spec.providerConfigRef.";
    return held(failing(`The ProviderConfig in its namespace is gone. ${remedy}`));
  }
  const credentialsFault = credentialsFaultOf(context, subject, resource.providerConfig);
  if (credentialsFault) return held(failing(credentialsFault));
  const missing = missingSecrets(resource);
  if (missing.length > 0) {
    const message = `It waits for ${abridged(missing)}. Create that, and it goes on.`;
    return held(sources.refusal === undefined ? waiting(message) : failing(sources.withRefusal(message)));
  }
  // Nothing is created until the object's deletion could not go unnoticed.
  if (!object.finalizers.includes(FINALIZER) && !(record && isTerminating(object))) return held();
  return { role: "declared", resource: isTerminating(object) ? withoutCreate(resource) : resource };
}

/** An unchanged `default` that no longer finds its ProviderConfig must not fall back on a wider identity. */
function hasLostConfig(
  { configWatcher }: Context,
  object: ManagedObject,
  { providerConfig }: Resource,
  record: ResourceRecord | undefined,
): boolean {
  const { name, namespace } = nameIn(providerConfig);
  if (namespace !== undefined) return false;
  if (record) return record.providerConfig.includes("/") && namesSameConfig(object.written, record.manifest);
  // Deleting a namespace may take the ProviderConfig of an object that has yet to create anything.
  if (object.namespace === undefined || namesConfigKind(object)) return false;
  return (configWatcher.goneAt(name, object.namespace) ?? 0) >= object.createdAt;
}

function remove(context: Context, subject: Subject): Disposition {
  const { object, reading } = subject;
  const records = context.shard.of(object.address);
  const removal = records[0] && removalOf(object, records[0], reading.resource, reading.sources);
  if (!removal) return { role: "removing" };
  if (typeof removal === "string") return held(failing(removal));
  const { policies, providerConfig } = removal.terms;
  if (isKept(policies) && hasTriedRemoval(context, object))
    return { role: "held", isAbandoned: true, isPostponed: true };

  const needed = policies.delete ? records.flatMap(secretsToDestroy) : [];
  const lacking = needed.find((ref) => context.configWatcher.secret(ref, true) === undefined);
  if (lacking) {
    const cause = `It cannot be destroyed without ${describeKey("Secret", lacking)}, which is gone.`;
    const remedy = `Put that back, unless its namespace is being deleted, where Kubernetes forbids that. ${howToOrphan(object)}`;
    const message = `${cause} ${remedy} Its state is then kept, so that you can destroy it later.`;
    return held(failing(reading.sources.withRefusal(message)));
  }
  for (const ref of needed) reading.track(destroyKeyOf(ref));
  // If there are no credentials, not even earlier ones, the engine says so.
  credentialsFaultOf(context, subject, providerConfig);
  return { role: "removing", removal };
}

/** Deals with a record that is missing or out of date. Undefined if that leaves the object to be kept or removed. */
function recover(context: Context, subject: Subject): Disposition | undefined {
  const { object, reading, last, isRecordTrusted, restoration } = subject;
  const [record, { resource }] = [context.shard.state.get(object.address), reading];
  const recovery = record && isRecordTrusted ? undefined : recoveryOf(object, record, reading, last);
  if (recovery !== "restore") return recovery;
  if (!resource || (!isTerminating(object) && keep(context, subject).role !== "declared")) return undefined;
  const fault = credentialsFaultOf(context, subject, resource.providerConfig);
  const failure = fault ? failing(fault) : restoration?.failure;
  if (failure && !isTerminating(object)) return held(failure);
  if (failure && record)
    return isKept(policiesOf(object)) ? undefined : held(failing(withoutCredentials(object, failure.message)));
  if (!failure && !restoration) return { role: "held", isPostponed: true, restoring: resource };
  const why = failure?.message ?? restoration?.refusal;
  return why !== undefined && (!record || wouldMissResource(object, record)) ? unrecoverable(object, why) : undefined;
}

function credentialsFaultOf(context: Context, { object, reading }: Subject, key: string): string | undefined {
  return (object.api.dialects[0]?.provider ?? "aws") === "aws" ? context.credentials.use(key, reading) : undefined;
}

/** The objects that were built on this one and are not being removed yet. Another namespace's object holds nothing up. */
function stayingUsersOf(
  context: Context,
  used: ManagedObject,
  waitFor: Track,
  stays: Map<Address, boolean>,
): Address[] {
  if (!isUndeleted(context.shard.state.get(used.address))) return [];
  const hasNewUser = context.reader.referrersOf(used.address).some((address) => isNew(context, address));
  const isStaying = (address: Address): boolean => {
    const user = context.objectAt(address);
    if (!user || (user.namespace !== undefined && user.namespace !== used.namespace)) return false;
    waitFor(address);
    // One that is being deleted may yet pass its resource on, as in a rename.
    if (hasNewUser || context.engine.faultOf(address)?.type === "claimant") return true;
    // A user whose deletion belongs to a later batch is still being reconciled by the engine.
    if (!isTerminating(user) || !context.reader.has(user) || isApplyingLastEdits(context, user)) return true;
    return cached(stays, address, () => {
      // Set first, so that a cycle ends here.
      stays.set(address, false);
      return stayingUsersOf(context, user, waitFor, stays).length > 0;
    });
  };
  // The engine orders the removals of its own resources only, so a user in another shard holds this one up until it has gone.
  const remote = (context.sharding?.remote.usersOf(used.address) ?? [])
    .filter((user) => user.namespace === undefined || user.namespace === used.namespace || isTerminating(user))
    .map(({ address }) => address);
  for (const address of remote) waitFor(address);
  const users = [...context.shard.usersOf(used.address), ...unrecordedUsersOf(context, used)];
  return [...new Set([...users.filter(isStaying), ...remote])].sort();
}

/** Whether an object stays, and has no resource yet. */
function isNew({ shard, sharding, objectAt }: Context, address: Address): boolean {
  const object = sharding?.isRemote(address) ? undefined : objectAt(address);
  return object !== undefined && !isTerminating(object) && !shard.state.get(address)?.external;
}

/** The objects that refer to this one, and whose lost records have yet to be restored. */
function unrecordedUsersOf({ reader, shard, sharding, objectAt }: Context, used: ManagedObject): Address[] {
  return reader.referrersOf(used.address).filter((address) => {
    const user = sharding?.isRemote(address) ? undefined : objectAt(address);
    return user && !shard.state.get(address)?.external && lacksAnnotatedResource(user, undefined);
  });
}

/** Whether an object that is being deleted has edits that the engine has yet to finish with. */
function isApplyingLastEdits(context: Context, object: ManagedObject): boolean {
  const [record, outcome] = [context.shard.state.get(object.address), context.engine.outcomeOf(object.address)];
  const disposition = context.dispositionOf(object);
  if (!isUndeleted(record) || disposition?.isAbandoned) return false;
  if (disposition && !disposition.isPostponed) {
    const hasEnded = outcome !== undefined && (outcome.type !== "waiting" || outcome.on !== undefined);
    if (disposition.role !== "declared" || hasEnded) return false;
    if (!disposition.notice) return true;
  }
  const resource = context.reader.read(object.address)?.resource;
  return resource !== undefined && hasUnappliedChanges(resource, record, context.runtime.kinds.require(record.kind));
}

/** Whether the engine has done all that it can to remove this version of the object. */
function hasTriedRemoval({ engine, dispositionOf }: Context, object: ManagedObject): boolean {
  const [disposition, outcome] = [dispositionOf(object), engine.outcomeOf(object.address)];
  // A move that could not be stored is tried again.
  const hasEnded =
    outcome !== undefined && outcome.type !== "waiting" && engine.faultOf(object.address)?.type !== "store";
  return disposition?.isAbandoned || (disposition?.role === "removing" && hasEnded);
}
