import { homedir } from "node:os";
import { join } from "node:path";
import type { RateLimit } from "../model/api.ts";
import { nameOf, sharedLocationOf } from "../stores/location.ts";

/** Every flag, as the parser hands it over. Each command reads those that it declares. */
export interface Options {
  readonly file?: readonly string[];
  readonly json?: boolean;
  readonly state?: string;
  readonly stack?: string;
  readonly profile?: string;
  /** The profile that stands in for each ProviderConfig, by its name. */
  readonly providerConfig?: ReadonlyMap<string, string>;
  readonly strict?: boolean;
  readonly markdown?: boolean;
  readonly endpointUrl?: string;
  readonly parallel?: number;
  readonly sandbox?: boolean;
  readonly schemas?: string;
  readonly ownerTag?: boolean;
  readonly workspaces?: boolean;
  readonly tofuBinary?: string;
  readonly parallelWorkspaces?: number;
  readonly yes?: boolean;
  readonly adopt?: readonly string[];
  readonly allowDestroy?: readonly string[];
  readonly prune?: boolean;
  readonly graph?: boolean;
  readonly retryNow?: boolean;
  /** In milliseconds. */
  readonly timeout?: number;
  readonly poll?: number;
  readonly rateLimit?: readonly RateLimit[];
  /** Not a flag: a command that never ends runs even the sandbox on the real clock. */
  readonly realTime?: boolean;
  readonly detailedExitcode?: boolean;
  /** Whether the state is an operator's. */
  readonly cluster?: boolean;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly operatorNamespace?: string;
}

export interface SandboxServerOptions {
  readonly port: number;
  readonly speed: number;
  readonly rateLimits: boolean;
  readonly schemas?: string;
  readonly json?: boolean;
}

export const EXIT = { done: 0, failed: 1, changes: 2, interrupted: 130 } as const;

export const DEFAULT_POLL = 10 * 60_000;

export const SANDBOX_FOLDER = ".evenkeel/sandbox";

/** The path of a file, or the URL of a shared state. */
export function statePathOf({ state, sandbox }: Options): string {
  return state ?? (sandbox ? `${SANDBOX_FOLDER}/state.db` : ".evenkeel/state.db");
}

/** The state, as messages name it. */
export function stateNameOf(options: Options): string {
  const shared = sharedLocationOf(statePathOf(options));
  return shared ? nameOf(shared) : statePathOf(options);
}

/** For what can be fetched again. */
export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "evenkeel");
}
