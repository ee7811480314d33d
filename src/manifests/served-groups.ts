import { matchesWildcards } from "../model/address.ts";
import { groupOf } from "../model/resource.ts";
import { closestTo } from "../model/suggest.ts";
import type { Catalogue } from "./catalogue.ts";
import { isUpjetGroup, matchesKind } from "./opt-in.ts";

const MOST_GROUPS = 40;
const UPJET_GROUPS =
  'and SERVICE.aws.upbound.io or SERVICE.aws.m.upbound.io for each service that "evenkeel kinds" lists';

/** The API groups that `--serve` can name. */
export function servableGroupsOf({ index, configs, optIn }: Catalogue): string[] {
  const kinds = [...index, ...(optIn?.kinds ?? [])];
  const versions = [...kinds.flatMap(({ apiVersions }) => apiVersions), ...configs.map(({ apiVersion }) => apiVersion)];
  return [...new Set(versions.map(groupOf))];
}

export function describeUnservable(group: string, known: readonly string[]): string {
  // s3.aws.upbound.io is near to aws.upbound.io, but is no misspelling of it.
  const meant = closestTo(
    group,
    known.filter((one) => !group.endsWith(`.${one}`)),
  );
  const theirs = known.filter((one) => !one.endsWith(".evenkeel.dev"));
  const listed = theirs.length > MOST_GROUPS ? [...theirs.filter((one) => !isUpjetGroup(one)), UPJET_GROUPS] : theirs;
  const choice = listed.join(", ");
  return `evenkeel cannot serve "${group}". ${meant ? `Did you mean "${meant}"?` : `It can serve ${choice}.`}`;
}

/** What is wrong with a pattern that matches no group or kind. Accepted, it would start to manage more after some upgrade. */
export function checkGroupPattern(given: string, catalogue: Catalogue): string | undefined {
  const pattern = given.replace(/^!/, "");
  const groups = servableGroupsOf(catalogue);
  const all = [...catalogue.index, ...(catalogue.optIn?.kinds ?? [])];
  const kinds = all.map(({ name }) => name);
  if ([...groups, ...kinds].some((one) => matchesWildcards(pattern, one))) return undefined;
  if (
    all.some(({ kind, apiVersions }) => apiVersions.some((one) => matchesKind(pattern, { group: groupOf(one), kind })))
  )
    return undefined;
  if (pattern.includes(",")) return `"${given}" has a comma. Give each pattern by itself.`;
  const isKind = /^\w+\.\w+$/.test(pattern);
  const meant = groups.some((group) => group.startsWith(`${pattern}.`))
    ? `${pattern}.*`
    : isKind && closestTo(pattern, kinds);
  return meant ? `evenkeel cannot serve "${pattern}". Did you mean "${meant}"?` : describeUnservable(pattern, groups);
}
