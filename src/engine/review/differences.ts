import { formatChange, formatValue } from "../../model/change-text.ts";
import type { Change } from "../../model/step.ts";
import { fits } from "./known-later.ts";
import { PlannedChanges } from "./planned-changes.ts";
import type { ManifestDigests, ReviewedResource, ReviewedStep } from "./reviewed-plan.ts";

// How a resource, as an apply has just read it, differs from its plan. Each difference is a sentence for the user.

const MANIFEST_PARTS: readonly (readonly [keyof ManifestDigests, string])[] = [
  ["policies", "its policies or its ProviderConfig have changed"],
  ["spec", "its manifest has been edited"],
  ["sources", "it takes a value from another source"],
  ["secrets", "a secret value, or something else that its manifest refers to, has changed"],
];

/** What can be told without reading the resource. */
export function declarationDifference(planned: ReviewedResource, now: ReviewedResource): string | undefined {
  const [before, after] = [planned.manifest, now.manifest];
  if (before && !after) return "its manifest has gone since the plan was made, and the plan does not remove it";
  if (!before && after) return "the plan removes it, and its manifest is back";
  if (now.location !== undefined && planned.location !== undefined && now.location !== planned.location)
    return `the plan was made for ${planned.location}, and it is now in ${now.location}`;
  const [, edit] =
    MANIFEST_PARTS.find(([part]) => before?.[part] && after?.[part] && before[part] !== after[part]) ?? [];
  if (edit) return `${edit} since the plan was made`;
  if (planned.name !== undefined && now.name !== undefined && !fits(planned.name, now.name))
    return `the plan was made for ${planned.name}, and it now names ${now.name}`;
  return undefined;
}

/** How far the plan has got with the resource. */
export interface Progress {
  /** Whether a write of this plan may have been sent. */
  readonly hasWritten: boolean;
  /** The digests of the values that it has from other resources now. */
  readonly inputs: Readonly<Record<string, string>>;
}

function describeChange(change: Change, [planned]: readonly Change[]): string {
  if (!planned) return `the plan did not show ${formatChange(change)}`;
  return `the plan showed ${formatChange(planned)}, and that is now ${formatValue(change.from)} -> ${formatValue(change.to)}`;
}

const describeStep = ({ summary, loses }: ReviewedStep): string =>
  `the plan did not show the step "${summary}"${loses === undefined ? "" : `, which loses ${loses}`}`;

function instanceDifference(planned: ReviewedResource, now: ReviewedResource, hasWritten: boolean): string | undefined {
  if (planned.instance === undefined || planned.instance === now.instance) return undefined;
  const creates = planned.steps.some(({ effect }) => effect === "create");
  if (now.instance === undefined)
    return now.manifest && !hasWritten && !creates ? "it has been deleted since the plan was made" : undefined;
  const isSuccessor = hasWritten && creates;
  const deletes = now.steps.some(({ effect }) => effect === "delete");
  return isSuccessor && !deletes ? undefined : "it is another instance than the one that the plan read";
}

/** Empty if the plan showed every step, and every value in them. */
export function stepDifferences(planned: ReviewedResource, now: ReviewedResource, progress: Progress): string[] {
  if (planned.allowsAnyStep || (now.steps.length === 0 && now.action !== "adopt")) return [];
  const { hasWritten, inputs } = progress;
  const instance = instanceDifference(planned, now, hasWritten);
  if (instance) return [instance];
  const changed = Object.entries(planned.knownInputs ?? {}).filter(([source, value]) => inputs[source] !== value);
  if (changed.length > 0)
    return changed.map(([source]) => `the value of ${source} has changed since the plan was made`);

  const shows = (effect: ReviewedStep["effect"]): boolean => planned.steps.some((step) => step.effect === effect);
  const isNew = shows("create") && (now.instance === undefined || now.instance !== planned.instance);
  const isProvisional = planned.steps.some(({ provisional }) => provisional);
  const changes = new PlannedChanges(planned, { hasWritten, isNew });
  const differences = now.steps.flatMap((step) => {
    const same = planned.steps.find(({ id }) => id === step.id);
    const isLossShown = same?.loses !== undefined && (hasWritten || fits(same.loses, step.loses));
    if ((step.loses !== undefined && !isLossShown) || (step.effect !== "update" && !shows(step.effect)))
      return describeStep(step);
    if (isProvisional) return [];
    if (step.changes.length === 0 && !same && !isNew) return describeStep(step);
    const others = step.changes.filter((change) => !changes.includes(change, same));
    if (others.length > 0) return others.map((change) => describeChange(change, changes.at(change.path)));
    // A write that got halfway leaves other content, and a state with no key has no hash of it. The commit must then do.
    const isComparable = !hasWritten && same?.content !== undefined;
    if (!isComparable && same?.commit !== undefined && same.commit !== step.commit)
      return `the plan was made from commit ${same.commit} of its module, and that is now ${step.commit}`;
    const isOtherContent = isComparable && same.content !== step.content;
    return isOtherContent ? "a value that the plan conceals or shortens has changed since the plan was made" : [];
  });
  return [...new Set(differences)];
}
