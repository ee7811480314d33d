import type { ResourceRecord } from "../model/record.ts";
import { describeFence } from "../model/transfer.ts";
import { stateNameOf } from "../stack/settings.ts";
import { type StoredState, storedState } from "../stack/state/stored.ts";
import { describeSeal } from "../stores/opening.ts";
import type { Options } from "./options.ts";
import { conditionOf } from "./stored.ts";
import { printLog, warningLines } from "./terminal.ts";

interface ShownState extends StoredState {
  /** Completes "in". */
  readonly where: string;
}

/** The operator reports a fence on the object alone, since it never writes a fenced record. */
function withFenceShown(record: ResourceRecord): ResourceRecord {
  const { address, fence, status, generation } = record;
  if (!fence) return record;
  const synced = {
    type: "Synced",
    status: "False",
    reason: "ReconcileError",
    message: describeFence(address, fence),
    lastTransitionTime: conditionOf(record, "Synced")?.lastTransitionTime ?? "",
    observedGeneration: generation,
  } as const;
  return { ...record, status: { ...status, conditions: [synced] } };
}

/** For `status` and `describe`. It takes no lock and writes nothing. */
export async function shownState(options: Options): Promise<ShownState> {
  if (options.cluster)
    return (await import("./cluster.ts")).withOperator(options, async ({ name, editor }) => ({
      where: `the records of ${name}`,
      stackId: editor.stackId,
      records: (await editor.list()).map(withFenceShown),
    }));
  const [state, name] = [await storedState(options), stateNameOf(options)];
  if (state.seal) printLog(warningLines([describeSeal(name, state.seal)]));
  return { ...state, where: `the state ${name}` };
}
