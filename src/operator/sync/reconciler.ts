import type { Job } from "../../engine/jobs.ts";
import type { Consent } from "../../engine/reconcile/consent.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { Watcher, type WatchOptions } from "../../engine/watch.ts";
import { APPROVE } from "../../manifests/annotations.ts";
import type { ConfigSources, KeyRef } from "../../manifests/config-sources.ts";
import type { Address } from "../../model/address.ts";
import { formatDuration } from "../../model/duration.ts";
import { sameJson } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Kube } from "../kube/client.ts";
import type { ConfigWatcher } from "../objects/config-watcher.ts";
import { kubectlNameOf, type ManagedObject } from "../objects/managed-object.ts";
import type { ObjectCache } from "../objects/object-cache.ts";
import { secretsToDestroy } from "../objects/workspace-records.ts";
import { type Settings, shardNameOf } from "../settings.ts";
import { heldNameOf, type LeftBehind } from "../status/left-behind.ts";
import { objectAddressOf } from "../store/packing.ts";
import type { SecretClient } from "../store/secret-client.ts";
import type { ShardRecords } from "../store/shard-records.ts";
import { Credentials } from "./credentials.ts";
import { isTerminating } from "./deletion.ts";
import { DeletionLimit } from "./deletion-limit.ts";
import { type Disposition, type Notice, retrying } from "./disposition.ts";
import { fateOfTwin, foremostOf } from "./duplicates.ts";
import { Reader, type Reading } from "./reader.ts";
import { RecordWrites } from "./record-writes.ts";
import { Triage } from "./triage.ts";
import { Uninstalls } from "./uninstalls.ts";

interface Parts extends Pick<WatchOptions, "onEvent" | "onConnection" | "onFault"> {
  readonly settings: Settings;
  readonly kube: Kube;
  readonly secrets: SecretClient;
  readonly runtime: Runtime;
  readonly shard: ShardRecords;
  readonly cache: ObjectCache;
  readonly configWatcher: ConfigWatcher;
  readonly credentials: Credentials;
  readonly leftBehind: LeftBehind;
  onDisposition(uid: string): void;
  onUpdateDue(): void;
}

const secretKeyOf = ({ namespace, name, key }: KeyRef): string => [namespace, name, key].join("/");

/** Hands the cluster's objects to the engine's watch. It reconciles nothing itself. */
export class Reconciler {
  readonly watcher: Watcher;
  readonly #parts: Parts;
  readonly #reader: Reader;
  readonly #brake: DeletionLimit | undefined;
  /** Objects whose records someone else has written. */
  readonly #stale = new Set<Address>();
  /** By uid. */
  #dispositions = new Map<string, Disposition>();
  #pivotal: ReadonlySet<Address> = new Set();
  /** Objects whose records the engine has been given since they were read. */
  readonly #trusted = new Set<Address>();
  readonly #writes: RecordWrites;
  readonly #uninstalls: Uninstalls;
  #secretsToDestroy: ReadonlySet<string> = new Set();

  constructor(parts: Parts) {
    const { settings, runtime, shard, secrets, cache } = parts;
    this.#parts = parts;
    this.#writes = new RecordWrites(parts);
    this.#uninstalls = new Uninstalls(parts.kube, parts.onUpdateDue);
    this.#reader = new Reader(settings, (address) => shard.ledger.get(address)?.dependsOn ?? []);
    const oldestDeletion = (): number =>
      cache.all().reduce((oldest, { deletedAt = oldest }) => Math.min(oldest, deletedAt), Date.now());
    this.#brake = settings.brake && new DeletionLimit(secrets, shardNameOf(settings), settings.brake, oldestDeletion);
    const consentOf = (job: Job): Pick<Consent, "ask" | "remedy"> => this.#consentOf(job);
    this.watcher = new Watcher(runtime, shard.ledger, {
      ...parts,
      poll: settings.poll,
      prune: false,
      spread: true,
      consentOf,
    });
  }

  /** Undefined until this version of the object has been taken up. */
  dispositionOf({ uid, digest }: ManagedObject): Disposition | undefined {
    const disposition = this.#dispositions.get(uid);
    return disposition?.digest === digest ? disposition : undefined;
  }

  /** The object that a record belongs to. */
  objectAt(address: Address): ManagedObject | undefined {
    const object = objectAddressOf(address);
    return foremostOf(this.#parts.cache.at(object), this.#parts.shard.ledger.get(object));
  }

  isPivotal(address: Address): boolean {
    return this.#pivotal.has(objectAddressOf(address));
  }

  /** A deleted Secret's last value serves only while the deletion of a Workspace needs it. */
  secretOf(ref: KeyRef): string | undefined {
    const { configWatcher } = this.#parts;
    return this.#secretsToDestroy.has(secretKeyOf(ref))
      ? configWatcher.lastSecret(ref)
      : configWatcher.configSources.text("Secret", ref);
  }

  doubt(address: Address): void {
    this.#stale.add(objectAddressOf(address));
  }

  /** Takes up the objects as they now stand. Returns false if some part should be tried again later. */
  async sync(): Promise<boolean> {
    const { runtime, shard, cache, configWatcher, credentials } = this.#parts;
    const groups = new Map(cache.addresses().map((address) => [address, cache.at(address)]));
    const unreadable = await this.#loadRecords(groups);
    const dispositions = new Map<string, Disposition>();
    const undecidable = new Map<Address, Notice | undefined>();
    for (const address of groups.keys()) {
      const fault = unreadable.get(address);
      if (!shard.isLoaded(address) || this.#writes.isRunning(address) || this.#stale.has(address))
        undecidable.set(address, fault === undefined ? undefined : retrying(fault));
    }
    const objects = await this.#choose(groups, dispositions, undecidable);
    const { configSources, readings } = await this.#read([...objects.values()]);
    const triage = new Triage({
      runtime,
      shard,
      configSources,
      objects,
      readings,
      undecidable,
      isRecordTrusted: ({ address }) => this.#trusted.has(address),
      lastDispositionOf: ({ uid }) => this.#dispositions.get(uid),
      hasSecret: (ref) => configWatcher.lastSecret(ref) !== undefined,
      isCatchingUp: (object) => this.#isCatchingUp(object),
      hasTried: (object, role) => this.#hasTried(object, role),
    });

    const renewed = new Set<Address>();
    const lacking = await credentials.use(new Set(triage.configs.values()), configSources, async (changed) => {
      const users = [...triage.configs].filter(([, key]) => changed.has(key));
      const slow = await this.watcher.suspendBriefly(users.map(([address]) => address));
      const busy = new Set(users.flatMap(([address, key]) => (slow.has(address) ? key : [])));
      for (const [address, key] of users) if (!busy.has(key)) renewed.add(address);
      return busy;
    });
    const located = await credentials.locate(triage.seekers);
    for (const [address, key] of triage.configs) {
      const fault = lacking.get(key);
      // A connection that has outlived its ProviderConfig serves only to finish deletions.
      if (fault !== undefined && (!triage.isRemoval(address) || typeof located.get(address) === "string"))
        located.set(address, fault);
    }
    const restored = triage.narrow(located);
    const unrestored = await this.#writes.make(restored.map((record) => [record.address, () => this.#restore(record)]));
    triage.refuse(unrestored);
    this.#secretsToDestroy = new Set(triage.secretsToDestroy.map(secretKeyOf));
    await this.watcher.update({ ...triage.wish(), renewed });
    const slow = await this.watcher.suspendBriefly([...triage.abandoned]);
    const abandoned = [...triage.abandoned].filter((address) => !slow.has(address));
    const unremoved = await this.#writes.make(abandoned.map((address) => [address, () => this.#abandon(address)]));
    triage.refuse(unremoved);
    const isWhole = [undecidable, unrestored, unremoved].every((faults) => ![...faults.values()].some(Boolean));

    for (const [address, disposition] of triage.dispositions) {
      const notice = disposition.notice && {
        ...disposition.notice,
        ...(credentials.isTransient(disposition.notice.message) && { isTransient: true }),
        message: configWatcher.explain(disposition.notice.message),
      };
      dispositions.set(objects.get(address)?.uid ?? "", notice ? { ...disposition, notice } : disposition);
      if (disposition.role === "declared" || disposition.role === "removing") this.#trusted.add(address);
    }
    const earlier = this.#dispositions;
    this.#dispositions = dispositions;
    this.#pivotal = triage.pivotal;
    for (const [uid, disposition] of dispositions) {
      const [before, object] = [earlier.get(uid), cache.get(uid)];
      if (object && disposition.leftBehind && disposition.role !== before?.role)
        this.#parts.leftBehind.announce(object, disposition.leftBehind);
      if (!sameJson(disposition, before)) this.#parts.onDisposition(uid);
    }
    for (const address of shard.loaded())
      if (!objects.has(address) && !this.watcher.isBusy(address) && !this.#writes.isRunning(address))
        this.#unload(address);
    configWatcher.dropUnasked(configSources);
    // Last changes that cannot be applied must not keep an object from being removed.
    const isStuck = (object: ManagedObject): boolean =>
      isTerminating(object) &&
      dispositions.get(object.uid)?.role === "aside" &&
      earlier.get(object.uid)?.digest !== object.digest;
    // One that is being deleted is removed only at the sync after its record was restored.
    return isWhole && restored.length === 0 && ![...objects.values()].some(isStuck);
  }

  async #restore(record: ResourceRecord): Promise<void> {
    const { shard, settings } = this.#parts;
    await shard.ledger.save(record);
    settings.log("warn", "record-restored", {
      address: record.address,
      message: "from the object's identity annotation",
    });
  }

  #unload(object: Address): void {
    this.#parts.shard.unload(object);
    this.#trusted.delete(object);
  }

  async #loadRecords(groups: ReadonlyMap<Address, readonly ManagedObject[]>): Promise<Map<Address, string>> {
    const { shard } = this.#parts;
    const stale = [...this.#stale];
    this.#stale.clear();
    // What has just been deleted must stand still, or it could be made after its record was found to hold nothing.
    const leaving = [...groups].filter(([, twins]) =>
      twins.some((object) => isTerminating(object) && !this.dispositionOf(object)),
    );
    const stopped = [...stale, ...leaving.map(([address]) => address)];
    const slow = await this.watcher.suspendBriefly(
      stopped.flatMap((object) => [object, ...shard.of(object).map(({ address }) => address)]),
    );
    const busy = new Set([...slow].map(objectAddressOf));
    for (const object of stale) {
      if (busy.has(object) || this.#writes.isRunning(object)) this.#stale.add(object);
      else this.#unload(object);
    }
    return shard.load([...groups.keys()]);
  }

  /** One object for each address. The fates of the others are decided here. */
  async #choose(
    groups: ReadonlyMap<Address, readonly ManagedObject[]>,
    dispositions: Map<string, Disposition>,
    undecidable: Map<Address, Notice | undefined>,
  ): Promise<Map<Address, ManagedObject>> {
    const { shard } = this.#parts;
    const uninstalled = await this.#uninstalls.among([...groups.values()].flat().filter(isTerminating));
    const objects = new Map<Address, ManagedObject>();
    for (const [address, twins] of groups) {
      const record = shard.ledger.get(address);
      const foremost = foremostOf(twins, record);
      if (!foremost) continue;
      const answer = isTerminating(foremost) && uninstalled.get(foremost.uid);
      // A deletion that was found to be the user's own goes on though the definition cannot be read now.
      if (typeof answer !== "boolean" && this.dispositionOf(foremost)?.role !== "removing")
        undecidable.set(address, answer);
      if (answer === true) {
        // The record stays, so that the object is known again once it is put back.
        const leftBehind =
          record?.external &&
          `${heldNameOf(record)}: it stays in AWS, with its record, since the kind's definition was deleted`;
        dispositions.set(foremost.uid, { digest: foremost.digest, role: "released", leftBehind });
      } else objects.set(address, foremost);
      for (const twin of twins) if (twin !== foremost) dispositions.set(twin.uid, fateOfTwin(twin, foremost));
    }
    return objects;
  }

  /** Reading shows which Secrets are wanted, and is done again once those have arrived. */
  async #read(
    objects: readonly ManagedObject[],
  ): Promise<{ readonly configSources: ConfigSources; readonly readings: Map<Address, Reading> }> {
    const { configWatcher, shard } = this.#parts;
    for (;;) {
      const { configSources } = configWatcher;
      const readings = this.#reader.read(objects, configSources);
      const configs = objects.flatMap(({ address }) =>
        [readings.get(address)?.resource, ...shard.of(address)].map((one) => one?.providerConfig ?? "default"),
      );
      for (const key of new Set(configs)) Credentials.faultOf(key, configSources);
      for (const { address } of objects)
        for (const ref of shard.of(address).flatMap(secretsToDestroy)) configSources.text("Secret", ref);
      if (!(await configWatcher.arrivals())) return { configSources, readings };
    }
  }

  #isCatchingUp(object: ManagedObject): boolean {
    const disposition = this.dispositionOf(object);
    return disposition?.role === "declared" && !disposition.notice;
  }

  #hasTried(object: ManagedObject, role: Disposition["role"]): boolean {
    const [disposition, outcome] = [this.dispositionOf(object), this.watcher.outcomeOf(object.address)];
    if (disposition?.isAbandoned) return true;
    if (disposition?.isPostponed) return false;
    if (role === "declared" && (disposition?.role === "removing" || disposition?.role === "aside")) return true;
    const isAtAnEnd =
      outcome !== undefined && (outcome.type !== "waiting" || (role === "declared" && outcome.on !== undefined));
    return disposition?.role === role && isAtAnEnd;
  }

  async #abandon(object: Address): Promise<void> {
    const { shard, runtime, settings } = this.#parts;
    const owner = this.objectAt(object);
    for (const record of shard.of(object)) {
      const { address, kind, external } = record;
      const note = external && (await runtime.kinds.require(kind).exportState?.(address, external.privateState));
      await shard.ledger.remove(address);
      const message = note ?? "it stays in AWS, and its owner tag could not be taken off";
      settings.log("warn", "abandoned", { address, message });
      if (owner && external) this.#parts.leftBehind.announce(owner, `${heldNameOf(record)}: ${message}`, address);
    }
  }

  /** Deleting an object is consent to lose what it holds, unless the brake is on. */
  #consentOf({ address, resource }: Job): Pick<Consent, "ask" | "remedy"> {
    const { brake } = this.#parts.settings;
    const deleted = (): ManagedObject | undefined => {
      const object = resource ? undefined : this.objectAt(address);
      return object && isTerminating(object) ? object : undefined;
    };
    return {
      ask: async () => {
        const object = deleted();
        return object !== undefined && (this.#brake?.admits(object) ?? true);
      },
      remedy: (digest) => {
        const object = this.objectAt(address);
        const held =
          brake && deleted()
            ? `It is held, since more than ${brake.deletions} resources with data were deleted within ${formatDuration(brake.window)}. `
            : "";
        return `${held}To approve: kubectl annotate ${object && kubectlNameOf(object)} ${APPROVE}=${digest} --overwrite`;
      },
    };
  }
}
