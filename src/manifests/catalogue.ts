import type { Address } from "../model/address.ts";
import type { ConfigDialect } from "./config-sources.ts";
import type { Dialect } from "./dialect.ts";

/** What is known of a kind before its definition is loaded. */
export interface KindNames {
  /** The first part of an address: `dynamodb.Table`. */
  readonly name: string;
  /** The `kind` of its manifests. A kind that has two, as Table has with DynamoTable, is listed twice. */
  readonly kind: string;
  readonly apiVersions: readonly string[];
}

/** The kinds that are skipped unless they are asked for, and what asks for them. */
export interface OptIn {
  /** All of them, whether or not they are asked for. */
  readonly kinds: readonly KindNames[];
  /** As `--serve` takes them. */
  readonly patterns: readonly string[];
  /** The addresses in the state. */
  readonly stored: ReadonlySet<Address>;
  /** That of the namespaced objects that name none. */
  readonly namespace?: string;
}

/** The kinds that manifests are read against. */
export interface Catalogue {
  /** Every kind that evenkeel serves unasked, loaded or not. */
  readonly index: readonly KindNames[];
  /** Those of the kinds that have been loaded. */
  readonly dialects: readonly Dialect[];
  /** Without it, every kind that has been loaded is served. */
  readonly optIn?: OptIn;
  readonly configs: readonly ConfigDialect[];
  /** Real kinds that evenkeel does not serve, and that would otherwise be reported as a misspelling of one that it does. */
  readonly unservedKinds: readonly { readonly group: RegExp; readonly kinds: readonly string[] }[];
}
