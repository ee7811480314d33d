// One command of evenkeel's, with the real engine and kind.
import { Accounts } from "../../../src/aws/accounts.ts";
import { type ApplyRequest, apply } from "../../../src/engine/apply.ts";
import { planForReview } from "../../../src/engine/plan.ts";
import { StateCache } from "../../../src/engine/state-cache.ts";
import { Watcher } from "../../../src/engine/watch.ts";
import { createKinds } from "../../../src/kinds/registry.ts";
import type { WorkspaceHost } from "../../../src/kinds/workspace/host.ts";
import { MINUTE } from "../../../src/model/clock.ts";
import { ENDPOINT } from "../../../src/testing/rig.ts";
import type { EvenkeelProcess } from "../evenkeel-process.ts";

const [POLL, WATCHED_FOR] = [10 * MINUTE, 15 * MINUTE];

async function watch(runtime, store, { resources, remove, onEvent }: ApplyRequest) {
  const state = await StateCache.open(store, runtime.kinds);
  const faults: unknown[] = [];
  const watcher = new Watcher(runtime, state, { poll: POLL, onEvent, onFault: (error) => faults.push(error) });
  await watcher
    .update({ resources, remove: [...remove] })
    .then(() => runtime.clock.sleep(WATCHED_FOR, runtime.signal))
    .finally(() => watcher.engine.stop());
  if (faults.length > 0) throw faults[0];
  return {};
}

const COMMANDS = { apply, watch, plan: planForReview };

/** Undefined if the run was cut short. */
export function runEvenkeel(
  evenkeel: EvenkeelProcess,
  command: keyof typeof COMMANDS,
  workspaces: WorkspaceHost,
  request: ApplyRequest,
) {
  const kinds = createKinds(new Accounts({ clock: evenkeel.clock, endpointUrl: ENDPOINT }), { workspaces });
  return evenkeel.run(COMMANDS[command](evenkeel.runtime(kinds), evenkeel.store, request));
}
