import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { caBundlePathOf } from "../aws/profile.ts";
import type { LeftState, WorkspaceHost } from "../kinds/workspace/host.ts";
import type { Address } from "../model/address.ts";
import { digestOf } from "../model/json.ts";
import { sharedLocationOf } from "../stores/state-url.ts";
import { cacheFolder, type Settings, statePathOf } from "./settings.ts";
import { StateVersionFiles } from "./state-versions.ts";

const DEFAULT_CONCURRENCY = 4;

/** `.evenkeel/state.db` has `.evenkeel/state.workspaces`, so that two stacks in one folder share nothing. */
function folderBeside(options: Settings, name: string): string {
  const state = statePathOf(options);
  const shared = sharedLocationOf(state);
  if (shared) return join(".evenkeel", `dynamodb-${shared.stack}.${name}`);
  return join(dirname(state), `${basename(state).replace(/\.db$/, "")}.${name}`);
}

function versionsOf(options: Settings, writing: boolean): StateVersionFiles {
  const isLocal = !sharedLocationOf(statePathOf(options)) && !options.operator;
  const local = isLocal ? folderBeside(options, "serials") : undefined;
  return new StateVersionFiles(join(cacheFolder(), "serials"), local, writing);
}

const keptPrefixOf = (address: Address): string => `${address.split("/").at(-1)}-${digestOf(address).slice(0, 8)}-`;

/** The name has a digest of the state, so that no kept state ever overwrites another. */
export function stateKeeper(options: Settings): WorkspaceHost["keep"] {
  return async (address: Address, state: string) => {
    const file = join(folderBeside(options, "kept"), `${keptPrefixOf(address)}${digestOf(state).slice(0, 8)}.tfstate`);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, state, { mode: 0o600, flush: true });
    versionsOf(options, true).release(address);
    return file;
  };
}

function latestKept(options: Settings, address: Address): LeftState | undefined {
  const folder = folderBeside(options, "kept");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith(keptPrefixOf(address))) : [];
  const [where] = names.map((name) => join(folder, name)).sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  return where === undefined ? undefined : { where, state: readFileSync(where, "utf8") };
}

export function toolSettingsOf(
  options: Settings,
): Pick<WorkspaceHost, "pluginCache" | "binary" | "concurrency" | "timeout" | "environment"> {
  const { profile, endpointUrl } = options;
  const bundle = caBundlePathOf(profile);
  // To the tool, keys in the environment would outrank the profile.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !profile || !/^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$/.test(name),
  );
  return {
    pluginCache: join(cacheFolder(), "plugins"),
    binary: options.tofuBinary,
    concurrency: options.parallelWorkspaces ?? DEFAULT_CONCURRENCY,
    timeout: options.workspaceTimeout,
    environment: {
      ...Object.fromEntries(inherited),
      ...(profile && { AWS_PROFILE: profile }),
      ...(endpointUrl && { AWS_ENDPOINT_URL: endpointUrl }),
      ...(bundle && { AWS_CA_BUNDLE: bundle }),
    },
  };
}

/** A command that only reads works in a temporary folder: it must leave nothing, and may run beside an apply. */
export function workspaceHostOf(
  options: Settings,
  writing: boolean,
  parts: Pick<WorkspaceHost, "signal" | "secret">,
  instanceId?: string,
): WorkspaceHost & { close(): void } {
  let temporary: string | undefined;
  const folder = (): string => {
    // One URL names other states in other accounts, and none may find what a killed run of another has left.
    if (writing) return join(folderBeside(options, "workspaces"), instanceId ?? "");
    temporary ??= mkdtempSync(join(tmpdir(), "evenkeel-plan-"));
    return temporary;
  };
  return {
    ...parts,
    ...toolSettingsOf(options),
    folder,
    sandboxed: options.sandbox ?? false,
    versions: versionsOf(options, writing),
    keep: stateKeeper(options),
    findKept: async (address) => latestKept(options, address),
    // A record can come from an export, so its word alone never gets any other file removed.
    dropKept: async (where) => {
      const ours = ["kept", "workspaces"].some((name) =>
        resolve(where).startsWith(resolve(folderBeside(options, name)) + sep),
      );
      if (ours) rmSync(where, { force: true });
    },
    close: () => temporary && rmSync(temporary, { recursive: true, force: true }),
  };
}
