import type { Address } from "./address.ts";
import type { ConnectionDetail } from "./connection-details.ts";
import type { JsonObject } from "./json.ts";
import type { Links } from "./links.ts";
import type { SensitiveInputs } from "./sensitive.ts";
import type { Problem } from "./step.ts";
import type { Input, ValueSource } from "./values.ts";

/** A Kubernetes object as its author wrote it. */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec: JsonObject;
}

/** What evenkeel may do. It is kept in the store, so it holds after the manifest is gone. */
export interface Policies {
  readonly create: boolean;
  readonly update: boolean;
  /** False when the resource is to outlive its manifest. */
  readonly delete: boolean;
  /** Why, where a field of the kind's own says so. */
  readonly keptBecause?: string;
  readonly observeOnly: boolean;
  readonly paused: boolean;
  readonly protect: boolean;
}

export function isDeletable({ policies }: { readonly policies: Policies }): boolean {
  return policies.delete && !policies.protect && !policies.paused;
}

/** How often the user wants a resource retried and checked. Durations are in milliseconds. */
export interface RetryPolicy {
  readonly retryAfter?: number | "never";
  /** The least delay after a first failure, which doubles with each further one. */
  readonly baseDelay?: number;
  readonly maxDelay?: number;
  readonly pollInterval?: number;
  /** Each new value asks for an immediate retry. */
  readonly requestedAt?: string;
}

/** A field that is to take its value from an object of a kind that is not served. */
export interface Reference {
  /** The field as plans name it. */
  readonly field: string;
  /** For messages: `kms.Key/main`, or a selector. */
  readonly target: string;
  /** The target's kind: `kms.Key`. */
  readonly kind?: string;
}

/** One validated declaration, in its kind's single model whatever the dialect. */
export interface Resource<Spec = unknown> {
  readonly address: Address;
  readonly kind: string;
  readonly manifest: Manifest;
  /** `file:line`. Finding the line costs a second parse, so it is done only when asked. */
  source(): string;
  /** What is enforced. Plain JSON, since the store keeps it. */
  readonly spec: Spec;
  /** What creation uses: `spec` with its gaps filled from `initProvider`. */
  readonly initial: Spec;
  readonly unresolved: readonly Reference[];
  /** What it takes from other resources. The spec has a placeholder, or a gap, for each that has no value. */
  readonly inputs: readonly Input[];
  /** What it takes from Secrets, and from sensitive outputs. The spec has a placeholder for each. */
  readonly sensitive?: SensitiveInputs<Spec>;
  /** The same declaration with other values for its inputs. */
  bind?(values: ValueSource): Resource<Spec>;
  /** Why it must not be acted on, as when the values that it was offered make it invalid. The spec then has none of them. */
  readonly fault?: Problem;
  readonly links: Links;
  /** What it refers to, and what `evenkeel.dev/depends-on` names. */
  readonly dependsOn: readonly Address[];
  readonly providerConfig: string;
  readonly policies: Policies;
  readonly retryPolicy: RetryPolicy;
  /** True if another controller usually manages it, so that a plan says more of its replacement than of its adoption. */
  readonly isUsuallyForeign?: boolean;
  /** True if its name may have been generated, and is then found by `Kind.listObjectNames`. */
  readonly isFoundByListing?: boolean;
  /** Why its name may be that of another declaration's resource. This stack's owner tag is then no proof by itself. */
  readonly nameDoubt?: Problem;
  /** Whether an existing resource may be adopted. */
  readonly adopt: boolean;
  /** The digest of the one loss of data that the author has agreed to. */
  readonly approve?: string;
  /** The lists and maps that hold only what is declared. */
  readonly exclusivePaths?: readonly string[];
  /** The keys of its connection Secret, where the author has chosen them and a Secret is written. */
  readonly connectionDetails?: readonly ConnectionDetail[];
}

export function unknownInputs(resource: Resource | undefined): Input[] {
  return resource?.inputs.filter(({ value }) => value === undefined) ?? [];
}

export const missingSecrets = (resource: Resource | undefined): readonly string[] => resource?.sensitive?.missing ?? [];

export const groupOf = (apiVersion: string): string => apiVersion.replace(/\/.*/, "");
