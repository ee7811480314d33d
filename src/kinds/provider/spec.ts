// What the catalogue gives to the back end: a translated manifest, and the facts of its kind.

import type { JsonObject } from "../../model/json.ts";

/** It is stored, so its names are part of the state's format. */
export interface ProviderSpec {
  /** Chooses the names and shapes in which changes and outputs are shown. */
  readonly apiVersion: string;
  /** Undefined for a kind that has none, such as IAM's. */
  readonly region?: string;
  /**
   * The declared arguments, in the provider's names and shapes, without the region. A block is a list, even of one.
   * References and Secrets have been replaced by their values, and the external name has set what it stands for.
   */
  readonly arguments: JsonObject;
  /** The annotation `crossplane.io/external-name`. */
  readonly externalName?: string;
  /** `metadata.name`, which Crossplane writes in the tag `crossplane-name`. */
  readonly objectName: string;
}

/** How one version of a kind spells an attribute of the provider. */
export interface FieldName {
  /** In `forProvider` and `atProvider`. For a secret, this lacks the suffix `SecretRef`. */
  readonly name: string;
  /** True if the provider's list holds at most one member. */
  readonly isSingleton?: boolean;
  /** True if this version writes that member alone, with no list around it. */
  readonly isMapping?: boolean;
  /** True if manifests take it from a Secret. */
  readonly isSecret?: boolean;
  /** True if `status.atProvider` has it. */
  readonly isOutput?: boolean;
  readonly fields?: FieldNames;
}

/** By the provider's name for each attribute. */
export type FieldNames = Readonly<Record<string, FieldName>>;

export interface ProviderKindFacts {
  /** The first part of an address: `iam.Role`. */
  readonly name: string;
  /** The provider's resource type: `aws_iam_role`. */
  readonly typeName: string;
  /** True if it has the map `tags`. */
  readonly isTaggable: boolean;
  fieldNamesOf(apiVersion: string): FieldNames;
}
