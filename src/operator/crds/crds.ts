import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { type SchemaNode, specSchemaOf } from "../../manifests/json-schema.ts";
import type { JsonObject } from "../../model/json.ts";
import { type ApiKind, crdNameOf, DEFINED_BY } from "./served.ts";
import { CONFIG_STATUS, MANAGED_STATUS } from "./status-schema.ts";
import { admittingTemplates, cutToFit, eitherOf, structuralSchemaOf } from "./structural-schema.ts";

const COLUMNS = [
  { name: "SYNCED", type: "string", jsonPath: ".status.conditions[?(@.type=='Synced')].status" },
  { name: "READY", type: "string", jsonPath: ".status.conditions[?(@.type=='Ready')].status" },
  { name: "EXTERNAL-NAME", type: "string", jsonPath: `.metadata.annotations.${EXTERNAL_NAME.replaceAll(".", "\\.")}` },
  // As a date, a time in the future would be shown as <invalid>.
  { name: "NEXT-ATTEMPT", type: "string", jsonPath: ".status.retry.nextAttemptAt" },
  { name: "AGE", type: "date", jsonPath: ".metadata.creationTimestamp" },
];

/** For the specs of all versions together. `kubectl apply` on the client's side, as Argo CD's, takes 256 KiB in all. */
const MOST_SPEC_SIZE = 220_000;

const isManaged = ({ dialects }: ApiKind): boolean => dialects.some((dialect) => "target" in dialect);
const takesTemplates = ({ dialects }: ApiKind): boolean =>
  dialects.some((dialect) => "family" in dialect && dialect.family === "evenkeel");

function categoriesOf(kind: ApiKind): string[] {
  const { group, dialects } = kind;
  const isCrossplanes = /\.(upbound|crossplane)\.io$/.test(group);
  const tools = isCrossplanes ? [group.startsWith("opentofu.") ? "opentofu" : "terraform"] : ["terraform", "opentofu"];
  return [
    "evenkeel",
    ...(isCrossplanes ? ["crossplane"] : []),
    ...(isManaged(kind) ? ["managed"] : []),
    ...{ aws: ["aws"], tf: tools, none: [] }[dialects[0]?.provider ?? "aws"],
  ];
}

/** The same for every version, since the API server prunes by both the one that is asked for and the stored one. */
function schemaOf(kind: ApiKind): SchemaNode {
  const typed = kind.dialects.map((dialect) => structuralSchemaOf(specSchemaOf(dialect))).reduce(eitherOf);
  const spec = cutToFit(
    takesTemplates(kind) ? admittingTemplates(typed) : typed,
    MOST_SPEC_SIZE / kind.dialects.length,
  );
  return {
    description: spec.description,
    type: "object",
    required: spec.required?.length ? ["spec"] : undefined,
    properties: {
      spec: { ...spec, description: "What is declared. evenkeel never writes to it." },
      status: isManaged(kind) ? MANAGED_STATUS : CONFIG_STATUS,
    },
  };
}

function crdOf(kind: ApiKind): JsonObject {
  const schema = { openAPIV3Schema: schemaOf(kind) };
  const versions = kind.dialects.map(({ apiVersion }) => apiVersion.slice(kind.group.length + 1));
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: crdNameOf(kind), labels: { [DEFINED_BY]: "evenkeel" } },
    spec: {
      group: kind.group,
      scope: kind.namespaced ? "Namespaced" : "Cluster",
      names: {
        kind: kind.kind,
        listKind: `${kind.kind}List`,
        singular: kind.kind.toLowerCase(),
        plural: kind.plural,
        categories: categoriesOf(kind),
      },
      // Explicit, so that applying over a CRD of Crossplane's does not leave its webhook in place.
      conversion: { strategy: "None" },
      versions: versions.map((name) => ({
        name,
        served: true,
        storage: name === kind.version,
        // On a config too, so that a status written by others does not count as a change of it.
        subresources: { status: {} },
        additionalPrinterColumns: isManaged(kind) ? COLUMNS : undefined,
        schema,
      })),
    },
  };
  // Drops the keys that have no value.
  return JSON.parse(JSON.stringify(crd)) as JsonObject;
}

/** A CustomResourceDefinition for each kind. */
export function crdsOf(kinds: readonly ApiKind[]): JsonObject[] {
  return kinds.map(crdOf);
}
