import { homedir } from "node:os";
import { join } from "node:path";
import type { Connect } from "../compose/pipeline/remote.ts";
import type { PoolOptions } from "../kinds/provider/process/pool.ts";
import type { SecretOptions } from "../manifests/secrets.ts";
import type { Described, Exported } from "../manifests/sources.ts";
import type { RateLimit } from "../model/api.ts";
import { MINUTE } from "../model/clock.ts";
import type { JsonObject } from "../model/json.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { CustomKind } from "../program/custom-kind.ts";
import type { StateReader } from "../stores/opening.ts";
import { nameOf, sharedLocationOf } from "../stores/state-url.ts";
import type { ProjectFile } from "./project/file.ts";

/** What the command line and the library both say of a stack. The names are those of the flags. */
export interface Settings {
  readonly file?: readonly string[];
  /** In gitignore syntax: what to leave out of the folders among them. */
  readonly exclude?: readonly string[];
  /** Patterns of API groups. */
  readonly serve?: readonly string[];
  /** Whether claims are rendered through their Compositions. */
  readonly compose?: boolean;
  /** The address of each running composition function, by its name. */
  readonly function?: ReadonlyMap<string, string>;
  /** The transport to those functions, in place of gRPC. */
  readonly connectToFunction?: Connect;
  /** Whether to show the warnings about Compositions that no claim uses. */
  readonly allWarnings?: boolean;
  /** Set where the project file supplies defaults for the other settings. */
  readonly project?: Project;
  /** Manifests that are in no file. */
  readonly described?: readonly Described[];
  /** What the function that described those returned. */
  readonly exported?: readonly Exported[];
  /** For a command that does not need the addresses that the state has given to a program's resources. */
  readonly offline?: boolean;
  /** Modules that export kinds. */
  readonly plugin?: readonly string[];
  readonly kinds?: readonly CustomKind[];
  readonly state?: string;
  /** For a caller that holds the store itself: how to read it, in place of opening `state`. */
  readState?(): Promise<StateReader>;
  /** For a state that is an operator's: how to read it, and the namespace of objects that name none. */
  readonly operator?: {
    readonly namespace: string;
    read(): Promise<StateReader>;
    readComposed?(claims: readonly ClaimName[]): Promise<readonly JsonObject[]>;
  };
  /** In place of a new read of the state's records. */
  readRecords?(): Promise<readonly ResourceRecord[]>;
  readonly stack?: string;
  readonly profile?: string;
  /** The profile to use in place of each ProviderConfig, by its name. */
  readonly providerConfig?: ReadonlyMap<string, string>;
  readonly strict?: boolean;
  /** For a plan that is made where no Secret is at hand, such as in a pull request. */
  readonly allowMissingSecrets?: boolean;
  /** By default the Secrets are not needed. */
  readonly missingSecrets?: SecretOptions["missingSecrets"];
  readonly endpointUrl?: string;
  readonly parallel?: number;
  readonly sandbox?: boolean;
  readonly schemas?: string;
  readonly ownerTag?: boolean;
  readonly workspaces?: boolean;
  readonly tofuBinary?: string;
  /** The path of terraform-provider-aws, in place of the installed one. */
  readonly awsProvider?: string;
  readonly parallelWorkspaces?: number;
  readonly adopt?: readonly string[];
  readonly allowDestroy?: readonly string[];
  /** The approval digests that are given for each address, which may be in a short form. */
  readonly approve?: ReadonlyMap<string, readonly string[]>;
  readonly prune?: boolean;
  /** The file that `plan` saves its plan to. */
  readonly out?: string;
  /** The saved plan that `apply` is confined to. */
  readonly plan?: string;
  readonly retryNow?: boolean;
  /** In milliseconds. */
  readonly poll?: number;
  /** In milliseconds: how long a watch waits before it removes what the files no longer have. */
  readonly gracePeriod?: number;
  /** In milliseconds: the deadline of each run of git, tofu or terraform. */
  readonly workspaceTimeout?: number;
  readonly rateLimit?: readonly RateLimit[];
  /** A run that never ends has even the sandbox on the real clock. */
  readonly realTime?: boolean;
  /** Told that a new local state may not last. */
  onFragileState?(message: string): void;
}

/** A claim, or a composite resource that has none. */
export interface ClaimName {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface Project {
  /** The settings without the file's defaults. */
  readonly flags: Settings;
  /** Undefined while there is none. It has only the keys that are in use, and `use` tells the user which those are. */
  readonly file?: ProjectFile & { readonly use: string };
  /** The settings by what the file holds now. */
  reread(): ProjectSettings;
}

export type ProjectSettings = Pick<
  Settings,
  "state" | "stack" | "serve" | "compose" | "exclude" | "providerConfig" | "approve"
> & {
  readonly project: Project;
};

export const DEFAULT_POLL = 10 * MINUTE;

export const SANDBOX_FOLDER = ".evenkeel/sandbox";

/** The path of a file, or the URL of a shared state. */
export function statePathOf({ state, sandbox }: Settings): string {
  return state ?? (sandbox ? `${SANDBOX_FOLDER}/state.db` : ".evenkeel/state.db");
}

/** The state, as messages name it. */
export function stateNameOf(options: Settings): string {
  const shared = sharedLocationOf(statePathOf(options));
  return shared ? nameOf(shared) : statePathOf(options);
}

/** For what can be fetched again. */
export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "evenkeel");
}

export function providerOptionsOf({ awsProvider }: Settings): PoolOptions {
  const binary = awsProvider ?? (process.env.EVENKEEL_AWS_PROVIDER || undefined);
  return { binary, cacheFolder: cacheFolder() };
}

/** The settings without the project file's defaults. */
export const givenFlagsOf = (options: Settings): Settings => options.project?.flags ?? options;
