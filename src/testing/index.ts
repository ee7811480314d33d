import { systemClock } from "../model/clock.ts";
import { collect } from "../program/collect.ts";
import { serveSandbox, Sandbox as World } from "../sandbox/index.ts";
import { type ConformanceCase, suiteOf } from "./checks.ts";
import { everythingIn } from "./inventory.ts";
import { type Manifests, Rig } from "./rig.ts";
import type { ConformanceOptions, ConformanceTest, Sandbox, SandboxOptions } from "./types.ts";

export type {
  ConformanceOptions,
  ConformanceTest,
  Sandbox,
  SandboxCall,
  SandboxFault,
  SandboxOptions,
  TestApi,
} from "./types.ts";

export async function startSandbox({
  speed = Number.POSITIVE_INFINITY,
  port = 0,
}: SandboxOptions = {}): Promise<Sandbox> {
  const world = new World({ clock: systemClock, speed });
  const { url, close } = await serveSandbox(world, port);
  return {
    url,
    close,
    calls: world.calls,
    list: () => everythingIn(world),
    addFault: (fault) => world.addFault(fault),
  };
}

/**
 * The suite that evenkeel's own kinds pass. It checks that a kind converges and is then quiet. Then it kills the run before
 * and after every call and every write to the state, and checks that the next run ends the same. Time is virtual.
 */
export function conformance({ kinds, api, versions }: ConformanceOptions): ConformanceTest[] {
  const manifestsOf = async (version: ConformanceOptions["versions"][number]): Promise<Manifests> =>
    typeof version === "function" ? (await collect(version)).map(({ value }) => value) : version;
  const caseOf = async (): Promise<ConformanceCase> => ({
    versions: await Promise.all(versions.map(manifestsOf)),
    options: { kinds },
    api,
    newRig: () => new Rig(),
  });
  return suiteOf(versions.length, caseOf);
}
