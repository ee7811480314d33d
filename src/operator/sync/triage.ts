import type { Runtime } from "../../engine/runtime.ts";
import type { Removal, Wish } from "../../engine/watch.ts";
import { type ConfigSources, describeKey, type KeyRef } from "../../manifests/config-sources.ts";
import type { Address } from "../../model/address.ts";
import { abridged } from "../../model/collections.ts";
import type { Location } from "../../model/location.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { restoredRecord } from "../objects/identity.ts";
import { FINALIZER, type ManagedObject } from "../objects/managed-object.ts";
import { secretsToDestroy } from "../objects/workspace-records.ts";
import { objectAddressOf } from "../store/packing.ts";
import type { ShardRecords } from "../store/shard-records.ts";
import { type Seeker, UNANSWERED } from "./credentials.ts";
import {
  canStay,
  hasUnappliedChanges,
  howToOrphan,
  isKept,
  isTerminating,
  lingering,
  namesSameConfig,
  removalOf,
  usersOf,
} from "./deletion.ts";
import { type Disposition, failing, type Notice, waiting } from "./disposition.ts";
import { findUnfounded } from "./foundations.ts";
import { Heirs, type Newcomer } from "./heirs.ts";
import type { Reading } from "./reader.ts";
import { claimRegister, recoveryOf, unrecoverable } from "./recovery.ts";

interface Facts {
  readonly runtime: Runtime;
  readonly shard: ShardRecords;
  readonly configSources: ConfigSources;
  /** One for each address. */
  readonly objects: ReadonlyMap<Address, ManagedObject>;
  readonly readings: ReadonlyMap<Address, Reading>;
  /** Those that cannot be decided now, with the reason. There is none for one that waits for a call to Kubernetes. */
  readonly undecidable: ReadonlyMap<Address, Notice | undefined>;
  /** Whether the engine has worked with the object's record since that was read, so that it cannot be out of date. */
  isRecordTrusted(object: ManagedObject): boolean;
  /** The last decision for the object, in whatever version. */
  lastDispositionOf(object: ManagedObject): Disposition | undefined;
  hasSecret(ref: KeyRef): boolean;
  /** Whether it is being deleted, and the engine has been given its last changes to apply first. */
  isCatchingUp(object: ManagedObject): boolean;
  /** Whether the engine has done all that it can for the object as it now is, in this role. */
  hasTried(object: ManagedObject, role: Disposition["role"]): boolean;
}

function wayOut(object: ManagedObject): string {
  return (
    "It cannot be deleted without credentials. Put them back, or point spec.providerConfigRef at a ClusterProviderConfig for " +
    `the same account. ${howToOrphan(object)}`
  );
}

/** Sorts the objects of one moment into those that the engine is to keep, those that it is to remove, and the rest. */
export class Triage {
  readonly dispositions = new Map<Address, Disposition>();
  /** Objects whose resources stay in AWS and cannot be reached. Only their records go. */
  readonly abandoned = new Set<Address>();
  /** The Secrets that the removals of Workspaces read. */
  readonly secretsToDestroy: KeyRef[] = [];
  /** Those for which any progress of the engine's may change the decision. */
  readonly pivotal = new Set<Address>();
  /** The AWS ProviderConfig of each record and resource that the engine may be given. */
  readonly configs = new Map<Address, string>();
  readonly seekers = new Map<Address, Seeker>();
  readonly #facts: Facts;
  readonly #resources = new Map<Address, Resource>();
  readonly #removals = new Map<Address, Removal>();
  readonly #locations = new Map<Address, Location>();
  /** Those whose records are to be made from their annotations. */
  readonly #restoring = new Map<Address, Resource>();

  constructor(facts: Facts) {
    this.#facts = facts;
    const { objects, shard } = facts;
    const all = [...objects.values()];
    const staying = new Set(all.filter((object) => !isTerminating(object) || this.#catchesUp(object)));
    const users =
      staying.size < all.length ? usersOf(objects, [...staying], (address) => shard.ledger.get(address)) : undefined;
    for (const object of all) {
      const holders = users?.get(object.address) ?? [];
      for (const address of isTerminating(object) ? [object.address, ...holders] : []) this.pivotal.add(address);
      const hold = `Its deletion waits for ${abridged(holders)}, which still uses it. Delete that too, or point it elsewhere.`;
      if (facts.undecidable.has(object.address)) this.#postpone(object);
      else if (this.#recover(object)) continue;
      else if (holders.length > 0) this.#keep(object, waiting(hold));
      else if (staying.has(object)) this.#keep(object);
      else this.#remove(object);
    }
  }

  /** Sets aside what could not be located, and what builds on that. Returns the records to make from annotations. */
  narrow(located: ReadonlyMap<Address, Location | string>): ResourceRecord[] {
    for (const [address, location] of located) {
      const object = this.#facts.objects.get(objectAddressOf(address));
      if (typeof location !== "string") this.#locations.set(address, location);
      else if (object) this.#strand(object, address, location);
    }
    const restored = this.#restore();
    this.#setAsideUnfounded();
    if (this.#removals.size > 0) this.#awaitHeirs();
    return restored;
  }

  /** Sets aside those whose records cannot be written, or with no notice, are still being written. */
  refuse(faults: ReadonlyMap<Address, Notice | undefined>): void {
    const declared = this.#resources.size;
    for (const [address, notice] of faults) {
      const object = this.#facts.objects.get(address);
      if (object) this.#setAside(object, notice);
      const disposition = this.dispositions.get(address);
      if (disposition && this.abandoned.has(address))
        this.dispositions.set(address, { ...disposition, isAbandoned: true });
    }
    if (this.#resources.size < declared) this.#setAsideUnfounded();
  }

  #setAsideUnfounded(): void {
    for (const [address, why] of findUnfounded(this.#resources, this.#locations)) {
      const object = this.#facts.objects.get(address);
      if (object)
        this.#setAside(
          object,
          "cycle" in why
            ? failing(`It is not reconciled, because ${why.cycle}. Remove one link.`)
            : this.#lackOf(why.lacks),
        );
    }
  }

  isRemoval(address: Address): boolean {
    return this.#removals.has(address);
  }

  wish(): Wish {
    const isGiven = ({ address, external }: ResourceRecord): boolean =>
      this.#resources.has(address) ||
      this.#removals.has(address) ||
      (this.#resources.has(objectAddressOf(address)) && (!external || this.#locations.has(address)));
    const frozen = this.#facts.shard.ledger.all().filter((record) => !isGiven(record));
    // The first record of one that is set aside may be stored at any moment, by a write that has already left.
    const aside = [...this.#facts.objects.keys()].filter(
      (address) => !this.#resources.has(address) && !this.#removals.has(address),
    );
    return {
      resources: [...this.#resources.values()],
      removals: this.#removals,
      locations: this.#locations,
      multiTenant: true,
      frozen: new Set([...frozen.map(({ address }) => address), ...aside]),
    };
  }

  #postpone(object: ManagedObject): void {
    const { undecidable, shard } = this.#facts;
    this.#exclude(object, { role: "aside", notice: undecidable.get(object.address), isPostponed: true });
    // Its connection stays open, as that of an invalid object does.
    for (const record of shard.of(object.address))
      if (record.external) this.#seek(object, record, record.external.spec);
  }

  /** Deals with a record that is missing or out of date. Returns true if that has decided the object's fate. */
  #recover(object: ManagedObject): boolean {
    const { shard, readings, isRecordTrusted, lastDispositionOf } = this.#facts;
    const [record, reading = {}] = [shard.ledger.get(object.address), readings.get(object.address)];
    const recovery =
      record && isRecordTrusted(object) ? undefined : recoveryOf(object, record, reading, lastDispositionOf(object));
    if (typeof recovery === "object") this.#exclude(object, recovery);
    const resource = readings.get(object.address)?.resource;
    if (recovery !== "restore" || !resource) return typeof recovery === "object";
    this.#restoring.set(object.address, resource);
    if (!isTerminating(object)) return false;
    // It is removed at the next sync, by the record that is made now.
    this.#decide(object, "aside");
    this.#seek(object, resource, resource.spec);
    return true;
  }

  /** Keeps an object from the engine, with this fate. */
  #exclude(object: ManagedObject, decision: Omit<Disposition, "digest">): void {
    this.#setAside(object);
    this.dispositions.set(object.address, {
      digest: object.digest,
      ...this.dispositions.get(object.address),
      ...decision,
    });
  }

  #catchesUp(object: ManagedObject): boolean {
    const { readings, shard, runtime, hasTried } = this.#facts;
    const [resource, record] = [readings.get(object.address)?.resource, shard.ledger.get(object.address)];
    if (!resource || !record || !canStay(record)) return false;
    if (hasTried(object, "declared")) return false;
    return (
      this.#facts.isCatchingUp(object) || hasUnappliedChanges(resource, record, runtime.kinds.require(record.kind))
    );
  }

  #keep(object: ManagedObject, notice?: Notice): void {
    const { readings, shard } = this.#facts;
    const { resource, fault } = readings.get(object.address) ?? {};
    const record = shard.ledger.get(object.address);
    const refusal = fault ?? (resource && record && this.#lostConfigOf(object, resource, record));
    // Nothing is made until its deletion could not go unnoticed.
    if (!resource || refusal || (!record && !object.finalizers.includes(FINALIZER))) {
      this.#decide(object, "aside", notice ?? (refusal ? failing(refusal) : undefined));
      // Its connection stays open, for the deletion that follows when a whole namespace goes.
      if (record?.external) this.#seek(object, record, record.external.spec);
      return;
    }
    this.#resources.set(object.address, isTerminating(object) ? lingering(resource) : resource);
    this.#decide(object, "declared", notice);
    this.#seek(object, resource, resource.spec);
    for (const old of shard.of(object.address))
      if (old !== record && old.external) this.#seek(object, old, old.external.spec);
  }

  /** An unchanged `default` that no longer finds its ProviderConfig must not slip over to a wider identity. */
  #lostConfigOf(
    object: ManagedObject,
    resource: Resource,
    { providerConfig, manifest }: ResourceRecord,
  ): string | undefined {
    if (providerConfig === resource.providerConfig || !namesSameConfig(object.written, manifest)) return undefined;
    const isGone = providerConfig.includes("/") && !resource.providerConfig.includes("/");
    return isGone
      ? "The ProviderConfig in its namespace is gone. Put it back, or name a ClusterProviderConfig in spec.providerConfigRef."
      : undefined;
  }

  #remove(object: ManagedObject): void {
    const { shard, readings, configSources, hasTried } = this.#facts;
    const records = shard.of(object.address);
    const [record] = records;
    const removal = record && removalOf(object, record, readings.get(object.address)?.resource, configSources);
    if (typeof removal === "string") this.#decide(object, "aside", failing(removal));
    else if (removal && isKept(removal.terms.policies) && hasTried(object, "removing")) this.#abandon(object);
    else if (!removal?.terms.policies.delete || this.#hasSecrets(object, records))
      this.#startRemoval(object, records, removal);
  }

  /** Sets aside a Workspace that needs a Secret which this operator has never seen. */
  #hasSecrets(object: ManagedObject, records: readonly ResourceRecord[]): boolean {
    const needed = records.flatMap(secretsToDestroy);
    const lacking = needed.find((ref) => !this.#facts.hasSecret(ref));
    if (!lacking) this.secretsToDestroy.push(...needed);
    else {
      const cause = `It cannot be destroyed without ${describeKey("Secret", lacking)}, which is gone.`;
      const remedy = `Put that back, unless its namespace is being deleted, where Kubernetes forbids that. ${howToOrphan(object)}`;
      this.#decide(
        object,
        "aside",
        failing(`${cause} ${remedy} Its state is then kept, so that you can destroy it later.`),
      );
    }
    return !lacking;
  }

  #startRemoval(object: ManagedObject, records: readonly ResourceRecord[], removal: Removal | undefined): void {
    this.#decide(object, "removing");
    if (!removal) return;
    for (const { address, kind, external } of records) {
      this.#removals.set(address, removal);
      if (external) this.#seek(object, { address, kind, providerConfig: removal.terms.providerConfig }, external.spec);
    }
  }

  #seek(
    object: ManagedObject,
    { address, kind, providerConfig }: Pick<Resource, "address" | "kind" | "providerConfig">,
    spec: unknown,
  ): void {
    this.seekers.set(address, { kind: this.#facts.runtime.kinds.require(kind), spec, providerConfig });
    if ((object.api.dialects[0]?.provider ?? "aws") === "aws") this.configs.set(address, providerConfig);
  }

  #strand(object: ManagedObject, address: Address, fault: string): void {
    const removal = this.#removals.get(address);
    const isRestoring = isTerminating(object) && this.#restoring.has(address);
    if (!removal && !isRestoring && !this.#resources.has(address)) return;
    if (fault === UNANSWERED) this.#setAside(object, waiting(fault));
    else if (isRestoring && !this.#facts.shard.ledger.get(address)) this.#exclude(object, unrecoverable(object, fault));
    else if (isRestoring) this.#setAside(object, failing(`${fault} ${wayOut(object)}`));
    else if (removal && isKept(removal.terms.policies)) this.#abandon(object);
    else if (removal) this.#setAside(object, failing(`${fault} ${wayOut(object)}`));
    else this.#setAside(object, failing(fault));
  }

  #restore(): ResourceRecord[] {
    const { shard, objects, runtime } = this.#facts;
    const restored: ResourceRecord[] = [];
    let register: ReturnType<typeof claimRegister> | undefined;
    // Those that stay come first, since one that is being deleted may have handed its resource to one of them.
    const staying = [...this.#resources].filter(
      ([address]) => this.#restoring.has(address) || !shard.ledger.get(address),
    );
    for (const [address, resource] of new Map([...staying, ...this.#restoring])) {
      const [object, location] = [objects.get(address), this.#locations.get(address)];
      if (object?.identity === undefined || !location || !(isTerminating(object) || this.#resources.has(address)))
        continue;
      const record = restoredRecord(
        object.identity,
        resource,
        runtime.kinds.require(resource.kind),
        location,
        (...keys) => {
          register ??= claimRegister(shard.ledger.all());
          return register(address, ...keys);
        },
      );
      if (typeof record === "object") restored.push(record);
      else if (record !== undefined && !shard.ledger.get(address)) this.#exclude(object, unrecoverable(object, record));
      else if (isTerminating(object)) this.#remove(object);
    }
    return restored;
  }

  /** An identity that any object claims is never deleted, though that object cannot be reconciled yet. */
  #awaitHeirs(): void {
    const { objects, readings, shard, runtime } = this.#facts;
    const newcomers = [...objects.values()].flatMap((object): Newcomer[] => {
      const { role, notice } = this.dispositions.get(object.address) ?? {};
      if (role !== "aside" || isTerminating(object) || shard.ledger.get(object.address)?.external) return [];
      const isOnItsWay = !notice || notice.message === UNANSWERED;
      const kind = runtime.kinds.require(object.api.dialects[0]?.target ?? "");
      return [{ object, kind, resource: readings.get(object.address)?.resource, isOnItsWay }];
    });
    const heirs = new Heirs(newcomers);
    for (const [address, removal] of this.#removals) {
      const [object, { kind, external } = {}] = [objects.get(address), shard.ledger.get(address)];
      if (!object || !kind || !external || external.sent?.effect === "delete") continue;
      const heir = heirs.of(object, kind, external, isKept(removal.terms.policies));
      const hold = `Its deletion waits for ${heir?.address}, which may name the same resource and is not reconciled yet. See that object's status, or delete it too.`;
      if (heir) this.#setAside(object, waiting(hold));
    }
  }

  #lackOf(address: Address): Notice | undefined {
    const [other, disposition] = [this.#facts.objects.get(address), this.dispositions.get(address)];
    if (other && isTerminating(other))
      return failing(`It refers to ${address}, which is being deleted. Point it elsewhere, or make that again.`);
    return (
      disposition?.notice && waiting(`It waits for ${address}, which cannot be reconciled. See that object's status.`)
    );
  }

  #abandon(object: ManagedObject): void {
    this.#setAside(object);
    this.#decide(object, "removing");
    this.abandoned.add(object.address);
  }

  #setAside(object: ManagedObject, notice?: Notice): void {
    this.#resources.delete(object.address);
    for (const { address } of this.#facts.shard.of(object.address)) this.#removals.delete(address);
    this.#decide(object, "aside", notice);
  }

  #decide({ address, digest }: ManagedObject, role: Disposition["role"], notice?: Notice): void {
    this.dispositions.set(address, { digest, role, notice, warnings: this.#facts.readings.get(address)?.warnings });
  }
}
