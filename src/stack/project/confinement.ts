// A pull request can edit the project file, and add symbolic links. These checks keep it from reaching past the project.

import { lstatSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isRegion } from "../../aws/region.ts";
import { namesBelow } from "../../manifests/exclusions.ts";
import { messageOf } from "../../model/user-error.ts";
import { sharedLocationOf } from "../../stores/state-url.ts";

/** What SQLite, the lock and Workspaces put in place of the state's `.db`. */
const STATE_SUFFIXES = [".db", ".db-wal", ".db-shm", ".db-journal", ".db.lock", ".workspaces", ".kept", ".serials"];
const USE_FLAG = "Pass it with --state instead.";

/** Git's own folder holds hooks, and in CI a token. */
const isInProject = (names: readonly string[] | undefined): boolean =>
  names?.every((name) => name.toLowerCase() !== ".git") ?? false;

/** Whether a path is a link that cannot be shown to stay in the working folder. Writing to a broken one creates its target. */
export function isLinkOutward(path: string): boolean {
  try {
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
    return isLink && !isInProject(namesBelow(realpathSync.native("."), realpathSync.native(path)));
  } catch {
    return true;
  }
}

function checkStatePath(path: string): string | undefined {
  const names = path.split("/");
  // The system resolves a link before the .. that follows it, so no .. is safe.
  if (isAbsolute(path) || names.includes("..") || !isInProject(names))
    return `must be a relative path inside the project's folder, with no .. or .git in it. ${USE_FLAG}`;
  // A state holds text from the manifests, so it must not pass for a file that another program runs.
  if (!/^[^~\\:\p{Cc}]+\.db$/u.test(path))
    return "must be a path that ends in .db and has no ~, \\ or :, such as .evenkeel/prod.db";
  const folders = names.slice(0, -1).map((_, depth) => names.slice(0, depth + 1).join("/"));
  const link = [...folders, ...STATE_SUFFIXES.map((suffix) => path.replace(/\.db$/, suffix))].find(isLinkOutward);
  return link && `uses ${link}, which leads out of the project's folder or cannot be followed. ${USE_FLAG}`;
}

/** What is wrong with a project's `state`. No message quotes a URL, since it may hold a password. */
export function checkState(state: string): string | undefined {
  if (state.length > 1024) return "may have at most 1024 characters";
  // Taken as it is, it would name a new, empty state.
  if (/\$|\{\{/.test(state)) return `cannot hold a variable, since none is expanded here. ${USE_FLAG}`;
  if (/^(dynamodb:\/\/)?arn(:|%3a)/i.test(state))
    return "cannot be an ARN, which could lead to another account. Give dynamodb://TABLE/STACK.";
  try {
    const shared = sharedLocationOf(state);
    if (!shared) return checkStatePath(state);
    const { table: _table, stack: _stack, region, ...others } = shared;
    const [refused] = Object.entries(others).find(([, value]) => value !== undefined) ?? [];
    if (refused) return `cannot set ${refused} here, since that decides where credentials go. ${USE_FLAG}`;
    // The region becomes part of the host's name.
    return region === undefined || isRegion(region) ? undefined : "its region is not an AWS region, such as eu-west-1";
  } catch (error) {
    return `is not a state's URL. ${messageOf(error).replace(/^It takes .*/s, "It takes only region here.")}`;
  }
}
