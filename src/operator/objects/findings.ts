import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import type { Report } from "../../manifests/dialect.ts";
import type { Document } from "../../manifests/documents.ts";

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

/** An object in a cluster has no file and no line. */
export function documentOf<Value extends { readonly apiVersion: string }>(value: Value): Document {
  return {
    value,
    source: () => value.apiVersion,
    diagnose: (severity, path, message) => ({ severity, file: "", field: formatPath(path), message }),
  };
}
