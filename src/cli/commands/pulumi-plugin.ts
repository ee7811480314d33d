import { chmod, lstat, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { messageOf, UserError } from "../../model/user-error.ts";
import { EXIT } from "../options.ts";
import { printJson, printLog, printResult } from "../terminal.ts";

const LAUNCHER = "pulumi-resource-aws-native";
/** By this line, a later run knows that it may replace the file. */
const MARKER = "Written by `evenkeel pulumi-plugin`.";
const LARGEST_LAUNCHER = 64 * 1024;

/** A script for Node, so that no shell reads the path. It works as CommonJS and as a module. */
function script(): string {
  const plugin = new URL("../pulumi-plugin.js", import.meta.url);
  return `#!/usr/bin/env node
// ${MARKER}
import(${JSON.stringify(plugin.href)}).catch((error) => {
  console.error(\`Cannot start evenkeel: \${error.message}\\nIf it has moved, run "evenkeel pulumi-plugin" again.\`);
  process.exit(1);
});
`;
}

/** Windows has no `#!` line, and Pulumi looks for a batch file there. */
const BATCH_FILE = `@echo off\r\nrem ${MARKER}\r\nnode "%~dp0${LAUNCHER}" %*\r\n`;

async function checkReplaceable(path: string): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats) return;
  const lines = stats.isFile() && stats.size < LARGEST_LAUNCHER ? (await readFile(path, "utf8")).split("\n") : [];
  if (!lines[1]?.includes(MARKER))
    throw new UserError(`${path} exists, and evenkeel did not write it. Remove it, or choose another folder.`);
}

/** Through a rename, since Pulumi may be starting the old one. */
async function writeExecutable(path: string, content: string): Promise<void> {
  const temporary = `${path}.${process.pid}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(temporary, content, { flag: "wx" });
    await chmod(temporary, 0o755);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}

/** Pulumi resolves a relative path from the folder of Pulumi.yaml, which is taken to be the current one. */
function projectLines(folder: string): string[] {
  const path = isAbsolute(folder) ? folder : `./${relative(".", folder).split(sep).join("/")}`;
  const scalar = /^[\w./-]+$/.test(path) ? path : JSON.stringify(path);
  return ["plugins:", "  providers:", "    - name: aws-native", `      path: ${scalar}`];
}

export async function writeLauncher(folder: string, options: { readonly json?: boolean }): Promise<number> {
  if (folder === "") throw new UserError("Give the folder to write the launcher in, such as .evenkeel/pulumi-plugin.");
  const launcher = join(folder, LAUNCHER);
  const files = new Map([[launcher, script()]]);
  if (process.platform === "win32") files.set(`${launcher}.cmd`, BATCH_FILE);
  try {
    for (const path of files.keys()) await checkReplaceable(path);
    for (const [path, content] of files) await writeExecutable(path, content);
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`Cannot write ${launcher}: ${messageOf(error)}`);
  }
  if (options.json) printJson({ launcher: resolve(launcher), folder: resolve(folder) });
  else {
    printLog([`Wrote ${launcher}. Add these lines to Pulumi.yaml:`]);
    printResult(projectLines(folder));
  }
  return EXIT.done;
}
