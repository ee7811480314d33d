// The annotations and fields of a claim that speak to evenkeel, or that it cannot act on.

import * as annotations from "../../manifests/annotations.ts";
import { checkAnnotationNames } from "../../manifests/controls.ts";
import type { Report } from "../../manifests/diagnostic.ts";
import { asText, mappingIn } from "../../model/json.ts";
import { closestTo } from "../../model/suggest.ts";
import { UID } from "../identity/identity.ts";

/** They are about one resource, so a claim does not pass them on. */
const NOT_INHERITED = [annotations.CONNECTION_DETAILS, annotations.DEPENDS_ON, annotations.EXCLUSIVE];
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const pathOf = (name: string): string[] => ["metadata", "annotations", name];

export function checkClaimAnnotations(claim: unknown, report: Report): void {
  const { [UID]: uid, ...others } = mappingIn(mappingIn(claim, "metadata"), "annotations");
  if (uid !== undefined && !UUID.test(asText(uid)))
    report.error(pathOf(UID), "must be a UUID in lower case, such as 3f2b8c1e-7a54-4d09-9b6e-52c0a1d4e8f7");
  for (const name of Object.keys(others)) {
    if (NOT_INHERITED.includes(name))
      report.warn(
        pathOf(name),
        "has no effect here, unless a patch copies it. Set it on a resource in the Composition.",
      );
    else if (name.startsWith("evenkeel.") && closestTo(name, [UID, ...annotations.OURS]) === UID)
      report.error(pathOf(name), `unknown annotation. Did you mean "${UID}"?`);
    else checkAnnotationNames([name], report);
  }
}

export function checkClaimSecrets(claim: unknown, report: Report): void {
  for (const field of ["writeConnectionSecretToRef", "publishConnectionDetailsTo"])
    if (mappingIn(claim, "spec")[field])
      report.warn(["spec", field], "is left to Crossplane: the command line writes no Secrets.");
}
