import type { MayIgnoreFields } from "../../shared/ignored-fields.ts";
import type { Tags } from "../../shared/tags.ts";
import type { DataSource } from "../data-source/spec.ts";

export const TABLE = "dynamodb.Table";

export const ATTRIBUTE_TYPES = ["S", "N", "B"] as const;
export const BILLING_MODES = ["PROVISIONED", "PAY_PER_REQUEST"] as const;
export const PROJECTION_TYPES = ["ALL", "KEYS_ONLY", "INCLUDE"] as const;
export const STREAM_VIEW_TYPES = ["KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES"] as const;
export const TABLE_CLASSES = ["STANDARD", "STANDARD_INFREQUENT_ACCESS"] as const;

export type AttributeType = (typeof ATTRIBUTE_TYPES)[number];
export type BillingMode = (typeof BILLING_MODES)[number];
export type StreamViewType = (typeof STREAM_VIEW_TYPES)[number];
export type TableClass = (typeof TABLE_CLASSES)[number];

/** Attribute names, in order. Only a global index may have more than one of each. */
export interface Keys {
  readonly hash: readonly string[];
  readonly range: readonly string[];
}

export interface Projection {
  readonly type: (typeof PROJECTION_TYPES)[number];
  /** Sorted, since AWS keeps them as a set. */
  readonly attributes: readonly string[];
}

/** Of a table or of one global index. */
export interface Throughput {
  readonly readCapacity?: number;
  readonly writeCapacity?: number;
  /** On-demand caps. Null is "no cap". */
  readonly maxRead?: number | null;
  readonly maxWrite?: number | null;
  readonly warmRead?: number;
  readonly warmWrite?: number;
}

export interface Index {
  readonly name: string;
  readonly keys?: Keys;
  readonly projection?: Projection;
}

export interface GlobalIndex extends Index, Throughput {}

/** What one region of a global table has for itself. */
export interface ReplicaSpec {
  readonly region: string;
  readonly key?: string;
  readonly tableClass?: TableClass;
  readonly recovery?: boolean;
  readonly deletionProtection?: boolean;
  readonly tags?: Tags;
}

/** A table in every dialect. Whatever is undefined is not declared, and so not ours. */
export interface TableSpec extends Throughput, MayIgnoreFields {
  readonly name: string;
  readonly region: string;
  readonly attributes: Readonly<Record<string, AttributeType>>;
  readonly keys?: Keys;
  readonly localIndexes: readonly Index[];
  readonly globalIndexes: readonly GlobalIndex[];
  readonly replicas: readonly ReplicaSpec[];
  /** Set if the replicas are strongly consistent. `witness` is a region. */
  readonly strongConsistency?: { readonly witness?: string };
  readonly dataSource?: DataSource;
  readonly billingMode?: BillingMode;
  readonly stream?: { readonly enabled: boolean; readonly viewType?: StreamViewType };
  readonly ttl?: { readonly enabled: boolean; readonly attribute?: string };
  readonly recovery?: { readonly enabled: boolean; readonly days?: number };
  /** Not enabled means the key that AWS owns. */
  readonly encryption?: { readonly enabled: boolean; readonly key?: string };
  readonly tableClass?: TableClass;
  readonly deletionProtection?: boolean;
  readonly tags?: Tags;
}

export function attributesOf(keys: Keys | undefined): string[] {
  return keys ? [...keys.hash, ...keys.range] : [];
}

export function named<T extends Index>(indexes: readonly T[], name: string): T | undefined {
  return indexes.find((index) => index.name === name);
}

export function byName(a: Index, b: Index): number {
  return a.name < b.name ? -1 : 1;
}

export function inRegion<T extends ReplicaSpec>(replicas: readonly T[], region: string): T | undefined {
  return replicas.find((replica) => replica.region === region);
}

export const DEFAULT_RECOVERY_DAYS = 35;
