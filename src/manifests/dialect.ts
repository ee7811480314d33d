import type * as z from "zod";
import type { OutputShape } from "../model/outputs.ts";
import type { Resource, RetryPolicy } from "../model/resource.ts";
import type { ConfigSources, Provider, ProviderConfig } from "./config-sources.ts";
import type { FieldPath } from "./diagnostic.ts";
import type { Referring } from "./references.ts";

/** Takes paths below `forProvider`, and finds the file and line. */
export interface Report {
  error(path: FieldPath, message: string): void;
  warn(path: FieldPath, message: string): void;
}

/** The fields that stand beside `forProvider` differ by the provider that defined the kind. */
export type Family = "upjet" | "upjet-namespaced" | "contrib" | "contrib-early" | "evenkeel";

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
  /** Whether the policies allow creation, and so whether the declaration must be complete. */
  readonly mayCreate: boolean;
  readonly mayDelete: boolean;
  readonly report: Report;
  /** For a fault in the name, whether it came from the annotation or from `metadata.name`. */
  reportName(message: string): void;
  /**
   * The resource that a field's reference or selector leads to, which becomes a dependency. Undefined when the field has
   * its own value. "invalid" means that an error has been reported, here or in that resource.
   */
  follow(field: string, kind: string, referring: Referring): Resource | "invalid" | undefined;
  /**
   * The field's own value, or else the id that AWS chose for the resource that its reference or selector leads to, which
   * may be a stand-in. `paths` says, for each kind that it may lead to, where in `atProvider` that id is.
   */
  idOf(field: string, paths: Readonly<Record<string, string>>, referring: Referring): string | undefined;
}

export type Translation<Spec> = Pick<Resource<Spec>, "spec" | "initial" | "unresolved" | "links"> & {
  /** Set where a field of the kind's own says that the resource is to outlive its manifest: `skipDestroy is set`. */
  readonly keptBecause?: string;
  /** From a field of the kind's own that means the same as the annotation. */
  readonly retryAfter?: RetryPolicy["retryAfter"];
};

/** One spelling of a kind. All the dialects of a kind translate to one model. */
export interface Dialect<Spec = unknown, Parameters = unknown> {
  /** The kind that it translates to: `dynamodb.Table`. */
  readonly target: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly family: Family;
  /** By default, AWS. */
  readonly provider?: Provider;
  /** Where it brings its own. */
  readonly description?: string;
  /** The schema of `forProvider`. */
  readonly parameters: z.ZodType<Parameters>;
  /** The schema of `initProvider`, where there is one. */
  readonly initialParameters?: z.ZodType;
  /** The fields whose value is taken from the external name when they are not given. */
  readonly defaultToExternalName?: readonly string[];
  /** What other resources can refer to, as far as the manifest tells. */
  outputs?(
    declared: Pick<Declaration<unknown>, "forProvider" | "config"> & { readonly mayUpdate: boolean },
  ): OutputShape;
  /** Undefined only after an error has been reported. */
  translate(declaration: Declaration<Parameters>): Translation<Spec> | undefined;
}
