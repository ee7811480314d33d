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

/** `--serve` could name these before they had provider-backed kinds. Their names go on meaning their native kinds alone. */
const NATIVE_GROUP = /^(appautoscaling|cloudcontrol|dynamodb|organizations)\.aws\.(m\.)?upbound\.io$/;

/** Whether a pattern matches a kind's group, or its name as kubectl takes it: `Role.iam.aws.upbound.io`. */
export function matchesKind(
  pattern: string,
  { group, kind, plural = kind }: { readonly group: string; readonly kind: string; readonly plural?: string },
): boolean {
  // `account.*` is a service's groups, and not every service's kind Account.
  const mayNameKind = /^[^.]+\.[^.*]+\./.test(pattern);
  const names = mayNameKind ? [group, `${kind}.${group}`, `${plural}.${group}`] : [group];
  return names.some((name) => matchesWildcards(pattern.toLowerCase(), name.toLowerCase()));
}

export const isNativeOnly = (pattern: string): boolean => NATIVE_GROUP.test(pattern.toLowerCase());

/** What `--serve` takes in order to serve a provider-backed kind: its group, where that is enough. */
export const patternFor = (group: string, kind: string): string => (isNativeOnly(group) ? `${kind}.${group}` : group);

/**
 * The last pattern that matches a provider-backed kind, which decides. On the command line, a pattern may also name the
 * kind in both of its groups, as `iam.Role`, and one that begins with `!` leaves it out.
 */
export function lastMatch(
  patterns: readonly string[],
  { name, group }: Omit<Candidate, "address">,
): string | undefined {
  const kind = name.slice(name.indexOf(".") + 1);
  const matches = (pattern: string): boolean =>
    matchesKind(pattern, { group, kind }) || matchesWildcards(pattern, name);
  return patterns.findLast((pattern) => !isNativeOnly(pattern) && matches(pattern.replace(/^!/, "")));
}

export function isNamedBy(patterns: readonly string[], kind: Omit<Candidate, "address">): boolean {
  return lastMatch(patterns, kind)?.startsWith("!") === false;
}

/** It only writes a kubeconfig to a Secret. Nothing in AWS goes unmanaged without it, so it is skipped and not refused. */
export const CLUSTER_AUTH = "eks.ClusterAuth";

/** What the state holds is served whatever the patterns say, since `--prune` would remove it if it were skipped. */
export function isOptedIn({ patterns, stored }: Pick<OptIn, "patterns" | "stored">, candidate: Candidate): boolean {
  return candidate.name !== CLUSTER_AUTH && (stored.has(candidate.address) || isNamedBy(patterns, candidate));
}

export const isInGroup = ({ apiVersions }: KindNames, group: string): boolean =>
  apiVersions.some((apiVersion) => groupOf(apiVersion) === group);
