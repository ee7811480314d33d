import { LRUCache } from "lru-cache";
import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import { labelTerms, termOf } from "../../manifests/label-index.ts";
import { type ParsedObject, parseObject } from "../../manifests/parse-object.ts";
import { controllerOf, Directory, type Referent } from "../../manifests/references.ts";
import type { Address } from "../../model/address.ts";
import { MultiMap } from "../../model/collections.ts";
import { DEEPEST, sameJson } from "../../model/json.ts";
import type { Dependents } from "../objects/dependents.ts";
import { documentOf, Findings } from "../objects/findings.ts";
import type { ManagedObject } from "../objects/managed-object.ts";

/** Stands for every namespace, and the cluster's scope too. */
export const ANYWHERE = "*";
/** Every object has this term. */
export const ANY_OBJECT = "object";
/** Parsed objects and directories are large, so only those that were used last are kept. */
const MOST_CACHED = 256;
const NO_LABELS = {};

export const keyOf = (namespace: string | undefined, term: string): string => `objects ${namespace ?? ""} ${term}`;
export const nameTermOf = (text: string): string => `name ${text.slice(text.lastIndexOf("/") + 1).toLowerCase()}`;

/** The keys that a reference or selector can find it under. */
function keysOf({ address, namespace, labels, controller }: Referent): string[] {
  const terms = [ANY_OBJECT, nameTermOf(address)];
  return [
    ...terms.map((term) => keyOf(ANYWHERE, term)),
    ...[...terms, termOf("controller", controller), ...labelTerms(labels)].map((term) => keyOf(namespace, term)),
  ];
}

interface Entry extends Referent, Pick<ManagedObject, "api" | "written" | "tooDeep"> {
  readonly isTerminating: boolean;
}

export interface Parsed {
  readonly object: ParsedObject;
  readonly findings: Findings;
  readonly isTerminating: boolean;
}

function entryOf({ address, namespace, api, written, tooDeep, deletedAt }: ManagedObject): Entry {
  const [kind, controller, isTerminating] = [
    api.dialects[0]?.target ?? "",
    controllerOf(written.metadata),
    deletedAt !== undefined,
  ];
  // No selector should choose an object that is being deleted.
  const labels = (!isTerminating && written.metadata.labels) || NO_LABELS;
  return { address, kind, namespace, labels, controller, api, written, tooDeep, isTerminating };
}

/** With no conversion between versions, an object keeps the shape that it was written in, and that tells its dialect. */
function parse({ address, labels, api, written, tooDeep = [], isTerminating }: Entry, workspacesOn: boolean): Parsed {
  const tries = api.dialects.map((dialect) => {
    const findings = new Findings();
    const { report } = findings;
    for (const member of tooDeep) report.error(["spec", member], `is nested more than ${DEEPEST} levels deep`);
    if (dialect.target === WORKSPACE && !workspacesOn)
      report.error(
        ["kind"],
        "Workspaces are off, since they run their authors' code. Start the operator with --workspaces.",
      );
    const parsed = parseObject(documentOf({ ...written, apiVersion: dialect.apiVersion }), dialect, report);
    return { object: { ...parsed, address, labels }, findings, isTerminating };
  });
  return tries.reduce((best, other) => (other.findings.errors.length < best.findings.errors.length ? other : best));
}

/** The objects of one shard, indexed by name and label. It reports each change to the objects that it affects. */
export class ObjectIndex {
  readonly #dependents: Dependents;
  readonly #entries = new Map<Address, Entry>();
  readonly #parsed: LRUCache<Entry, Parsed>;
  readonly #byKey = new MultiMap();
  readonly #directories = new LRUCache<string, Directory>({ max: MOST_CACHED });

  constructor(dependents: Dependents, workspacesOn: boolean) {
    this.#dependents = dependents;
    this.#parsed = new LRUCache({ max: MOST_CACHED, memoMethod: (entry) => parse(entry, workspacesOn) });
  }

  /** The version of the object that it has. */
  writtenAt(address: Address): ManagedObject["written"] | undefined {
    return this.#entries.get(address)?.written;
  }

  parsedAt(address: Address): Parsed | undefined {
    const entry = this.#entries.get(address);
    return entry && this.#parsed.memo(entry);
  }

  set(address: Address, object: ManagedObject | undefined): void {
    const entry = object && entryOf(object);
    const [before = [], now = []] = [this.#entries.get(address), entry].map((one) => one && keysOf(one));
    if (entry) this.#entries.set(address, entry);
    else this.#entries.delete(address);
    this.#dependents.changed(address);
    if (sameJson(before, now)) return;
    for (const key of before) this.#byKey.delete(key, address);
    for (const key of now) this.#byKey.add(key, address);
    for (const key of new Set([...before, ...now])) this.#dependents.changed(key);
    if (this.#directories.size > 0) this.#directories.clear();
  }

  count(key: string): number {
    return this.#byKey.count(key);
  }

  directoryOf(keys: readonly string[]): Directory {
    const members = (): Referent[] =>
      keys.flatMap((key) => this.#byKey.get(key).flatMap((address) => this.#entries.get(address) ?? []));
    const directory = this.#directories.get(keys.join()) ?? new Directory(members());
    this.#directories.set(keys.join(), directory);
    return directory;
  }
}
