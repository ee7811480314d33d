// Answers the composer's questions about what AWS has, through the kinds.

import { GIVE_EXPORT } from "../../compose/identity/identity.ts";
import type { Listing } from "../../compose/identity/search.ts";
import type { Finder } from "../../compose/load/identify.ts";
import { errorOf, Locator } from "../../engine/graph/locator.ts";
import type { Runtime } from "../../engine/runtime.ts";
import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import { type Location, locationKey } from "../../model/location.ts";
import type { Resource } from "../../model/resource.ts";
import { SortedTexts } from "../../model/sorted-texts.ts";

/** `objectNameOf` gives the name that a resource had when it was loaded. */
export async function finderFor(
  runtime: Runtime,
  resources: readonly Resource[],
  objectNameOf: (address: Address) => string | undefined,
): Promise<Finder> {
  await runtime.clock.hold(runtime.kinds.load(resources.map(({ kind }) => kind)));
  const byAddress = new Map(resources.map((resource) => [resource.address, resource]));
  const locator = new Locator(runtime);
  const listings = new Map<string, Promise<Listing>>();

  async function list(resource: Resource, location: Location): Promise<Listing> {
    const names = await locator.listObjectNames(resource, location);
    if (names === undefined || Array.isArray(names)) return names && new SortedTexts(names);
    const actions = runtime.kinds.require(resource.kind).listingActions?.(resource.spec) ?? [];
    return {
      cause: `the search for it failed: ${names.failure.message}`,
      remedy: `Allow ${actions.join(" and ")}. Or: ${GIVE_EXPORT}`,
    };
  }

  return {
    listingFor: async (address) => {
      const resource = byAddress.get(address);
      if (!resource) return undefined;
      const location = await locator.locate(resource);
      if ("failure" in location) throw errorOf(location.failure);
      // A kind may need its schema to say which field names a resource.
      if (!resource.policies.paused) await locator.prepare(resource, location);
      return cached(listings, `${resource.kind} ${locationKey(location)}`, () => list(resource, location));
    },
    dependsOnName: (address) => {
      const resource = byAddress.get(address);
      if (!resource) return true;
      const { name, id, uniqueName } = runtime.kinds.require(resource.kind).identify(resource.spec);
      // Where AWS chooses the id and the manifest does not give it, only the tag that has the object's name can find it.
      return (name ?? id ?? uniqueName?.name)?.includes(objectNameOf(address) ?? "") ?? true;
    },
  };
}
