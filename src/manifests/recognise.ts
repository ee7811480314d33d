import { distance } from "fastest-levenshtein";
import { isObject } from "../model/json.ts";
import { groupOf } from "../model/resource.ts";
import { closestTo } from "../model/suggest.ts";
import type { ConfigDialect, KeyHolder } from "./config-sources.ts";
import type { Dialect } from "./dialect.ts";
import type { ForeignField } from "./foreign-values.ts";
import type { FieldError } from "./schema-errors.ts";

export interface Catalogue {
  readonly dialects: readonly Dialect[];
  readonly configs: readonly ConfigDialect[];
  readonly foreignFields: readonly ForeignField[];
  /** Real kinds that share a group with ours, or have a group so like one of ours that it might pass for a typo. */
  readonly neighbours: readonly { readonly group: RegExp; readonly kinds: readonly string[] }[];
}

type Recognition =
  | { readonly dialect: Dialect }
  | { readonly config: ConfigDialect }
  | { readonly holder: KeyHolder }
  | { readonly foreign: string }
  | { readonly error: FieldError };

function unique(items: readonly string[]): string[] {
  return [...new Set(items)];
}

/** Tells our kinds from other people's, which are skipped, and both from a misspelling of ours, which is an error. */
export function recognise(value: unknown, catalogue: Catalogue): Recognition {
  const fault = (field: string, message: string): Recognition => ({ error: { path: field ? [field] : [], message } });
  if (!isObject(value)) return fault("", "expected a Kubernetes object, with apiVersion, kind, metadata and spec");
  const { apiVersion, kind } = value;
  if (typeof apiVersion !== "string" || typeof kind !== "string") {
    const missing = typeof apiVersion === "string" ? "kind" : "apiVersion";
    const meant = closestTo(
      missing,
      Object.keys(value).filter((key) => key !== missing),
    );
    return meant ? fault(meant, `unknown field. Did you mean "${missing}"?`) : fault(missing, "is required, as text");
  }
  const isIt = (candidate: Dialect | ConfigDialect): boolean =>
    candidate.apiVersion === apiVersion && candidate.kind === kind;
  const dialect = catalogue.dialects.find(isIt);
  if (dialect) return { dialect };
  const config = catalogue.configs.find(isIt);
  if (config) return { config };
  if (apiVersion === "v1" && (kind === "Secret" || kind === "ConfigMap")) return { holder: kind };
  const { neighbours } = catalogue;
  const dialects = [...catalogue.dialects, ...catalogue.configs];

  const group = groupOf(apiVersion);
  if (neighbours.some((other) => other.group.test(group) && other.kinds.includes(kind))) return { foreign: kind };
  const inGroup = dialects.filter((candidate) => groupOf(candidate.apiVersion) === group);
  const versions = inGroup.filter((candidate) => candidate.kind === kind).map((candidate) => candidate.apiVersion);
  if (versions.length > 0) return fault("apiVersion", `is not a version of ${kind}. Use ${versions.join(" or ")}.`);
  if (inGroup.length > 0) {
    const kinds = unique(inGroup.map((candidate) => candidate.kind));
    const meant = closestTo(kind, kinds);
    return fault(
      "kind",
      `unknown kind in ${group}. ${meant ? `Did you mean "${meant}"?` : `evenkeel serves ${kinds.join(", ")}.`}`,
    );
  }

  const likeKind = dialects.filter((candidate) => distance(candidate.kind.toLowerCase(), kind.toLowerCase()) <= 1);
  const nearly = likeKind.filter((candidate) => distance(groupOf(candidate.apiVersion), group.toLowerCase()) <= 3);
  // The same service under a domain that no provider has, such as `dynamodb.upbound.io`, is a slip too.
  const sameService = likeKind.filter(
    ({ apiVersion: ours }) =>
      /upbound|crossplane/.test(group) && ours.split(".")[0] === group.split(".")[0] && !/\.(azure|gcp)\./.test(group),
  );
  const candidates = unique((nearly.length > 0 ? nearly : sameService).map((candidate) => candidate.apiVersion));
  const [meant] = candidates.sort((a, b) => distance(a, apiVersion) - distance(b, apiVersion));
  if (meant) return fault("apiVersion", `unknown API group. Did you mean "${meant}"?`);
  if (!group.includes("evenkeel")) return { foreign: kind };
  const ours = unique(
    dialects.map((candidate) => candidate.apiVersion).filter((version) => version.includes("evenkeel")),
  );
  return fault("apiVersion", `unknown API group. evenkeel's own are ${ours.join(", ")}.`);
}
