import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isMainThread } from "node:worker_threads";

/** It is in memory, which is much quicker. */
const PARENT = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();
const PREFIX = `evenkeel-simulation-${process.pid}-`;

export const temporaryFolder = () => mkdtempSync(join(PARENT, PREFIX));

// A worker that is stopped in the middle of a seed leaves its folder.
if (isMainThread)
  process.once("exit", () => {
    for (const name of readdirSync(PARENT))
      if (name.startsWith(PREFIX)) rmSync(join(PARENT, name), { recursive: true });
  });
