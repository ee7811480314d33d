import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, ftruncateSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { Failure } from "../../model/failure.ts";
import { messageOf } from "../../model/user-error.ts";

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Interrupts it, once. It is then waited for. */
  readonly signal: AbortSignal;
}

interface Ending {
  /** Null if a signal ended it. */
  readonly code: number | null;
}

const LONGEST_LINE = 1024 * 1024;
const LARGEST_ANSWER = 256 * 1024 * 1024;
const LONGEST_COMPLAINT = 16 * 1024;
const LARGEST_LOG = 16 * 1024 * 1024;
const TAIL_INTERVAL = 100;

/** It gets a process group of its own: the terminal's Ctrl-C and ours together would make the tool quit without saving. */
async function supervise(
  command: Command,
  output: "pipe" | number,
  attach: (child: ReturnType<typeof spawn>) => void,
): Promise<Ending> {
  const { program, args, cwd, env, signal } = command;
  if (signal.aborted) return { code: null };
  try {
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", output, output] });
    attach(child);
    const interrupt = (): unknown => child.kill("SIGINT");
    signal.addEventListener("abort", interrupt, { once: true });
    const [code] = await once(child, "close").finally(() => signal.removeEventListener("abort", interrupt));
    return { code };
  } catch (error) {
    throw new Failure({ class: "permanent", message: `Cannot run ${program}: ${messageOf(error)}` });
  }
}

/** For a command that changes nothing, and whose output is its answer. */
export async function ask(command: Command): Promise<Ending & { readonly stdout: string; readonly stderr: string }> {
  const chunks: Buffer[] = [];
  let [size, stderr] = [0, ""];
  const ending = await supervise(command, "pipe", (child) => {
    child.stdout?.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LARGEST_ANSWER) chunks.push(chunk);
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-LONGEST_COMPLAINT);
    });
  });
  if (size > LARGEST_ANSWER)
    throw new Failure({ class: "permanent", message: `${command.program} printed more than 256 MiB` });
  return { ...ending, stdout: Buffer.concat(chunks).toString(), stderr };
}

/** Its output goes through a file, so that it can run to its end and save its state even if evenkeel is killed. */
export async function follow(command: Command, logFile: string, onLine: (line: string) => void): Promise<Ending> {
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
  const timer = setInterval(drain, TAIL_INTERVAL);
  try {
    return await supervise(command, log, () => undefined);
  } finally {
    clearInterval(timer);
    drain();
    onLine(partial);
    closeSync(log);
  }
}
