import { loadCatalogue, withProviderKinds } from "../../kinds/catalogue/on-demand.ts";
import type { KindNames } from "../../manifests/catalogue.ts";
import { isNamedBy } from "../../manifests/opt-in.ts";
import { servableGroupsOf } from "../../manifests/served-groups.ts";
import { groupOf } from "../../model/resource.ts";
import { type Served, servedOf } from "./served.ts";

/** A plural is known only once its kind has been loaded, so any pattern that can end in the kind's group may name it. */
function mayBeNamed(asked: readonly string[], { name, apiVersions }: KindNames): boolean {
  const endings = asked.map((pattern) => pattern.slice(pattern.lastIndexOf("*") + 1).toLowerCase());
  return apiVersions
    .map(groupOf)
    .some(
      (group) =>
        isNamedBy(asked, { name, group }) ||
        endings.some((ending) => ending.endsWith(`.${group}`) || group.endsWith(ending)),
    );
}

/** What `--serve` comes to. No provider-backed kind is loaded unless one may be asked for. */
export async function loadServed(
  custom: Parameters<typeof loadCatalogue>[0],
  asked: readonly string[] = [],
): Promise<Served> {
  const own = await loadCatalogue(custom, () => true);
  const known = servableGroupsOf(own);
  const others = asked.filter((pattern) => !known.includes(pattern));
  if (others.length === 0) return servedOf(own, asked);
  const { PROVIDER_KINDS: kinds } = await import("../../kinds/provider/catalogue/kinds.ts");
  const catalogue = await withProviderKinds(own, (names) => mayBeNamed(others, names));
  return servedOf({ ...catalogue, optIn: { kinds, patterns: asked, stored: new Set() } }, asked);
}
