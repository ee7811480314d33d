import { resolve } from "node:path";
import { append } from "../../model/collections.ts";
import { nameOf, sharedLocationOf } from "../../stores/state-url.ts";
import type { Project, ProjectSettings, Settings } from "../settings.ts";
import { readProjectFile } from "./file.ts";
import { PROJECT_FILE_NAME, type ProjectKey, type ProjectKeys } from "./schema.ts";

export type Flags = Settings & { readonly cluster?: boolean; readonly mayMove?: boolean };

/** The file's stack belongs to the file's state, or to a state that names no stack of its own. */
function isOtherState(flag: string, own: string | undefined): boolean {
  return own === undefined ? sharedLocationOf(flag) !== undefined : resolve(flag) !== resolve(own);
}

/** The flag, if any, that takes the place of a key. */
function overridingFlag(key: ProjectKey, { state }: ProjectKeys, flags: Flags): string | undefined {
  if (flags.sandbox && ["state", "stack", "providerConfigs"].includes(key)) return "--sandbox";
  // A move has the state for its other side.
  if (flags.cluster && !flags.mayMove && ["state", "stack", "approvals"].includes(key)) return "--cluster";
  if (key === "stack" && flags.stack !== undefined) return "--stack";
  if (flags.state === undefined) return undefined;
  return key === "state" || (key === "stack" && isOtherState(flags.state, state)) ? "--state" : undefined;
}

function describeUse(used: ProjectKeys, overridden: ReadonlyMap<string, readonly string[]>): string {
  const shared = sharedLocationOf(used.state ?? "");
  const values: Record<string, string | undefined> = { state: shared ? nameOf(shared) : used.state, stack: used.stack };
  const shown = Object.keys(used).map((key) => (values[key] ? `${key} ${values[key]}` : key));
  return [
    `Using ${PROJECT_FILE_NAME}: ${shown.join(", ") || "nothing in it applies"}.`,
    ...[...overridden].map(([flag, keys]) => `${flag} overrides its ${keys.join(", ")}.`),
  ].join(" ");
}

/** Lists and mappings are joined, so that a flag which adds one entry does not drop the project's. */
function merged(used: ProjectKeys, flags: Flags): Omit<ProjectSettings, "project"> {
  const { state = flags.state, stack = flags.stack, serve, exclude, providerConfigs, approvals } = used;
  // `--profile` is the identity of the resources that name no ProviderConfig.
  const profiles = Object.entries(providerConfigs ?? {}).filter(([name]) => name !== "default" || !flags.profile);
  const approve = new Map(flags.approve);
  for (const [address, digest] of Object.entries(approvals ?? {}))
    approve.set(address, [...(approve.get(address) ?? []), digest]);
  return {
    state,
    stack,
    serve: serve ? [...serve, ...(flags.serve ?? [])] : flags.serve,
    compose: flags.compose ?? used.compose,
    // The last pattern that matches decides, so a flag can bring back what the file excludes.
    exclude: exclude ? [...exclude, ...(flags.exclude ?? [])] : flags.exclude,
    providerConfig: providerConfigs ? new Map([...profiles, ...(flags.providerConfig ?? [])]) : flags.providerConfig,
    approve: approvals ? approve : flags.approve,
  };
}

/** The flags, with the defaults that the project file has for the keys that a command takes. */
export function withProjectDefaults(flags: Flags, taken: readonly ProjectKey[]): ProjectSettings {
  const file = readProjectFile();
  const reread = (): ProjectSettings => withProjectDefaults(flags, taken);
  if (!file) return { ...merged({}, flags), project: { flags, reread } };
  const overridden = new Map<string, string[]>();
  const used: ProjectKeys = {};
  for (const key of taken.filter((one) => file.keys[one] !== undefined)) {
    const flag = overridingFlag(key, file.keys, flags);
    if (flag) append(overridden, flag, key);
    else Object.assign(used, { [key]: file.keys[key] });
  }
  const project: Project = { flags, reread, file: { ...file, keys: used, use: describeUse(used, overridden) } };
  return { ...merged(used, flags), project };
}
