// A Pulumi project whose aws-native provider is the built evenkeel, and whose AWS is a sandbox.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestContext } from "vitest";
import type { SandboxOptions } from "../../../src/sandbox/index.ts";
import { eventually, REGION, withSandbox } from "../../support/cli.ts";
import { findPulumi, findPulumiSdk } from "./sdk.ts";

const PRELOAD = fileURLToPath(new URL("preload.cjs", import.meta.url));
const prefix = await findPulumi();
export const hasPulumi = prefix !== undefined;

const load = hasPulumi ? createRequire(join(await findPulumiSdk(), "package.json")) : () => ({});
export const pulumi = load("@pulumi/pulumi");
export const aws = load("@pulumi/aws-native");

export type Program = () => unknown;

export interface BedOptions {
  readonly sandbox?: Partial<SandboxOptions>;
  /** How much faster than real time the clocks of the sandbox and of the plugin run. */
  readonly speed?: number;
  readonly config?: Record<string, unknown>;
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, an ended process stays listed.
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

async function printed(running: Promise<{ stdout: string; stderr: string }>): Promise<string> {
  const { stdout, stderr } = await running;
  return stdout + stderr;
}

export async function withPulumi(test: Pick<TestContext, "onTestFinished">, options: BedOptions = {}) {
  const { speed = 4, config } = options;
  const epoch = Date.now();
  const clock = { now: () => Math.floor(epoch + (Date.now() - epoch) * speed) };
  const { sandbox, cli, url } = await withSandbox(test, { clock, ...options.sandbox });
  const { folder } = cli;
  const pidFile = join(folder, "plugin-pids");
  const { stdout: pluginLines } = await cli.ok("pulumi-plugin", `it's a "plugin" $HOME`);
  cli.write("Pulumi.yaml", `name: shop\nruntime: nodejs\n${pluginLines}`);

  const environment: NodeJS.ProcessEnv = {
    ...Object.fromEntries(Object.entries(cli.environment).filter(([name]) => !name.startsWith("PULUMI_"))),
    PULUMI_BACKEND_URL: `file://${folder}`,
    PULUMI_HOME: join(folder, "pulumi-home"),
    PULUMI_CONFIG_PASSPHRASE: "test",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // For --event-log, which the Automation API passes.
    PULUMI_DEBUG_COMMANDS: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    NODE_OPTIONS: `--require ${JSON.stringify(PRELOAD)}`,
    TEST_PLUGIN: JSON.stringify({ pidFile, epoch, speed }),
  };
  let running: ChildProcess | undefined;
  /** The plugins that the latest command has started, and that still run. */
  const plugins = () => readFileSync(pidFile, "utf8").split("\n").filter(Boolean).map(Number).filter(isRunning);

  async function command(...args: string[]) {
    writeFileSync(pidFile, "");
    const child = spawn(`${prefix}/bin/pulumi`, [...args, "--non-interactive"], { cwd: folder, env: environment });
    running = child;
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) child[stream].on("data", (text) => (output[stream] += text));
    const [code, signal] = await once(child, "close");
    if (code === 0) return output;
    throw new Error(`pulumi ${args[0]} ended with ${signal ?? code}:\n${output.stdout}${output.stderr}`);
  }

  /** Kills Pulumi and its plugins, as the loss of a machine would. */
  function kill() {
    for (const pid of plugins()) process.kill(pid, "SIGKILL");
    running?.kill("SIGKILL");
  }
  test.onTestFinished(kill);

  const settings = { "aws-native:region": REGION, ...config };
  cli.write("Pulumi.dev.yaml", JSON.stringify({ config: settings }));
  // The Automation API's own runner hides the process, and passes on all of this one's environment.
  const pulumiCommand = { version: null, run: (args: string[]) => command(...args) };
  const workspace = await pulumi.automation.LocalWorkspace.create({ workDir: folder, pulumiCommand });
  const stack = await pulumi.automation.Stack.create("dev", workspace);
  // These start three more commands after each run, for what `state` reads from the file.
  stack.outputs = stack.info = async () => ({});

  const inline = (program: Program) => ({ program: async () => program() });
  const stateText = () => readFileSync(join(folder, ".pulumi/stacks/shop/dev.json"), "utf8");
  const state = () => JSON.parse(stateText()).checkpoint.latest;
  const resources = () =>
    (state().resources ?? []).filter(({ type }: { type: string }) => type.startsWith("aws-native:"));

  return {
    sandbox,
    cli,
    url,
    environment,
    command,
    kill,
    plugins,
    stateText,
    state,
    /** The aws-native resources in Pulumi's state. */
    resources,
    resource: (name: string) => resources().find(({ urn }: { urn: string }) => urn.endsWith(`::${name}`)),
    signalPulumi: (signal: NodeJS.Signals) => running?.kill(signal),
    pluginsEnded: () => eventually(() => (plugins().length === 0 ? undefined : Promise.reject(new Error("running")))),
    /** A client for someone else in the same account. */
    outsider<Client>(Service: new (config: object) => Client, region = REGION): Client {
      const credentials = { accessKeyId: "outsider", secretAccessKey: "outsider" };
      return new Service({ region, endpoint: url, credentials, requestHandler: sandbox.requestHandler });
    },
    /** As on a new CI runner. */
    removeOurFiles() {
      for (const name of [".evenkeel", ".cache"]) rmSync(join(folder, name), { recursive: true, force: true });
    },
    /** Each of these returns what Pulumi printed. */
    preview: (program: Program, more = {}) => printed(stack.preview({ ...inline(program), diff: true, ...more })),
    up: (program: Program, more = {}) => printed(stack.up({ ...inline(program), ...more })),
    refresh: (...flags: string[]) => printed(command("refresh", "--yes", "--skip-preview", ...flags)),
    destroy: () => printed(command("destroy", "--yes", "--skip-preview")),
    /** The writes that were sent during `run`, accepted or not. */
    async writesOf(run: () => Promise<unknown>) {
      const from = sandbox.calls.length;
      await run();
      return sandbox.calls
        .slice(from)
        .filter(({ write }) => write)
        .map(({ action, input }) => `${action} ${String(input.TypeName ?? "").replace(/.*::/, "")}`.trim());
    },
  };
}

export type Bed = Awaited<ReturnType<typeof withPulumi>>;

export const QUIET = { expectNoChanges: true };
