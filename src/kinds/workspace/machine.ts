import { type ChildProcess, execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { scryptSync } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";

/** The machine that OpenTofu runs on, apart from its files. It is injected, as the engine's clock is. */
export interface Machine {
  hostname(): string;
  /** The time that its processes see, and that its files are stamped with. */
  now(): number;
  /** In milliseconds. It never jumps. */
  uptime(): number;
  /** Returns what cancels it. */
  every(milliseconds: number, tick: () => void): () => void;
  /** Unless the child `outlivesUs`, it is killed when evenkeel exits. */
  spawn(program: string, args: readonly string[], options: SpawnOptions, outlivesUs: boolean): ChildProcess;
  killGroup(child: ChildProcess): void;
  /** Those of all its processes. */
  commandLines(): string[];
  slowHash(text: string, salt: string): string;
}

const KILLED_AT_EXIT = new Set<ChildProcess>();

/** Its helpers, such as providers and `git-remote-https`, are in its process group, and may hold its pipes open. */
function killGroup(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
  } catch {
    // The whole group has ended already.
  }
  child.stdout?.destroy();
  child.stderr?.destroy();
}

function killAll(): void {
  for (const child of KILLED_AT_EXIT) killGroup(child);
}

function killAtExit(child: ChildProcess): void {
  if (KILLED_AT_EXIT.add(child).size === 1) process.on("exit", killAll);
  const forget = (): void => {
    if (KILLED_AT_EXIT.delete(child) && KILLED_AT_EXIT.size === 0) process.off("exit", killAll);
  };
  child.once("close", forget).once("error", forget);
}

function commandLines(): string[] {
  if (!existsSync("/proc/self/cmdline"))
    return execFileSync("ps", ["-axww", "-o", "command"], { encoding: "utf8" }).split("\n");
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((id) => {
      try {
        return readFileSync(`/proc/${id}/cmdline`, "utf8");
      } catch {
        return "";
      }
    });
}

export const thisMachine: Machine = {
  hostname,
  now: () => Date.now(),
  uptime: () => performance.now(),
  every: (milliseconds, tick) => {
    const timer = setInterval(tick, milliseconds);
    return () => clearInterval(timer);
  },
  spawn: (program, args, options, outlivesUs) => {
    const child = spawn(program, args, options);
    if (!outlivesUs) killAtExit(child);
    return child;
  },
  killGroup,
  commandLines,
  slowHash: (text, salt) => scryptSync(text, salt, 16).toString("hex"),
};
