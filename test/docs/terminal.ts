import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loopbackEnvironment } from "../support/programs.ts";
import { ROOT } from "./markdown.ts";

const PROGRAMS: Readonly<Record<string, readonly string[]>> = { evenkeel: [join(ROOT, "dist/evenkeel.js")], node: [] };

export interface Job {
  readonly child: ChildProcess;
  /** Its exit status, or the signal that ended it. */
  readonly ended: Promise<number | string>;
  /** What it has printed so far, with standard output and standard error in the order that a terminal shows them. */
  printed(): string;
}

function variablesOf(assignments: readonly string[]): Record<string, string> {
  return Object.fromEntries(assignments.map((assignment) => assignment.split("=")));
}

/** A reader's terminal, in an empty folder. It has no AWS keys, and nothing answers at its endpoint. */
export class Terminal {
  readonly #folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
  readonly #jobs: Job[] = [];
  readonly #environment: NodeJS.ProcessEnv = {
    ...loopbackEnvironment({ AWS_ENDPOINT_URL: "http://127.0.0.1:0", HOME: this.#folder }),
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
  };

  save(name: string, text: string): void {
    mkdirSync(dirname(join(this.#folder, name)), { recursive: true });
    writeFileSync(join(this.#folder, name), text);
  }

  export(assignments: readonly string[]): void {
    Object.assign(this.#environment, variablesOf(assignments));
  }

  /** As in a shell, the command may begin with variables of its own. */
  start(words: readonly string[]): Job {
    const first = words.findIndex((word) => !word.includes("="));
    const [name = "", ...args] = words.slice(first);
    const program = PROGRAMS[name];
    if (!program) throw new Error(`This test cannot run "${name}".`);
    const log = join(this.#folder, `.output-${this.#jobs.length}`);
    const file = openSync(log, "a");
    const child = spawn(process.execPath, [...program, ...args], {
      cwd: this.#folder,
      env: { ...this.#environment, ...variablesOf(words.slice(0, first)) },
      stdio: ["ignore", file, file],
    });
    closeSync(file);
    const ended = once(child, "close").then(([code, signal]) => code ?? signal);
    const job = { child, ended, printed: () => readFileSync(log, "utf8") };
    this.#jobs.push(job);
    return job;
  }

  async close(): Promise<void> {
    for (const { child } of this.#jobs) child.kill("SIGKILL");
    await Promise.all(this.#jobs.map(({ ended }) => ended));
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
