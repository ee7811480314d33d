// A rendered object as a manifest for the loader: plain JSON, under its stable name, with what its record must keep.

import * as annotations from "../../manifests/annotations.ts";
import { withoutNulls } from "../../manifests/documents.ts";
import { asText, type JsonObject, mappingIn } from "../../model/json.ts";
import type { Identities } from "../identity/identities.ts";
import type { Identity } from "../identity/identity.ts";
import { stableNameOf } from "../identity/names.ts";
import { formatLineage, type StoredMember } from "../identity/stored.ts";
import type { Claim } from "../render/claims.ts";
import { withMetadata } from "../render/composed-object.ts";
import { mappingAt, mapUnknowns, type ValueObject } from "../value.ts";

/** On a claim, these hold for all its resources. */
const INHERITED = [
  annotations.ADOPT,
  annotations.APPROVE,
  annotations.PAUSED,
  annotations.PROTECT,
  annotations.RETRY_AFTER,
  annotations.RETRY_MAX_DELAY,
];

export function inheritedAnnotationsOf({ document }: Claim): Record<string, unknown> {
  const all = mappingIn(mappingIn(document.value, "metadata"), "annotations");
  return Object.fromEntries(Object.entries(all).filter(([name]) => INHERITED.includes(name)));
}

/** With a placeholder for each value that is not known. */
export function plainObject(object: ValueObject): JsonObject {
  return withoutNulls(mapUnknowns(object, ({ text }) => text)) as JsonObject;
}

/** The command line writes no connection Secret, and the name of one is often made from a uid that it does not know. */
export function withoutConnectionSecret(object: ValueObject): ValueObject {
  const {
    writeConnectionSecretToRef: _secret,
    publishConnectionDetailsTo: _store,
    ...spec
  } = mappingAt(object, "spec");
  return { ...object, spec };
}

/** The address of a namespaced resource has its namespace already. */
export function nameInAddress({ name }: Claim, { path }: Identity, object: ValueObject): string {
  const isRepeated =
    /\.m\.|evenkeel/.test(asText(object.apiVersion)) && mappingAt(object, "metadata").namespace === name.namespace;
  return stableNameOf(isRepeated ? { ...name, namespace: undefined } : name, path);
}

export function lineageAnnotation(
  claim: Claim,
  identity: Identity,
  identities: Identities,
  compositionOf: (id: string) => string | undefined,
): string {
  const members: StoredMember[] = [];
  for (let one: Identity | undefined = identity; one; one = one.parent) {
    const { id, name, uid, externalName } = one;
    members.unshift({
      name: typeof name === "string" && identities.guesses.foundIn(name).length === 0 ? name : undefined,
      uid: typeof uid === "string" ? uid : undefined,
      composition: compositionOf(id),
      externalName,
    });
  }
  return formatLineage({
    claim: claim.address,
    isNamedByUs: identities.isNew || undefined,
    path: [...identity.path],
    members,
  });
}

export function manifestOf(object: ValueObject, name: string, added: Record<string, unknown>): JsonObject {
  const annotated = withMetadata(withoutConnectionSecret(object), "annotations", added as ValueObject);
  return plainObject({ ...annotated, metadata: { ...mappingAt(annotated, "metadata"), name } });
}
