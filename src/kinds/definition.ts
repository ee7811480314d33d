// Everything that evenkeel knows about a kind is in one `Definition`. `organizations/unit/definition.ts` is a small one.

import type { Accounts } from "../aws/accounts.ts";
import type { DeclaredFields, Dialect, References, SecretFields } from "../manifests/dialect.ts";
import type { SchemaNode } from "../manifests/json-schema.ts";
import type { JsonObject } from "../model/json.ts";
import type { Kind, Permissions } from "../model/kind.ts";
import type { OutputShape } from "../model/outputs.ts";
import type { ProviderPool } from "./provider/process/pool.ts";
import type { ProviderKindFacts } from "./provider/spec.ts";
import type { ImportSource } from "./shared/import/context.ts";
import type { WorkspaceHost } from "./workspace/host.ts";

/** The JSON Schema of each member of `status.atProvider`, with its description. */
export type Outputs = Record<string, SchemaNode>;

/** By service, as `--rate-limit` names it: `{ dynamodb: ["CreateTable"] }`. */
export type Calls = Readonly<Record<string, readonly string[]>>;

/**
 * By action, the member that every successful reply holds, or null if the action has no result. The SDK would take a reply
 * without that member for "no such resource", so `src/aws/replies.ts` refuses it. Where services differ on an action, write
 * the whole X-Amz-Target: `AWSOrganizationsV20161128.ListTagsForResource`.
 */
export type Replies = Readonly<Record<string, string | null>>;

/** The test suites that run a kind. `summary.ts` says what each is. */
export type TestSuite =
  "conformance" | "simulation" | "dynalite" | "moto" | "moto-life-cycle" | "moto-kills" | "opentofu" | "aws";

/** What `evenkeel import WHAT` runs. */
export interface Importer {
  /** WHAT itself, such as `tables`. With a pattern, the words by which help refers to all that match. */
  readonly argument: string;
  readonly pattern?: RegExp;
  readonly takesListInput?: boolean;
  load(what: string, listInput: JsonObject | undefined): Promise<ImportSource>;
}

/** What a process gives to the kinds that it runs. */
export interface KindOptions {
  /** The folder for copies of Cloud Control's schemas. Without one they are kept in memory only. */
  readonly schemaCache?: string;
  readonly workspaces?: WorkspaceHost;
  /** The processes of terraform-provider-aws. */
  readonly providers?: ProviderPool;
  /** What a plan notes and an apply reports, where there are no `providers`. */
  readonly whyNoProviders?: string;
}

export interface Definition<Spec = unknown> {
  /** The first part of an address: `dynamodb.Table`. */
  readonly name: string;
  /** For editors, `kubectl explain` and the docs. Each field's description is in its schema. */
  readonly description?: string;
  /** For a name whose plural is irregular. */
  readonly plural?: string;
  readonly backEnd: "native" | "Cloud Control" | "OpenTofu" | "Terraform provider" | "plugin";
  /** For a kind that terraform-provider-aws implements: `aws_iam_role`. */
  readonly terraformType?: string;
  /** For such a kind: what is needed to ask the provider about it outside a run. */
  readonly providerFacts?: ProviderKindFacts;
  /** Why evenkeel cannot serve the kind, if it cannot. An object of it is then an error. */
  readonly refusal?: string;
  readonly testedBy: readonly TestSuite[];
  /** One for each apiVersion, with its scope and its schema. The one in evenkeel's own group comes first. */
  readonly dialects: readonly Dialect<Spec>[];
  /** The fields that have a `Ref` and a `Selector` beside them, and what those can lead to. */
  readonly references?: References;
  /** For a kind with free-form fields: references to skipped kinds that hold at any depth, by field name. */
  readonly nestedReferences?: References;
  /** The fields whose value is taken from the external name when they are not given. */
  readonly defaultToExternalName?: readonly string[];
  /** The fields that take `${secret:…}` and sensitive outputs. None may be part of a name, a step's id or a link. */
  readonly secretFields?: SecretFields;
  /** True if `translate` turns each secret's placeholder into a reference, and the implementation reads the Secret itself. */
  readonly readsSecrets?: boolean;
  /** `sameAs` gives the outputs that have the names and shapes of fields. If this is left out, any output is accepted. */
  outputs?(sameAs: (...fields: string[]) => Outputs): Outputs;
  /** Where the manifest says more about some outputs than `outputs` does. */
  outputShapesOf?(declared: DeclaredFields): Readonly<Record<string, OutputShape>> | undefined;
  /** The keys of its connection Secret, with their descriptions, besides the outputs `id` and `arn`. */
  readonly connectionDetails?: Readonly<Record<string, string>>;
  /**
   * The lists and maps that `evenkeel.dev/exclusive` can name. Without this, there are none. It returns undefined if they
   * depend on what `prepare` loads, and the implementation's `plan` then checks the paths.
   */
  exclusivePaths?(spec: Spec): readonly string[] | undefined;
  /** For `iam-policy`. If they depend on what `prepare` loads, the implementation has `permissionsOf` instead. */
  permissions?(spec: Spec, exclusivePaths?: readonly string[]): Permissions;
  readonly calls: Calls;
  readonly replies?: Replies;
  readonly importer?: Importer;
  implementation(accounts: Accounts, options: KindOptions): Kind<Spec>;
}
