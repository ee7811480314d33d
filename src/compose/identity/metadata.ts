// What Crossplane writes in the metadata of what it composes.

import { asText, isObject, mappingIn } from "../../model/json.ts";
import { groupOf } from "../../model/resource.ts";

export const COMPOSITE_LABEL = "crossplane.io/composite";
export const CLAIM_NAME_LABEL = "crossplane.io/claim-name";
export const CLAIM_NAMESPACE_LABEL = "crossplane.io/claim-namespace";
export const RESOURCE_NAME = "crossplane.io/composition-resource-name";

export interface ObjectName {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly uid?: string;
}

/** Undefined if the member is missing, empty or not text. */
export function textIn(outer: unknown, key: string): string | undefined {
  const value = isObject(outer) ? outer[key] : undefined;
  return typeof value === "string" && value !== "" ? value : undefined;
}

export const labelOf = (object: unknown, name: string): string | undefined =>
  textIn(mappingIn(object, "metadata").labels, name);

export const annotationOf = (object: unknown, name: string): string | undefined =>
  textIn(mappingIn(object, "metadata").annotations, name);

export function nameOf(object: unknown): ObjectName {
  const metadata = mappingIn(object, "metadata");
  return {
    kind: textIn(object, "kind") ?? "",
    name: asText(metadata.name ?? ""),
    namespace: textIn(metadata, "namespace"),
    uid: textIn(metadata, "uid"),
  };
}

/** Such as `rds.Cluster`. It stays the same when a resource moves to another provider's API group. */
export function typeOf(object: unknown): string {
  return `${groupOf(textIn(object, "apiVersion") ?? "").replace(/\..*/, "")}.${textIn(object, "kind")}`;
}

/** The composite resource that has composed an object, if one has. */
export function ownerOf(object: unknown): ObjectName | undefined {
  const { ownerReferences } = mappingIn(object, "metadata");
  if (!Array.isArray(ownerReferences) || labelOf(object, COMPOSITE_LABEL) === undefined) return undefined;
  const owner: unknown = ownerReferences.find((one) => isObject(one) && one.controller);
  const [kind, name] = [textIn(owner, "kind"), textIn(owner, "name")];
  return kind && name ? { kind, name, uid: textIn(owner, "uid") } : undefined;
}

/** Whether an object came from a cluster, and not from Git. */
export function isExported(object: unknown): boolean {
  const { uid, resourceVersion, creationTimestamp } = mappingIn(object, "metadata");
  return [uid, resourceVersion, creationTimestamp].some(Boolean) || ownerOf(object) !== undefined;
}

/** Crossplane's own fields of a composite resource, which version 2 has moved below `spec.crossplane`. */
export function crossplaneSpecOf(composite: unknown): Record<string, unknown> {
  const spec = mappingIn(composite, "spec");
  return isObject(spec.crossplane) ? spec.crossplane : spec;
}
