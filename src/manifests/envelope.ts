import * as z from "zod";
import type { Dialect, Family } from "./dialect.ts";
import { referencePolicy, stringMap } from "./field-schemas.ts";

// What surrounds `forProvider` in every managed resource.

const NAME = /^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/;
const objectName = z
  .string()
  .max(253, "may have at most 253 characters")
  .regex(
    NAME,
    "may hold only letters, digits, dots, hyphens and underscores, and must start and end with a letter or digit",
  );
/** Kubernetes sets these, so exported objects have them. */
const SERVER_FIELDS = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "finalizers",
  "ownerReferences",
  "managedFields",
  "generateName",
  "selfLink",
];

export const metadataSchema = z.strictObject({
  name: objectName,
  namespace: objectName.optional(),
  labels: stringMap.optional(),
  annotations: stringMap.optional(),
  ...Object.fromEntries(SERVER_FIELDS.map((field) => [field, z.unknown().optional()])),
});

const specFields = {
  deletionPolicy: z.enum(["Delete", "Orphan"]).optional(),
  managementPolicies: z.array(z.enum(["*", "Observe", "Create", "Update", "Delete", "LateInitialize"])).optional(),
  providerConfigRef: z
    .strictObject({
      name: z.string(),
      kind: z.enum(["ProviderConfig", "ClusterProviderConfig"]).optional(),
      policy: referencePolicy.optional(),
    })
    .optional(),
  providerRef: z.looseObject({ name: z.string() }).optional(),
  writeConnectionSecretToRef: z.strictObject({ name: z.string(), namespace: z.string().optional() }).optional(),
  publishConnectionDetailsTo: z.looseObject({}).optional(),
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
    forProvider: parameters,
    ...(initialParameters && { initProvider: initialParameters.optional() }),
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
