import type * as z from "zod";
import type { Json } from "../model/json.ts";
import type { OutputShape } from "../model/outputs.ts";
import type { Resource, RetryPolicy } from "../model/resource.ts";
import type { Route } from "../model/sensitive.ts";
import type { ConfigSources, Provider, ProviderConfig } from "./config-sources.ts";
import type { FieldPath, Report } from "./diagnostic.ts";

export type { Report };

/** The fields that stand beside `forProvider` differ by the provider that defined the kind. */
export type Family = "upjet" | "upjet-namespaced" | "contrib" | "contrib-early" | "evenkeel";

/** A kind that a field's `Ref` or `Selector` can lead to. */
export interface ReferenceTarget {
  /** As in an address: `dynamodb.Table`. */
  readonly kind: string;
  /** Where the value is in the target's `status.atProvider`. Without it, the value comes from the target's manifest. */
  readonly output?: string;
  /** True if evenkeel may skip objects of this kind. The value then comes from the status that is in the files. */
  readonly skipped?: boolean;
  /** For a generated kind, whose field gets its value before `translate`: the names of the two fields beside it. */
  readonly via?: { readonly ref: string; readonly selector: string; readonly isList: boolean };
  /** Text that goes before the value. */
  readonly prefix?: string;
}

/** By the path of the field below `forProvider`, with no list positions: `replica.kmsKeyArn`. */
export type References = Readonly<Record<string, readonly ReferenceTarget[]>>;

/**
 * Where a kind reports a field that may hold a sensitive value, so that the engine can conceal it there. Each is a list of
 * paths such as `replica[].tags`, and `""` is the root. In changes and outputs, the default is the field's own name.
 */
export interface SecretField {
  readonly changes?: readonly string[];
  readonly outputs?: readonly string[];
  readonly privateState?: readonly string[];
}

/** By the name of a field of `forProvider`. No other field takes a secret. */
export type SecretFields = Readonly<Record<string, SecretField>>;

/** What a `SecretRef` field names: one key, or else the whole Secret, as a map. */
export interface SecretRef {
  readonly name: string;
  /** It counts only for a cluster-scoped object. */
  readonly namespace?: string;
  readonly key?: string;
  /** A sentence for the message that it is missing. */
  readonly ifMissing?: string;
}

/** Where a `SecretRef` is, and where changes have its value. */
export interface SecretPlace {
  readonly path: FieldPath;
  readonly route: Route;
}

/** What a dialect's `translate` is given: one object that has passed its schema. */
export interface Declaration<Parameters> {
  readonly forProvider: Parameters;
  readonly initProvider: Partial<Parameters> | undefined;
  /** `forProvider`, with its gaps filled from `initProvider`. */
  readonly merged: Parameters;
  /** The annotation `crossplane.io/external-name`. */
  readonly externalName: string | undefined;
  readonly objectName: string;
  readonly namespace: string | undefined;
  readonly address: string;
  /** The one that it names, if that is in the files. */
  readonly config: ProviderConfig | undefined;
  readonly configSources: ConfigSources;
  readonly family: Family;
  /** Whether the object is an operator's, so that its author may not read the files where evenkeel runs. */
  readonly inCluster: boolean;
  /** Whether the policies allow creation, and so whether the declaration must be complete. */
  readonly mayCreate: boolean;
  readonly mayDelete: boolean;
  readonly report: Report;
  /** For an error in the name, whether it came from the annotation or from `metadata.name`. */
  reportName(message: string): void;
  /**
   * The resource that a field's reference or selector leads to, which becomes a dependency. Undefined when the field has
   * its own value. "invalid" means that an error has been reported, here or in that resource.
   */
  follow(field: string): Resource | "invalid" | undefined;
  /**
   * The field's own value, or else the id that AWS chose for the resource that its reference or selector leads to. That is
   * a placeholder until the resource exists.
   */
  idOf(field: string): string | undefined;
  /** A placeholder, and in a second translation the value, which the resource holds aside. The path is below `forProvider`. */
  secret(ref: SecretRef, place: SecretPlace): Json;
}

export type Translation<Spec> = Pick<Resource<Spec>, "spec" | "initial" | "unresolved" | "links"> & {
  /** Set where a field of the kind's own says that the resource is to outlive its manifest: `skipDestroy is set`. */
  readonly keptBecause?: string;
  /** From a field of the kind's own that means the same as the annotation. */
  readonly retryAfter?: RetryPolicy["retryAfter"];
};

/** One apiVersion of a kind. All the dialects of a kind translate to the same spec. */
export interface Dialect<Spec = unknown, Parameters = unknown> {
  /** The kind that it translates to: `dynamodb.Table`. */
  readonly target: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly family: Family;
  /** By default, AWS. */
  readonly provider?: Provider;
  /** The schema of `forProvider`. */
  readonly parameters: z.ZodType<Parameters>;
  /** The schema of `initProvider`, where there is one. */
  readonly initialParameters?: z.ZodType;
  /** The names that its own provider has in `status.atProvider`, each with the kind's name for that output. */
  readonly outputAliases?: Readonly<Record<string, string>>;
  /** Undefined only after an error has been reported. */
  translate(declaration: Declaration<Parameters>): Translation<Spec> | undefined;

  // The catalogue fills in the rest from the kind's definition.

  readonly description?: string;
  readonly plural?: string;
  readonly refusal?: string;
  readonly references?: References;
  readonly nestedReferences?: References;
  readonly defaultToExternalName?: readonly string[];
  readonly secretFields?: SecretFields;
  readonly readsSecrets?: boolean;
  readonly connectionDetails?: Readonly<Record<string, string>>;
  exclusivePaths?(spec: Spec): readonly string[] | undefined;
  /** What other resources can refer to, as far as the manifest tells. */
  outputs?(declared: DeclaredFields): OutputShape;
}

export type DeclaredFields = Pick<Declaration<unknown>, "forProvider" | "config"> & { readonly mayUpdate: boolean };
