import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { WorkspaceHost } from "../kinds/workspace/host.ts";
import type { Address } from "../model/address.ts";
import { digestOf } from "../model/json.ts";
import { sharedLocationOf } from "../stores/location.ts";
import { cacheFolder, type Options, statePathOf } from "./options.ts";

const DEFAULT_CONCURRENCY = 4;

/** `.evenkeel/state.db` has `.evenkeel/state.workspaces`, so that two stacks in one folder share nothing. */
function folderBeside(options: Options, name: string): string {
  const state = statePathOf(options);
  const shared = sharedLocationOf(state);
  if (shared) return join(".evenkeel", `dynamodb-${shared.stack}.${name}`);
  return join(dirname(state), `${basename(state).replace(/\.db$/, "")}.${name}`);
}

/** The name has a digest, so that no kept state ever overwrites another. */
export function stateKeeper(options: Options): WorkspaceHost["keep"] {
  return async (address: Address, state: string) => {
    const file = join(
      folderBeside(options, "kept"),
      `${address.split("/").at(-1)}-${digestOf(state).slice(0, 8)}.tfstate`,
    );
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, state, { mode: 0o600, flush: true });
    return file;
  };
}

/** A command that only reads works in a temporary folder: it must leave nothing, and may run beside an apply. */
export function workspaceHostOf(
  options: Options,
  writing: boolean,
  parts: Pick<WorkspaceHost, "signal" | "secret">,
  instanceId?: string,
): WorkspaceHost & { close(): void } {
  const { profile, endpointUrl } = options;
  let temporary: string | undefined;
  const folder = (): string => {
    // One URL names other states in other accounts, and none may find what a killed run of another has left.
    if (writing) return join(folderBeside(options, "workspaces"), instanceId ?? "");
    temporary ??= mkdtempSync(join(tmpdir(), "evenkeel-plan-"));
    return temporary;
  };
  // To the tool, keys in the environment would outrank the profile.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !profile || !/^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$/.test(name),
  );
  return {
    ...parts,
    folder,
    pluginCache: join(cacheFolder(), "plugins"),
    binary: options.tofuBinary,
    concurrency: options.parallelWorkspaces ?? DEFAULT_CONCURRENCY,
    environment: {
      ...Object.fromEntries(inherited),
      ...(profile && { AWS_PROFILE: profile }),
      ...(endpointUrl && { AWS_ENDPOINT_URL: endpointUrl }),
    },
    sandboxed: options.sandbox ?? false,
    keep: stateKeeper(options),
    close: () => temporary && rmSync(temporary, { recursive: true, force: true }),
  };
}
