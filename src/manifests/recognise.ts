import { distance } from "fastest-levenshtein";
import { cached } from "../model/collections.ts";
import { isObject } from "../model/json.ts";
import { groupOf } from "../model/resource.ts";
import { closestTo } from "../model/suggest.ts";
import type { Catalogue, KindNames } from "./catalogue.ts";
import type { ConfigDialect, KeyHolder } from "./config-sources.ts";
import type { Dialect } from "./dialect.ts";
import { candidateOf, isInGroup, isNamedBy, isOptedIn } from "./opt-in.ts";
import type { FieldError } from "./schema-errors.ts";

type Recognition =
  | { readonly dialect: Dialect }
  | { readonly config: ConfigDialect }
  | { readonly holder: KeyHolder }
  | { readonly foreign: string }
  | { readonly error: FieldError };

function unique(items: readonly string[]): string[] {
  return [...new Set(items)];
}

function errorIn(field: string, message: string): Recognition {
  return { error: { path: field ? [field] : [], message } };
}

/** For an apiVersion and kind that are not served: an error if they look like a misspelling of what is. */
function recogniseUnserved(apiVersion: string, kind: string, catalogue: Catalogue): Recognition {
  const group = groupOf(apiVersion);
  if (catalogue.unservedKinds.some((other) => other.group.test(group) && other.kinds.includes(kind)))
    return { foreign: kind };
  const served: Omit<KindNames, "name">[] = [
    ...catalogue.index,
    ...catalogue.configs.map((config) => ({ kind: config.kind, apiVersions: [config.apiVersion] })),
  ];
  const versionsOf = (kinds: typeof served): string[] => unique(kinds.flatMap(({ apiVersions }) => apiVersions));
  const prefix = `${group}/`;
  const hasGroup = (version: string): boolean => version.startsWith(prefix);

  const inGroup = served.filter(({ apiVersions }) => apiVersions.some(hasGroup));
  const versions = versionsOf(inGroup.filter((candidate) => candidate.kind === kind)).filter(hasGroup);
  if (versions.length > 0) return errorIn("apiVersion", `is not a version of ${kind}. Use ${versions.join(" or ")}.`);
  if (inGroup.length > 0) {
    const kinds = unique(inGroup.map((candidate) => candidate.kind));
    const meant = closestTo(kind, kinds);
    return errorIn(
      "kind",
      `unknown kind in ${group}. ${meant ? `Did you mean "${meant}"?` : `evenkeel serves ${kinds.join(", ")}.`}`,
    );
  }

  const isSimilar = (other: string): boolean =>
    Math.abs(other.length - kind.length) <= 1 && distance(other.toLowerCase(), kind.toLowerCase()) <= 1;
  const ofSimilarKinds = versionsOf(served.filter((candidate) => isSimilar(candidate.kind)));
  const nearly = ofSimilarKinds.filter((ours) => distance(groupOf(ours), group.toLowerCase()) <= 3);
  // The same service under a domain that no provider has, such as `dynamodb.upbound.io`, is a misspelling too.
  const sameService = ofSimilarKinds.filter(
    (ours) =>
      /upbound|crossplane/.test(group) && ours.split(".")[0] === group.split(".")[0] && !/\.(azure|gcp)\./.test(group),
  );
  const candidates = nearly.length > 0 ? nearly : sameService;
  const [meant] = candidates.sort((a, b) => distance(a, apiVersion) - distance(b, apiVersion));
  if (meant) return errorIn("apiVersion", `unknown API group. Did you mean "${meant}"?`);
  if (!group.includes("evenkeel")) return { foreign: kind };
  const ours = versionsOf(served).filter((version) => version.includes("evenkeel"));
  return errorIn("apiVersion", `unknown API group. evenkeel's own are ${ours.join(", ")}.`);
}

/** For a kind that is asked for and has no such version, or a group that is asked for and has no such kind. */
function recogniseAskedFor(apiVersion: string, kind: string, catalogue: Catalogue): Recognition {
  const inGroup = catalogue.optIn?.kinds.filter((names) => isInGroup(names, groupOf(apiVersion))) ?? [];
  if (inGroup.length === 0) return recogniseUnasked(apiVersion, kind, catalogue);
  return recogniseUnserved(apiVersion, kind, {
    ...catalogue,
    index: [...catalogue.index, ...inGroup],
    unservedKinds: [],
  });
}

/** A group that does not exist is an error if a kind that is asked for has one nearly like it. */
function recogniseUnasked(apiVersion: string, kind: string, catalogue: Catalogue): Recognition {
  const [{ kinds = [], patterns = [] } = {}, group] = [catalogue.optIn, groupOf(apiVersion)];
  const isMeant = (name: string, other: string): boolean =>
    distance(other, group) <= 2 && isNamedBy(patterns, { name, group: other });
  const meant = kinds
    .filter((names) => names.kind === kind)
    .flatMap(({ name, apiVersions }) => apiVersions.map(groupOf).filter((other) => isMeant(name, other)));
  return meant[0] !== undefined && !kinds.some((names) => isInGroup(names, group))
    ? errorIn("apiVersion", `unknown API group. Did you mean "${closestTo(group, meant) ?? meant[0]}"?`)
    : recogniseUnserved(apiVersion, kind, catalogue);
}

/** `isAsked` is undefined for an object that needs no opt-in, or that none could turn on. */
function recogniseKind(
  apiVersion: string,
  kind: string,
  catalogue: Catalogue,
  isAsked: boolean | undefined,
): Recognition {
  const isIt = (candidate: Dialect | ConfigDialect): boolean =>
    candidate.apiVersion === apiVersion && candidate.kind === kind;
  const dialect = catalogue.dialects.find(isIt);
  const isSkipped = isAsked === false && !catalogue.index.some(({ name }) => name === dialect?.target);
  if (dialect && !isSkipped) return { dialect };
  const config = catalogue.configs.find(isIt);
  if (config) return { config };
  if (apiVersion === "v1" && (kind === "Secret" || kind === "ConfigMap")) return { holder: kind };
  // Skipping it would have its resource pruned.
  if (catalogue.index.some((entry) => entry.kind === kind && entry.apiVersions.includes(apiVersion)))
    throw new Error(`The definition of ${kind} in ${apiVersion} has not been loaded`);
  return (isAsked ? recogniseAskedFor : recogniseUnasked)(apiVersion, kind, catalogue);
}

/**
 * Tells our kinds from other people's, which are skipped, and both from a misspelling of ours, which is an error.
 * The index may hold thousands of kinds, so it is searched once for each apiVersion and kind.
 */
export function recogniserOf(catalogue: Catalogue): (value: unknown) => Recognition {
  const seen = new Map<string, Recognition>();
  return (value) => {
    if (!isObject(value)) return errorIn("", "expected a Kubernetes object, with apiVersion, kind, metadata and spec");
    const { apiVersion, kind } = value;
    if (typeof apiVersion === "string" && typeof kind === "string") {
      const { optIn } = catalogue;
      const candidate = optIn && candidateOf(value, optIn.namespace);
      const isAsked = candidate && isOptedIn(optIn, candidate);
      const key = JSON.stringify([apiVersion, kind, isAsked]);
      return cached(seen, key, () => recogniseKind(apiVersion, kind, catalogue, isAsked));
    }
    const missing = typeof apiVersion === "string" ? "kind" : "apiVersion";
    const meant = closestTo(
      missing,
      Object.keys(value).filter((key) => key !== missing),
    );
    return meant
      ? errorIn(meant, `unknown field. Did you mean "${missing}"?`)
      : errorIn(missing, "is required, as text");
  };
}
