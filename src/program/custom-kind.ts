import type { Input, Output } from "./output.ts";
import type { Resource, ResourceOptions } from "./resource.ts";

/** A JSON Schema. An object's unlisted properties are refused, unless `additionalProperties` allows them. */
export interface FieldSchema {
  readonly type?: "string" | "number" | "integer" | "boolean" | "array" | "object";
  /** Shown by editors and `kubectl explain`. */
  readonly description?: string;
  readonly [keyword: string]: unknown;
}

export interface FieldDefinition extends FieldSchema {
  /** Whether every manifest must give it. */
  readonly mandatory?: boolean;
  /** Whether a change means a new resource, which needs consent. */
  readonly immutable?: boolean;
  /** Whether reads leave it out, as they do a password. It is sent again when its value changes. */
  readonly writeOnly?: boolean;
  /** What the API has where it is not given. A field that is taken out of a manifest goes back to this, or else is no longer managed. */
  readonly default?: unknown;
}

/** What a read has found. */
export interface Found<Fields, Outputs> {
  /** Its name, or the id that the server chose. */
  readonly id: string;
  /** As the API has them now, in the manifest's own form. */
  readonly fields: Partial<Fields>;
  /** What else is worth knowing. They are stored and shown, so name any secret one in `sensitiveOutputs`. */
  readonly outputs?: Outputs;
  /** With `storesOwner`, what was last given as `owner`. */
  readonly owner?: string | null;
  /** True while the API is still working on it. Nothing is sent meanwhile. */
  readonly busy?: boolean;
}

/**
 * A kind for your own API. Each function makes one call and throws if that fails: evenkeel does the comparing, waiting,
 * retrying and remembering. Each is given a `signal`, which aborts when its two minutes are up.
 */
export interface KindDefinition<Fields, Outputs> {
  /** The API group, a domain such as `flags.example.com`. Its version is `v1beta1`, and its first label begins each address. */
  readonly group: string;
  /** Such as `Flag`. */
  readonly kind: string;
  readonly description?: string;
  /** Those of `spec.forProvider`. */
  readonly fields: { readonly [Name in keyof Fields]-?: FieldDefinition };
  /** The outputs that are never shown or stored, such as a token. Other resources can still refer to them. */
  readonly sensitiveOutputs?: readonly string[];
  /** What a deletion loses, such as `its history`. Deleting one then needs consent. */
  readonly loses?: string;
  /** Whether the API keeps `owner` and gives it back. It proves whose a resource is after a lost reply, and warns other stacks off. */
  readonly storesOwner?: boolean;
  /** A published ceiling on all calls together. Without one they go freely until the API throttles. */
  readonly callsPerSecond?: number;
  /** For how long a read may still not show a write: a duration, or a number of milliseconds. The default is `10s`. */
  readonly showsWithin?: string | number;
  /** Names the server or tenant that calls now go to. If that changes, resources are blocked, and not taken for gone. */
  account?(): string | Promise<string>;
  /** Resolves to undefined only when the API says that there is no such thing. */
  read(request: { readonly id: string; readonly signal: AbortSignal }): Promise<Found<Fields, Outputs> | undefined>;
  /** Give this if the server chooses the ids. It finds what a create with this token made, for when the reply was lost. */
  findCreated?(request: {
    readonly token: string;
    readonly fields: Fields;
    readonly signal: AbortSignal;
  }): Promise<Found<Fields, Outputs> | undefined>;
  /** `name` is the external name, or else the object's. `token` stays the same for as long as an earlier try may have worked. */
  create(request: {
    readonly name: string;
    readonly fields: Fields;
    readonly token: string;
    readonly owner?: string;
    readonly signal?: AbortSignal;
  }): Promise<{ readonly id: string }>;
  /** `changes` has only what differs. `owner` is there when it is to be set, and is null when it is to be taken off. */
  update(request: {
    readonly id: string;
    readonly changes: Partial<Fields>;
    readonly current: Partial<Fields>;
    readonly owner?: string | null;
    readonly signal?: AbortSignal;
  }): Promise<unknown>;
  delete(request: { readonly id: string; readonly signal?: AbortSignal }): Promise<unknown>;
}

/** What `defineKind` returns, whatever its fields. */
export interface CustomKind {
  readonly apiVersion: string;
  readonly kind: string;
}

export type Inputs<T> = T extends object ? Input<{ readonly [Key in keyof T]: Inputs<T[Key]> }> : Input<T>;

/** A custom kind is also its own constructor in programs. */
export interface CustomClass<Fields, Outputs> extends CustomKind {
  new (
    name: string,
    fields: { readonly [Name in keyof Fields]: Inputs<Fields[Name]> },
    options?: ResourceOptions<Fields>,
  ): Resource & { readonly [Name in keyof (Fields & Outputs)]-?: Output<NonNullable<(Fields & Outputs)[Name]>> } & {
    readonly id: Output<string>;
  };
}
