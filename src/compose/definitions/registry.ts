// The CompositeResourceDefinitions and Compositions in the files.

import { distance } from "fastest-levenshtein";
import type { Report } from "../../manifests/diagnostic.ts";
import type { Document } from "../../manifests/documents.ts";
import type { FieldError } from "../../manifests/schema-errors.ts";
import { abridged, append, cached } from "../../model/collections.ts";
import { isObject, mappingIn } from "../../model/json.ts";
import { groupOf } from "../../model/resource.ts";
import { isExported } from "../identity/metadata.ts";
import { Unknown, unknownsIn, type ValueObject } from "../value.ts";
import { type Composition, readComposition } from "./composition.ts";
import { type CompositeDefinition, readDefinition } from "./definition.ts";
import { choose, criteriaOf, pathOfSetting, type Selection } from "./select.ts";

export type { Composition } from "./composition.ts";

interface Recognised {
  readonly definition: CompositeDefinition;
  readonly isClaim: boolean;
}
type Recognition = Recognised | { readonly problem: FieldError } | undefined;
type ReportOf = (document: Document) => Report;

const INPUT_GROUPS: ReadonlyMap<unknown, string> = new Map([
  ["CompositeResourceDefinition", "apiextensions.crossplane.io"],
  ["Composition", "apiextensions.crossplane.io"],
  ["CompositionRevision", "apiextensions.crossplane.io"],
  ["EnvironmentConfig", "apiextensions.crossplane.io"],
  ["Function", "pkg.crossplane.io"],
]);

/** Whether `--compose` reads this object, though it is neither a resource nor a claim. */
export function isCompositionInput(value: unknown): boolean {
  return (
    isObject(value) &&
    typeof value.apiVersion === "string" &&
    INPUT_GROUPS.get(value.kind) === groupOf(value.apiVersion)
  );
}

/** The documents of one kind, one for each name. What is in Git replaces what was exported from a cluster. */
function distinct(documents: readonly Document[], kind: string, reportOf: ReportOf): Document[] {
  const byName = new Map<unknown, Document[]>();
  for (const document of documents)
    if (isObject(document.value) && document.value.kind === kind)
      append(byName, mappingIn(document.value, "metadata").name ?? document, document);
  return [...byName.values()].flatMap((namesakes) => {
    const written = namesakes.filter(({ value }) => !isExported(value));
    const [first, ...others] = written.length > 0 ? written : namesakes;
    if (!first) return [];
    for (const other of others)
      reportOf(other).error(["metadata", "name"], `another ${kind} has this name, at ${first.source()}. Remove one.`);
    return [first];
  });
}

const typeKey = (group: string, kind: string): string => `${group}/${kind}`;

export class CompositionRegistry {
  /** By group, and then by kind. */
  readonly #kinds = new Map<string, Map<string, Recognised>>();
  readonly #compositions = new Map<string, Composition[]>();
  readonly #revisions = new Map<string, Composition[]>();
  readonly #recognitions = new Map<string, Recognition>();
  readonly #selections = new Map<string, Selection>();

  constructor(documents: readonly Document[], reportOf: ReportOf) {
    const inputs = documents.filter(({ value }) => isCompositionInput(value));
    for (const document of distinct(inputs, "CompositeResourceDefinition", reportOf)) {
      const report = reportOf(document);
      const definition = readDefinition(document, report);
      if (definition) this.#define(definition, report);
    }
    for (const kind of ["Composition", "CompositionRevision"]) {
      const compositions = distinct(inputs, kind, reportOf)
        .flatMap((document) => readComposition(document, reportOf(document)) ?? [])
        .sort((a, b) => (a.name < b.name ? -1 : 1));
      for (const composition of compositions) {
        const key = typeKey(groupOf(composition.compositeType.apiVersion), composition.compositeType.kind);
        append(composition.revision ? this.#revisions : this.#compositions, key, composition);
      }
    }
  }

  get compositions(): Composition[] {
    return [...this.#compositions.values(), ...this.#revisions.values()].flat();
  }

  /** The API groups that the definitions are in. */
  get groups(): string[] {
    return [...this.#kinds.keys()];
  }

  /** Undefined for an object that is neither a claim nor a composite resource, and does not look like one. */
  recognise(value: unknown): Recognition {
    if (!isObject(value)) return undefined;
    const { apiVersion, kind } = value;
    if (typeof apiVersion !== "string" || typeof kind !== "string") return undefined;
    const kinds = this.#kinds.get(groupOf(apiVersion));
    return kinds && cached(this.#recognitions, `${apiVersion} ${kind}`, () => recogniseIn(kinds, apiVersion, kind));
  }

  /**
   * `current` is the name of the Composition that the composite resource already uses.
   * A problem comes with `unknown` if the choice only has to wait for that value.
   */
  select(
    definition: CompositeDefinition,
    composite: ValueObject,
    current?: string,
  ): Selection | { readonly problem: FieldError; readonly unknown: Unknown } {
    const criteria = criteriaOf(definition, composite, current);
    const unknowns = unknownsIn({ ...criteria });
    if (unknowns.length > 0) {
      const message = "the choice of its Composition depends on a value that is not known yet.";
      return { problem: { path: pathOfSetting(definition), message }, unknown: Unknown.from(unknowns) };
    }
    const key = typeKey(definition.group, definition.kind);
    const candidates = { compositions: this.#compositions.get(key) ?? [], revisions: this.#revisions.get(key) ?? [] };
    return cached(this.#selections, JSON.stringify([key, criteria]), () => choose(definition, candidates, criteria));
  }

  #define(definition: CompositeDefinition, report: Report): void {
    const kinds = cached(this.#kinds, definition.group, () => new Map<string, Recognised>());
    for (const isClaim of [false, true]) {
      const kind = isClaim ? definition.claimKind : definition.kind;
      if (kind === undefined) continue;
      const other = kinds.get(kind)?.definition;
      if (!other) kinds.set(kind, { definition, isClaim });
      else if (other !== definition)
        report.error(
          ["spec", isClaim ? "claimNames" : "names", "kind"],
          `${other.name}, at ${other.document.source()}, defines this kind too. Rename one.`,
        );
    }
  }
}

/** A group may have kinds that are not in the files, so only one wrong letter, two swapped ones or the case counts. */
const isMisspelling = (kind: string, known: string): boolean =>
  distance(kind.toLowerCase(), known.toLowerCase()) <= 1 || isTransposition(kind, known);

function isTransposition(kind: string, known: string): boolean {
  const at = [...known].findIndex((letter, index) => letter !== kind[index]);
  return kind === known.slice(0, at) + known.charAt(at + 1) + known.charAt(at) + known.slice(at + 2);
}

function recogniseIn(kinds: ReadonlyMap<string, Recognised>, apiVersion: string, kind: string): Recognition {
  const found = kinds.get(kind);
  if (!found) {
    // A claim's kind is often one letter from its composite resource's.
    const near = [...kinds.keys()].filter((known) => isMisspelling(kind, known));
    const meant = near.find((known) => known.toLowerCase() === kind.toLowerCase()) ?? near[0];
    if (meant === undefined) return undefined;
    const message = `unknown kind in ${groupOf(apiVersion)}. Did you mean "${meant}"? If not, add its CompositeResourceDefinition.`;
    return { problem: { path: ["kind"], message } };
  }
  const { versions } = found.definition;
  if (versions.get(apiVersion)?.isServed) return found;
  const served = [...versions.values()].filter(({ isServed }) => isServed).map((version) => version.apiVersion);
  const remedy = served.length > 0 ? `Use ${abridged(served, " or ")}.` : "Set served: true in its definition.";
  return { problem: { path: ["apiVersion"], message: `is not a served version of ${kind}. ${remedy}` } };
}
