// Reads the steps of a Composition.

import * as z from "zod";
import type { FieldPath } from "../../manifests/diagnostic.ts";
import { check } from "../../manifests/schema-errors.ts";
import type { Result } from "../step.ts";
import type { ValueObject } from "../value.ts";
import { mapping } from "./environment-schema.ts";
import type { Requirements, ResourceSelector } from "./messages.ts";

/** Crossplane's limit. */
const MOST_STEPS = 99;

const text = z.string().min(1);
const required = { requirementName: text, apiVersion: text, kind: text };

const credential = z
  .strictObject({
    name: text,
    source: z.enum(["None", "Secret"]),
    secretRef: z.strictObject({ namespace: text, name: text }).optional(),
  })
  .refine(({ source, secretRef }) => source === "None" || secretRef, { path: ["secretRef"], error: "is required" });

const requiredResource = z
  .strictObject({
    ...required,
    namespace: z.string().optional(),
    name: text.optional(),
    matchLabels: z.record(z.string(), z.string()).optional(),
  })
  .refine(({ name, matchLabels }) => !(name && matchLabels), "has both name and matchLabels. Remove one of them.");

const stepSchema = z.strictObject({
  step: text,
  functionRef: z.strictObject({ name: text }),
  input: mapping.nullish(),
  credentials: z.array(credential).nullish(),
  requirements: z
    .strictObject({
      requiredResources: z.array(requiredResource).optional(),
      requiredSchemas: z.array(z.strictObject(required)).optional(),
    })
    .nullish(),
});
const pipelineSchema = z.array(stepSchema).min(1, "needs at least one step").max(MOST_STEPS);

export interface Step {
  readonly name: string;
  readonly functionName: string;
  readonly at: FieldPath;
  readonly input: ValueObject | undefined;
  readonly credentials: readonly { readonly name: string; readonly secret: ResourceSelector; readonly at: FieldPath }[];
  readonly bootstrap: Omit<Requirements, "extraResources">;
}

/** Undefined if the value is invalid, which `results` is then told. */
export function parsed<T>(schema: z.ZodType<T>, value: unknown, at: FieldPath, results: Result[]): T | undefined {
  const checked = check(schema, value);
  if ("data" in checked) return checked.data;
  for (const { path, message } of checked.errors) results.push({ severity: "invalid", message, at: [...at, ...path] });
  return undefined;
}

function byRequirement<T extends { requirementName: string }>(selectors: readonly T[] = []): Record<string, T> {
  return Object.fromEntries(selectors.map((selector) => [selector.requirementName, selector]));
}

export function readSteps(spec: ValueObject, results: Result[]): Step[] {
  const steps = parsed(pipelineSchema, spec.pipeline, ["spec", "pipeline"], results) ?? [];
  return steps.map(({ step: name, functionRef, input, credentials, requirements }, index) => {
    const at = ["spec", "pipeline", index];
    if (steps.findIndex(({ step }) => step === name) < index)
      results.push({
        severity: "invalid",
        message: "is the name of an earlier step. Rename one.",
        at: [...at, "step"],
      });
    return {
      name,
      functionName: functionRef.name,
      at,
      input: input ?? undefined,
      credentials: (credentials ?? []).flatMap(({ name, source, secretRef }, position) => {
        const secret = { apiVersion: "v1", kind: "Secret", ...secretRef };
        return source === "Secret" ? [{ name, secret, at: [...at, "credentials", position] }] : [];
      }),
      bootstrap: {
        resources: byRequirement(requirements?.requiredResources),
        schemas: byRequirement(requirements?.requiredSchemas),
      },
    };
  });
}
