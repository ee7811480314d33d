import type { Removal } from "../../engine/graph/node.ts";
import { guardedPolicies, guardedSince, unguardedPolicies } from "../../engine/lifecycle/deletion-guard.ts";
import type { ConfigSources } from "../../manifests/config-sources.ts";
import { readControls } from "../../manifests/controls.ts";
import type { Envelope } from "../../manifests/envelope.ts";
import { readProviderConfig } from "../../manifests/translator.ts";
import { isObject, sameJson } from "../../model/json.ts";
import type { Kind } from "../../model/kind.ts";
import { isCreating, wasSeen } from "../../model/lifecycle.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { groupOf, type Manifest, type Policies, type Resource } from "../../model/resource.ts";
import { Findings } from "../objects/findings.ts";
import { FINALIZER, kubectlNameOf, type ManagedObject } from "../objects/managed-object.ts";
import { hasRunModule } from "../objects/workspace-records.ts";

// The rules for objects that are being deleted.

export const isTerminating = ({ deletedAt }: ManagedObject): boolean => deletedAt !== undefined;

/** Whether only someone else's finalizer keeps it. Its status is no longer written. */
export const isFinalized = (object: ManagedObject): boolean =>
  isTerminating(object) && !object.finalizers.includes(FINALIZER);

/** The one way out of any deletion that cannot go on. Kubernetes allows it in a namespace that is being deleted too. */
export function howToOrphan(object: ManagedObject): string {
  const keeping = object.api.group.includes(".m.") ? '"managementPolicies":["Observe"]' : '"deletionPolicy":"Orphan"';
  return `To leave it in AWS instead: kubectl patch ${kubectlNameOf(object)} --type=merge -p '{"spec":{${keeping}}}'`;
}

/** For a deletion that lacks credentials. */
export function withoutCredentials(object: ManagedObject, cause: string): string {
  const remedy = "Put them back, or point spec.providerConfigRef at a ClusterProviderConfig for the same account.";
  return `${cause} It cannot be deleted without credentials. ${remedy} ${howToOrphan(object)}`;
}

export function isKept({ delete: mayDelete, protect, paused }: Policies): boolean {
  return !mayDelete && !protect && !paused;
}

/** For an object whose spec may be invalid, and which has no record to go by. */
export function policiesOf({ written }: ManagedObject): Policies {
  return readControls(written as unknown as Envelope, new Findings().report).policies;
}

/** Without a kind, a `providerConfigRef` means the namespace's own ProviderConfig, or else a wider one. */
export function namesConfigKind({ written: { spec } }: ManagedObject): boolean {
  return isObject(spec.providerConfigRef) && spec.providerConfigRef.kind !== undefined;
}

export function namesSameConfig(a: Pick<Manifest, "spec">, b: Pick<Manifest, "spec">): boolean {
  return ["providerConfigRef", "providerRef"].every((field) => sameJson(a.spec[field], b.spec[field]));
}

/** Whether its external resource was moved here or adopted, and has never been made to match the spec. */
export function isUnmanaged({ api }: ManagedObject, record: ResourceRecord): boolean {
  const { external, history, status, manifest } = record;
  if (!external) return false;
  if (guardedSince(record) !== undefined || groupOf(manifest.apiVersion) !== api.group) return true;
  // Its removal began without a guard. From then on `drift` shows what the removal changes.
  if (record.removing) return false;
  // A create or an apply that failed may have made a part of it.
  const hasWritten =
    history.some(({ error }) => error === undefined) ||
    isCreating(external.lifecycle) ||
    external.lifecycle.tainted ||
    hasRunModule(record);
  return wasSeen(external.lifecycle) && external.owned.length === 0 && !hasWritten && status.drift !== undefined;
}

/**
 * The terms on which an object is removed, or why they cannot be read. They are the object's own, to the last moment, even
 * where the rest of it is invalid, as it is once its ProviderConfig has gone.
 */
export function removalOf(
  object: ManagedObject,
  record: ResourceRecord,
  resource: Resource | undefined,
  configSources: ConfigSources,
): (Required<Pick<Removal, "terms">> & Removal) | string {
  const { report, errors } = new Findings();
  // The API server has checked the fields that are read here.
  const envelope = object.written as unknown as Envelope;
  const controls = resource ?? readControls(envelope, report);
  const { keptBecause } = unguardedPolicies(record.policies);
  const own = !resource && keptBecause ? { ...controls.policies, delete: false, keptBecause } : controls.policies;
  const policies = isUnmanaged(object, record) ? guardedPolicies(own, object.address, guardedSince(record) ?? 0) : own;
  const [dialect] = object.api.dialects;
  const isRedirected = dialect && policies.delete && !namesSameConfig(object.written, record.manifest);
  const options = { configSources, otherProviderConfigs: "refuse", inCluster: true } as const;
  const providerConfig = isRedirected
    ? readProviderConfig({ dialect, namespace: object.namespace }, envelope, options, report).key
    : record.providerConfig;
  const retryPolicy = resource?.retryPolicy ?? { ...record.retryPolicy, requestedAt: controls.retryPolicy.requestedAt };
  return errors.length > 0
    ? errors.join(" ")
    : { approve: controls.approve, terms: { policies, retryPolicy, providerConfig } };
}

/**
 * Whether its settings were changed too late for the engine to see, or after the deletion. They are then applied first,
 * since they may be what allows it, such as switching off a protection.
 */
export function hasUnappliedChanges({ manifest, policies }: Resource, record: ResourceRecord, kind: Kind): boolean {
  const { forProvider } = (kind.conceal?.manifest(manifest) ?? manifest).spec;
  const mayDelete = policies.delete && !policies.protect && !policies.paused;
  return mayDelete && !sameJson(forProvider, record.manifest.spec.forProvider);
}

/** Whether the record has an external resource whose deletion has not been sent. */
export function isUndeleted(record: ResourceRecord | undefined): record is ResourceRecord {
  return record?.external !== undefined && record.external.sent?.effect !== "delete";
}

/** An object whose deletion has to wait is still reconciled, but its resource is never created again. */
export function withoutCreate(resource: Resource): Resource {
  const { bind } = resource;
  return {
    ...resource,
    policies: { ...resource.policies, create: false },
    bind: bind && ((values) => withoutCreate(bind(values))),
  };
}
