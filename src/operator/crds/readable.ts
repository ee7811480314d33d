import { IAM_ROLE, KMS_KEY } from "../../kinds/shared/fields.ts";
import type { ReferenceTarget } from "../../manifests/dialect.ts";
import { describeChoices } from "../../model/outputs.ts";
import { UserError } from "../../model/user-error.ts";
import type { Api } from "../kube/objects.ts";

/** A kind that Crossplane manages, and whose status a reference can read. */
export interface ReadableKind extends Api {
  readonly target: ReferenceTarget;
  readonly namespaced: boolean;
}

/** The kind in Upjet's two providers, and in the community provider, whose versions differ. */
function inEachProvider(target: ReferenceTarget, plural: string, communityVersion: string): ReadableKind[] {
  const [service] = target.kind.split(".");
  return [
    { target, plural, group: `${service}.aws.m.upbound.io`, version: "v1beta1", namespaced: true },
    { target, plural, group: `${service}.aws.upbound.io`, version: "v1beta1", namespaced: false },
    { target, plural, group: `${service}.aws.crossplane.io`, version: communityVersion, namespaced: false },
  ];
}

export const READABLE_KINDS: readonly ReadableKind[] = [
  ...inEachProvider(IAM_ROLE, "roles", "v1beta1"),
  ...inEachProvider(KMS_KEY, "keys", "v1alpha1"),
];

export function checkReadGroups(asked: readonly string[] = []): readonly string[] {
  const known = READABLE_KINDS.map(({ group }) => group);
  const unknown = asked.find((group) => !known.includes(group));
  if (unknown === undefined) return asked;
  throw new UserError(`--read-group: no reference leads to "${unknown}". ${describeChoices(unknown, known)}`);
}
