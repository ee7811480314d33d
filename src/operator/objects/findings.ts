import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import type { Report } from "../../manifests/dialect.ts";
import type { Document } from "../../manifests/documents.ts";
import { cached } from "../../model/collections.ts";

export interface Warning {
  readonly path: FieldPath;
  readonly message: string;
}

/** What is wrong with one object, as sentences for its status. */
export class Findings {
  readonly errors: string[] = [];
  readonly warnings: Warning[] = [];
  readonly report: Report = {
    error: (path, message) => this.errors.push(`${formatPath(path)}: ${message.replace(/(?<![.?])$/, ".")}`),
    warn: (path, message) => this.warnings.push({ path, message }),
  };
}

/** A resource keeps its `source`, so those of one version share a function. */
const sources = new Map<string, Document["source"]>();
const sourceOf = (apiVersion: string): Document["source"] => cached(sources, apiVersion, () => () => apiVersion);

/** An object in a cluster has no file and no line. */
export function documentOf<Value extends { readonly apiVersion: string }>(value: Value): Document {
  return {
    value,
    source: sourceOf(value.apiVersion),
    diagnose: (severity, path, message) => ({ severity, file: "", field: formatPath(path), message }),
  };
}
