import { WORKSPACE } from "../../kinds/workspace/spec.ts";
import type { ConfigSources } from "../../manifests/config-sources.ts";
import { ForeignValues } from "../../manifests/foreign-values.ts";
import { checkEmbeddings } from "../../manifests/load.ts";
import { type ParsedObject, parseObject } from "../../manifests/parse-object.ts";
import { Translator } from "../../manifests/translator.ts";
import type { Address } from "../../model/address.ts";
import { DEEPEST } from "../../model/json.ts";
import type { Resource } from "../../model/resource.ts";
import { messageOf } from "../../model/user-error.ts";
import { documentOf, Findings } from "../objects/findings.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import type { Settings } from "../settings.ts";
import { TenantDirectory } from "./tenant-directory.ts";

/** One object as a resource, or why it is none. */
export interface Reading {
  readonly resource?: Resource;
  readonly fault?: string;
  readonly warnings: readonly string[];
}

interface Parsed {
  readonly object: ParsedObject;
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
  /** Whether it can mean something else when other objects change. */
  readonly refers: boolean;
  /** Kept for one that does not, for as long as these are the companions. */
  last?: { readonly configSources: ConfigSources; readonly reading: Reading };
}

const REFERRING = /(Ref|Selector)":|\$\{ref:|depends-on/;
const NONE: readonly string[] = [];

/** With no conversion between versions, an object keeps the shape that it was written in, and that tells its dialect. */
function parse({ api, written, deletedAt, tooDeep = [] }: ManagedObject, workspacesOn: boolean): Parsed {
  const tries = api.dialects.map((dialect) => {
    const { report, errors, warnings } = new Findings();
    for (const member of tooDeep) report.error(["spec", member], `is nested more than ${DEEPEST} levels deep`);
    if (dialect.target === WORKSPACE && !workspacesOn)
      report.error(
        ["kind"],
        "Workspaces are off, since they run their authors' code. Start the operator with --workspaces.",
      );
    const parsed = parseObject(documentOf({ ...written, apiVersion: dialect.apiVersion }), dialect, report);
    const refers = REFERRING.test(
      JSON.stringify([written.spec.forProvider, written.spec.initProvider, written.metadata.annotations]),
    );
    // No selector should choose what is on its way out.
    return { object: deletedAt === undefined ? parsed : { ...parsed, labels: {} }, errors, warnings, refers };
  });
  return tries.reduce((best, other) => (other.errors.length < best.errors.length ? other : best));
}

/** Turns objects into resources. A fault stays with its own object, and with those that build on it. */
export class Reader {
  readonly #settings: Settings;
  readonly #earlierDependencies: (address: Address) => readonly Address[];
  readonly #parsed = new WeakMap<ManagedObject["written"], Parsed>();

  constructor(settings: Settings, earlierDependencies: (address: Address) => readonly Address[]) {
    this.#settings = settings;
    this.#earlierDependencies = earlierDependencies;
  }

  read(objects: readonly ManagedObject[], configSources: ConfigSources): Map<Address, Reading> {
    const all = objects.map((object) => {
      const parsed = this.#parsed.get(object.written) ?? parse(object, this.#settings.workspaces !== undefined);
      this.#parsed.set(object.written, parsed);
      return parsed;
    });
    const findings = new Map<Address, Findings>();
    const findingsOf = (address: Address): Findings => {
      const found = findings.get(address) ?? new Findings();
      findings.set(address, found);
      return found;
    };
    const translator = new Translator(
      new TenantDirectory(all.map(({ object }) => object)),
      {
        otherProviderConfigs: "refuse",
        inCluster: true,
        configSources,
        foreignValues: new ForeignValues([]),
        earlierDependencies: this.#earlierDependencies,
      },
      undefined,
      ({ address }) => findingsOf(address).report,
    );
    const translate = (parsed: Parsed): Reading => {
      const { errors, warnings } = findingsOf(parsed.object.address);
      let resource: Resource | undefined;
      try {
        resource = parsed.errors.length === 0 ? translator.resourceOf(parsed.object) : undefined;
      } catch (error) {
        errors.push(`It cannot be read: ${messageOf(error)}. This is a fault in evenkeel. Please report it.`);
      }
      const [faults, notes] = [
        [...parsed.errors, ...errors],
        [...parsed.warnings, ...warnings],
      ];
      if (resource && faults.length === 0) return { resource, warnings: notes.length > 0 ? notes : NONE };
      return { fault: faults.join(" ") || "It refers to an object that is invalid. Mend that one.", warnings: notes };
    };
    const readings = new Map<Address, Reading>();
    for (const parsed of all) {
      const reading = parsed.last?.configSources === configSources ? parsed.last.reading : translate(parsed);
      if (!parsed.refers) parsed.last = { configSources, reading };
      readings.set(parsed.object.address, reading);
    }
    return withEmbeddingsChecked(readings);
  }
}

function withEmbeddingsChecked(readings: Map<Address, Reading>): Map<Address, Reading> {
  const findings = new Map<Address, Findings>();
  checkEmbeddings(
    [...readings.values()].flatMap(({ resource }) => resource ?? []),
    (address) => (findings.get(address) ?? findings.set(address, new Findings()).get(address))?.report,
  );
  for (const [address, { errors, warnings }] of findings) {
    const { resource, warnings: own = [] } = readings.get(address) ?? {};
    if (errors.length > 0) readings.set(address, { fault: errors.join(" "), warnings: own });
    else if (warnings.length > 0) readings.set(address, { resource, warnings: [...own, ...warnings] });
  }
  return readings;
}
