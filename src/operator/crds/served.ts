import type { Catalogue, KindNames } from "../../manifests/catalogue.ts";
import type { ConfigDialect } from "../../manifests/config-sources.ts";
import type { Dialect } from "../../manifests/dialect.ts";
import { isNamespaced } from "../../manifests/envelope.ts";
import { describeUnservable, servableGroupsOf } from "../../manifests/served-groups.ts";
import { groupOf } from "../../model/resource.ts";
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
  /** All that evenkeel defines: `managed`, and the configs whose own group is served. */
  readonly defined: readonly ApiKind[];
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
  const newestFirst = all.toSorted((a, b) => b.apiVersion.localeCompare(a.apiVersion));
  return all.flatMap((dialect) => {
    const [group, { kind, apiVersion }] = [groupOf(dialect.apiVersion), dialect];
    const dialects = newestFirst.filter((other) => groupOf(other.apiVersion) === group && other.kind === kind);
    if (dialects[0] !== dialect) return [];
    const plural = ("plural" in dialect && dialect.plural) || pluralOf(kind);
    const namespaced = "family" in dialect ? isNamespaced(dialect.family) : dialect.namespaced;
    return { group, kind, plural, namespaced, version: apiVersion.slice(group.length + 1), dialects };
  });
}

/** Whether a kind is served when Crossplane's groups `asked` are, so that its definition must be loaded. */
export function isServed({ apiVersions }: KindNames, asked: readonly string[] = []): boolean {
  return apiVersions.map(groupOf).some((group) => group.endsWith(".evenkeel.dev") || asked.includes(group));
}

/** evenkeel's own groups, and those of Crossplane's that are asked for. */
export function servedOf(catalogue: Catalogue, asked: readonly string[] = []): Served {
  const own = [
    ...groupsOf(catalogue.dialects.filter(({ family }) => family === "evenkeel")),
    ...groupsOf(catalogue.configs).filter((group) => group.endsWith(".evenkeel.dev")),
  ];
  const known = servableGroupsOf(catalogue);
  const unknown = asked.find((group) => !known.includes(group));
  if (unknown !== undefined) throw new UserError(describeUnservable(unknown, known));
  const groups = [...own, ...asked];
  const managed = apiKindsOf(catalogue.dialects).filter(({ group }) => groups.includes(group));
  const configs = apiKindsOf(catalogue.configs).filter(({ group }) =>
    groups.some((served) => served === group || served.endsWith(`.${group}`)),
  );
  return { managed, configs, defined: [...managed, ...configs.filter(({ group }) => groups.includes(group))] };
}
