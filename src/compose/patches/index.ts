// Patch and transform, in both of its forms.

import type { FieldPath } from "../../manifests/diagnostic.ts";
import type { Result, StepRequest, StepResponse } from "../step.ts";
import type { ValueObject } from "../value.ts";
import type { Form } from "./fields.ts";
import { runFunction } from "./function.ts";
import { runLegacy } from "./legacy.ts";
import { readTemplates } from "./read-templates.ts";
import { Run } from "./run.ts";

/** The faults and warnings that need no composite resource. A run repeats the faults, but not the warnings. */
export function checkPatches(input: ValueObject, at: FieldPath, form: Form): Result[] {
  return [...readTemplates(input, at, form).results];
}

function runStep(request: StepRequest, form: Form): StepResponse {
  const templates = readTemplates(request.input ?? {}, request.at, form);
  const faults = templates.results.filter(({ severity }) => severity === "invalid");
  if (faults.length > 0) return { desired: request.desired, context: request.context, results: faults };
  return (form === "function" ? runFunction : runLegacy)(new Run(request), templates);
}

/** function-patch-and-transform, whose input is a `Resources`. */
export function patchAndTransform(request: StepRequest): StepResponse {
  return runStep(request, "function");
}

/** The legacy mode, whose input is the Composition's `spec`. An unnamed resource is named by its index. */
export function legacyResources(request: StepRequest): StepResponse {
  return runStep(request, "legacy");
}
