import { type Kind, OWNER_TAG } from "../../model/kind.ts";
import { isCreating } from "../../model/lifecycle.ts";
import type { Location } from "../../model/location.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import type { Change, Plan } from "../../model/step.ts";
import { ownerTagOf } from "../lifecycle/ownership.ts";
import { survivedCreation } from "../lifecycle/perpetual-diff.ts";
import type { DiffContext } from "./diff.ts";

/** The context of a resource that has a manifest. */
export interface DeclaredContext extends DiffContext {
  readonly kind: Kind;
  readonly resource: Resource;
  readonly location: Location;
}

export async function planFor(
  context: DeclaredContext,
  external: ExternalResource | undefined,
  live: unknown,
  creationContext?: unknown,
): Promise<Plan> {
  const { runtime, stackId, job, record, resource } = context;
  const mayTag =
    runtime.useOwnerTag && job.kind.isTaggable(resource.spec) && (record.policies.update || live === undefined);
  return job.kind.plan({
    spec: resource.spec,
    initial: resource.initial,
    live,
    creationContext,
    neighbours: job.neighbours,
    parentComing: context.parentComing,
    owned: external?.owned ?? [],
    privateState: external?.privateState,
    intentId: external?.intentId,
    source: resource.source,
    ownerTag: external && mayTag ? ownerTagOf(stackId, external.intentId) : undefined,
    createdAt: isCreating(external?.lifecycle) ? external?.since : undefined,
    unresolved: resource.unresolved,
    survivedCreation: (change) => survivedCreation(external, change),
    now: runtime.clock.now(),
  });
}

/** The owner tag is evenkeel's own bookkeeping, and no difference from the manifest. */
export function changesOf(plan: Plan): Change[] {
  const all = [...(plan.replace ?? []), ...(plan.unplanned ?? []), ...plan.steps.flatMap((step) => step.changes)];
  return all.filter(({ path }) => !path.includes(OWNER_TAG));
}

export function nameOf({ kind, resource }: DeclaredContext): string {
  const { name, id, description } = kind.identify(resource.spec);
  return name ?? id ?? description ?? "it";
}
