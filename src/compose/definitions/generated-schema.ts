// The schemas of the CustomResourceDefinitions that Crossplane generates from a definition.

import { metadataSchema } from "../../manifests/metadata.ts";
import { canonicalJson } from "../../model/json.ts";
import { ANYTHING, mappingOf, type Schema, TEXT } from "./schema.ts";

export type Scope = "LegacyCluster" | "Cluster" | "Namespaced";
export const UPDATE_POLICIES = ["Automatic", "Manual"] as const;
export const DELETE_POLICIES = ["Background", "Foreground"] as const;

export interface Settings {
  readonly scope: Scope;
  readonly defaultCompositionUpdatePolicy: string;
  readonly defaultCompositeDeletePolicy: string;
}

export interface GeneratedSchemas {
  readonly composite: Schema;
  readonly claim: Schema;
  readonly status: Schema;
}

type Fields = Readonly<Record<string, Schema>>;

/** Crossplane puts the name in a label. */
const LONGEST_NAME = 63;
const TEXT_MAP: Schema = { type: "object", additionalProperties: TEXT };
const SELECTOR = mappingOf({ matchLabels: TEXT_MAP }, ["matchLabels"]);

function textFields(required: readonly string[], optional: readonly string[] = []): Schema {
  return mappingOf(Object.fromEntries([...required, ...optional].map((key) => [key, TEXT])), required);
}

function choice(values: readonly string[], byDefault?: string): Schema {
  return { ...TEXT, enum: new Map(values.map((value) => [canonicalJson(value), value])), default: byDefault };
}

const SELECTION: Fields = {
  compositionRef: textFields(["name"]),
  compositionSelector: SELECTOR,
  compositionRevisionRef: textFields(["name"]),
  compositionRevisionSelector: SELECTOR,
};

/** Crossplane 1 has these, and Crossplane 2 has dropped them. */
const REMOVED: Fields = { publishConnectionDetailsTo: { ...ANYTHING, type: "object" } };

function compositeFields({ scope, defaultCompositionUpdatePolicy }: Settings): Fields {
  const reference = textFields(["apiVersion", "kind"], scope === "Namespaced" ? ["name"] : ["name", "namespace"]);
  const common: Fields = {
    ...SELECTION,
    compositionUpdatePolicy: choice(UPDATE_POLICIES, defaultCompositionUpdatePolicy),
    resourceRefs: { type: "array", items: reference },
  };
  if (scope !== "LegacyCluster") return { crossplane: mappingOf(common) };
  return {
    ...common,
    ...REMOVED,
    claimRef: textFields(["apiVersion", "kind", "namespace", "name"]),
    environmentConfigRefs: { type: "array", items: ANYTHING },
    writeConnectionSecretToRef: textFields(["name", "namespace"]),
  };
}

function claimFields({ defaultCompositeDeletePolicy }: Settings): Fields {
  return {
    ...SELECTION,
    ...REMOVED,
    compositionUpdatePolicy: choice(UPDATE_POLICIES),
    compositeDeletePolicy: choice(DELETE_POLICIES, defaultCompositeDeletePolicy),
    resourceRef: textFields(["apiVersion", "kind", "name"]),
    writeConnectionSecretToRef: textFields(["name"]),
  };
}

function statusFields({ scope }: Settings): Fields {
  const conditions: Schema = { type: "array", items: ANYTHING };
  if (scope !== "LegacyCluster") return { conditions };
  return {
    conditions,
    connectionDetails: textFields([], ["lastPublishedTime"]),
    claimConditionTypes: { type: "array", items: TEXT },
  };
}

/** Crossplane copies only these keywords of `spec` and `status`, and its own fields replace the author's. */
function extended(authored: Schema | undefined, fields: Fields): Schema {
  return {
    type: "object",
    required: authored?.required,
    oneOf: authored?.oneOf,
    properties: new Map([...(authored?.properties ?? []), ...Object.entries(fields)]),
  };
}

function metadataOf(authored: Schema | undefined): Schema {
  const maxLength = Math.min(LONGEST_NAME, authored?.properties?.get("name")?.maxLength ?? LONGEST_NAME);
  return mappingOf({
    ...Object.fromEntries(Object.keys(metadataSchema.shape).map((key) => [key, ANYTHING])),
    name: { ...TEXT, maxLength },
    namespace: TEXT,
    labels: TEXT_MAP,
    annotations: TEXT_MAP,
  });
}

export function generateSchemas({ properties }: Schema, settings: Settings): GeneratedSchemas {
  const authored = properties?.get("spec");
  const metadata = metadataOf(properties?.get("metadata"));
  const objectWith = (fields: Fields): Schema => {
    const spec = { ...extended(authored, fields), preservesUnknownFields: authored?.preservesUnknownFields };
    return mappingOf({ apiVersion: TEXT, kind: TEXT, metadata, spec }, ["spec"]);
  };
  return {
    composite: objectWith(compositeFields(settings)),
    claim: objectWith(claimFields(settings)),
    status: extended(properties?.get("status"), statusFields(settings)),
  };
}
