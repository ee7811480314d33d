import * as z from "zod";
import { mappingIn } from "../model/json.ts";
import { stringMap } from "./field-schemas.ts";
import type { FieldError } from "./schema-errors.ts";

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

const GENERATE_NAME =
  "cannot stand in for name, since evenkeel finds an object's resource by the same name at every run. " +
  "Replace it with a fixed metadata.name. For an object that is in a cluster, use the name that it has there.";

/** An object that has only `generateName` is valid to Kubernetes, so "name is required" would not say enough. */
export function explainGenerateName(errors: readonly FieldError[], object: unknown): readonly FieldError[] {
  const { name, generateName } = mappingIn(object, "metadata");
  if (name !== undefined || generateName === undefined) return errors;
  return errors.map((error) =>
    error.path.join(".") === "metadata.name" ? { path: ["metadata", "generateName"], message: GENERATE_NAME } : error,
  );
}
