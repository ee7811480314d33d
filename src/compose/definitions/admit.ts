// What the API server does to a claim or a composite resource.

import type { Report } from "../../manifests/diagnostic.ts";
import { explainGenerateName, metadataSchema } from "../../manifests/metadata.ts";
import { check } from "../../manifests/schema-errors.ts";
import { asText } from "../../model/json.ts";
import { fieldOf, isValueObject, type ValueObject } from "../value.ts";
import type { CompositeDefinition, DefinedVersion } from "./definition.ts";
import { normaliseObject, type Pruning } from "./normalise.ts";
import { type Schema, without } from "./schema.ts";
import { validate } from "./validate.ts";

export interface AdmitOptions {
  readonly isClaim: boolean;
  /** `refuse` is for what a person wrote, as with kubectl. `prune` is for what a Composition made. */
  readonly unknownFields: "refuse" | "prune";
  readonly report: Report;
}

const namesSchema = metadataSchema.pick({ name: true, namespace: true }).loose();

function versionOf(definition: CompositeDefinition, apiVersion: unknown): DefinedVersion {
  return definition.versions.get(asText(apiVersion)) ?? definition.referenceable;
}

const dropping = (report: Report): Pruning => ({
  onUnknownField: (path, message) => report.warn(path, `${message} Kubernetes drops it, and so does evenkeel.`),
});

/** A composed object needs no name, since Crossplane generates one. */
function checkNames(object: ValueObject, report: Report): void {
  const metadata = object.metadata ?? {};
  const checked = check(namesSchema, metadata);
  if (!("errors" in checked) || !isValueObject(metadata)) return;
  // Validation has reported a value of the wrong type.
  const isNew = (key: string): boolean => ["string", "undefined"].includes(typeof fieldOf(metadata, key));
  const errors = checked.errors
    .filter(({ path }) => isNew(String(path[0])))
    .map(({ path, message }) => ({ path: ["metadata", ...path], message }));
  for (const { path, message } of explainGenerateName(errors, object)) report.error(path, message);
}

/**
 * The object as Crossplane reads it after its creation: with defaults, pruned, and in the referenceable version.
 * As in a cluster, it loses its status, and its namespace if its kind has none.
 */
export function admit(definition: CompositeDefinition, object: ValueObject, options: AdmitOptions): ValueObject {
  const { isClaim, unknownFields, report } = options;
  const schemaOf = (version: DefinedVersion): Schema => (isClaim ? version.claim : version.composite);
  const version = versionOf(definition, object.apiVersion);
  const strict: Pruning = {
    onUnknownField: (path, message) => report.error(path, message),
    onNull: (path) => report.warn(path, "has no value, so Kubernetes drops it. Give it one, or remove it."),
  };
  const pruning = unknownFields === "refuse" ? strict : dropping(report);

  let admitted = normaliseObject(without(object, ["status"]), schemaOf(version), [], pruning);
  for (const { path, message } of validate(admitted, schemaOf(version), [])) report.error(path, message);
  if (unknownFields === "refuse") checkNames(admitted, report);
  if (!isClaim && definition.scope !== "Namespaced" && isValueObject(admitted.metadata))
    admitted = { ...admitted, metadata: without(admitted.metadata, ["namespace"]) };
  if (version === definition.referenceable) return admitted;

  const { apiVersion } = definition.referenceable;
  if (definition.hasConversionWebhook)
    report.error(["apiVersion"], `needs a conversion webhook, which evenkeel does not call. Use ${apiVersion}.`);
  return normaliseObject({ ...admitted, apiVersion }, schemaOf(definition.referenceable), [], {
    onUnknownField: (path) =>
      report.warn(path, `is not a field of ${apiVersion}, the version that Crossplane reads, and has no effect.`),
  });
}

/** A composite resource's status as the API server keeps it. Paths in the report start with `status`. */
export function admitStatus(
  definition: CompositeDefinition,
  apiVersion: string,
  status: ValueObject,
  report: Report,
): ValueObject {
  const schema = versionOf(definition, apiVersion).status;
  const admitted = normaliseObject(status, schema, ["status"], {
    onUnknownField: (path) =>
      report.warn(path, `is not in the schema of ${definition.name}, so Kubernetes drops it. Add it to that schema.`),
  });
  for (const { path, message } of validate(admitted, schema, ["status"]))
    report.warn(path, `Kubernetes would refuse this status of ${definition.kind}: ${message}`);
  return admitted;
}
