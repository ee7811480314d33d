import type { Backlog } from "../../engine/pacing/scheduler.ts";
import type { Address } from "../../model/address.ts";
import { MINUTE, SECOND } from "../../model/clock.ts";
import { formatDuration } from "../../model/duration.ts";
import type { Context } from "../context.ts";
import type { Settings } from "../settings.ts";

/** Every call has a deadline far shorter than this many stall limits, so only a restart can end such work. */
const BEYOND_DEADLINES = 30;

/** Work that runs for longer than this, and waits for no rate limit or child process, is reported as stalled. */
export const stallLimitOf = ({ leaseDuration }: Settings): number => 2 * leaseDuration;

/** Reports each check that does not end, so that its object stops showing `Synced=True`. Undefined clears the report. */
export async function reportStalls(
  { settings, engine, runtime: { clock, signal } }: Context,
  note: (address: Address, message: string | undefined) => void,
): Promise<void> {
  const limit = stallLimitOf(settings);
  const message = `Its last check has not ended after ${formatDuration(limit)}, so it may differ from its spec. A call to AWS, Kubernetes or a plugin has not been answered.`;
  for (let reported = new Set<Address>(); !signal.aborted; ) {
    await clock.sleep(Math.min(limit / 12, MINUTE), signal);
    const stalled = new Set([...engine.backlog().running].flatMap(([address, age]) => (age > limit ? address : [])));
    for (const address of reported) if (!stalled.has(address)) note(address, undefined);
    for (const address of stalled) {
      if (!reported.has(address)) settings.log("error", "stalled", { address, message });
      note(address, message);
    }
    reported = stalled;
  }
}

export interface Health {
  readonly whyNotReady?: string;
  readonly whyNotHealthy?: string;
}

/** Takes the leader's loops, each with words for its work on a key. */
export function healthOf(loops: readonly (readonly [Backlog, (key: string) => string])[], limit: number): Health {
  let oldest = { age: 0, what: "" };
  for (const [{ running }, describe] of loops)
    for (const [key, age] of running) if (age > oldest.age) oldest = { age, what: describe(key) };
  const why = `${oldest.what} has not ended after ${Math.floor(oldest.age / SECOND)}s.`;
  return {
    whyNotReady: oldest.age > limit ? why : undefined,
    whyNotHealthy: oldest.age > BEYOND_DEADLINES * limit ? why : undefined,
  };
}
