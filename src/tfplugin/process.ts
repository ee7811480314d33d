import { type ChildProcess, spawn } from "node:child_process";
import { rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import { SECOND } from "../model/clock.ts";
import { ProviderClient } from "./client.ts";

/** Every provider refuses to start without it. It is no secret. */
const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const HANDSHAKE = /^1\|5\|(unix|tcp)\|([^|]+)\|grpc\b/;
/** Its binary is over a gigabyte, and may have to come from a slow disk. */
const START_TIMEOUT = 120 * SECOND;

/** A provider outlives a parent that is killed. This script sees its input close then, and ends the provider. */
const WATCHDOG = `
const [pid, folder] = process.argv.slice(1);
process.stdin.resume().on("close", () => {
  try { process.kill(Number(pid), "SIGKILL"); } catch {}
  require("node:fs").rmSync(folder, { recursive: true, force: true });
});`;

export interface LaunchOptions {
  readonly binary: string;
  /** A private folder for its socket, which is removed when it ends. */
  readonly folder: string;
  /** All that it gets, besides the handshake's variables. */
  readonly environment: Readonly<Record<string, string>>;
}

export interface ProviderProcess {
  readonly client: ProviderClient;
  /** Resolves when it has ended for any reason, with that reason in words. */
  readonly ended: Promise<string>;
  stop(): Promise<void>;
}

export class LaunchError extends Error {}

function startWatchdog(pid: number, folder: string): ChildProcess {
  // Detached, so that a signal to the whole process group does not end it before the provider.
  const watchdog = spawn(process.execPath, ["-e", WATCHDOG, String(pid), folder], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    env: {},
  });
  return watchdog.on("error", () => undefined);
}

/** Only a panic's first line is kept of what it prints, since its logs can hold requests. */
function endOf(child: ChildProcess): Promise<string> {
  let panic = "";
  child.stderr?.on("data", (chunk: Buffer) => {
    panic ||= /^(panic|fatal error): .{0,200}/m.exec(chunk.toString())?.[0] ?? "";
  });
  return new Promise((resolve) => {
    child.on("error", (error: NodeJS.ErrnoException) => resolve(`could not be started (${error.code})`));
    child.on("close", (code, signal) =>
      resolve(`ended with ${signal ?? `exit code ${code}`}${panic && ` (${panic})`}`),
    );
  });
}

/** Starts a provider, and waits for it to say where it listens. It throws a `LaunchError` if it does not. */
export async function launch({ binary, folder, environment }: LaunchOptions): Promise<ProviderProcess> {
  const env = {
    ...environment,
    TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
    PLUGIN_PROTOCOL_VERSIONS: "5",
    PLUGIN_UNIX_SOCKET_DIR: folder,
    TF_LOG_SDK: "off",
  };
  const child = spawn(binary, [], { env, stdio: ["ignore", "pipe", "pipe"] });
  const watchdog = child.pid === undefined ? undefined : startWatchdog(child.pid, folder);
  let client: ProviderClient | undefined;
  const ended = endOf(child).then(async (reason) => {
    watchdog?.kill("SIGKILL");
    client?.close();
    await rm(folder, { recursive: true, force: true });
    return reason;
  });
  // It has nothing to save, and every write that it made has been answered or given up by then.
  const stop = async (): Promise<void> => {
    child.kill("SIGKILL");
    // A child of its own could keep these open.
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    await ended;
  };

  const timer = setTimeout(stop, START_TIMEOUT);
  const firstLine = new Promise<string>((resolve) => createInterface({ input: child.stdout }).once("line", resolve));
  const line = await Promise.race([firstLine, ended.then(() => undefined)]).finally(() => clearTimeout(timer));
  if (line === undefined) throw new LaunchError(await ended);
  const [, network, address] = HANDSHAKE.exec(line) ?? [];
  if (address === undefined) {
    await stop();
    throw new LaunchError("does not speak version 5 of Terraform's plugin protocol");
  }
  client = new ProviderClient(network === "unix" ? `unix:${address}` : address);
  return { client, ended, stop };
}
