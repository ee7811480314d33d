import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Clock, systemClock, VirtualClock } from "../model/clock.ts";
import { isObject } from "../model/json.ts";
import { messageOf, UserError } from "../model/user-error.ts";
import { Sandbox } from "../sandbox/index.ts";
import { acquireLock } from "../stores/file-lock.ts";
import { writeAtomically } from "./atomic-write.ts";
import { SANDBOX_FOLDER } from "./settings.ts";

const FORMAT_VERSION = 1;
const WORLD_FILE = join(SANDBOX_FOLDER, "world.json");

interface LocalSandbox {
  readonly clock: Clock;
  readonly sandbox: Sandbox;
  /** Saves the world, if it was opened for writing. */
  close(): void;
}

function restore(realTime: boolean, schemas: string | undefined): Pick<LocalSandbox, "clock" | "sandbox"> {
  const saved: unknown = existsSync(WORLD_FILE) ? JSON.parse(readFileSync(WORLD_FILE, "utf8")) : undefined;
  const { version, now, savedAt, world } = isObject(saved)
    ? saved
    : { version: FORMAT_VERSION, now: 0, savedAt: 0, world: saved };
  if (version !== FORMAT_VERSION)
    throw new Error(`it has format ${version}, and this evenkeel reads ${FORMAT_VERSION}`);
  if (typeof now !== "number" || typeof savedAt !== "number") throw new Error("it is malformed");
  // Virtual time runs ahead during a command, and follows real time between commands.
  const start = now + Math.max(0, Date.now() - savedAt);
  const ahead = start - Date.now();
  const clock = realTime ? { ...systemClock, now: () => Date.now() + ahead } : new VirtualClock(start);
  return { clock, sandbox: new Sandbox({ clock, world, schemas }) };
}

function save(text: string): void {
  try {
    writeAtomically(WORLD_FILE, text, { mode: 0o600 });
  } catch (error) {
    throw new UserError(`Cannot save the sandbox ${WORLD_FILE}: ${messageOf(error)}. Check the free space.`);
  }
}

/** The in-process sandbox of `--sandbox`, whose world lasts from one command to the next. */
export function openLocalSandbox(writing: boolean, realTime = false, schemas?: string): LocalSandbox {
  let release: (() => void) | undefined;
  try {
    if (writing) {
      mkdirSync(SANDBOX_FOLDER, { recursive: true, mode: 0o700 });
      release = acquireLock(WORLD_FILE, SANDBOX_FOLDER);
    }
    const { clock, sandbox } = restore(realTime, schemas);
    const close = (): void => {
      if (!release) return;
      const saved = { version: FORMAT_VERSION, now: clock.now(), savedAt: Date.now(), world: sandbox.snapshot() };
      try {
        // A folder that was deleted meanwhile stays deleted, with the state that was in it.
        if (existsSync(SANDBOX_FOLDER)) save(JSON.stringify(saved));
      } finally {
        release();
      }
    };
    return { clock, sandbox, close };
  } catch (error) {
    release?.();
    if (error instanceof UserError) throw error;
    throw new UserError(
      `Cannot open the sandbox ${WORLD_FILE}: ${messageOf(error)}. Delete ${SANDBOX_FOLDER} to start afresh.`,
    );
  }
}
