import { existsSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { systemRandom } from "../../model/random.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { lockState, openState } from "../../stack/open-state.ts";
import { stateNameOf, statePathOf } from "../../stack/settings.ts";
import { existingState, noState, storedState } from "../../stack/stored.ts";
import { exportOf, finishMoveInto, importInto, parseExport, type StateExport } from "../../stores/transfer.ts";
import { EXIT, type StateOptions } from "../options.ts";
import { warningOfFragileState } from "../session.ts";
import { count, printJson, printResult } from "../terminal.ts";
import type { Imported } from "./transfer.ts";

/** A new file takes the old one's place, so that it is private from the start and a failure spoils no backup. */
function writePrivately(file: string, text: string, statePath: string): void {
  const target = existsSync(file) ? realpathSync(file) : file;
  if (existsSync(target) && !statSync(target).isFile()) throw new Error("it is not a regular file");
  if (existsSync(statePath) && realpathSync(statePath) === target) throw new Error("it is the state itself");
  const draft = `${target}.${systemRandom.id()}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}

async function backupOf(options: StateOptions): Promise<StateExport> {
  if (options.cluster)
    return (await import("../cluster.ts")).withOperator(options, async ({ name, editor }) => ({
      stackId: editor.stackId,
      records: await editor.list(),
      managedBy: name,
    }));
  const { stackId, records, seal } = await storedState(options);
  if (stackId === undefined) throw noState(options);
  return { stackId, records, managedBy: seal?.awaited?.from ?? seal?.left?.to };
}

export async function exportState(options: StateOptions): Promise<number> {
  const { output: file, cluster } = options;
  const exported = await (options.move ? (await import("./transfer.ts")).exportForMove(options) : backupOf(options));
  const { stackId, records, transfer } = exported;
  if (file === undefined || file === "-") {
    printJson(exportOf(exported));
    return EXIT.done;
  }
  try {
    writePrivately(file, `${JSON.stringify(exportOf(exported), null, 2)}\n`, statePathOf(options));
  } catch (error) {
    const remedy = transfer ? " The move has begun. Run this again with another --output." : "";
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}.${remedy}`);
  }
  const next = transfer && [
    `Nothing manages these resources until you import them into ${transfer.to}.`,
    `Next, run "evenkeel state import ${file}${cluster ? "" : " --cluster"}", with the same flags for the ${cluster ? "state" : "cluster"}.`,
    'To cancel the move, run "evenkeel state undo-move".',
  ];
  if (options.json) printJson({ stackId, records: records.length, file, movingTo: transfer?.to });
  else printResult([`Exported ${count(records.length, "record")} of stack ${stackId} to ${file}.`, ...(next ?? [])]);
  return EXIT.done;
}

async function readText(file: string): Promise<string> {
  try {
    const bytes = file === "-" ? await buffer(process.stdin) : readFileSync(file);
    // Windows PowerShell redirects output as UTF-16. The decoder drops any byte order mark.
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}.`);
  }
}

async function importIntoState(exported: StateExport, options: StateOptions): Promise<Imported> {
  const { stackId, records, transfer, managedBy } = exported;
  const into = stateNameOf(options);
  if (transfer) {
    if (transfer.destination === "operator") throw new UserError(`The export is for ${transfer.to}. Pass --cluster.`);
    await existingState(options);
    const store = await lockState(options);
    const written = await finishMoveInto(store, transfer, records, into).finally(() => store.close());
    return { into, written, advice: ['Now run "evenkeel apply", which rewrites the owner tags.'] };
  }
  if (managedBy && !options.force)
    throw new UserError(
      `This is a backup of resources that ${managedBy} manages, and it would go on doing so. ` +
        'To take them from it, run "evenkeel state export --cluster --move". If it is gone for good, pass --force.',
    );
  const store = await openState(warningOfFragileState(options), stackId);
  const managed = { stackId, records: records.filter(({ fence }) => !fence) };
  const written = await importInto(store, managed, into).finally(() => store.close());
  return { into, written, advice: ["Use only this state from now on: no lock spans two copies of a stack."] };
}

export async function importState(file: string, options: StateOptions): Promise<number> {
  const exported = parseExport(await readText(file), file === "-" ? "standard input" : file);
  const { stackId, records, managedBy } = exported;
  const importing = options.cluster ? (await import("./transfer.ts")).importIntoOperator : importIntoState;
  const { into, written, advice } = await importing(exported, options);
  const why = managedBy ? "were not needed" : "had been imported before";
  const earlier = written < records.length ? `; ${records.length - written} ${why}` : "";
  if (options.json) printJson({ stackId, records: records.length, written });
  else printResult([`Imported ${count(written, "record")} of stack ${stackId} into ${into}${earlier}.`, ...advice]);
  return EXIT.done;
}
