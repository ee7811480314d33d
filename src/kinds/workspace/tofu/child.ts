import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, ftruncateSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { MINUTE, SECOND } from "../../../model/clock.ts";
import { formatDuration } from "../../../model/duration.ts";
import { Failure } from "../../../model/failure.ts";
import { messageOf } from "../../../model/user-error.ts";
import { type Machine, thisMachine } from "../machine.ts";

/** In milliseconds. */
export interface Limits {
  /** How long it may run before it is interrupted. */
  readonly deadline: number;
  /** How long it may then take to end before it is killed. */
  readonly grace: number;
}

export const LIMITS = {
  git: { deadline: 5 * MINUTE, grace: 2 * SECOND },
  init: { deadline: 10 * MINUTE, grace: 2 * SECOND },
  plan: { deadline: 30 * MINUTE, grace: 2 * SECOND },
  /** An apply that has changed nothing yet. It may have a lock to release. */
  startingApply: { deadline: 30 * MINUTE, grace: 10 * SECOND },
  /** Killing it loses what it has not saved, and some resources take hours. */
  apply: { deadline: 12 * 60 * MINUTE, grace: 2 * MINUTE },
} as const satisfies Record<string, Limits>;

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Interrupts it, once. */
  readonly signal: AbortSignal;
  /** Called repeatedly, since the limits may change while it runs. */
  limits(): Limits;
  /** True if it must run on, to save its state, when evenkeel exits. */
  readonly changesState?: boolean;
  readonly machine?: Machine;
}

export interface Exit {
  /** Null if a signal ended it. */
  readonly code: number | null;
  /** The deadline, if it was reached. */
  readonly timedOutAfter?: number;
}

export function describeTimeout(deadline: number): string {
  return `it did not end within ${formatDuration(deadline)}`;
}

export const TIMEOUT_REMEDY = "Check that the servers that it calls answer, or raise --workspace-timeout.";

const LONGEST_LINE = 1024 * 1024;
const LARGEST_STDOUT = 256 * 1024 * 1024;
const LONGEST_STDERR = 16 * 1024;
const LARGEST_LOG = 16 * 1024 * 1024;
const TAIL_INTERVAL = 100;

/** Waits for the child to exit. It is interrupted by the signal or at its deadline, and killed once its grace period is over. */
async function awaitEnd(child: ChildProcess, command: Command): Promise<Exit> {
  const { signal, limits, changesState, machine = thisMachine } = command;
  const startedAt = machine.uptime();
  let interruptedAt: number | undefined;
  let timedOutAfter: number | undefined;
  const interrupt = (): void => {
    if (interruptedAt === undefined) child.kill("SIGINT");
    interruptedAt ??= machine.uptime();
  };
  const cancel = machine.every(TAIL_INTERVAL, () => {
    const [{ deadline, grace }, now] = [limits(), machine.uptime()];
    const hasExited = child.exitCode !== null || child.signalCode !== null;
    if (interruptedAt !== undefined && (hasExited || now - interruptedAt >= grace)) machine.killGroup(child);
    if (interruptedAt !== undefined || now - startedAt < deadline) return;
    timedOutAfter = deadline;
    interrupt();
  });
  signal.addEventListener("abort", interrupt);
  try {
    const [code] = await once(child, "close");
    if (interruptedAt !== undefined && !changesState) machine.killGroup(child);
    return { code, timedOutAfter };
  } finally {
    cancel();
    signal.removeEventListener("abort", interrupt);
  }
}

/** The child gets a process group of its own: the terminal's Ctrl-C and ours together would make OpenTofu quit without saving. */
async function supervise(
  command: Command,
  output: "pipe" | number,
  attach: (child: ChildProcess) => void,
): Promise<Exit> {
  const { program, args, cwd, env, signal, changesState = false, machine = thisMachine } = command;
  if (signal.aborted) return { code: null };
  try {
    const child = machine.spawn(
      program,
      args,
      { cwd, env, detached: true, stdio: ["ignore", output, output] },
      changesState,
    );
    attach(child);
    return await awaitEnd(child, command);
  } catch (error) {
    // Node quotes an argument or a variable that it refuses.
    const reason = messageOf(error).replace(/ Received .*/s, "");
    throw new Failure({ class: "permanent", message: `Cannot run ${program}: ${reason}` });
  }
}

/** Runs a command that changes nothing, and returns its output. */
export async function capture(command: Command): Promise<Exit & { readonly stdout: string; readonly stderr: string }> {
  const chunks: Buffer[] = [];
  let [size, stderr] = [0, ""];
  const exit = await supervise(command, "pipe", (child) => {
    child.stdout?.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LARGEST_STDOUT) chunks.push(chunk);
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-LONGEST_STDERR);
    });
  });
  if (size > LARGEST_STDOUT)
    throw new Failure({ class: "permanent", message: `${command.program} printed more than 256 MiB` });
  return { ...exit, stdout: Buffer.concat(chunks).toString(), stderr };
}

/** Runs a command and streams its output. That goes through a file, so that it can run to its end and save its state even if evenkeel is killed. */
export async function follow(command: Command, logFile: string, onLine: (line: string) => void): Promise<Exit> {
  const log = openSync(logFile, "a+", 0o600);
  ftruncateSync(log);
  const [decoder, buffer] = [new StringDecoder("utf8"), Buffer.alloc(64 * 1024)];
  let [position, partial] = [0, ""];
  const drain = (): void => {
    for (const end = fstatSync(log).size; position < end; ) {
      const read = readSync(log, buffer, 0, buffer.length, position);
      position += read;
      const lines = (partial + decoder.write(buffer.subarray(0, read))).split("\n");
      partial = (lines.pop() ?? "").slice(0, LONGEST_LINE);
      for (const line of lines) onLine(line);
    }
    if (position > LARGEST_LOG && position === fstatSync(log).size) {
      ftruncateSync(log);
      position = 0;
    }
  };
  const cancel = (command.machine ?? thisMachine).every(TAIL_INTERVAL, drain);
  try {
    return await supervise(command, log, () => undefined);
  } finally {
    cancel();
    drain();
    onLine(partial);
    closeSync(log);
  }
}
