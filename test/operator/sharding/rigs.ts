import type { TestContext } from "vitest";
import { HOUR, MINUTE } from "../../../src/model/clock.ts";
import type { Settings } from "../../../src/operator/settings.ts";
import { configsOf } from "./accounts.ts";
import { ReplicaRig } from "./replica-rig.ts";

export const SHARDED = { shardBy: "account", poll: 99 * HOUR } as const;

/** Replicas that have had time to act on these objects. There are ProviderConfigs for accounts 1 to 6. */
export async function running(
  test: TestContext,
  replicas: number,
  objects,
  settings: Partial<Settings> = {},
  serve?: string[],
) {
  const rig = new ReplicaRig({ serve });
  test.onTestFinished(() => rig.stop());
  for (let started = 0; started < replicas; started++) rig.spawn({ ...SHARDED, ...settings });
  const change = async (make: () => unknown, time = MINUTE) => {
    await make();
    await rig.wait(time);
  };
  await change(() => rig.apply(...configsOf(1, 2, 3, 4, 5, 6), ...objects));
  return { rig, change, states: (...some) => some.map((one) => rig.stateOf(one)) };
}
