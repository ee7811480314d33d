// function-patch-and-transform. Its patches read observed state and write desired state.

import { quoted } from "../go/fault.ts";
import type { StepResponse } from "../step.ts";
import type { Source } from "./apply-patch.ts";
import type { Patch } from "./read-patch.ts";
import type { Template, Templates } from "./read-templates.ts";
import { type Draft, draftOf, type Run, waitsFor } from "./run.ts";

/** A function gets its objects as protobuf, in which every number is a float64. */
function sourceOf(run: Run, patch: Patch, name = ""): Source | undefined {
  if (patch.from === "environment") return run.environment;
  const { composite, resources } = run.request.observed;
  const object = patch.from === "composite" ? composite : resources.get(name);
  return object && { object, hasIntegers: false };
}

function startDraft(run: Run, template: Template): Draft | undefined {
  if (template.base) return draftOf(template, template.base);
  const earlier = run.resources.get(template.name);
  return earlier && { resource: earlier.resource, at: earlier.at, patches: [...earlier.patches] };
}

/** Gives a response only if the run must stop. */
function render(run: Run, template: Template): StepResponse | undefined {
  const { name } = template;
  const draft = startDraft(run, template);
  if (!draft) {
    const message = `${quoted(name)} has no base, and no earlier step has made a resource of that name`;
    return run.fail({ severity: "fatal", message, at: template.at });
  }
  const exists = run.request.observed.existing.has(name);
  for (const patch of template.patches) {
    const source = sourceOf(run, patch, name);
    if (!source) continue;
    const outcome = run.apply(patch, source, draft);
    if (outcome.kind === "failed") return run.stopAt(patch, outcome);
    if (outcome.kind === "set" || !patch.isRequired) continue;
    // The policy only holds back a create.
    if (exists) run.warn(`${waitsFor(patch, outcome.field)}. The patch is skipped, since ${name} exists.`, patch.at);
    else if (patch.to === "composed") {
      run.withhold(name, waitsFor(patch, outcome.field), patch.at);
      return undefined;
    }
  }
  // The function never says "not ready", so a later step may still decide.
  run.resources.set(name, run.isReady(template) ? { ...draft, ready: true } : draft);
  return undefined;
}

export function runFunction(run: Run, templates: Templates): StepResponse {
  for (const patch of templates.environmentPatches) {
    const source = sourceOf(run, patch);
    const stop = source && run.stopAt(patch, run.apply(patch, source));
    if (stop) return stop;
  }
  for (const template of templates.resources) {
    const stop = render(run, template);
    if (stop) return stop;
  }
  return run.finish();
}
