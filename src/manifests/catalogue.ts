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

/** The kinds that manifests are read against. */
export interface Catalogue {
  /** Every kind that evenkeel serves, loaded or not. */
  readonly index: readonly KindNames[];
  /** Those of the kinds that have been loaded. */
  readonly dialects: readonly Dialect[];
  readonly configs: readonly ConfigDialect[];
  /** Real kinds that evenkeel does not serve, and that would otherwise be reported as a misspelling of one that it does. */
  readonly unservedKinds: readonly { readonly group: RegExp; readonly kinds: readonly string[] }[];
}
