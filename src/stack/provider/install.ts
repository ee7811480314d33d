// `evenkeel provider install`. OpenTofu fetches and verifies the provider, by the user's own CLI configuration.

import { constants } from "node:fs";
import { copyFile, link, mkdir, mkdtemp, readdir, realpath, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import { errorOf } from "../../engine/graph/locator.ts";
import { findBinary, installFolderOf, PINNED_VERSION } from "../../kinds/provider/process/binary.ts";
import { capture, describeTimeout, LIMITS } from "../../kinds/workspace/tofu/child.ts";
import { findTool, NOT_INHERITED } from "../../kinds/workspace/tofu/environment.ts";
import { MINUTE } from "../../model/clock.ts";
import { Failure } from "../../model/failure.ts";
import { messageOf, UserError } from "../../model/user-error.ts";

const NAME = "terraform-provider-aws";
/** The tool's own registry, and then the two hosts that a mirror may hold it under. */
const SOURCES = ["hashicorp/aws", "registry.terraform.io/hashicorp/aws", "registry.opentofu.org/hashicorp/aws"];
/** Only then is another host tried. A failed download or checksum is reported. */
const NOT_IN_MIRRORS = /was not found in any of the search locations/;
/** The download is 315 MB. */
const DOWNLOAD = { ...LIMITS.init, deadline: 60 * MINUTE };

export interface InstallOptions {
  readonly cacheFolder: string;
  readonly tofuBinary?: string;
  /** The provider's source address, in place of the usual ones. */
  readonly source?: string;
  readonly environment: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  onStart?(tool: string): void;
}

export interface Installed {
  readonly version: string;
  readonly path: string;
  /** False if it was there already. */
  readonly isNew: boolean;
  /** The tool's own words for what it checked, such as `signed, key ID …`. */
  readonly verification?: string;
}

/** The tool runs in another folder, on a module that is not the user's. */
function environmentOf(given: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  const kept = Object.entries(given)
    .filter(([name]) => !NOT_INHERITED.test(name))
    .map(([name, value]) => [
      name,
      value && /^TF_(CLI_CONFIG_FILE|PLUGIN_CACHE_DIR)$/.test(name) ? resolve(value) : value,
    ]);
  return { ...Object.fromEntries(kept), TF_DATA_DIR: join(folder, "data"), CHECKPOINT_DISABLE: "1" };
}

/** Returns what the tool printed. */
async function init(program: string, folder: string, { source, environment, signal }: InstallOptions): Promise<string> {
  const args = ["init", "-backend=false", "-input=false", "-no-color"];
  const command = { program, args, cwd: folder, env: environmentOf(environment, folder), signal };
  const notFound: string[] = [];
  for (const address of source === undefined ? SOURCES : [source]) {
    const aws = { source: address, version: PINNED_VERSION };
    await writeFile(join(folder, "main.tf.json"), JSON.stringify({ terraform: { required_providers: { aws } } }));
    const { code, stdout, stderr, timedOutAfter } = await capture({ ...command, limits: () => DOWNLOAD });
    if (signal.aborted) throw new UserError("The install was stopped. Nothing was installed.");
    if (code === 0) return stdout;
    const cause =
      timedOutAfter === undefined ? stderr.trim() || `it exited with ${code}` : describeTimeout(timedOutAfter);
    if (!NOT_IN_MIRRORS.test(cause.replace(/\s+/g, " ")))
      throw new UserError(`${basename(program)} init could not get ${address} ${PINNED_VERSION}:\n${cause}`);
    notFound.push(cause);
  }
  throw new UserError(`No mirror in your CLI configuration has the AWS provider ${PINNED_VERSION}:\n${notFound[0]}`);
}

/** Its path is `providers/HOST/NAMESPACE/TYPE/VERSION/PLATFORM/FILE`, and the platform's folder may be a symbolic link. */
async function binaryIn(folder: string, depth = 5): Promise<string> {
  const names = await readdir(folder, { withFileTypes: true });
  const next = names.find((entry) => (depth === 0 ? entry.name.startsWith(NAME) : !entry.isFile()));
  if (!next) throw new UserError(`The package that was fetched holds no ${NAME}.`);
  return depth === 0 ? realpath(join(folder, next.name)) : binaryIn(join(folder, next.name), depth - 1);
}

/** A mirror's file is not moved, and a symbolic link would break with that mirror. So only another volume needs a copy. */
async function take(file: string, draft: string, target: string): Promise<void> {
  if (file.startsWith((await realpath(draft)) + sep)) await rename(file, target);
  else await link(file, target).catch(() => copyFile(file, target, constants.COPYFILE_FICLONE));
}

async function install(options: InstallOptions): Promise<Installed> {
  const { cacheFolder, tofuBinary, environment } = options;
  const present = await findBinary({ cacheFolder }).catch(() => undefined);
  if (present) return { version: PINNED_VERSION, path: present.path, isNew: false };

  const program = findTool({ binary: tofuBinary, environment }, { prefers: "tofu" });
  const folder = resolve(installFolderOf(cacheFolder));
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}-`);
  try {
    options.onStart?.(program);
    const output = await init(program, draft, options);
    const file = await binaryIn(join(draft, "data", "providers"));
    // Registries name the file in several ways, and only its name shows its version.
    const name = `${NAME}_v${PINNED_VERSION}${extname(file) === ".exe" ? ".exe" : ""}`;
    await take(file, draft, join(draft, name));
    await mkdir(folder, { recursive: true });
    // It appears whole or not at all, even beside another install.
    await rename(join(draft, name), join(folder, name));
    const { path } = await findBinary({ cacheFolder });
    return {
      version: PINNED_VERSION,
      path,
      isNew: true,
      verification: /- Installed \S+ \S+ \((.+)\)/.exec(output)?.[1],
    };
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

export function installProvider(options: InstallOptions): Promise<Installed> {
  return install(options).catch((error: unknown) => {
    if (error instanceof UserError) throw error;
    if (error instanceof Failure)
      throw errorOf({ ...error.details, message: `Cannot install the AWS provider. ${error.message}.` });
    throw new UserError(
      `Cannot install the AWS provider in ${options.cacheFolder}: ${messageOf(error)}.\nIt takes 1.4 GB. XDG_CACHE_HOME chooses another place.`,
    );
  });
}
