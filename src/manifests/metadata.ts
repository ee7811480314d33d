import * as z from "zod";
import { stringMap } from "./field-schemas.ts";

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
