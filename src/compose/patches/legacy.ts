// The Resources mode of Crossplane 1. It renders every resource, and then patches the composite resource from them.

import type { StepResponse } from "../step.ts";
import { isValueObject, type ValueObject } from "../value.ts";
import type { Source } from "./apply-patch.ts";
import { getValue, setValue } from "./field-path.ts";
import type { Patch } from "./read-patch.ts";
import type { Template, Templates } from "./read-templates.ts";
import { draftOf, type Run, waitsFor } from "./run.ts";

/** Kubernetes decodes whole numbers as int64. */
const decoded = (object: ValueObject): Source => ({ object, hasIntegers: true });

/** Copies what the patch has set, up to the first list or wildcard on its path. */
function copyTarget(patch: Patch, from: ValueObject, to: ValueObject): ValueObject {
  const end = patch.target.findIndex((key) => typeof key === "number" || key === "*");
  const path = end < 0 ? patch.target : patch.target.slice(0, end);
  const value = getValue(from, path);
  return value === undefined ? to : setValue(to, path, value);
}

/** A patch to the environment reads the resource as rendered so far, with only its name from the cluster. */
function withObservedName(resource: ValueObject, observed: ValueObject | undefined): ValueObject {
  const name = isValueObject(observed?.metadata) ? observed.metadata.name : undefined;
  const metadata = resource.metadata ?? {};
  return name !== undefined && isValueObject(metadata) ? { ...resource, metadata: { name, ...metadata } } : resource;
}

/** Gives a response only if the run must stop. */
function render(run: Run, template: Template, composite: Source): StepResponse | undefined {
  const { name } = template;
  const draft = draftOf(template, template.base ?? {});
  const observed = run.request.observed.resources.get(name);
  for (const patch of template.patches) {
    if (patch.to === "composite") continue;
    let source = patch.from === "composite" ? composite : run.environment;
    if (patch.from === "composed") source = decoded(withObservedName(draft.resource, observed));
    const outcome = run.apply(patch, source, draft);
    if (outcome.kind === "set" || (outcome.kind === "absent" && !patch.isRequired)) continue;
    if (outcome.kind === "failed" && !run.isLive(patch)) return run.stopAt(patch, outcome);
    // Crossplane leaves this resource as it is, even if it exists, and goes on with the others.
    if (outcome.kind === "absent") run.withhold(name, waitsFor(patch, outcome.field), patch.at);
    else run.withhold(name, outcome.message, outcome.at);
    return undefined;
  }
  run.resources.set(name, { ...draft, ready: run.isReady(template) });
  return undefined;
}

function patchComposite(run: Run, { name, patches }: Template): StepResponse | undefined {
  const observed = run.request.observed.resources.get(name);
  if (!observed || !run.resources.has(name)) return undefined;
  for (const patch of patches) {
    if (patch.to !== "composite") continue;
    const outcome = run.apply(patch, decoded(observed));
    if (outcome.kind === "failed") return run.stopAt(patch, outcome);
    if (outcome.kind === "set" || !patch.isRequired) continue;
    // Crossplane fails here only after it has applied the resources, so they are still rendered.
    run.ready = false;
    if (run.request.observed.existing.has(name)) run.warn(waitsFor(patch, outcome.field), patch.at);
  }
  return undefined;
}

export function runLegacy(run: Run, templates: Templates): StepResponse {
  // The environment's patches change the composite resource itself, so later patches see what they set.
  let composite = run.request.observed.composite;
  for (const patch of templates.environmentPatches) {
    const outcome =
      patch.to === "composite" ? run.attempt(patch, run.environment, composite) : run.apply(patch, decoded(composite));
    const stop = run.stopAt(patch, outcome);
    if (stop) return stop;
    if (patch.to !== "composite" || outcome.kind !== "set") continue;
    composite = outcome.target;
    run.composite = copyTarget(patch, composite, run.composite);
  }
  for (const template of templates.resources) {
    const stop = render(run, template, decoded(composite));
    if (stop) return stop;
  }
  for (const template of templates.resources) {
    const stop = patchComposite(run, template);
    if (stop) return stop;
  }
  return run.finish();
}
