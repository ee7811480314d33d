import { existsSync, realpathSync, statSync } from "node:fs";
import { count } from "../../model/text.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { writeAtomically } from "../../stack/atomic-write.ts";
import { statePathOf } from "../../stack/settings.ts";
import { noState, storedState } from "../../stack/state/stored.ts";
import { exportOf, type StateExport } from "../../stores/transfer.ts";
import { EXIT, type StateOptions } from "../options.ts";
import { printJson, printResult } from "../terminal.ts";
import { flagsToRemember } from "../transfer/remembered-flags.ts";

/** A new file takes the old one's place, so that it is private from the start and a failure spoils no backup. */
function writePrivately(file: string, text: string, statePath: string): void {
  const target = existsSync(file) ? realpathSync(file) : file;
  if (existsSync(target) && !statSync(target).isFile()) throw new Error("it is not a regular file");
  if (existsSync(statePath) && realpathSync(statePath) === target) throw new Error("it is the state itself");
  writeAtomically(target, text, { mode: 0o600, flush: true });
}

async function backupOf(options: StateOptions): Promise<StateExport> {
  if (options.cluster)
    return (await import("../cluster.ts")).withOperator(options, async ({ name, editor }) => ({
      stackId: editor.stackId,
      records: await editor.list(),
      operator: name,
    }));
  const { stackId, records, seal } = await storedState(options);
  if (stackId === undefined) throw noState(options);
  return { stackId, records, managedBy: seal?.awaited?.from ?? seal?.left?.to };
}

export async function exportState(options: StateOptions): Promise<number> {
  const file = options.output === "-" ? undefined : options.output;
  const exported = { ...(await backupOf(options)), flags: flagsToRemember(options, file !== undefined) };
  const { stackId, records } = exported;
  if (file === undefined) {
    printJson(exportOf(exported));
    return EXIT.done;
  }
  try {
    writePrivately(file, `${JSON.stringify(exportOf(exported), null, 2)}\n`, statePathOf(options));
  } catch (error) {
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
  if (options.json) printJson({ stackId, records: records.length, file });
  else printResult([`Exported ${count(records.length, "record")} of stack ${stackId} to ${file}.`]);
  return EXIT.done;
}
