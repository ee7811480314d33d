import { matchesWildcards } from "../model/address.ts";
import { groupOf } from "../model/resource.ts";
import { closestTo } from "../model/suggest.ts";
import type { Catalogue } from "./catalogue.ts";

/** The API groups that `--serve` can name. */
export function servableGroupsOf({ index, configs }: Catalogue): string[] {
  const versions = [...index.flatMap(({ apiVersions }) => apiVersions), ...configs.map(({ apiVersion }) => apiVersion)];
  return [...new Set(versions.map(groupOf))];
}

export function describeUnservable(group: string, known: readonly string[]): string {
  // s3.aws.upbound.io is near to aws.upbound.io, but is no misspelling of it.
  const meant = closestTo(
    group,
    known.filter((one) => !group.endsWith(`.${one}`)),
  );
  const choice = known.filter((one) => !one.endsWith(".evenkeel.dev")).join(", ");
  return `evenkeel cannot serve "${group}". ${meant ? `Did you mean "${meant}"?` : `It can serve ${choice}.`}`;
}

/** What is wrong with a pattern that matches no group. Accepted, it would start to manage more after some upgrade. */
export function checkGroupPattern(pattern: string, catalogue: Catalogue): string | undefined {
  const known = servableGroupsOf(catalogue);
  return known.some((group) => matchesWildcards(pattern, group)) ? undefined : describeUnservable(pattern, known);
}
