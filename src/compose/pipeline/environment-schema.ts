// How EnvironmentConfigs are named, in a Composition's `spec.environment` and in the input of function-environment-configs.

import * as z from "zod";
import { isObject } from "../../model/json.ts";
import { Fault, parseFieldPath } from "../patches/field-path.ts";
import type { ValueObject } from "../value.ts";

const text = z.string().min(1);
const count = z.int().min(0).optional();
const requirement = z.enum(["Required", "Optional"]).optional();

/** It gives the very object, so that a WeakMap finds it again. */
export const mapping = z.custom<ValueObject>(isObject, "expected a mapping");

const fieldPath = text.transform((path, context) => {
  try {
    return parseFieldPath(path);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    context.addIssue({ code: "custom", message: error.message });
    return z.NEVER;
  }
});

const label = z
  .strictObject({
    type: z.enum(["FromCompositeFieldPath", "Value"]).optional(),
    key: text,
    value: z.string().optional(),
    valueFromFieldPath: fieldPath.optional(),
    fromFieldPathPolicy: requirement,
  })
  .refine(({ type, value }) => type !== "Value" || value !== undefined, { path: ["value"], error: "is required" })
  .refine(({ type, valueFromFieldPath }) => type === "Value" || valueFromFieldPath, {
    path: ["valueFromFieldPath"],
    error: "is required. To match a fixed value, set type: Value.",
  });

const selector = z.strictObject({
  mode: z.enum(["Single", "Multiple"]).optional(),
  minMatch: count,
  maxMatch: count,
  sortByFieldPath: fieldPath.optional(),
  matchLabels: z.array(label).optional(),
});

const source = z
  .strictObject({
    type: z.enum(["Reference", "Selector"]).optional(),
    ref: z.strictObject({ name: text }).optional(),
    selector: selector.optional(),
    toFieldPath: z.preprocess((path) => (path === "" ? undefined : path), fieldPath.optional()).optional(),
  })
  .refine(({ type, ref }) => type === "Selector" || ref, {
    path: ["ref"],
    error: "is required. To select by labels, set type: Selector.",
  })
  .refine((one) => one.type !== "Selector" || one.selector, { path: ["selector"], error: "is required" });

const shared = {
  defaultData: mapping.optional(),
  environmentConfigs: z.array(source).optional(),
  policy: z
    .strictObject({ resolution: requirement, resolve: z.enum(["Always", "IfNotPresent"]).optional() })
    .optional(),
};

export const legacyEnvironmentSchema = z.strictObject({
  ...shared,
  environmentRefs: z.array(z.object({ name: text })).optional(),
  // Patch and transform checks these.
  patches: z.unknown().optional(),
});

export const environmentInputSchema = z.strictObject({
  apiVersion: z.string().optional(),
  kind: z.string().optional(),
  metadata: z.unknown().optional(),
  spec: z.strictObject(shared).optional(),
});

export type EnvironmentSpec = z.infer<typeof legacyEnvironmentSchema>;
export type Selector = z.infer<typeof selector>;
