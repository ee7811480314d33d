import { existsSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { systemRandom } from "../../model/random.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import { openState } from "../../stack/open-state.ts";
import { stateNameOf, statePathOf } from "../../stack/settings.ts";
import { noState, storedState } from "../../stack/stored.ts";
import { exportOf, importInto, parseExport } from "../../stores/transfer.ts";
import { EXIT, type Options } from "../options.ts";
import { warningOfFragileState } from "../session.ts";
import { count, printJson, printResult } from "../terminal.ts";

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

export async function exportState(file: string | undefined, options: Options): Promise<number> {
  const { stackId, records } = await storedState(options);
  if (stackId === undefined) throw noState(options);
  const exported = exportOf({ stackId, records });
  if (file === undefined || file === "-") {
    printJson(exported);
    return EXIT.done;
  }
  try {
    writePrivately(file, `${JSON.stringify(exported, null, 2)}\n`, statePathOf(options));
  } catch (error) {
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
  if (options.json) printJson({ stackId, records: records.length, file });
  else printResult([`Exported ${count(records.length, "record")} of stack ${stackId} to ${file}.`]);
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

export async function importState(file: string, options: Options): Promise<number> {
  const exported = parseExport(await readText(file), file === "-" ? "standard input" : file);
  const { stackId, records } = exported;
  const state = stateNameOf(options);
  const store = await openState(warningOfFragileState(options), stackId);
  const written = await importInto(store, exported, state).finally(() => store.close());
  const earlier = written < records.length ? `; ${records.length - written} had been imported before` : "";
  if (options.json) printJson({ stackId, records: records.length, written });
  else
    printResult([
      `Imported ${count(written, "record")} of stack ${stackId} into ${state}${earlier}.`,
      "Use only this state from now on: no lock spans two copies of a stack.",
    ]);
  return EXIT.done;
}
