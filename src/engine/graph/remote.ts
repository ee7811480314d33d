import type { Address } from "../../model/address.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Location } from "../../model/location.ts";
import type { Progress } from "./dependency-tracker.ts";

// For engines that divide one set of resources between them by account.

/** What another engine has reported of one of its resources. */
export interface RemoteResource extends Pick<Progress, "phase" | "ready" | "failing" | "writtenAt"> {
  readonly dependsOn: readonly Address[];
  /** As its status shows them, so the sensitive ones are concealed. */
  readonly outputs?: JsonObject;
}

export interface Partition {
  /** Asked once a manifest's account is known. If it is true, nothing is read, written or moved for that manifest. */
  isElsewhere(address: Address, location: Location): boolean;
  /** False if two resources could be in different engines. No sensitive output passes between those. */
  areTogether(a: Address, b: Address): boolean;
  /** Whether a resource has just come from another engine. If it is stored as settled, it waits for its first poll. */
  isHandedOver(address: Address): boolean;
}
