import type { Catalogue } from "../../manifests/catalogue.ts";
import type { ConfigDialect } from "../../manifests/config-sources.ts";
import type { Dialect } from "../../manifests/dialect.ts";
import { isNamespaced } from "../../manifests/envelope.ts";
import { isNativeOnly, isUpjetGroup, matchesKind } from "../../manifests/opt-in.ts";
import { describeUnservable, servableGroupsOf } from "../../manifests/served-groups.ts";
import { cached } from "../../model/collections.ts";
import { groupOf } from "../../model/resource.ts";
import { closestTo } from "../../model/suggest.ts";
import { UserError } from "../../model/user-error.ts";

/** What one CustomResourceDefinition stands for. */
export interface ApiKind<Spelling extends Dialect | ConfigDialect = Dialect | ConfigDialect> {
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** The version that is stored and watched. */
  readonly version: string;
  /** One for each version, the stored one first. */
  readonly dialects: readonly Spelling[];
}

export interface Served {
  readonly managed: readonly ApiKind<Dialect>[];
  /** The ProviderConfigs that those can name. Their CRDs may be Crossplane's, or missing. */
  readonly configs: readonly ApiKind<ConfigDialect>[];
  /** All that evenkeel defines: `managed`, and the configs that are asked for. */
  readonly defined: readonly ApiKind[];
  /** Those of `managed` that need terraform-provider-aws. */
  readonly providerBacked: readonly ApiKind<Dialect>[];
  /** For each of Crossplane's kinds, a pattern of `--serve` that names it. */
  readonly asked: ReadonlyMap<ApiKind, string>;
}

/** Every CRD that `evenkeel crds` prints has this label, with the value `evenkeel`. */
export const DEFINED_BY = "app.kubernetes.io/managed-by";

export const groupsOf = (spellings: readonly { readonly apiVersion: string }[]): string[] => [
  ...new Set(spellings.map(({ apiVersion }) => groupOf(apiVersion))),
];

export const crdNameOf = ({ plural, group }: ApiKind): string => `${plural}.${group}`;

export function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  return /(s|x|ch|sh)$/.test(name) ? `${name}es` : `${name.replace(/([^aeiou])y$/, "$1ie")}s`;
}

function apiKindsOf<Spelling extends Dialect | ConfigDialect>(all: readonly Spelling[]): ApiKind<Spelling>[] {
  const byKind = new Map<string, Spelling[]>();
  for (const dialect of all) cached(byKind, `${dialect.kind}.${groupOf(dialect.apiVersion)}`, () => []).push(dialect);
  return [...byKind.values()].flatMap((versions) => {
    const dialects = versions.toSorted((a, b) => b.apiVersion.localeCompare(a.apiVersion));
    return dialects.slice(0, 1).map((dialect) => {
      const [group, { kind, apiVersion }] = [groupOf(dialect.apiVersion), dialect];
      const plural = ("plural" in dialect && dialect.plural) || pluralOf(kind);
      const namespaced = "family" in dialect ? isNamespaced(dialect.family) : dialect.namespaced;
      return { group, kind, plural, namespaced, version: apiVersion.slice(group.length + 1), dialects };
    });
  });
}

/** As in an address: `iam.Role`. A ProviderConfig has none. */
export const targetOf = ({ dialects: [dialect] }: ApiKind): string =>
  dialect && "target" in dialect ? dialect.target : "";

const refusalOf = ({ dialects: [dialect] }: ApiKind): string | undefined =>
  dialect && "target" in dialect ? dialect.refusal : undefined;

/** `refused` has the kinds that the pattern does name. */
function unservable(
  pattern: string,
  refused: readonly ApiKind[],
  all: readonly ApiKind[],
  catalogue: Catalogue,
): UserError {
  const [first] = refused;
  if (first) return new UserError(`evenkeel cannot serve ${crdNameOf(first)}: ${refusalOf(first)}.`);
  const ungrouped = all.filter((api) => targetOf(api) === pattern && isUpjetGroup(api.group)).map(crdNameOf);
  if (ungrouped.length > 0) return new UserError(`Name ${pattern} with its group: ${ungrouped.join(" or ")}.`);
  const groups = servableGroupsOf(catalogue);
  const siblings = all.filter(({ group }) => pattern.slice(pattern.indexOf(".") + 1) === group && isUpjetGroup(group));
  if (siblings.length === 0) return new UserError(describeUnservable(pattern, groups));
  const meant = closestTo(pattern.toLowerCase(), siblings.map(crdNameOf));
  return new UserError(`evenkeel cannot serve "${pattern}". Did you mean "${meant ?? siblings[0]?.group}"?`);
}

/** evenkeel's own groups, and those of Crossplane's kinds that are asked for. The catalogue must have loaded them. */
export function servedOf(catalogue: Catalogue, asked: readonly string[] = []): Served {
  const [allManaged, allConfigs] = [apiKindsOf(catalogue.dialects), apiKindsOf(catalogue.configs)];
  const all = [...allManaged, ...allConfigs];
  const unasked = new Set(catalogue.index.map(({ name }) => name));
  const needsProvider = (api: ApiKind): boolean => targetOf(api) !== "" && !unasked.has(targetOf(api));
  const own = new Set([
    ...groupsOf(catalogue.dialects.filter(({ family }) => family === "evenkeel")),
    ...groupsOf(catalogue.configs).filter((group) => group.endsWith(".evenkeel.dev")),
  ]);
  const chosen = new Map<ApiKind, string>();
  for (const pattern of asked) {
    const named = all.filter((api) => matchesKind(pattern, api) && !(isNativeOnly(pattern) && needsProvider(api)));
    const usable = named.filter((api) => refusalOf(api) === undefined);
    if (usable.length === 0) throw unservable(pattern, named, all, catalogue);
    for (const api of usable) if (!own.has(api.group)) chosen.set(api, pattern);
  }
  const isChosen = (api: ApiKind): boolean => own.has(api.group) || chosen.has(api);
  const groups = [...new Set(all.filter(isChosen).map(({ group }) => group))];
  const managed = allManaged.filter(isChosen);
  const configs = allConfigs.filter(({ group }) =>
    groups.some((served) => served === group || served.endsWith(`.${group}`)),
  );
  const defined = [...managed, ...configs.filter(isChosen)];
  return { managed, configs, defined, providerBacked: managed.filter(needsProvider), asked: chosen };
}
