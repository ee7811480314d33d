// Reads a CompositeResourceDefinition.

import * as z from "zod";
import type { FieldPath, Report } from "../../manifests/diagnostic.ts";
import type { Document } from "../../manifests/documents.ts";
import { stringMap } from "../../manifests/field-schemas.ts";
import { check, type FieldError } from "../../manifests/schema-errors.ts";
import {
  DELETE_POLICIES,
  type GeneratedSchemas,
  generateSchemas,
  type Scope,
  UPDATE_POLICIES,
} from "./generated-schema.ts";
import { parseRootSchema, type SchemaReport } from "./parse-schema.ts";

export interface DefinedVersion extends GeneratedSchemas {
  readonly apiVersion: string;
  readonly isServed: boolean;
}

export interface CompositeDefinition {
  readonly name: string;
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly claimKind?: string;
  readonly scope: Scope;
  readonly document: Document;
  /** By apiVersion. */
  readonly versions: ReadonlyMap<string, DefinedVersion>;
  /** The version in which Crossplane reads composite resources, and which Compositions must name. */
  readonly referenceable: DefinedVersion;
  readonly hasConversionWebhook: boolean;
  readonly defaultComposition?: string;
  readonly enforcedComposition?: string;
  readonly defaultUpdatePolicy: string;
  readonly defaultRevisionLabels?: Readonly<Record<string, string>>;
}

const name = z.string().min(1);
const names = z.looseObject({ kind: name, plural: name });
const reference = z.looseObject({ name }).optional();

const definitionSchema = z.looseObject({
  apiVersion: z.enum(["apiextensions.crossplane.io/v1", "apiextensions.crossplane.io/v2"]),
  metadata: z.looseObject({ name }),
  spec: z.looseObject({
    group: name,
    names,
    claimNames: names.optional(),
    scope: z.enum(["LegacyCluster", "Cluster", "Namespaced"]).optional(),
    defaultCompositionRef: reference,
    enforcedCompositionRef: reference,
    defaultCompositionRevisionSelector: z.looseObject({ matchLabels: stringMap.optional() }).optional(),
    defaultCompositionUpdatePolicy: z.enum(UPDATE_POLICIES).default("Automatic"),
    defaultCompositeDeletePolicy: z.enum(DELETE_POLICIES).default("Background"),
    conversion: z.looseObject({ strategy: z.string().optional() }).optional(),
    versions: z.array(
      z.looseObject({
        name,
        served: z.boolean(),
        referenceable: z.boolean(),
        schema: z.looseObject({ openAPIV3Schema: z.unknown().refine((value) => value !== undefined, "is required") }),
      }),
    ),
  }),
});

type Written = z.infer<typeof definitionSchema>;

function* inconsistencies({ metadata, spec }: Written, scope: Scope): Generator<FieldError> {
  const expected = `${spec.names.plural}.${spec.group}`;
  if (metadata.name !== expected)
    yield { path: ["metadata", "name"], message: `must be ${expected}: the plural name, a dot and the group.` };
  if (spec.claimNames && scope !== "LegacyCluster") {
    const message = `the scope ${scope} has no claims. Remove claimNames, or use apiextensions.crossplane.io/v1 with the scope LegacyCluster.`;
    yield { path: ["spec", "claimNames"], message };
  }
  for (const key of ["kind", "plural"] as const)
    if (spec.claimNames?.[key] === spec.names[key])
      yield { path: ["spec", "claimNames", key], message: `must differ from spec.names.${key}.` };
  if (spec.versions.filter((version) => version.referenceable).length !== 1)
    yield { path: ["spec", "versions"], message: "exactly one version must have referenceable: true." };
  const seen = new Set<string>();
  for (const [index, version] of spec.versions.entries()) {
    if (seen.has(version.name))
      yield { path: ["spec", "versions", index, "name"], message: "is the name of an earlier version. Remove one." };
    seen.add(version.name);
  }
}

function readVersions({ spec }: Written, scope: Scope, report: Report): DefinedVersion[] {
  const rules: FieldPath[] = [];
  const schemaReport: SchemaReport = {
    error: (path, message) => report.error(path, message),
    warn: (path, message) => report.warn(path, message),
    onRules: (path) => rules.push(path),
  };
  const versions = spec.versions.map((version, index) => {
    const path = ["spec", "versions", index, "schema", "openAPIV3Schema"];
    const authored = parseRootSchema(version.schema.openAPIV3Schema, path, schemaReport);
    const schemas = generateSchemas(authored, { ...spec, scope });
    return { ...schemas, apiVersion: `${spec.group}/${version.name}`, isServed: version.served };
  });
  if (rules[0])
    report.warn(
      rules[0],
      "evenkeel does not evaluate this definition's CEL rules, so a cluster may refuse an object that evenkeel accepts.",
    );
  return versions;
}

/** Undefined only after an error has been reported. */
export function readDefinition(document: Document, report: Report): CompositeDefinition | undefined {
  const checked = check(definitionSchema, document.value);
  if ("errors" in checked) {
    for (const { path, message } of checked.errors) report.error(path, message);
    return undefined;
  }
  const { apiVersion, metadata, spec } = checked.data;
  const scope = spec.scope ?? (apiVersion.endsWith("/v1") ? "LegacyCluster" : "Namespaced");
  for (const { path, message } of inconsistencies(checked.data, scope)) report.error(path, message);
  const versions = readVersions(checked.data, scope, report);
  const referenceable = versions[spec.versions.findIndex((version) => version.referenceable)];
  if (!referenceable) return undefined;
  return {
    name: metadata.name,
    group: spec.group,
    kind: spec.names.kind,
    plural: spec.names.plural,
    claimKind: spec.claimNames?.kind,
    scope,
    document,
    versions: new Map(versions.map((version) => [version.apiVersion, version])),
    referenceable,
    hasConversionWebhook: spec.conversion?.strategy === "Webhook",
    defaultComposition: spec.defaultCompositionRef?.name,
    enforcedComposition: spec.enforcedCompositionRef?.name,
    defaultUpdatePolicy: spec.defaultCompositionUpdatePolicy,
    defaultRevisionLabels: spec.defaultCompositionRevisionSelector?.matchLabels,
  };
}
