import type { Observation, ObservedResource } from "../../model/kind.ts";
import { isCreating, wasSeen } from "../../model/lifecycle.ts";
import type { Neighbours } from "../../model/links.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Plan } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import type { LocatedResource } from "../graph/node.ts";
import { adoptionRequestOf } from "../lifecycle/adoption-request.ts";
import { madeByOurCreate, type Ownership, ownershipOf, ownerTagOf } from "../lifecycle/ownership.ts";
import { survivedCreation } from "../lifecycle/perpetual-diff.ts";
import type { Pass } from "../reconcile/context.ts";

export interface DiffContext extends Pass {
  readonly record: ResourceRecord;
}

/** The context of a resource that has a manifest. */
export interface DeclaredContext extends DiffContext, LocatedResource {
  /** Whether what it is part of was about to be created, when the read began. */
  readonly parentComing: boolean;
}

/** Lets the kind load what it needs for this spec. */
export async function prepareKind({ job, record, caller, onPrepared }: DiffContext, spec: unknown): Promise<void> {
  if (!job.kind.prepare) return;
  await job.kind.prepare(spec, record.providerConfig, caller);
  onPrepared(spec);
}

/** Applies the ownership rule. The annotation does not confirm a resource that went missing after it was seen. */
export function ownerOf(found: ObservedResource, stored: ExternalResource | undefined, pass: Pass): Ownership {
  const { runtime, state, job, authorization } = pass;
  return ownershipOf(found, stored, {
    now: runtime.clock.now(),
    stackId: state.stackId,
    tagIsProof: runtime.stackIsNamed && !job.resource?.nameDoubt,
    confirmed: authorization.adopt || (job.resource?.adopt === true && !wasSeen(stored?.lifecycle)),
    isAnothersIntent: (intentId) => job.isAnothersIntent(intentId),
  });
}

/** For a declared resource, a removal that has turned out to be someone else's stays in AWS. */
export function neighboursOf({ job, tracker, state }: Pass): Neighbours {
  return (key) =>
    job.neighbours(key).map((other) => ({
      ...other,
      disposition: job.resource && tracker.of(other.address).foreign ? "kept" : other.disposition,
      externalName: state.get(other.address)?.external?.externalName,
    }));
}

/** The neighbours, with what their records say now. Nothing passes between namespaces without adoption. */
function neighboursWithRecords(context: DiffContext): Neighbours {
  const { runtime, state, record } = context;
  return (key) =>
    neighboursOf(context)(key).map((neighbour) => {
      const { external, history, manifest } = state.get(neighbour.address) ?? {};
      if (!external || manifest?.metadata.namespace !== record.manifest.metadata.namespace) return neighbour;
      const lastWriteAt = external.sent?.effect === "update" ? runtime.clock.now() : history?.at(-1)?.at;
      return { ...neighbour, held: { since: external.since, lastWriteAt, sideEffects: external.sideEffects ?? [] } };
    });
}

/** Reads the resource that `spec` names, with what `external` knows of it. */
export function readResource(
  context: DiffContext,
  spec: unknown,
  external: ExternalResource | undefined,
  removing = false,
  kept = false,
): Promise<Observation> {
  const { runtime, job, record, memory } = context;
  // Only a plan gets here with a name that is not known yet, and nothing can have that name.
  const { name, id } = job.kind.identify(spec);
  if (!isKnown([name, id])) return Promise.resolve({ state: "absent" });
  const seen = external !== undefined && wasSeen(external.lifecycle);
  const { live } = memory;
  const paths = removing ? undefined : job.resource?.exclusivePaths;
  return job.kind.observe({
    spec,
    providerConfig: record.providerConfig,
    externalName: external?.externalName,
    privateState: external?.privateState,
    owned: external?.owned ?? [],
    exclusive: paths && { paths },
    adopting: !removing && adoptionRequestOf(context, record) === "named",
    neighbours: neighboursWithRecords(context),
    fingerprint: external?.fingerprint,
    sideEffects: external?.sideEffects,
    removing,
    kept,
    address: job.address,
    isHeld: (identity) => job.isHeld(identity),
    madeByOurCreate: (evidence) => madeByOurCreate(evidence, external?.intentId, runtime.clock.now()),
    needsOwnerTag: !record.policies.observeOnly && (runtime.useOwnerTag || removing || !seen || external.tagged),
    intent: external && !seen ? { id: external.intentId, at: external.since, tagged: external.tagged } : undefined,
    earlier: seen && live !== undefined ? { live, touched: external.sent?.touches ?? [] } : undefined,
    caller: context.caller,
  });
}

export async function planFor(
  context: DeclaredContext,
  external: ExternalResource | undefined,
  live: unknown,
  creationContext?: unknown,
): Promise<Plan> {
  const { runtime, state, job, record, resource } = context;
  const mayTag =
    runtime.useOwnerTag && job.kind.isTaggable(resource.spec) && (record.policies.update || live === undefined);
  return job.kind.plan({
    spec: resource.spec,
    initial: resource.initial,
    providerConfig: record.providerConfig,
    caller: context.caller,
    live,
    creationContext,
    neighbours: neighboursOf(context),
    parentComing: context.parentComing,
    owned: external?.owned ?? [],
    exclusive: resource.exclusivePaths && { paths: resource.exclusivePaths },
    privateState: external?.privateState,
    intentId: external?.intentId,
    source: resource.source,
    ownerTag: external && mayTag ? ownerTagOf(state.stackId, external.intentId) : undefined,
    createdAt: isCreating(external?.lifecycle) ? external?.since : undefined,
    unresolved: resource.unresolved,
    survivedCreation: (change) => survivedCreation(external, change),
    now: runtime.clock.now(),
  });
}

export function nameOf({ kind, resource }: DeclaredContext): string {
  const { name, id, description } = kind.identify(resource.spec);
  return name ?? id ?? description ?? "it";
}
