import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import Database from "libsql";
import { StoreBusy } from "../model/store.ts";
import { messageOf } from "../model/user-error.ts";

function holderOf(path: string): string {
  try {
    return ` (process ${Number.parseInt(readFileSync(path, "utf8"), 10)})`;
  } catch {
    return "";
  }
}

/**
 * Takes the lock on a file, and returns the function that gives it back. The lock is an open transaction on a file of
 * its own, so the system releases it however the process ends. `shownAs` is the path as the user gave it.
 */
export function acquireLock(path: string, shownAs: string): () => void {
  const [lockFile, holderFile] = [`${path}.lock`, `${path}.pid`];
  // Closing any descriptor of the lock file would release a lock that this process holds on it.
  if (!existsSync(lockFile)) closeSync(openSync(lockFile, "a", 0o600));
  const database = new Database(lockFile);
  try {
    database.exec("PRAGMA journal_mode = OFF");
    database.exec("BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if (!/locked|busy/i.test(messageOf(error))) throw error;
    throw new StoreBusy(
      `Another evenkeel${holderOf(holderFile)} is writing to the state ${shownAs}. Wait for it to end, or stop it. ` +
        '"evenkeel status" works meanwhile.',
    );
  }
  writeFileSync(holderFile, `${process.pid}\n`, { mode: 0o600 });
  return () => {
    // If the folder was deleted meanwhile, the file may be another process's by now.
    if (holderOf(holderFile) === ` (process ${process.pid})`) rmSync(holderFile, { force: true });
    database.exec("COMMIT");
    database.close();
  };
}
