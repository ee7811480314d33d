import type { Engine } from "../../engine/engine.ts";
import { describeKey } from "../../manifests/config-sources.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import type { KindRegistry } from "../../model/kind-registry.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { ConfigWatcher } from "../objects/config-watcher.ts";
import type { Track } from "../objects/dependents.ts";
import { FINALIZER, type ManagedObject } from "../objects/managed-object.ts";
import { destroyKeyOf, secretsToDestroy } from "../objects/workspace-records.ts";
import type { ShardRecords } from "../store/shard-records.ts";
import type { Credentials, CredentialsFault } from "./credentials.ts";
import {
  hasUnappliedChanges,
  howToOrphan,
  isKept,
  isTerminating,
  isUndeleted,
  namesSameConfig,
  removalOf,
  withoutCreate,
  withoutCredentials,
} from "./deletion.ts";
import { type Disposition, failing, held, type Notice, waiting } from "./disposition.ts";
import type { Reader, Reading } from "./reader.ts";
import { recoveryOf, unrecoverable } from "./recovery.ts";

// Decides what the engine is to do with one object. Nothing here waits for a call.

/** What a decision can see. */
export interface Facts {
  readonly kinds: KindRegistry;
  readonly engine: Pick<Engine, "outcomeOf" | "faultOf">;
  readonly shard: ShardRecords;
  readonly reader: Reader;
  readonly configWatcher: ConfigWatcher;
  readonly credentials: Credentials;
  objectAt(address: Address): ManagedObject | undefined;
  /** That of this version of the object. */
  dispositionOf(object: ManagedObject): Disposition | undefined;
}

export interface Subject {
  readonly object: ManagedObject;
  readonly reading: Reading;
  /** Its last disposition, in whatever version. */
  readonly last: Disposition | undefined;
  /** Whether the engine has worked with its record since that was loaded, so that it cannot be out of date. */
  readonly isRecordTrusted: boolean;
  /** Set once there has been an attempt to restore its record. */
  readonly restoration?: Restoration;
  /** Names an object whose changes and outcomes may alter this decision. */
  readonly waitFor: Track;
}

/** `refusal` says why the annotation does not fit the object, and `failure` why that could not be checked. */
export interface Restoration {
  readonly refusal?: string;
  readonly failure?: Notice;
}

const ABANDONED: Disposition = { role: "held", isAbandoned: true, isPostponed: true };

export function decide(facts: Facts, subject: Subject): Disposition {
  const { object, reading, waitFor } = subject;
  // Deleting a namespace deletes Secrets and ProviderConfigs too, so whatever a removal needs is kept at hand.
  for (const record of facts.shard.of(object.address)) {
    if (record.external) credentialsFaultOf(facts, subject, record.providerConfig);
    for (const ref of secretsToDestroy(record)) reading.sources.text("Secret", ref);
  }
  if (!isTerminating(object)) return recover(facts, subject) ?? keep(facts, subject);

  waitFor(object.address);
  const recovery = recover(facts, subject);
  if (recovery) return recovery;
  const users = stayingUsersOf(facts, object, waitFor, new Map());
  if (users.length > 0) {
    const message = `Its deletion waits for ${abridged(users)}, which still uses it. Delete that too, or point it elsewhere.`;
    return { ...keep(facts, subject), notice: waiting(message) };
  }
  // Last edits that cannot be applied must not keep an object from being removed.
  const kept = isApplyingLastEdits(facts, object) ? keep(facts, subject) : undefined;
  return kept?.role === "declared" ? kept : remove(facts, subject);
}

function keep(facts: Facts, subject: Subject): Disposition {
  const { object, reading } = subject;
  const [{ resource, fault, sources }, record] = [reading, facts.shard.state.get(object.address)];
  if (!resource) return held(failing([fault, sources.refusal].filter(Boolean).join(" ")));
  if (record && hasLostConfig(object, resource, record)) {
    const remedy = "Put it back, or name a ClusterProviderConfig in spec.providerConfigRef.";
    return held(failing(`The ProviderConfig in its namespace is gone. ${remedy}`));
  }
  const credentialsFault = credentialsFaultOf(facts, subject, resource.providerConfig);
  if (credentialsFault) return held(failing(credentialsFault.message));
  // Nothing is created until the object's deletion could not go unnoticed.
  if (!record && !object.finalizers.includes(FINALIZER)) return held();
  return { role: "declared", resource: isTerminating(object) ? withoutCreate(resource) : resource };
}

/** An unchanged `default` that no longer finds its ProviderConfig must not fall back on a wider identity. */
function hasLostConfig({ written }: ManagedObject, resource: Resource, record: ResourceRecord): boolean {
  const isWider = record.providerConfig.includes("/") && !resource.providerConfig.includes("/");
  return isWider && namesSameConfig(written, record.manifest);
}

function remove(facts: Facts, subject: Subject): Disposition {
  const { object, reading } = subject;
  const records = facts.shard.of(object.address);
  const removal = records[0] && removalOf(object, records[0], reading.resource, reading.sources);
  if (!removal) return { role: "removing" };
  if (typeof removal === "string") return held(failing(removal));
  const { policies, providerConfig } = removal.terms;
  if (isKept(policies) && hasTriedRemoval(facts, object)) return ABANDONED;

  const needed = policies.delete ? records.flatMap(secretsToDestroy) : [];
  const lacking = needed.find((ref) => facts.configWatcher.secret(ref, true) === undefined);
  if (lacking) {
    const cause = `It cannot be destroyed without ${describeKey("Secret", lacking)}, which is gone.`;
    const remedy = `Put that back, unless its namespace is being deleted, where Kubernetes forbids that. ${howToOrphan(object)}`;
    const sentences = [
      cause,
      remedy,
      "Its state is then kept, so that you can destroy it later.",
      reading.sources.refusal,
    ];
    return held(failing(sentences.filter(Boolean).join(" ")));
  }
  for (const ref of needed) reading.track(destroyKeyOf(ref));

  const fault = records.some(({ external }) => external) && credentialsFaultOf(facts, subject, providerConfig);
  // Credentials that have outlived their ProviderConfig still serve to finish a deletion.
  if (!fault || fault.hasEarlierCredentials) return { role: "removing", removal };
  return isKept(policies) ? ABANDONED : held(failing(withoutCredentials(object, fault.message)));
}

/** Deals with a record that is missing or out of date. Undefined if that leaves the object to be kept or removed. */
function recover(facts: Facts, subject: Subject): Disposition | undefined {
  const { object, reading, last, isRecordTrusted, restoration } = subject;
  const [record, { resource }] = [facts.shard.state.get(object.address), reading];
  const recovery = record && isRecordTrusted ? undefined : recoveryOf(object, record, reading, last);
  if (recovery !== "restore") return recovery;
  if (!resource || (!isTerminating(object) && keep(facts, subject).role !== "declared")) return undefined;
  const fault = credentialsFaultOf(facts, subject, resource.providerConfig);
  const failure = fault ? failing(fault.message) : restoration?.failure;
  if (failure && !isTerminating(object)) return held(failure);
  if (failure && record) return held(failing(withoutCredentials(object, failure.message)));
  if (!failure && !restoration) return { role: "held", isPostponed: true, restoring: resource };
  const why = failure?.message ?? restoration?.refusal;
  return why !== undefined && !record ? unrecoverable(object, why) : undefined;
}

function credentialsFaultOf(facts: Facts, { object, reading }: Subject, key: string): CredentialsFault | undefined {
  return (object.api.dialects[0]?.provider ?? "aws") === "aws" ? facts.credentials.use(key, reading) : undefined;
}

/** The objects that were built on this one and are not being removed yet. Another namespace's object holds nothing up. */
function stayingUsersOf(facts: Facts, used: ManagedObject, waitFor: Track, stays: Map<Address, boolean>): Address[] {
  if (!isUndeleted(facts.shard.state.get(used.address))) return [];
  return facts.shard
    .usersOf(used.address)
    .sort()
    .filter((address) => {
      const user = facts.objectAt(address);
      if (!user || (user.namespace !== undefined && user.namespace !== used.namespace)) return false;
      waitFor(address);
      if (!stays.has(address)) {
        // Set first, so that a cycle ends here.
        stays.set(address, false);
        // A user whose deletion belongs to a later batch is still being reconciled by the engine.
        const isStaying = !isTerminating(user) || !facts.reader.has(user) || isApplyingLastEdits(facts, user);
        stays.set(address, isStaying || stayingUsersOf(facts, user, waitFor, stays).length > 0);
      }
      return stays.get(address);
    });
}

/** Whether an object that is being deleted has edits that the engine has yet to finish with. */
function isApplyingLastEdits(facts: Facts, object: ManagedObject): boolean {
  const { address } = object;
  const [resource, record] = [facts.reader.read(address)?.resource, facts.shard.state.get(address)];
  const [disposition, outcome] = [facts.dispositionOf(object), facts.engine.outcomeOf(address)];
  if (!resource || !isUndeleted(record) || disposition?.isAbandoned) return false;
  if (disposition && !disposition.isPostponed) {
    const hasEnded = outcome !== undefined && (outcome.type !== "waiting" || outcome.on !== undefined);
    if (disposition.role !== "declared" || hasEnded) return false;
    if (!disposition.notice) return true;
  }
  return hasUnappliedChanges(resource, record, facts.kinds.require(record.kind));
}

/** Whether the engine has done all that it can to remove this version of the object. */
function hasTriedRemoval({ engine, dispositionOf }: Facts, object: ManagedObject): boolean {
  const [disposition, outcome] = [dispositionOf(object), engine.outcomeOf(object.address)];
  // A move that could not be stored is tried again.
  const hasEnded =
    outcome !== undefined && outcome.type !== "waiting" && engine.faultOf(object.address)?.type !== "store";
  return disposition?.isAbandoned || (disposition?.role === "removing" && hasEnded);
}
