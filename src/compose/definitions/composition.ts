// Reads what is needed to choose a Composition or a CompositionRevision. Their resources and steps are read elsewhere.

import * as z from "zod";
import type { Report } from "../../manifests/diagnostic.ts";
import type { Document } from "../../manifests/documents.ts";
import { stringMap } from "../../manifests/field-schemas.ts";
import { check } from "../../manifests/schema-errors.ts";
import type { ValueObject } from "../value.ts";

export const COMPOSITION_NAME_LABEL = "crossplane.io/composition-name";

export type Labels = Readonly<Record<string, string>>;

export interface Composition {
  /** For a CompositionRevision, the name of its Composition. */
  readonly name: string;
  readonly document: Document;
  /** The whole object. */
  readonly value: ValueObject;
  /** True for the mode `Resources`. */
  readonly isLegacy: boolean;
  readonly labels: Labels;
  readonly compositeType: { readonly apiVersion: string; readonly kind: string };
  /** Set for a CompositionRevision. */
  readonly revision?: { readonly name: string; readonly number: number };
}

const name = z.string().min(1);

const compositionSchema = z.looseObject({
  apiVersion: z.enum(["apiextensions.crossplane.io/v1", "apiextensions.crossplane.io/v1beta1"]),
  kind: z.string(),
  metadata: z.looseObject({ name, labels: stringMap.default({}) }),
  spec: z.looseObject({
    compositeTypeRef: z.looseObject({ apiVersion: name, kind: name }),
    mode: z.enum(["Resources", "Pipeline"]).optional(),
    resources: z.array(z.unknown()).default([]),
    pipeline: z.array(z.unknown()).default([]),
    revision: z.int().default(0),
    writeConnectionSecretsToNamespace: z.string().optional(),
  }),
});

/** Undefined only after an error has been reported. */
export function readComposition(document: Document, report: Report): Composition | undefined {
  const checked = check(compositionSchema, document.value);
  if ("errors" in checked) {
    for (const { path, message } of checked.errors) report.error(path, message);
    return undefined;
  }
  const { kind, metadata, spec } = checked.data;
  // The default mode is Resources in Crossplane 1 and Pipeline in Crossplane 2, so the content decides.
  const mode = spec.mode ?? (spec.resources.length > 0 ? "Resources" : "Pipeline");
  const isLegacy = mode === "Resources";
  const [used, unused] = isLegacy ? (["resources", "pipeline"] as const) : (["pipeline", "resources"] as const);
  if (spec[used].length === 0) report.error(["spec", used], `must have at least one entry in the mode ${mode}.`);
  if (spec[unused].length > 0)
    report.warn(["spec", unused], `has no effect in the mode ${mode}. Remove it, or change spec.mode.`);

  const isRevision = kind === "CompositionRevision";
  return {
    name: (isRevision ? metadata.labels[COMPOSITION_NAME_LABEL] : undefined) ?? metadata.name,
    document,
    value: document.value as ValueObject,
    isLegacy,
    labels: metadata.labels,
    compositeType: spec.compositeTypeRef,
    revision: isRevision ? { name: metadata.name, number: spec.revision } : undefined,
  };
}
