import { cached } from "../../model/collections.ts";
import { digestOf, sameJson } from "../../model/json.ts";
import type { ResourceRecord, StoredFailure } from "../../model/record.ts";
import { missingSecrets, type Resource, type RetryPolicy, unknownInputs } from "../../model/resource.ts";
import { saltedDigest } from "../../model/sensitive.ts";
import { withUserDelay } from "../pacing/backoff.ts";
import { concealedHistory, sensitivityOf } from "../sensitive/sensitivity.ts";
import { unguardedPolicies } from "./deletion-guard.ts";

function withFailures(record: ResourceRecord, change: (failure: StoredFailure) => StoredFailure): ResourceRecord {
  const failures = Object.entries(record.failures).map(([id, failure]) => [id, change(failure)] as const);
  return { ...record, failures: Object.fromEntries(failures) };
}

/** Every pass asks for the digest. With secrets it depends on the record's salt too, and so is not kept. */
const digests = new WeakMap<Resource, string>();

/** The record brought up to date with its manifest. A changed spec, or a request, earns a fresh try of what had failed. */
export function declare(record: ResourceRecord | undefined, resource: Resource): ResourceRecord {
  const { address, kind, manifest, providerConfig, policies, retryPolicy, dependsOn, spec, initial } = resource;
  // Pausing, protecting or guarding a resource changes nothing about what it should be.
  const { paused: _paused, protect: _protect, ...management } = unguardedPolicies(policies);
  // A value that is missing for the moment is no change of mind.
  const incomplete =
    resource.fault !== undefined || unknownInputs(resource).length > 0 || missingSecrets(resource).length > 0;
  const sensitive = sensitivityOf(record, resource);
  const values = resource.sensitive?.reveal().values ?? [];
  const secrets = sensitive && values.length > 0 ? [saltedDigest(sensitive.salt, values)] : [];
  const wanted = [spec, initial, management, providerConfig, ...secrets, ...(resource.exclusivePaths ?? [])];
  const digest = (): string =>
    secrets.length > 0 ? digestOf(wanted) : cached(digests, resource, () => digestOf(wanted));
  const specDigest = record && incomplete ? record.specDigest : digest();
  const settings = { manifest, providerConfig, policies, retryPolicy, dependsOn };
  const concealing = sensitive && { sensitive, history: record ? concealedHistory(record, sensitive) : [] };
  const declared = { address, kind, ...settings, specDigest, ...concealing };
  if (record?.external && !record.external.dependsOn && !sameJson(record.dependsOn, dependsOn))
    return declare({ ...record, external: { ...record.external, dependsOn: record.dependsOn } }, resource);
  if (!record) return { ...declared, generation: 1, failures: {}, status: { conditions: [] }, history: [] };
  if (record.removing) return declare({ ...resetBackoff(record), removing: undefined }, resource);
  if (record.specDigest !== specDigest)
    return { ...resetBackoff(record), ...declared, generation: record.generation + 1 };
  if (retryPolicy.requestedAt !== undefined && retryPolicy.requestedAt !== record.retryPolicy.requestedAt)
    return { ...resetBackoff(record), ...declared };
  return { ...withRetryPolicy(record, retryPolicy), ...declared };
}

function withRetryPolicy(record: ResourceRecord, retryPolicy: RetryPolicy): ResourceRecord {
  const isSame = (["retryAfter", "baseDelay", "maxDelay"] as const).every(
    (part) => retryPolicy[part] === record.retryPolicy[part],
  );
  return isSame ? record : { ...withFailures(record, (failure) => withUserDelay(failure, retryPolicy)), retryPolicy };
}

/**
 * What failed while the resource was wanted says nothing about removing it. A deposed instance is given the retry
 * settings of the manifest that replaces it.
 */
export function declareRemoval(record: ResourceRecord, retryPolicy: RetryPolicy = record.retryPolicy): ResourceRecord {
  return withRetryPolicy(record.removing ? record : { ...resetBackoff(record), removing: true }, retryPolicy);
}

/** Lifts every wait and every stop that earlier failures have earned. */
export function resetBackoff(record: ResourceRecord): ResourceRecord {
  return {
    ...record,
    failures: {},
    external: record.external && { ...record.external, unseen: undefined },
  };
}

/** Makes failed steps due, since their cause may just have been fixed. A time that the user or the API set stands. */
export function makeDue(
  record: ResourceRecord,
  now: number,
  which: (failure: StoredFailure) => boolean = () => true,
): ResourceRecord {
  return withFailures(record, (failure) => {
    const stands = failure.binding || failure.byUser || !which(failure);
    return stands ? failure : { ...failure, notBefore: Math.min(failure.notBefore, now) };
  });
}
