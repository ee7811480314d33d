import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import type { Call } from "../src/sandbox/index.ts";
import { peakMemoryOf, type SandboxProcess } from "./processes.ts";

const SAMPLE_EVERY = 25;

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

export interface Measurement {
  readonly seconds: number;
  readonly mebibytes: number;
  readonly calls: readonly Call[];
  readonly startedAt: number;
}

/** The most that a process and its descendants have each held, added up, in MiB. It needs Linux. */
function peakOfTree(pid: number | string): number {
  try {
    const own = peakMemoryOf(pid) || 0;
    const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean),
    );
    return children.reduce((sum, child) => sum + peakOfTree(child), own);
  } catch {
    // It has just ended.
    return 0;
  }
}

/** Runs a command, which must succeed. */
export async function measure({ program, args, cwd, env }: Command, sandbox?: SandboxProcess): Promise<Measurement> {
  const from = (await sandbox?.calls())?.length;
  const [startedAt, start] = [Date.now(), performance.now()];
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  let [mebibytes, log] = [0, ""];
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-2000);
  });
  const sampler = setInterval(() => {
    mebibytes = Math.max(mebibytes, peakOfTree(child.pid ?? 0));
  }, SAMPLE_EVERY);
  const [status] = await once(child, "close");
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${status}:\n${log}`);
  return { seconds, mebibytes, startedAt, calls: (await sandbox?.calls())?.slice(from) ?? [] };
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export interface Medians {
  readonly seconds: number;
  readonly mebibytes: number;
  readonly calls: number;
}

export function mediansOf(runs: readonly Measurement[]): Medians {
  return {
    seconds: median(runs.map(({ seconds }) => seconds)),
    mebibytes: median(runs.map(({ mebibytes }) => mebibytes)),
    calls: median(runs.map(({ calls }) => calls.length)),
  };
}
