import { digestOf } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";

/** The record brought up to date with its manifest. A changed spec deserves a fresh try of whatever had failed. */
export function declare(record: ResourceRecord | undefined, resource: Resource): ResourceRecord {
  const { address, kind, manifest, providerConfig, policies, dependsOn, spec, initial } = resource;
  // Pausing or protecting a resource changes nothing about what it should be.
  const { paused: _paused, protect: _protect, ...management } = policies;
  const specDigest = digestOf([spec, initial, management, providerConfig]);
  const declared = { address, kind, manifest, providerConfig, policies, dependsOn, specDigest };
  if (!record) return { ...declared, generation: 1, failures: {}, status: { conditions: [] }, history: [] };
  if (record.specDigest === specDigest) return { ...record, ...declared };
  return { ...forgive(record), ...declared, generation: record.generation + 1 };
}

/** Lifts every wait and every stop that earlier failures have earned. */
export function forgive(record: ResourceRecord): ResourceRecord {
  return { ...record, failures: {}, holding: record.holding && { ...record.holding, unseen: undefined } };
}

/** Makes failed steps due, since whoever starts a run may just have mended the cause. A quota cannot be mended. */
export function hasten(record: ResourceRecord, now: number): ResourceRecord {
  const failures = Object.entries(record.failures).map(([id, failure]) => [
    id,
    failure.class === "quota" ? failure : { ...failure, notBefore: Math.min(failure.notBefore, now) },
  ]);
  return { ...record, failures: Object.fromEntries(failures) };
}
