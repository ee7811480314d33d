import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import { statePathOf } from "../settings.ts";
import { PROJECT_FILE_NAME } from "./schema.ts";

/** The folders above this one, up to the root of its Git repository. */
function parentsOf(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder || existsSync(join(folder, ".git")) ? [] : [parent, ...parentsOf(parent)];
}

const DEFAULT_STATE = statePathOf({});

/**
 * The project files and the state that the user may expect to be read. `isDefault` says that the run would use the
 * default state, and so could take the project's resources for new ones. An unread project file is then an error.
 */
export function unreadProjectFiles(named: readonly string[], hasOwn: boolean, isDefault: boolean): Diagnostic[] {
  const unread = (file: string, remedy: string): Diagnostic[] => {
    if (!existsSync(file)) return [];
    if (!isDefault) return [{ severity: "warning", file, message: `is not read. ${remedy}` }];
    const message = `is not read, so this run would use the state ${DEFAULT_STATE} in the working folder. ${remedy} To go without it, pass --state or --no-project-file.`;
    return [{ severity: "error", file, message }];
  };
  const parents = hasOwn ? [] : parentsOf(process.cwd()).map((folder) => relative(".", folder));
  const beside = named.filter((path) => path !== "-").map((path) => (existsSync(`${path}/.`) ? path : dirname(path)));
  const folders = new Set([...beside.map((folder) => relative(".", folder)), ...parents]);
  folders.delete("");
  const found = [
    ...unread(".evenkeel.yml", `Rename it to ${PROJECT_FILE_NAME}.`),
    ...[...folders].flatMap((folder) =>
      unread(join(folder, PROJECT_FILE_NAME), "To use it, run evenkeel in its folder."),
    ),
  ];
  if (found.length > 0 || !isDefault || existsSync(DEFAULT_STATE)) return found;
  // A folder for each stack is a released way to work, so this is only a warning.
  const file = parents.map((folder) => join(folder, DEFAULT_STATE)).find((path) => existsSync(path));
  const message = "is not used, and the working folder has no state yet. To use it, pass it to --state.";
  return file === undefined ? [] : [{ severity: "warning", file, message }];
}
