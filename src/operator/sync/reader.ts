import { checkEmbeddings } from "../../manifests/load.ts";
import type { ParsedObject } from "../../manifests/parse-object.ts";
import { Translator } from "../../manifests/translator.ts";
import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import { sameJson } from "../../model/json.ts";
import type { Resource } from "../../model/resource.ts";
import { messageOf } from "../../model/user-error.ts";
import { targetOf } from "../crds/served.ts";
import { type ConfigWatcher, ObjectSources } from "../objects/config-watcher.ts";
import type { CrossplaneWatcher } from "../objects/crossplane-watcher.ts";
import type { Dependents, Track } from "../objects/dependents.ts";
import { Findings } from "../objects/findings.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { Sharer } from "../objects/share-equal.ts";
import type { Settings } from "../settings.ts";
import type { ShardRecords } from "../store/shard-records.ts";
import { crossplaneLookup } from "./crossplane-references.ts";
import { ObjectIndex, type Parsed } from "./object-index.ts";
import { Reading } from "./reading.ts";
import { TenantDirectory } from "./tenant-directory.ts";

interface Parts {
  readonly dependents: Dependents;
  readonly configWatcher: ConfigWatcher;
  readonly crossplaneWatcher: CrossplaneWatcher;
  readonly settings: Settings;
  readonly shard: ShardRecords;
  /** What an object depended on when it was last reconciled. */
  earlierDependencies(address: Address): readonly Address[];
}

const providerKeyOf = (config: string | undefined, key: string): string => `providers ${config} ${key}`;

/** Turns objects into resources, one at a time. A fault stays with its own object, and with those that refer to it. */
export class Reader {
  readonly #parts: Parts;
  readonly #index: ObjectIndex;
  /** Each kind that is served, with its group. */
  readonly #served: ReadonlySet<string>;
  readonly #readings = new Map<Address, Reading>();
  /** Each object's last translation, and the objects by what they provide, to find what is declared twice. */
  readonly #translated = new Map<Address, Resource>();
  readonly #providers = new AddressIndex();
  readonly #referrers = new AddressIndex();
  readonly #sharer = new Sharer();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#served = new Set(parts.settings.served.managed.map((api) => `${targetOf(api)} ${api.group}`));
    this.#index = new ObjectIndex(parts.dependents, parts.settings.workspaces !== undefined);
  }

  /** Takes the version of an object that is to be read, and that others are to see. Undefined once it has gone. */
  update(address: Address, object: ManagedObject | undefined): void {
    if (this.#index.writtenAt(address) === object?.written) return;
    this.invalidate(address);
    this.#index.set(address, object);
    if (!object) this.release(address);
  }

  /** Drops an object's reading, and stops watching what only that needed. Others can still refer to the object. */
  release(address: Address): void {
    this.invalidate(address);
    this.#setTranslated(address, undefined);
    this.#parts.dependents.forget(address);
  }

  has({ address, written }: ManagedObject): boolean {
    return this.#index.writtenAt(address) === written;
  }

  /** The objects whose last translations depend on this one. */
  referrersOf(address: Address): Address[] {
    return this.#referrers.get(address);
  }

  invalidate(address: Address): void {
    this.#readings.delete(address);
  }

  /** Undefined for an address that has no object. */
  read(address: Address): Reading | undefined {
    const parsed = this.#readings.has(address) ? undefined : this.#index.parsedAt(address);
    if (parsed) this.#readings.set(address, this.#read(parsed));
    return this.#readings.get(address);
  }

  #read({ object, findings: parsing, isTerminating }: Parsed): Reading {
    const { dependents, configWatcher, shard } = this.#parts;
    const track = dependents.track(object.address);
    // Its last edits may be what allows its deletion, so they must not depend on what went with its namespace.
    const lastConfig = isTerminating ? shard.state.get(object.address)?.providerConfig : undefined;
    const [sources, findings] = [new ObjectSources(configWatcher, track, lastConfig), new Findings()];
    const translated = parsing.errors.length === 0 ? this.#translate(object, sources, track, findings) : undefined;
    const resource =
      findings.errors.length === 0 ? translated && this.#sharer.share(object.kind, translated) : undefined;
    this.#setTranslated(object.address, resource);
    if (resource) this.#checkEmbeddings(resource, track, findings);
    const errors = [...parsing.errors, ...findings.errors];
    const reading = { warnings: [...parsing.warnings, ...findings.warnings], track };
    if (resource && errors.length === 0) return new Reading({ ...reading, resource }, configWatcher, sources);
    const fault = errors.join(" ") || "It refers to an object that is invalid. Fix that one.";
    return new Reading({ ...reading, fault }, configWatcher, sources);
  }

  #translate(object: ParsedObject, sources: ObjectSources, track: Track, findings: Findings): Resource | undefined {
    const serves = (kind: string, group: string): boolean => this.#served.has(`${kind} ${group}`);
    const options = {
      otherProviderConfigs: "refuse",
      inCluster: true,
      missingSecrets: "accept",
      configSources: sources,
      lookUpSkipped: crossplaneLookup({
        watcher: this.#parts.crossplaneWatcher,
        readGroups: this.#parts.settings.readGroups ?? [],
        serves,
        address: object.address,
        track,
        report: findings.report,
        arriving: sources.arriving,
      }),
      serves,
      earlierDependencies: this.#parts.earlierDependencies,
    } as const;
    // An object that this one refers to reports its own faults when it is read.
    const reportOf = (other: ParsedObject): Findings["report"] =>
      (other.address === object.address ? findings : new Findings()).report;
    try {
      return new Translator(new TenantDirectory(this.#index, track), options, undefined, reportOf).resourceOf(object);
    } catch (error) {
      findings.errors.push(`It cannot be read: ${messageOf(error)}. This is a fault in evenkeel. Please report it.`);
      return undefined;
    }
  }

  #checkEmbeddings(resource: Resource, track: Track, { report }: Findings): void {
    const keys = Object.values(resource.links.embeds ?? {}).map((key) => providerKeyOf(resource.providerConfig, key));
    for (const key of keys) track(key);
    const addresses = new Set([resource.address, ...keys.flatMap((key) => this.#providers.get(key))]);
    const resources = [...addresses].flatMap((address) => this.#translated.get(address) ?? []);
    checkEmbeddings(resources, (address) => (address === resource.address ? report : undefined));
  }

  #setTranslated(address: Address, resource: Resource | undefined): void {
    const before = this.#providers.keysOf(address);
    const provided = resource && !resource.policies.observeOnly ? resource.links.provides : [];
    const now = provided.map((key) => providerKeyOf(resource?.providerConfig, key));
    this.#referrers.set(address, resource?.dependsOn ?? []);
    if (resource) this.#translated.set(address, resource);
    else this.#translated.delete(address);
    if (sameJson(before, now)) return;
    this.#providers.set(address, now);
    for (const key of [...before, ...now]) this.#parts.dependents.changed(key);
  }
}
