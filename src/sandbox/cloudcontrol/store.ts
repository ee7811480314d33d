import type { Location } from "../names.ts";
import type { RegionView } from "../region-view.ts";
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

function isAt(location: Location, other: Location): boolean {
  return location.account === other.account && location.region === other.region;
}

export function isOpen({ status }: CloudRequest): boolean {
  return status === "PENDING" || status === "IN_PROGRESS" || status === "CANCEL_IN_PROGRESS";
}

/** C5. */
export function isRemembered(request: CloudRequest, now: number): boolean {
  return now < request.requestedAt + LIFETIMES.request || isOpen(request);
}

export function requestsAt(view: RegionView): CloudRequest[] {
  return cloudControlOf(view.world).requests.filter(
    (request) => isAt(view, request) && isRemembered(request, view.now),
  );
}

/** The latest request that matches. */
export function findRequest(view: RegionView, matches: (request: CloudRequest) => boolean): CloudRequest | undefined {
  return cloudControlOf(view.world).requests.findLast(
    (request) => matches(request) && isAt(view, request) && isRemembered(request, view.now),
  );
}

export function enqueue({ jobs }: CloudControl, job: Job): void {
  jobs.splice(jobs.findLastIndex(({ at }) => at <= job.at) + 1, 0, job);
}

export function resourcesAt(view: RegionView, typeName: string): CloudResource[] {
  return cloudControlOf(view.world).resources.filter((other) => other.typeName === typeName && isAt(view, other));
}

export function findResource(view: RegionView, typeName: string, identifier: string): CloudResource | undefined {
  return cloudControlOf(view.world).resources.find(
    (other) => other.identifier === identifier && other.typeName === typeName && isAt(view, other),
  );
}
