import { basename, join } from "node:path";
import { EXTERNAL_NAME } from "../../../manifests/annotations.ts";
import { Failure } from "../../../model/failure.ts";
import type { WorkspaceHost } from "../host.ts";
import { type Machine, thisMachine } from "../machine.ts";
import type { Scrubber } from "../secrets/scrubber.ts";
import type { WorkspaceSpec } from "../spec.ts";
import { backendRecordIn } from "../working-dir/backend.ts";
import type { Folder } from "../working-dir/folder.ts";
import {
  type Command,
  capture,
  describeTimeout,
  type Exit,
  follow,
  LIMITS,
  type Limits,
  TIMEOUT_REMEDY,
} from "./child.ts";
import { environmentOf, findTool } from "./environment.ts";
import { Transcript } from "./transcript.ts";
import { asEnvironment, NO_VARIABLES, type Variables, variablesOf } from "./variables.ts";

/** The commands, by program, that have refused variables. They are not given any again. */
const WITHOUT_VARIABLES = new Set<string>();

export interface RunOptions {
  /** Options that may hold a secret. They outrank the Workspace's variables, which every command is given. */
  readonly values?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  readonly onProgress?: (text: string) => void;
}

export interface Result extends Exit {
  readonly transcript: Transcript;
}

/** Runs OpenTofu or Terraform in one Workspace's root module, with its variables and within its deadlines. */
export class TofuCli {
  readonly program: string;
  /** git gets it too. */
  readonly env: NodeJS.ProcessEnv;
  readonly machine: Machine;
  readonly #folder: Folder;
  readonly #spec: WorkspaceSpec;
  readonly #entry: string;
  readonly #signal: AbortSignal;
  readonly #scrubber: Scrubber;
  readonly #timeout: number | undefined;

  constructor(host: WorkspaceHost, folder: Folder, spec: WorkspaceSpec, signal: AbortSignal, scrubber: Scrubber) {
    this.program = findTool(host, spec);
    this.env = { ...environmentOf(host, spec, scrubber), TF_DATA_DIR: folder.data };
    this.machine = host.machine ?? thisMachine;
    this.#folder = folder;
    this.#spec = spec;
    this.#entry = join(folder.module, spec.entrypoint);
    this.#signal = signal;
    this.#scrubber = scrubber;
    this.#timeout = host.timeout;
  }

  get name(): string {
    return basename(this.program);
  }

  /** `command` is such as `state pull`. */
  run(command: string, args: readonly string[], options: RunOptions = {}): Promise<Result> {
    return this.#invoke(command, args, options, (child, transcript) =>
      follow(child, this.#folder.log, (line) => {
        const progress = transcript.note(line);
        if (progress) options.onProgress?.(progress);
      }),
    );
  }

  async capture(command: string, ...args: string[]): Promise<string> {
    const result = await this.#invoke(command, args, {}, async (child, transcript) => {
      const output = await capture(child);
      for (const line of output.stderr.split("\n")) transcript.note(line);
      return output;
    });
    if (result.code !== 0) throw this.failure(command, result);
    return result.stdout;
  }

  failure(command: string, { code, timedOutAfter, transcript }: Result): Failure {
    const name = `${this.name} ${command}`;
    if (this.#signal.aborted) return new Failure({ class: "busy", message: `${name} was interrupted` });
    if (timedOutAfter !== undefined) {
      const message = `${name} was stopped: ${describeTimeout(timedOutAfter)}`;
      return new Failure({ class: "permanent", message, remedy: TIMEOUT_REMEDY, holdsAll: true });
    }
    if (/workspaces not supported/.test(transcript.unscrubbed + transcript.errorText))
      return new Failure({
        class: "permanent",
        message: `The ${backendRecordIn(this.#folder).type} backend has no workspaces, so it cannot hold one named ${this.#spec.name}`,
        remedy: `Set the annotation ${EXTERNAL_NAME}: default, and give each Workspace a backend address of its own.`,
        holdsAll: true,
      });
    const exit = code === null ? "it was killed" : transcript.errorText || `it exited with ${code}`;
    const remedy = transcript.lock && `If whoever holds it has gone, release it with ${this.name} force-unlock.`;
    return new Failure({
      class: transcript.lock ? "transient" : "permanent",
      message: `${name} failed: ${exit}`,
      remedy,
      holdsAll: true,
    });
  }

  forGit(cwd: string): Omit<Command, "program" | "args"> {
    return { cwd, env: this.env, signal: this.#signal, limits: () => this.#limited(LIMITS.git) };
  }

  async #invoke<Output extends Exit>(
    command: string,
    args: readonly string[],
    { values = [], env }: RunOptions,
    start: (child: Command, transcript: Transcript) => Promise<Output>,
  ): Promise<Output & Result> {
    const attempt = async (variables: Variables): Promise<Output & Result> => {
      const transcript = new Transcript(this.#scrubber);
      const given = asEnvironment(command, variables, values, this.#entry);
      const child = this.#command(command, args, transcript, { ...env, ...given });
      return { ...(await start(child, transcript)), transcript };
    };
    const variables = variablesOf(this.#spec, this.#folder.scratch);
    const hasNone = variables.vars.length + variables.options.length === 0;
    // These cannot do without them, whatever their output says.
    if (hasNone || command === "init" || command === "plan" || args.includes("-destroy")) return attempt(variables);
    const key = `${this.program} ${command}`;
    const result = WITHOUT_VARIABLES.has(key) ? undefined : await attempt(variables);
    if (result && (result.code !== 1 || !result.transcript.refusedVariables)) return result;
    WITHOUT_VARIABLES.add(key);
    return attempt(NO_VARIABLES);
  }

  #command(verb: string, rest: readonly string[], transcript: Transcript, overrides: NodeJS.ProcessEnv): Command {
    const args = [...verb.split(" "), ...rest];
    // Some backends refuse to initialise for a workspace that they do not have yet.
    const env = { ...this.env, ...overrides, ...(verb !== "init" && { TF_WORKSPACE: this.#spec.name }) };
    const changesState = verb === "apply" || verb === "state push";
    const limits = (): Limits => {
      if (changesState) return this.#limited(transcript.began ? LIMITS.apply : LIMITS.startingApply);
      return this.#limited(verb === "plan" ? LIMITS.plan : LIMITS.init);
    };
    const { program, machine } = this;
    return { program, machine, args, cwd: this.#entry, env, signal: this.#signal, limits, changesState };
  }

  #limited({ deadline, grace }: Limits): Limits {
    return { deadline: this.#timeout ?? deadline, grace };
  }
}
