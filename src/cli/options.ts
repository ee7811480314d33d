import type { Filter } from "../kinds/shared/import/context.ts";
import type { Style } from "../kinds/shared/import/manifests.ts";
import type { JsonObject } from "../model/json.ts";
import type { Listen } from "../operator/monitoring/probes.ts";
import type { DeletionLimitSetting } from "../operator/settings.ts";
import type { Settings } from "../stack/settings.ts";

/** Every flag, as the parser hands it over. Each command reads those that it declares. */
export interface Options extends Settings {
  readonly json?: boolean;
  readonly markdown?: boolean;
  readonly yes?: boolean;
  readonly graph?: boolean;
  /** In milliseconds. */
  readonly timeout?: number;
  readonly detailedExitcode?: boolean;
  readonly cluster?: boolean;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly operatorNamespace?: string;
}

export interface StateOptions extends Options {
  readonly output?: string;
  readonly force?: boolean;
  /** In the cluster, of the objects that name none. */
  readonly namespace?: string;
}

export interface SandboxServerOptions {
  readonly port: number;
  /** In milliseconds. */
  readonly latency?: number;
  readonly speed: number;
  readonly rateLimits: boolean;
  readonly schemas?: string;
  /** Paths of IAM policy documents. */
  readonly policy?: readonly string[];
  readonly json?: boolean;
}

export interface ImportOptions extends Options, Style {
  readonly region?: string;
  readonly name?: Filter["names"];
  readonly tag?: Filter["tags"];
  readonly listInput?: JsonObject;
  readonly output?: string;
}

export interface CrdsOptions {
  readonly serve?: readonly string[];
  readonly plugin?: readonly string[];
  readonly json?: boolean;
}

export interface OperatorOptions extends Options {
  readonly namespace?: readonly string[];
  readonly selector?: string;
  readonly serve?: readonly string[];
  readonly readGroup?: readonly string[];
  readonly workspaces?: boolean;
  readonly deletionBrake?: DeletionLimitSetting | "off";
  readonly shardBy?: "account";
  readonly leaseDuration?: number;
  readonly listen?: Listen;
}

export interface InstallOptions extends Pick<Options, "tofuBinary" | "json"> {
  readonly source?: string;
}

export interface KindsOptions {
  readonly plugin?: readonly string[];
  readonly json?: boolean;
}

export const EXIT = { done: 0, failed: 1, changes: 2, interrupted: 130 } as const;
