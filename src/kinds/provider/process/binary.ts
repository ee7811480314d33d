// Finds the provider's binary.

import { access, constants, readdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { Failure } from "../../../model/failure.ts";
import { worded } from "../../../model/wording.ts";

/** The version that the catalogue was generated against, and that the tests run. */
export const PINNED_VERSION = "6.46.0";

export interface BinaryOptions {
  /** From `--aws-provider`. */
  readonly binary?: string;
  /** Holds the installed provider, and the schemas. */
  readonly cacheFolder: string;
}

export interface Binary {
  readonly path: string;
  /** Differs between any two builds. */
  readonly cacheKey: string;
}

/** Where `evenkeel provider install` puts it. */
export function installFolderOf(cacheFolder: string): string {
  return join(cacheFolder, "providers", "aws", PINNED_VERSION);
}

export function unusable(message: string): Failure {
  const remedy = worded({
    cli: `Run "evenkeel provider install", or give the path of version ${PINNED_VERSION} with --aws-provider.`,
    cluster: `Use an image that holds version ${PINNED_VERSION}, and give its path with --aws-provider.`,
  });
  return new Failure({ class: "permanent", message, remedy });
}

/** Later minor versions keep the fields of the pinned one. */
function isSupported(version: string): boolean {
  const [major, minor = 0] = version.split(".").map(Number);
  const [pinnedMajor, pinnedMinor = 0] = PINNED_VERSION.split(".").map(Number);
  return major === pinnedMajor && minor >= pinnedMinor;
}

async function installedIn(cacheFolder: string): Promise<string> {
  const folder = installFolderOf(cacheFolder);
  const name = (await readdir(folder).catch(() => [])).find((file) => file.startsWith("terraform-provider-aws"));
  if (name === undefined) throw unusable("terraform-provider-aws is not installed");
  return join(folder, name);
}

/** It throws a `Failure` if there is none, or its name shows an unsupported version. */
export async function findBinary({ binary, cacheFolder }: BinaryOptions): Promise<Binary> {
  const path = binary === undefined ? await installedIn(cacheFolder) : resolve(binary);
  const file = await stat(path).catch(() => undefined);
  if (!file?.isFile()) throw unusable(`the AWS provider ${path} ${file ? "is not a file" : "does not exist"}`);
  await access(path, constants.X_OK).catch(() =>
    Promise.reject(unusable(`the AWS provider ${path} is not executable`)),
  );
  const version = /_v(\d+\.\d+\.\d+)/.exec(basename(path))?.[1];
  if (version !== undefined && !isSupported(version))
    throw unusable(
      `the AWS provider ${path} is version ${version}, and evenkeel needs ${PINNED_VERSION} or a later 6.x`,
    );
  return { path, cacheKey: `${version ?? Math.round(file.mtimeMs)}-${file.size}` };
}
