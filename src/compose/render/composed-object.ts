// The object that Crossplane would apply for one desired resource, and the one that it would then observe.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import type { Identity, Wanted } from "../identity/identity.ts";
import {
  CLAIM_NAME_LABEL,
  CLAIM_NAMESPACE_LABEL,
  COMPOSITE_LABEL,
  labelOf,
  RESOURCE_NAME,
  textIn,
  typeOf,
} from "../identity/metadata.ts";
import { mappingAt, Unknown, type Value, type ValueObject } from "../value.ts";
import type { Position } from "./rendering.ts";

/** A copy with these members added to `metadata.labels` or `metadata.annotations`. */
export function withMetadata(object: ValueObject, key: "labels" | "annotations", added: ValueObject): ValueObject {
  const metadata = mappingAt(object, "metadata");
  const members = Object.entries({ ...mappingAt(metadata, key), ...added }).filter(([, value]) => value !== undefined);
  return { ...object, metadata: { ...metadata, [key]: Object.fromEntries(members) } };
}

export function wantedBy({ desired: { resource }, composition }: Position, isComposite: boolean): Wanted {
  const metadata = mappingAt(resource, "metadata");
  return {
    kind: textIn(resource, "kind") ?? "",
    type: typeOf(resource),
    name: metadata.name instanceof Unknown ? metadata.name : textIn(metadata, "name"),
    // Only version 1 of Crossplane has the legacy mode, and it overwrites this field.
    generateName: composition.isLegacy ? undefined : textIn(metadata, "generateName"),
    isComposite,
  };
}

/** Annotations that are unknown as a whole may turn out to have one. */
function externalNameIn(metadata: ValueObject): Value | undefined {
  const { annotations } = metadata;
  return annotations instanceof Unknown
    ? Unknown.from([annotations])
    : mappingAt(metadata, "annotations")[EXTERNAL_NAME];
}

/** A namespaced composite resource composes only in its own namespace. */
export function composedObject(desired: ValueObject, identity: Identity, composite: ValueObject): ValueObject {
  const { status: _status, ...rest } = desired;
  const { generateName: _generateName, ...metadata } = mappingAt(desired, "metadata");
  const { name: ownerName, namespace = metadata.namespace } = mappingAt(composite, "metadata");
  // Its uid may not be known, and `matchControllerRef` only compares it.
  const owner = { apiVersion: composite.apiVersion, kind: composite.kind, name: ownerName, controller: true };
  const ownerReferences = [{ ...owner, uid: identity.parent?.id }];
  const named = { ...rest, metadata: { ...metadata, name: identity.name, namespace, ownerReferences } };
  const labels = [COMPOSITE_LABEL, CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL].map((key) => [
    key,
    labelOf(composite, key),
  ]);
  return withMetadata(withMetadata(named, "labels", Object.fromEntries(labels)), "annotations", {
    [RESOURCE_NAME]: identity.path.at(-1),
    [EXTERNAL_NAME]: externalNameIn(metadata) || identity.externalName,
  });
}

export function withReadiness(composite: ValueObject, isReady: boolean): ValueObject {
  const conditions = [
    { type: "Synced", status: "True" },
    { type: "Ready", status: isReady ? "True" : "False" },
  ];
  return { ...composite, status: { ...mappingAt(composite, "status"), conditions } };
}
