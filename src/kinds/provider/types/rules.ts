// What evenkeel must know of a resource type, and cannot learn from the provider's schema.

import type { JsonObject } from "../../../model/json.ts";

/** Where a resource is, for the ids that are ARNs or URLs. */
export interface ArnScope {
  readonly partition: string;
  readonly account: string;
  readonly region: string;
}

export interface ObjectNames {
  /** The annotation `crossplane.io/external-name`. */
  readonly externalName?: string;
  readonly objectName: string;
}

/** A read that gives the id of the one resource that some arguments can stand for. */
export interface Lookup {
  /** `version` is for the query protocols, and `target` for the JSON ones. */
  readonly api: { readonly service: string; readonly serviceId: string } & (
    | { readonly version: string }
    | { readonly target: string }
  );
  readonly action: string;
  readonly input: JsonObject;
  idIn(page: JsonObject): string | undefined;
}

/** Arguments and states are in the provider's names and shapes. */
export interface TypeRules {
  /** Why evenkeel does not serve the type, if it does not. */
  readonly refusal?: string;
  /** The argument that the external name sets, and that manifests therefore lack. */
  readonly nameArgument?: string;
  /** The declared arguments, with those that the external name gives, and with the defaults that Crossplane adds. */
  completeArguments(declared: JsonObject, names: ObjectNames): JsonObject;
  /** The values that decide which resource the arguments stand for, as text. Undefined if only AWS's id does. */
  keyOf(declared: JsonObject): string | undefined;
  /** True if an update can change that key. */
  readonly isRenamable?: boolean;
  /** What a read needs besides the arguments, usually the `id`. Undefined if the manifest does not tell. */
  locate(declared: JsonObject, externalName: string | undefined, scope: ArnScope): JsonObject | undefined;
  /** For where `locate` gives nothing. */
  lookupOf?(declared: JsonObject): Lookup | undefined;
  /** True if the provider must not read even a stored one until that lookup has found it. */
  readonly looksUpFirst?: boolean;
  /** As `locate`, for a resource that a search has found, by its ARN or its EC2 id. Each is tried until a read confirms one. */
  locateFound(arn: string): readonly JsonObject[];
  /** For a type that can also be read by its name: the attribute that then holds its true id. */
  readonly idAttribute?: string;
  /** As Crossplane would write it. */
  externalNameOf(state: JsonObject): string;
  /** The attribute that tells a resource from an earlier one of the same name. */
  readonly fingerprint?: string;

  /** The IAM action of its create's first write. */
  readonly createAction?: string;
  /** True if its create replaces what is there, instead of failing. */
  readonly overwrites?: boolean;
  /** For a setting that every parent has: whether it is as AWS leaves it, or as a delete does. That counts as absent. */
  isDefault?(state: JsonObject): boolean;
  /** The arguments that finish a create which has made only its first write, where no declared field would. */
  finishCreate?(state: JsonObject): JsonObject;
  /** True if deleting it loses nothing that applying its manifest again would not bring back. */
  readonly losesNothing?: boolean;
  /** Whether a replacement with these arguments can be created while the old one exists, and so is created first. */
  canCoexist?(old: JsonObject, declared: JsonObject): boolean;

  /** The sets, maps and lists of blocks that are one value, so that an undeclared member is removed. Each is a path such as `alias.records`. */
  readonly wholeValues?: readonly string[];
  /** The lists of blocks that the provider leaves alone when they are empty, and empties when given one empty block. */
  readonly emptiedByBlock?: readonly string[];
  /** The declared arguments, with the live value wherever a difference from it means nothing. */
  ignoreDifferences?(declared: JsonObject, state: JsonObject): JsonObject;
  /** The keys of its connection Secret that Crossplane adds to the sensitive attributes. */
  readonly connectionDetails?: Readonly<Record<string, (state: JsonObject) => string | undefined>>;
  /** The arguments that name a file on the machine that runs the provider. */
  readonly fileArguments?: readonly string[];
}
