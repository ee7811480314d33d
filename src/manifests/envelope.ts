import * as z from "zod";
import type { Dialect, Family } from "./dialect.ts";
import { referencePolicy, refName, refNamespace } from "./field-schemas.ts";
import { metadataSchema } from "./metadata.ts";

// What surrounds `forProvider` in every managed resource.

const specFields = {
  deletionPolicy: z
    .enum(["Delete", "Orphan"])
    .optional()
    .describe("Orphan leaves the resource in place when its object is deleted."),
  managementPolicies: z
    .array(z.enum(["*", "Observe", "Create", "Update", "Delete", "LateInitialize"]))
    .optional()
    .describe("What evenkeel may do. [Observe] only reads, and an empty list pauses."),
  providerConfigRef: z
    .strictObject({
      name: refName,
      kind: z.enum(["ProviderConfig", "ClusterProviderConfig"]).optional().describe("The object's kind."),
      policy: referencePolicy.optional(),
    })
    .optional()
    .describe("The ProviderConfig to use, by default the one named default."),
  providerRef: z.looseObject({ name: refName }).optional().describe("The earlier spelling of providerConfigRef."),
  writeConnectionSecretToRef: z
    .strictObject({ name: refName, namespace: refNamespace })
    .optional()
    .describe("The Secret to which the operator writes its connection details."),
  publishConnectionDetailsTo: z
    .looseObject({})
    .optional()
    .describe("Removed from Crossplane, and has no effect. Use writeConnectionSecretToRef."),
};

const NAMESPACED_FIELDS = { providerRef: true, publishConnectionDetailsTo: true } as const;
const LACKING: Readonly<Record<Family, Partial<Record<keyof typeof specFields, true>>>> = {
  upjet: {},
  "upjet-namespaced": { ...NAMESPACED_FIELDS, deletionPolicy: true },
  contrib: {},
  "contrib-early": { managementPolicies: true },
  evenkeel: NAMESPACED_FIELDS,
};

export interface Envelope {
  readonly metadata: Pick<z.infer<typeof metadataSchema>, "name" | "namespace" | "labels" | "annotations">;
  readonly spec: z.infer<z.ZodObject<typeof specFields>> & {
    readonly forProvider: unknown;
    readonly initProvider?: unknown;
  };
}

export function isNamespaced(family: Family): boolean {
  return family === "upjet-namespaced" || family === "evenkeel";
}

const schemas = new WeakMap<Dialect, z.ZodType<Envelope>>();

/** The schema of a whole object in one dialect. */
export function objectSchemaOf(dialect: Dialect): z.ZodType<Envelope> {
  const known = schemas.get(dialect);
  if (known) return known;
  const { family, parameters, initialParameters } = dialect;
  const spec = z.strictObject({
    forProvider: parameters.describe("The desired state. evenkeel does not manage a field that is left out."),
    ...(initialParameters && {
      initProvider: initialParameters
        .optional()
        .describe("Values that apply at creation, and are not managed afterwards."),
    }),
    ...Object.fromEntries(Object.entries(specFields).filter(([field]) => !(field in LACKING[family]))),
  });
  const schema = z.strictObject({
    apiVersion: z.string(),
    kind: z.string(),
    metadata: metadataSchema,
    spec,
    status: z.unknown().optional(),
  });
  schemas.set(dialect, schema);
  return schema;
}
