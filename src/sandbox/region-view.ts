import type { Location } from "./names.ts";
import type { World } from "./world.ts";

/** The instant of a call, and the sandbox's speed. */
export interface Moment {
  readonly now: number;
  /** What a duration of real AWS comes to at the sandbox's speed. */
  scaled(milliseconds: number): number;
}

/** The sandbox's state, as one account sees it in one region at one moment. */
export interface RegionView extends Location, Moment {
  readonly world: World;
}
