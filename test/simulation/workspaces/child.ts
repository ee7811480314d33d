// A scripted process, with as much of Node's `ChildProcess` as evenkeel uses.
import { EventEmitter } from "node:events";
import { closeSync, futimesSync, writeSync } from "node:fs";
import { type Clock, SECOND } from "../../../src/model/clock.ts";
import { type EvenkeelProcess, never } from "../evenkeel-process.ts";

const pipe = () => {
  const stream = Object.assign(new EventEmitter(), { setEncoding: () => stream });
  return stream;
};

export class Child extends EventEmitter {
  readonly stdout = pipe();
  readonly stderr = pipe();
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Record<string, string>;
  readonly parent: EvenkeelProcess;
  exitCode: number | null = null;
  signalCode: string | null = null;
  hasEnded = false;
  /** Whether it has begun to change things. */
  hasBegun = false;
  readonly interruption = new AbortController();
  readonly ended: Promise<void>;
  readonly #clock: Clock;
  readonly #log: number | undefined;

  constructor(parent: EvenkeelProcess, clock: Clock, args: readonly string[], { cwd, env, stdio: [, output] }) {
    super();
    Object.assign(this, { parent, args, cwd, env });
    this.#clock = clock;
    this.#log = typeof output === "number" ? output : undefined;
    this.ended = new Promise((resolve) => this.once("end", resolve));
  }

  get workspace(): string {
    return /\/(\w+)-\w+\/module/.exec(this.cwd)[1];
  }

  kill() {
    if (this.hasEnded) return;
    if (this.args.includes("-json")) this.report("log", { "@message": "Interrupt received." });
    this.interruption.abort();
  }

  print(text: string, stream: "stdout" | "stderr" = "stdout") {
    if (this.#log === undefined) return void this[stream].emit("data", stream === "stdout" ? Buffer.from(text) : text);
    writeSync(this.#log, `${text}\n`);
    futimesSync(this.#log, this.#clock.now() / SECOND, this.#clock.now() / SECOND);
  }

  report(type: string, members: object = {}) {
    if (this.#log !== undefined) this.print(JSON.stringify({ type, ...members }));
  }

  /** It never resolves if the process has been killed by then. */
  async sleep(milliseconds: number, signal?: AbortSignal) {
    if (milliseconds > 0) await this.#clock.sleep(milliseconds, signal);
    if (this.hasEnded) await never();
  }

  /** A null code is that of a kill. */
  end(code: number | null) {
    if (this.hasEnded) return;
    [this.hasEnded, this.exitCode, this.signalCode] = [true, code, code === null ? "SIGKILL" : null];
    this.emit("end");
    if (!this.parent.isOver) this.emit("close", code);
    else if (this.#log !== undefined) closeSync(this.#log);
  }
}
