import { storedVertex } from "../../engine/graph/resource-graph.ts";
import type { Runtime } from "../../engine/runtime.ts";
import type { StateCache } from "../../engine/state-cache.ts";
import type { ResourceSet, Watcher } from "../../engine/watch.ts";
import type { Address } from "../../model/address.ts";
import { NEVER } from "../../model/clock.ts";
import { formatTime } from "../../model/duration.ts";
import { Graph } from "../../model/graph.ts";
import { isObject } from "../../model/json.ts";
import type { Manifest, Resource } from "../../model/resource.ts";

/** A resource, or some fields of it, that the files no longer have. */
export interface PendingRemoval {
  readonly address: Address;
  /** Undefined when the whole resource is missing. */
  readonly fields?: readonly string[];
  readonly notBefore: string;
  readonly message: string;
}

export interface GraceOptions {
  readonly prune: boolean;
  /** In milliseconds. */
  readonly period: number;
  onPending(removal: PendingRemoval): void;
  onCancelled(address: Address, message: string): void;
}

interface Absence extends Pick<PendingRemoval, "fields"> {
  readonly until: number;
}

/** Taking one of these away only withdraws a permission or a request. */
const ONE_TIME_ANNOTATION = /\/(approve|adopt|exclusive|reconcile-requested-at)$/;

/** The paths that `before` has and `after` lacks. A text of several lines that has lost its end counts too. */
function missingPaths(before: unknown, after: unknown, path: string): string[] {
  if (before === undefined || before === null) return [];
  if (after === undefined || after === null) return [path];
  if (typeof before === "string" && typeof after === "string")
    return before.includes("\n") && after.length < before.trimEnd().length && before.startsWith(after) ? [path] : [];
  if (Array.isArray(before) && Array.isArray(after))
    return after.length < before.length
      ? [path]
      : before.flatMap((item, at) => missingPaths(item, after[at], `${path}[${at}]`));
  if (!isObject(before) || !isObject(after)) return [];
  return Object.keys(before).flatMap((key) => missingPaths(before[key], after[key], `${path}.${key}`));
}

function missingFields(before: Manifest, after: Manifest): string[] {
  const annotations = Object.keys(before.metadata.annotations ?? {}).filter(
    (name) => !ONE_TIME_ANNOTATION.test(name) && after.metadata.annotations?.[name] === undefined,
  );
  return [
    ...missingPaths(before.spec, after.spec, "spec"),
    ...annotations.map((name) => `metadata.annotations.${name}`),
  ];
}

/**
 * Passes each set of manifests to a watcher, and delays whatever the set removes: a file may be empty, half written or
 * missing for a moment. The set is compared with the stored records, so a restart begins every period again.
 */
export class GracePeriod {
  readonly #watcher: Watcher;
  readonly #state: StateCache;
  readonly #runtime: Runtime;
  readonly #options: GraceOptions;
  #absences = new Map<Address, Absence>();
  #updatedAt = 0;

  constructor(watcher: Watcher, state: StateCache, runtime: Runtime, options: GraceOptions) {
    this.#watcher = watcher;
    this.#state = state;
    this.#runtime = runtime;
    this.#options = options;
  }

  /** Whether a period has ended since the last update, so that the same set must be passed again. */
  get isDue(): boolean {
    const now = this.#runtime.clock.now();
    return [...this.#absences.values()].some(({ until }) => until > this.#updatedAt && until <= now);
  }

  /** Files that cannot be loaded may have everything back. The periods begin again at the next update. */
  suspend(): void {
    for (const [address, absence] of this.#absences)
      if (absence.until > this.#updatedAt) this.#absences.set(address, { ...absence, until: NEVER });
  }

  /** `kept` are not among the resources, and are not missing either. */
  async update({
    resources,
    kept = [],
  }: Pick<ResourceSet, "resources"> & { readonly kept?: Iterable<Address> }): Promise<void> {
    const { clock, kinds } = this.#runtime;
    const unloaded = resources.flatMap(({ kind }) => (kinds.get(kind) ? [] : kind));
    if (unloaded.length > 0) await clock.hold(kinds.load(unloaded));
    const now = this.#runtime.clock.now();
    const absences = new Map<Address, Absence>();
    for (const resource of resources) {
      const fields = this.#missingFieldsOf(resource);
      if (fields.length > 0) absences.set(resource.address, this.#absenceOf(resource.address, fields, now));
    }
    const held = new Set([...absences].flatMap(([address, { until }]) => (until > now ? address : [])));
    const declared = new Set([...resources.map(({ address }) => address), ...kept]);
    await this.#watcher.update({
      resources: resources.filter(({ address }) => !held.has(address)),
      remove: this.#removals(declared, now),
      hold: [...held],
    });
    // Read after the update, which has moved the record of each renamed object to its new address.
    for (const address of this.#undeclared(declared)) absences.set(address, this.#absenceOf(address, undefined, now));
    this.#report(absences, declared);
    [this.#absences, this.#updatedAt] = [absences, now];
  }

  #missingFieldsOf({ address, kind, manifest }: Resource): string[] {
    const record = this.#state.get(address);
    if (!record?.external) return [];
    const conceal = this.#runtime.kinds.get(kind)?.conceal;
    return missingFields(record.manifest, conceal?.manifest(manifest) ?? manifest);
  }

  /** A period goes on only while nothing more has gone missing. */
  #absenceOf(address: Address, fields: readonly string[] | undefined, now: number): Absence {
    const earlier = this.#absences.get(address);
    const known = new Set(earlier?.fields);
    const isSame = fields ? fields.every((field) => known.has(field)) : earlier?.fields === undefined;
    return earlier && isSame && earlier.until !== NEVER ? earlier : { fields, until: now + this.#options.period };
  }

  /** A replaced resource is left out, since it goes on its successor's terms. */
  #undeclared(declared: ReadonlySet<Address>): Address[] {
    if (!this.#options.prune) return [];
    return this.#state
      .all()
      .filter(
        ({ replacedBy }) => replacedBy === undefined || !(declared.has(replacedBy) || this.#state.get(replacedBy)),
      )
      .flatMap(({ address }) => (declared.has(address) ? [] : address));
  }

  #removals(declared: ReadonlySet<Address>, now: number): Address[] {
    const undeclared = this.#undeclared(declared);
    const due = new Set(undeclared.filter((address) => this.#absenceOf(address, undefined, now).until <= now));
    const vertices = undeclared.flatMap((address) => storedVertex(this.#state.get(address), "removing") ?? []);
    const graph = new Graph(vertices);
    // A removal takes its undeclared parts along, so it waits until their periods have ended too.
    const wholes = vertices.flatMap((part) => (due.has(part.address) ? [] : graph.parentsOf(part)));
    return wholes.some(({ address, disposition }) => due.has(address) && disposition === "removing") ? [] : [...due];
  }

  #report(absences: ReadonlyMap<Address, Absence>, declared: ReadonlySet<Address>): void {
    for (const [address, absence] of absences) {
      if (absence === this.#absences.get(address)) continue;
      const { fields } = absence;
      const notBefore = formatTime(absence.until);
      const message = fields
        ? `${address} no longer has ${fields.join(", ")} in the files. It is left as it is until ${notBefore}, when the grace period ends.`
        : `${address} is no longer in the files. Unless it is back by ${notBefore}, when the grace period ends, it is removed.`;
      this.#options.onPending({ address, fields, notBefore, message });
    }
    for (const [address, { until }] of this.#absences)
      if (until > this.#updatedAt && !absences.has(address) && declared.has(address))
        this.#options.onCancelled(address, `What ${address} was missing is back in the files. Nothing was removed.`);
  }
}
