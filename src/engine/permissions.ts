import type { Resource } from "../model/resource.ts";
import { errorOf, Locator } from "./graph/locator.ts";
import type { Runtime } from "./runtime.ts";

interface Needed {
  /** What the kinds list for their reads. */
  readonly toPlan: readonly string[];
  /** All that they list, for the resources that are not only observed. */
  readonly toApply: readonly string[];
  /** Of those, what they list for the deletion of the resources that are not kept. */
  readonly toDelete: readonly string[];
}

export async function permissionsFor(runtime: Runtime, resources: readonly Resource[]): Promise<Needed> {
  const [toPlan, toApply, toDelete] = [new Set<string>(), new Set<string>(), new Set<string>()];
  await runtime.clock.hold(runtime.kinds.load(resources.map(({ kind }) => kind)));
  const locator = new Locator(runtime);
  for (const resource of resources) {
    const kind = runtime.kinds.require(resource.kind);
    const { failure } = (await locator.locateAndPrepare(resource)) ?? {};
    if (failure) throw errorOf({ ...failure, message: `${resource.address}: ${failure.message}` });
    if (resource.isFoundByListing) for (const action of kind.listingActions?.(resource.spec) ?? []) toPlan.add(action);
    const needed = kind.permissionsOf?.(resource.initial, resource.exclusivePaths);
    if (!needed) continue;
    const { observeOnly, delete: deletes } = resource.policies;
    for (const action of needed.read) toPlan.add(action);
    if (observeOnly) continue;
    for (const action of [...needed.read, ...needed.write]) toApply.add(action);
    for (const action of deletes ? needed.delete : []) toDelete.add(action);
  }
  return { toPlan: [...toPlan], toApply: [...new Set([...toApply, ...toDelete])], toDelete: [...toDelete] };
}
