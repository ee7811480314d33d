import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import { PROJECT_FILE_NAME } from "./schema.ts";

/** The folders above this one, up to the root of its Git repository. */
function parentsOf(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder || existsSync(join(folder, ".git")) ? [] : [parent, ...parentsOf(parent)];
}

/** A warning for each project file that the user may expect to be read. Without it, the run has another state. */
export function unreadProjectFiles(named: readonly string[], hasOwn: boolean): Diagnostic[] {
  const warning = (file: string, remedy: string): Diagnostic[] =>
    existsSync(file) ? [{ severity: "warning", file, message: `is not read. ${remedy}` }] : [];
  const beside = named.filter((path) => path !== "-").map((path) => (existsSync(`${path}/.`) ? path : dirname(path)));
  const folders = new Set(
    [...beside, ...(hasOwn ? [] : parentsOf(process.cwd()))].map((one) => relative(".", resolve(one))),
  );
  folders.delete("");
  return [
    ...warning(".evenkeel.yml", `Rename it to ${PROJECT_FILE_NAME}.`),
    ...[...folders].flatMap((folder) =>
      warning(join(folder, PROJECT_FILE_NAME), "To use it, run evenkeel in its folder."),
    ),
  ];
}
