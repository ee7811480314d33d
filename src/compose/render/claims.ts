// Sorts the documents: the claims and composite resources to render, what describes how, what Crossplane has already
// made, and the rest.

import type { Report } from "../../manifests/diagnostic.ts";
import type { Document } from "../../manifests/documents.ts";
import type { Address } from "../../model/address.ts";
import { type JsonObject, mappingIn } from "../../model/json.ts";
import { admit } from "../definitions/admit.ts";
import type { CompositeDefinition } from "../definitions/definition.ts";
import { type CompositionRegistry, isCompositionInput } from "../definitions/registry.ts";
import { type Subject, UID } from "../identity/identity.ts";
import { LiveObjects } from "../identity/live-objects.ts";
import { annotationOf, isExported, nameOf, type ObjectName, ownerOf, textIn } from "../identity/metadata.ts";
import { compositeAddress } from "../identity/names.ts";
import type { ValueObject } from "../value.ts";

/** A claim, or a composite resource that nothing else composes. */
export interface Claim {
  readonly address: Address;
  /** What its resources' addresses are made from. */
  readonly name: ObjectName;
  readonly document: Document;
  readonly definition: CompositeDefinition;
  /** False for a composite resource. */
  readonly isClaim: boolean;
}

/** One that has passed its schema, with its defaults. */
export interface AdmittedClaim extends Claim {
  readonly object: ValueObject;
  readonly subject: Subject;
}

type ReportOf = (document: Document) => Report;

const NAME = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/;

function claimIn(document: Document, definition: CompositeDefinition, isClaim: boolean, namespace: string): Claim {
  const own = nameOf(document.value);
  const isNamespaced = isClaim || definition.scope === "Namespaced";
  // An exported composite resource stands in for its claim, so that the addresses are the same with or without that.
  const { claimRef } = mappingIn(document.value, "spec");
  const claimName = isClaim ? undefined : textIn(claimRef, "name");
  const name =
    claimName !== undefined && definition.claimKind
      ? { kind: definition.claimKind, name: claimName, namespace: textIn(claimRef, "namespace") }
      : { kind: own.kind, name: own.name, namespace: isNamespaced ? (own.namespace ?? namespace) : undefined };
  return { address: compositeAddress(definition.group, name), name, document, definition, isClaim };
}

/** What is in Git outranks an exported claim, which outranks its composite resource. */
const rankOf = ({ document, isClaim }: Claim): number => (isExported(document.value) ? Number(isClaim) : 2);

/** `taken` has every document that is read here, and so is not for the loader. */
export function findClaims(
  documents: readonly Document[],
  registry: CompositionRegistry,
  namespace: string,
  reportOf: ReportOf,
): { readonly claims: Claim[]; readonly taken: Set<Document> } {
  const claims = new Map<Address, Claim>();
  const taken = new Set(documents.filter(({ value }) => isCompositionInput(value)));
  for (const document of documents) {
    const found = registry.recognise(document.value);
    if (!found) continue;
    taken.add(document);
    if ("problem" in found) reportOf(document).error(found.problem.path, found.problem.message);
    if ("problem" in found || ownerOf(document.value)) continue;
    const claim = claimIn(document, found.definition, found.isClaim, namespace);
    const other = claims.get(claim.address);
    const refuse = (field: string, message: string): void => reportOf(document).error(["metadata", field], message);
    const invalid = (["name", "namespace"] as const).find((field) => !NAME.test(claim.name[field] ?? namespace));
    if (invalid) refuse(invalid, "is required, and may hold only lower-case letters, digits, dots and hyphens");
    else if (other && rankOf(other) === 2 && rankOf(claim) === 2)
      refuse("name", `${claim.address} is already declared at ${other.document.source()}. Rename one of them.`);
    else if (!other || rankOf(claim) > rankOf(other)) claims.set(claim.address, claim);
  }
  return { claims: [...claims.values()], taken };
}

export function liveObjectsIn(values: readonly unknown[]): LiveObjects {
  return new LiveObjects(values.filter(isExported) as JsonObject[]);
}

/** Undefined after an error. */
export function admitClaim(claim: Claim, objects: LiveObjects, given: Report): AdmittedClaim | undefined {
  const { address, document, definition, isClaim, name } = claim;
  let isValid = true;
  const error: Report["error"] = (path, message) => {
    isValid = false;
    given.error(path, message);
  };
  const { status: _status, ...declared } = document.value as ValueObject;
  const own = nameOf(declared);
  const namespace = isClaim || definition.scope === "Namespaced" ? name.namespace : undefined;
  const metadata = { ...(declared.metadata as ValueObject), namespace };
  // The API server has already accepted an exported object, under a schema that may have had more fields.
  const unknownFields = isExported(declared) ? "prune" : "refuse";
  const object = admit(definition, { ...declared, metadata }, { isClaim, unknownFields, report: { ...given, error } });
  if (!isValid) return undefined;

  const { kind } = definition;
  const composite = isClaim ? { kind } : { kind, name: own.name, namespace };
  const live = isClaim ? objects.compositeOf(name, declared, kind) : objects.composite({ ...own, namespace });
  const chosenUid = annotationOf(declared, UID);
  return {
    ...claim,
    object,
    subject: { address, composite, claimName: isClaim ? name.name : undefined, live, chosenUid },
  };
}
