import type { Place } from "../names.ts";
import type { Site } from "../service.ts";
import type { World } from "../world.ts";
import { LIFETIMES } from "./limits.ts";
import type { CloudControl, CloudRequest, CloudResource, Job } from "./state.ts";

/** An empty one, not stored, in a world where Cloud Control has never been written to. */
export function cloudControlOf(world: World): CloudControl {
  return (
    world.cloudControl ?? {
      requestsIssued: 0,
      requests: [],
      jobs: [],
      resources: [],
      addedSchemas: [],
      unreadableTypes: [],
      scriptedFailures: [],
    }
  );
}

export function ensureCloudControl(world: World): CloudControl {
  world.cloudControl = cloudControlOf(world);
  return world.cloudControl;
}

function isAt(place: Place, other: Place): boolean {
  return place.account === other.account && place.region === other.region;
}

export function isOpen({ status }: CloudRequest): boolean {
  return status === "PENDING" || status === "IN_PROGRESS" || status === "CANCEL_IN_PROGRESS";
}

/** C5. */
export function isRemembered(request: CloudRequest, now: number): boolean {
  return now < request.requestedAt + LIFETIMES.request || isOpen(request);
}

export function requestsAt(site: Site): CloudRequest[] {
  return cloudControlOf(site.world).requests.filter(
    (request) => isAt(site, request) && isRemembered(request, site.now),
  );
}

/** The latest request that matches. */
export function findRequest(site: Site, matches: (request: CloudRequest) => boolean): CloudRequest | undefined {
  return cloudControlOf(site.world).requests.findLast(
    (request) => matches(request) && isAt(site, request) && isRemembered(request, site.now),
  );
}

export function enqueue({ jobs }: CloudControl, job: Job): void {
  jobs.splice(jobs.findLastIndex(({ at }) => at <= job.at) + 1, 0, job);
}

export function resourcesAt(site: Site, typeName: string): CloudResource[] {
  return cloudControlOf(site.world).resources.filter((other) => other.typeName === typeName && isAt(site, other));
}

export function findResource(site: Site, typeName: string, identifier: string): CloudResource | undefined {
  return cloudControlOf(site.world).resources.find(
    (other) => other.identifier === identifier && other.typeName === typeName && isAt(site, other),
  );
}
