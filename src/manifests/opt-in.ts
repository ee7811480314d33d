// The kinds of Crossplane's AWS provider that are served only on request, since an upgrade must not manage more.

import { type Address, addressOf, matchesWildcards } from "../model/address.ts";
import { asText, isObject, mappingIn } from "../model/json.ts";
import { groupOf } from "../model/resource.ts";
import type { KindNames, OptIn } from "./catalogue.ts";

const UPJET_GROUP = /^(\w+)\.aws\.(m\.)?upbound\.io$/;

export const isUpjetGroup = (group: string): boolean => UPJET_GROUP.test(group);

/** What an object in such a group would be, whether or not there is such a kind. */
export interface Candidate {
  /** As in an address: `iam.Role`. */
  readonly name: string;
  readonly group: string;
  readonly address: Address;
}

/** `namespace` is that of the namespaced objects that name none. */
export function candidateOf(object: unknown, namespace?: string): Candidate | undefined {
  if (!isObject(object) || typeof object.apiVersion !== "string" || typeof object.kind !== "string") return undefined;
  const group = groupOf(object.apiVersion);
  const [, service, isNamespaced] = UPJET_GROUP.exec(group) ?? [];
  if (service === undefined) return undefined;
  const [name, metadata] = [`${service}.${object.kind}`, mappingIn(object, "metadata")];
  const own = typeof metadata.namespace === "string" ? metadata.namespace : namespace;
  return { name, group, address: addressOf(name, asText(metadata.name), isNamespaced ? own : undefined) };
}

/** A pattern of `--serve` names an API group, or a kind such as `iam.Role` in both of its groups. */
export function isNamedBy(patterns: readonly string[], { name, group }: Omit<Candidate, "address">): boolean {
  return patterns.some((pattern) => matchesWildcards(pattern, group) || matchesWildcards(pattern, name));
}

/** What the state holds is served whatever the patterns say, since `--prune` would remove it if it were skipped. */
export function isOptedIn({ patterns, stored }: Pick<OptIn, "patterns" | "stored">, candidate: Candidate): boolean {
  return stored.has(candidate.address) || isNamedBy(patterns, candidate);
}

export const isInGroup = ({ apiVersions }: KindNames, group: string): boolean =>
  apiVersions.some((apiVersion) => groupOf(apiVersion) === group);
