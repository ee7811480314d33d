// Chooses the Composition of a composite resource, and its revision, as Crossplane does.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import type { FieldError } from "../../manifests/schema-errors.ts";
import { abridged } from "../../model/collections.ts";
import { asText } from "../../model/json.ts";
import { closestTo } from "../../model/suggest.ts";
import { fieldOf, mappingAt, type Value, type ValueObject } from "../value.ts";
import { COMPOSITION_NAME_LABEL, type Composition } from "./composition.ts";
import type { CompositeDefinition } from "./definition.ts";
import { fieldsOf } from "./schema.ts";

export type Selection =
  { readonly composition: Composition; readonly warning?: string } | { readonly problem: FieldError };

/** What is in the files for one kind of composite resource. */
export interface Candidates {
  /** In the order of their names. */
  readonly compositions: readonly Composition[];
  readonly revisions: readonly Composition[];
}

/** All that a choice depends on, besides the definition. */
export interface Criteria {
  readonly reference?: Value;
  readonly selector?: Value;
  readonly revisionReference?: Value;
  readonly revisionSelector?: Value;
  readonly updatePolicy?: Value;
  /** The name of the Composition that is already in use. */
  readonly current?: string;
}

export function pathOfSetting({ scope }: CompositeDefinition, ...keys: readonly string[]): FieldPath {
  return scope === "LegacyCluster" ? ["spec", ...keys] : ["spec", "crossplane", ...keys];
}

export function criteriaOf(definition: CompositeDefinition, composite: ValueObject, current?: string): Criteria {
  const spec = mappingAt(composite, "spec");
  const settings = definition.scope === "LegacyCluster" ? spec : mappingAt(spec, "crossplane");
  const isEnforced = definition.enforcedComposition !== undefined;
  return {
    reference: isEnforced ? undefined : settings.compositionRef,
    selector: isEnforced ? undefined : settings.compositionSelector,
    revisionReference: settings.compositionRevisionRef,
    revisionSelector: settings.compositionRevisionSelector,
    updatePolicy: settings.compositionUpdatePolicy ?? definition.defaultUpdatePolicy,
    current,
  };
}

function nameIn(reference: Value | undefined): string | undefined {
  const name = fieldOf(reference, "name");
  return typeof name === "string" ? name : undefined;
}

const matches = (labels: ValueObject, wanted: ValueObject): boolean =>
  fieldsOf(wanted).every(([key, value]) => fieldOf(labels, key) === value);

const formatLabels = (labels: ValueObject): string =>
  abridged(fieldsOf(labels).map(([key, value]) => `${key}=${asText(value)}`));

const isCompatible = ({ referenceable }: CompositeDefinition, { compositeType }: Composition): boolean =>
  compositeType.apiVersion === referenceable.apiVersion;

function listAvailable(definition: CompositeDefinition, { compositions }: Candidates): string {
  if (compositions.length === 0) return `The files have no Composition for ${definition.kind}. Add its file.`;
  const described = compositions.map((composition) => {
    const { name, labels, compositeType } = composition;
    if (isCompatible(definition, composition)) return `${name} (${formatLabels(labels) || "no labels"})`;
    return `${name} (unusable: it is for ${compositeType.apiVersion}, which is not the referenceable version)`;
  });
  return `The Compositions for ${definition.kind} are ${abridged(described, "; ")}.`;
}

/** `subject` is the start of a sentence that ends in the name. */
function byName(
  definition: CompositeDefinition,
  candidates: Candidates,
  name: string,
  path: FieldPath,
  subject: string,
): Selection {
  const usable = candidates.compositions.filter((candidate) => isCompatible(definition, candidate));
  const composition = usable.find((candidate) => candidate.name === name);
  if (composition) return { composition };
  const names = usable.map((candidate) => candidate.name);
  const meant = closestTo(name, names);
  const type = `${definition.kind} in ${definition.referenceable.apiVersion}`;
  const problem = `${subject} "${name}", but the files have none of that name for ${type}.`;
  const hint = meant ? ` Did you mean "${meant}"?` : "";
  return { problem: { path, message: `${problem}${hint} ${listAvailable(definition, candidates)}` } };
}

function bySelector(definition: CompositeDefinition, candidates: Candidates, selector: Value | undefined): Selection {
  const wanted = mappingAt(selector, "matchLabels");
  // The one with the fewest other labels is the likeliest to be meant.
  const [composition, ...others] = candidates.compositions
    .filter((candidate) => isCompatible(definition, candidate) && matches(candidate.labels, wanted))
    .sort((a, b) => fieldsOf(a.labels).length - fieldsOf(b.labels).length);
  if (!composition) {
    const labels = formatLabels(wanted);
    const path = labels ? pathOfSetting(definition, "compositionSelector") : ["kind"];
    const problem = labels ? `no Composition has the labels ${labels}.` : "has no Composition.";
    return { problem: { path, message: `${problem} ${listAvailable(definition, candidates)}` } };
  }
  if (others.length === 0) return { composition };
  const warning =
    `several Compositions match, and Crossplane would choose one at random. evenkeel uses ${composition.name}, ` +
    `and not ${abridged(others.map(({ name }) => name))}. Set compositionRef to choose one.`;
  return { composition, warning };
}

/** Crossplane records its choice in `compositionRef`, after which selectors and defaults no longer count. */
function chooseComposition(definition: CompositeDefinition, candidates: Candidates, criteria: Criteria): Selection {
  const { enforcedComposition, defaultComposition } = definition;
  const { selector, current } = criteria;
  const named = (name: string, subject: string, path: FieldPath = ["kind"]): Selection =>
    byName(definition, candidates, name, path, subject);

  if (enforcedComposition) return named(enforcedComposition, "its definition enforces the Composition");
  const reference = nameIn(criteria.reference);
  if (reference !== undefined)
    return named(reference, "names the Composition", pathOfSetting(definition, "compositionRef", "name"));
  const fresh =
    selector === undefined && defaultComposition
      ? named(defaultComposition, "its definition's default is the Composition")
      : bySelector(definition, candidates, selector);
  if (current === undefined) return fresh;

  const kept = named(current, "until compositionRef names another, it keeps the Composition");
  if ("problem" in kept) return kept;
  const stillFits =
    selector === undefined
      ? (defaultComposition ?? current) === current
      : matches(kept.composition.labels, mappingAt(selector, "matchLabels"));
  if (stillFits) return kept;
  const warning =
    `keeps the Composition ${current}, although its ${selector === undefined ? "definition's default" : "selector"} ` +
    "no longer leads there, because Crossplane chooses only once. Set compositionRef to change it.";
  return { ...kept, warning };
}

function chooseRevision(
  definition: CompositeDefinition,
  revisions: readonly Composition[],
  criteria: Criteria,
  composition: Composition,
): { readonly composition: Composition; readonly warning?: string } {
  const fallBack = (reason: string): { composition: Composition; warning: string } => ({
    composition,
    warning:
      `${reason}, so evenkeel uses the Composition ${composition.name} as it is in the files, which Crossplane may not. ` +
      'Add the output of "kubectl get compositionrevisions,composite -o yaml" to the files.',
  });
  if (criteria.updatePolicy === "Manual") {
    const pinned = nameIn(criteria.revisionReference);
    if (pinned !== undefined) return fallBack(`the CompositionRevision ${pinned} is not in the files`);
    // A new composite resource starts at the latest revision.
    if (criteria.current === undefined) return { composition };
    return fallBack("its compositionUpdatePolicy is Manual, and the revision that it uses is not known");
  }
  const wanted =
    criteria.revisionSelector === undefined
      ? (definition.defaultRevisionLabels ?? {})
      : mappingAt(criteria.revisionSelector, "matchLabels");
  // Once it is applied, the Composition in the files is the latest revision.
  if (matches({ [COMPOSITION_NAME_LABEL]: composition.name, ...composition.labels }, wanted)) return { composition };
  const [latest] = revisions
    .filter(({ name, labels }) => name === composition.name && matches(labels, wanted))
    .sort((a, b) => (b.revision?.number ?? 0) - (a.revision?.number ?? 0));
  if (latest) return { composition: latest };
  return fallBack(`no CompositionRevision in the files has the labels ${formatLabels(wanted)}`);
}

export function choose(definition: CompositeDefinition, candidates: Candidates, criteria: Criteria): Selection {
  const revisions = candidates.revisions.filter((revision) => isCompatible(definition, revision));
  const pinnedName = criteria.updatePolicy === "Manual" ? nameIn(criteria.revisionReference) : undefined;
  // Crossplane does not look at the Composition of a pinned revision.
  const pinned = revisions.find(({ revision }) => revision?.name === pinnedName);
  if (pinned) return { composition: pinned };

  const chosen = chooseComposition(definition, candidates, criteria);
  if ("problem" in chosen) return chosen;
  const { composition, warning } = chooseRevision(definition, revisions, criteria, chosen.composition);
  const warnings = [chosen.warning, warning].filter((text) => text !== undefined);
  return warnings.length === 0 ? { composition } : { composition, warning: warnings.join(" Also, ") };
}
