// What identifies one object of a claim, and what that is worked out from.

import type { Address } from "../../model/address.ts";
import type { Problem } from "../../model/step.ts";
import type { Unknown } from "../value.ts";
import type { LiveComposite, LiveObjects } from "./live-objects.ts";
import type { ObjectName } from "./metadata.ts";
import type { StoredClaim } from "./stored.ts";

/** On a claim that Crossplane has never composed: the uid of its composite resource. */
export const UID = "evenkeel.dev/uid";

export const GIVE_EXPORT =
  'Add the output of "kubectl get claim,composite,managed -A -o yaml" to the files, or plan with --cluster.';
export const CHOOSE_UID = `If Crossplane has never composed this claim, set its annotation ${UID} to a new UUID.`;

export const NAMESAKE: Problem = {
  cause:
    "its generated name does not show whether it was made for this claim, or for one of the same name in another namespace",
  remedy: `If it is another claim's, set this claim's annotation ${UID} to a new UUID.`,
};

export interface Identity {
  readonly id: string;
  /** Its name in each Composition, from the claim's down. */
  readonly path: readonly string[];
  readonly parent?: Identity;
  /** Of a composed resource, as `typeOf` gives it. */
  readonly type?: string;
  readonly name: string | Unknown;
  readonly uid: string | Unknown;
  /** What Crossplane has written into the annotation. */
  readonly externalName?: string;
  /** For a composite resource: the Composition that Crossplane has bound it to, and the one that the last run used. */
  readonly boundComposition?: string;
  readonly lastComposition?: string;
  readonly live?: LiveComposite;
  /** The name that a patch gives it, if it keeps an earlier one instead. */
  readonly unusedName?: string;
  /** For a name made from `generateName`: the one that version 1 of Crossplane gives, since it ignores that field. */
  readonly nameInVersion1?: string;
}

export const objectNameOf = ({ name }: Identity): string => (typeof name === "string" ? name : name.text);

/** The claim whose objects are to be identified. */
export interface Subject {
  readonly address: Address;
  /** Of the composite resource. A claim's has no name of its own. */
  readonly composite: Omit<ObjectName, "name"> & { readonly name?: string };
  readonly claimName?: string;
  readonly live?: LiveComposite;
  /** From the annotation. */
  readonly chosenUid?: string;
}

export interface Sources {
  readonly objects: LiveObjects;
  readonly stored?: StoredClaim;
  /** True if the objects are all that the cluster has for the claim. */
  readonly isWholeCluster: boolean;
}

/** What a Composition has said of a resource. */
export interface Wanted {
  readonly kind: string;
  readonly type: string;
  readonly name?: string | Unknown;
  readonly generateName?: string;
  readonly isComposite: boolean;
}
