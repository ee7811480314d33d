import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import type { Call } from "../src/sandbox/index.ts";
import { peakMemoryOf } from "./processes.ts";

const SAMPLE_EVERY = 25;
const TICKS_A_SECOND = 100;

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

/** What a server has been asked. */
export interface CallLog {
  calls(): Promise<readonly Pick<Call, "at" | "service" | "input">[]>;
}

export interface Measurement {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly mebibytes: number;
  readonly calls: Awaited<ReturnType<CallLog["calls"]>>;
  readonly startedAt: number;
}

interface Usage {
  readonly pid: string;
  /** The most that it has held. */
  readonly mebibytes: number;
  readonly cpuSeconds: number;
}

/** Of a process and each of its descendants. It needs Linux. */
function usageOfTree(pid: string): Usage[] {
  try {
    // The name, in parentheses, may have spaces.
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ")
      .slice(11);
    const own = {
      pid,
      mebibytes: peakMemoryOf(pid) || 0,
      cpuSeconds: (Number(user) + Number(system)) / TICKS_A_SECOND,
    };
    const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean),
    );
    return [own, ...children.flatMap(usageOfTree)];
  } catch {
    // It has just ended.
    return [];
  }
}

const sum = (values: Iterable<number>): number => [...values].reduce((total, value) => total + value, 0);

/** Runs a command, which must succeed. */
export async function measure({ program, args, cwd, env }: Command, sandbox?: CallLog): Promise<Measurement> {
  const from = (await sandbox?.calls())?.length;
  const [startedAt, start] = [Date.now(), performance.now()];
  // The tests tune Go's collector, and each tool is to run as it does for a user.
  const child = spawn(program, args, { cwd, env: { ...env, GOGC: undefined }, stdio: ["ignore", "ignore", "pipe"] });
  let [mebibytes, log] = [0, ""];
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-2000);
  });
  const cpu = new Map<string, number>();
  const sampler = setInterval(() => {
    const tree = usageOfTree(String(child.pid));
    mebibytes = Math.max(mebibytes, sum(tree.map((one) => one.mebibytes)));
    for (const { pid, cpuSeconds } of tree) cpu.set(pid, cpuSeconds);
  }, SAMPLE_EVERY);
  const [status] = await once(child, "close");
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${status}:\n${log}`);
  return {
    seconds,
    cpuSeconds: sum(cpu.values()),
    mebibytes,
    startedAt,
    calls: (await sandbox?.calls())?.slice(from) ?? [],
  };
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export interface Medians {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly mebibytes: number;
  readonly calls: number;
}

export function mediansOf(runs: readonly Measurement[]): Medians {
  return {
    seconds: median(runs.map(({ seconds }) => seconds)),
    cpuSeconds: median(runs.map(({ cpuSeconds }) => cpuSeconds)),
    mebibytes: median(runs.map(({ mebibytes }) => mebibytes)),
    calls: median(runs.map(({ calls }) => calls.length)),
  };
}

export function describe({ seconds, cpuSeconds, mebibytes, calls }: Medians): string {
  return `${seconds.toFixed(2)} s, ${cpuSeconds.toFixed(1)} s of CPU, ${Math.round(mebibytes)} MiB, ${calls} calls`;
}

/** The time from its start to its first call about a resource. */
export const startUpOf = ({ calls, startedAt }: Measurement): number =>
  ((calls.find(({ service }) => service !== "sts")?.at ?? startedAt) - startedAt) / 1000;

/** Runs the commands in turn, several times over, so that a noisy machine affects them alike. */
export async function measureInTurn(
  runs: number,
  commandsOf: (run: number) => Promise<readonly Command[]> | readonly Command[],
  log?: CallLog,
): Promise<Measurement[][]> {
  const measured: Measurement[][] = [];
  for (let run = 0; run < runs; run++)
    for (const [at, command] of (await commandsOf(run)).entries())
      measured[at] = [...(measured[at] ?? []), await measure(command, log)];
  return measured;
}

/** Prints evenkeel's runs beside OpenTofu's. */
export function reportLead(work: string, ours: readonly Measurement[], theirs: readonly Measurement[]): void {
  const [own, other, startUp] = [mediansOf(ours), mediansOf(theirs), median(theirs.map(startUpOf))];
  const times = (seconds: number): string => (seconds / own.seconds).toFixed(1);
  console.log(`${work}: ${times(other.seconds)} times faster, or ${times(other.seconds - startUp)} without OpenTofu's start-up
  evenkeel  ${describe(own)}
  OpenTofu  ${describe(other)}; ${startUp.toFixed(1)} s to start`);
}
