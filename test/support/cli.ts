import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type TestContext, vi } from "vitest";
import { systemClock } from "../../src/model/clock.ts";
import { Sandbox, type SandboxOptions, serveSandbox } from "../../src/sandbox/index.ts";
import { loopbackEnvironment } from "./programs.ts";

export const PROGRAM = fileURLToPath(new URL("../../dist/evenkeel.js", import.meta.url));

export const REGION = "eu-west-1";

/** Concurrent tests must clean up through their own context. */
type Test = Pick<TestContext, "onTestFinished">;

export interface Result {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Running {
  readonly child: ChildProcess;
  /** What it has printed so far. */
  readonly output: { stdout: string; stderr: string };
  readonly ended: Promise<Result>;
}

export function example(name: string): string {
  return fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
}

/** A small provisioned table. An undefined value in `fields` takes that field away. */
export function table(name: string, fields: object = {}, rest: { annotations?: object; spec?: object } = {}): object {
  const keys = { hashKey: "id", attribute: [{ name: "id", type: "S" }] };
  return {
    apiVersion: "dynamodb.aws.upbound.io/v1beta2",
    kind: "Table",
    metadata: { name, annotations: rest.annotations },
    spec: { ...rest.spec, forProvider: { region: REGION, ...keys, readCapacity: 1, writeCapacity: 1, ...fields } },
  };
}

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 90_000, interval: 100 });
}

/** An empty folder in which to run the built program. It goes, with any process still running, when the test ends. */
export class CliFolder {
  readonly folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
  /** An undefined value takes the variable away. */
  readonly environment: NodeJS.ProcessEnv;
  readonly #started: Running[] = [];

  /** By default nothing answers at the endpoint, so a command that should stay offline cannot get far. */
  constructor({ onTestFinished }: Test, endpoint = "http://127.0.0.1:0") {
    this.environment = loopbackEnvironment({ AWS_ENDPOINT_URL: endpoint, HOME: this.folder });
    onTestFinished(async () => {
      for (const { child } of this.#started) child.kill("SIGKILL");
      await Promise.all(this.#started.map(({ ended }) => ended));
      rmSync(this.folder, { recursive: true, force: true });
    });
  }

  /** Writes the objects to `tables.yaml`. */
  declare(...objects: unknown[]): void {
    this.write("tables.yaml", objects.map((object) => JSON.stringify(object, null, 2)).join("\n---\n"));
  }

  write(name: string, content: string): void {
    writeFileSync(join(this.folder, name), content);
  }

  start(args: readonly string[], input = ""): Running {
    const child = spawn(process.execPath, [PROGRAM, ...args], { cwd: this.folder, env: this.environment });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        output[stream] += text;
      });
    }
    // The program may end without reading its input.
    child.stdin.on("error", () => undefined).end(input);
    const running = {
      child,
      output,
      ended: once(child, "close").then(([code, signal]) => ({ code, signal, ...output })),
    };
    this.#started.push(running);
    return running;
  }

  run(...args: string[]): Promise<Result> {
    return this.start(args).ended;
  }

  /** Throws, with all that the program printed, unless it exits with `code`. */
  async exits(code: number, ...args: string[]): Promise<Result> {
    const result = await this.run(...args);
    if (result.code === code) return result;
    const ending = result.signal ?? result.code;
    throw new Error(`evenkeel ${args.join(" ")} ended with ${ending}, not ${code}:\n${result.stdout}${result.stderr}`);
  }

  ok(...args: string[]): Promise<Result> {
    return this.exits(0, ...args);
  }

  /** Applies `tables.yaml`, which must succeed. */
  apply(...flags: string[]): Promise<Result> {
    return this.ok("apply", "-f", "tables.yaml", "--yes", ...flags);
  }
}

/** A folder whose endpoint is a sandbox of its own, by default one with no delays. */
export async function withSandbox(test: Test, options: Partial<SandboxOptions> = {}) {
  const sandbox = new Sandbox({ clock: systemClock, speed: Number.POSITIVE_INFINITY, ...options });
  const server = await serveSandbox(sandbox, 0);
  test.onTestFinished(() => server.close());
  return {
    sandbox,
    url: server.url,
    cli: new CliFolder(test, server.url),
    /** Every write that was sent, accepted or not. */
    writes: () => sandbox.calls.filter((call) => call.write).map((call) => call.action),
    tableNames: () =>
      sandbox
        .tables()
        .map(({ description }) => description.TableName)
        .sort(),
    described: (name: string) => sandbox.table(REGION, name)?.description,
  };
}

/** A sandbox in which a new table stays CREATING, however slow the machine, until `finishWork` is called. */
export async function withStalledSandbox(test: Test) {
  let now = Date.now();
  const bed = await withSandbox(test, { clock: { now: () => now }, speed: 1, rateLimits: false });
  const finishWork = (): void => {
    now += 60_000;
  };
  return { ...bed, finishWork };
}
