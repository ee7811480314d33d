import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readFile, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const TOOLS = fileURLToPath(new URL("../../.tools", import.meta.url));
const LOCK_POLL_MILLISECONDS = 250;

function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/**
 * Returns the lock's path. A symbolic link appears together with its content, the holder's process id.
 * A dead holder's lock is stepped over, not removed, because two waiters removing it could both get in.
 */
async function acquireLock(name: string): Promise<string> {
  let generation = 0;
  for (;;) {
    const lock = join(TOOLS, `${name}.lock.${generation}`);
    try {
      await symlink(String(process.pid), lock);
      return lock;
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    }
    const holder = await readlink(lock).catch(() => undefined);
    if (holder !== undefined && !isRunning(Number(holder))) generation++;
    else await sleep(LOCK_POLL_MILLISECONDS);
  }
}

function findOnPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, program)).find((path) => existsSync(path));
}

// The receipt is written last, so that a half-finished install, or one of other versions, is started afresh.
const receiptOf = (name: string): string => join(TOOLS, name, ".installed");

async function isInstalled(name: string, wanted: string): Promise<boolean> {
  return (await readFile(receiptOf(name), "utf8").catch(() => "")) === wanted;
}

/** Returns a folder of `.tools` that holds what `wanted` describes. One process at a time calls `install` to make it. */
export async function installOnce(
  name: string,
  wanted: string,
  install: (folder: string) => Promise<unknown>,
): Promise<string> {
  const folder = join(TOOLS, name);
  if (await isInstalled(name, wanted)) return folder;
  await mkdir(TOOLS, { recursive: true });
  const lock = await acquireLock(name);
  try {
    if (await isInstalled(name, wanted)) return folder;
    await rm(folder, { recursive: true, force: true });
    await install(folder);
    await writeFile(receiptOf(name), wanted);
    return folder;
  } finally {
    await rm(lock);
  }
}

/**
 * Returns a conda prefix that holds the packages, such as `opentofu=1.11.5`, and installs them on first use.
 * Without micromamba it says what is skipped and returns undefined, except in CI, where a skip would hide a failure.
 */
export async function findPrograms(name: string, packages: string[]): Promise<string | undefined> {
  const wanted = packages.toSorted().join(" ");
  if (await isInstalled(name, wanted)) return join(TOOLS, name);

  const micromamba = findOnPath("micromamba");
  if (!micromamba) {
    const problem = `The ${name} tests need ${wanted} from conda-forge. Put micromamba on PATH and they install it.`;
    if (process.env.CI === "true") throw new Error(problem);
    process.stderr.write(`Skipped: ${problem}\n`);
    return undefined;
  }
  return installOnce(name, wanted, (prefix) =>
    promisify(execFile)(micromamba, ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", ...packages]),
  );
}

/** It is not in conda-forge. Where it is missing, this too says what is skipped, and fails in CI. */
export function findPromtool(): string | undefined {
  const found = findOnPath("promtool") ?? [join(TOOLS, "promtool", "promtool")].find((path) => existsSync(path));
  if (found) return found;
  const problem =
    "The tests of the chart's alerts need promtool. Put it on PATH, or on Debian run .ci/install-promtool.";
  if (process.env.CI === "true") throw new Error(problem);
  process.stderr.write(`Skipped: ${problem}\n`);
  return undefined;
}

/** The environment for a child process that must find no real credentials, instance metadata, proxy or update check. */
export function loopbackEnvironment(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(AWS|TF)_|^(XDG_CACHE_HOME|CI|KUBECONFIG|NODE_EXTRA_CA_CERTS)$|_proxy$/i.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    CHECKPOINT_DISABLE: "1",
    // A short run of OpenTofu, or of another Go program, spends up to a third of its time collecting garbage.
    GOGC: "400",
    ...extra,
  };
}
