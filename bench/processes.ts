import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Call } from "../src/sandbox/index.ts";

export const PROGRAM = fileURLToPath(new URL("../dist/evenkeel.js", import.meta.url));

/** The most memory that a running process has held, in MiB. It needs Linux. */
export function peakMemoryOf(pid: number | string | undefined): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export interface SandboxProcess {
  readonly url: string;
  calls(): Promise<Call[]>;
  stop(): void;
}

/** With no delays and no rate limits, in a process of its own. `latency` is in milliseconds. */
export async function startSandbox(latency = 0): Promise<SandboxProcess> {
  const flags = ["--speed", "Infinity", "--no-rate-limits", ...(latency > 0 ? ["--latency", `${latency}ms`] : [])];
  const child = spawn(process.execPath, [PROGRAM, "sandbox", ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [line] = await once(child.stdout, "data");
  const url = String(line).trim().replace("listening on ", "");
  return {
    url,
    calls: async () => (await fetch(`${url}/_sandbox/calls`)).json() as Promise<Call[]>,
    stop: () => void child.kill(),
  };
}
