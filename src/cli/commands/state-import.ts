import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { count } from "../../model/text.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { stateNameOf } from "../../stack/settings.ts";
import { openState } from "../../stack/state/open.ts";
import { storedState } from "../../stack/state/stored.ts";
import { importInto, parseExport, type StateExport } from "../../stores/transfer.ts";
import { EXIT, type StateOptions } from "../options.ts";
import { warningOfFragileState } from "../session.ts";
import { printJson, printResult } from "../terminal.ts";
import { rememberedState } from "../transfer/remembered-flags.ts";
import type { Imported } from "./transfer.ts";

async function readText(file: string): Promise<string> {
  try {
    const bytes = file === "-" ? await buffer(process.stdin) : readFileSync(file);
    // Windows PowerShell redirects output as UTF-16. The decoder drops any byte order mark.
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}.`);
  }
}

/** An export from before a move has no trace of it, but its state has, if that is a file and can be found. */
async function managerOf({ stackId, managedBy, flags }: StateExport): Promise<string | undefined> {
  if (managedBy) return managedBy;
  const source = await storedState({ state: rememberedState(flags) }).catch(() => undefined);
  return source?.stackId === stackId ? source.seal?.left?.to : undefined;
}

async function copyIntoState(exported: StateExport, options: StateOptions): Promise<Imported> {
  const manager = options.force ? undefined : await managerOf(exported);
  if (manager)
    throw new UserError(
      `These resources have moved to ${manager}, which would go on managing them. To take them from it, import an ` +
        '"evenkeel state export --cluster". If it is gone for good, pass --force.',
    );
  const into = stateNameOf(options);
  const store = await openState(warningOfFragileState(options), exported.stackId);
  const written = await importInto(store, exported, into).finally(() => store.close());
  const advice = ["Use only this state from now on: no lock spans two copies of a stack."];
  return { into, records: exported.records.length, written, advice };
}

async function importExport(exported: StateExport, options: StateOptions): Promise<Imported> {
  const [isFromOperator, isToOperator] = [exported.operator !== undefined, options.cluster === true];
  if (options.file && (!isFromOperator || isToOperator))
    throw new UserError("-f chooses what moves from an operator to a state, and this is no such move. Leave it out.");
  if (options.namespace && isFromOperator === isToOperator)
    throw new UserError("--namespace is for a move to or from an operator, and this is no such move. Leave it out.");
  if (!isFromOperator && !isToOperator) return copyIntoState(exported, options);
  const { importFromOperator, importFromState, restoreOperator } = await import("./transfer.ts");
  return (isFromOperator ? (isToOperator ? restoreOperator : importFromOperator) : importFromState)(exported, options);
}

export async function importState(file: string, options: StateOptions): Promise<number> {
  const exported = parseExport(await readText(file), file === "-" ? "standard input" : file);
  const { stackId, operator } = exported;
  const { into, records, written, advice } = await importExport(exported, options);
  const why = operator && options.cluster ? "were not needed" : "had been imported before";
  const earlier = written < records ? `; ${records - written} ${why}` : "";
  if (options.json) printJson({ stackId, records, written });
  else printResult([`Imported ${count(written, "record")} of stack ${stackId} into ${into}${earlier}.`, ...advice]);
  return EXIT.done;
}
