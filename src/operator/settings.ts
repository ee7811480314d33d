import type { WorkspaceHost } from "../kinds/workspace/host.ts";
import { digestOf, type JsonObject } from "../model/json.ts";
import type { Served } from "./crds/served.ts";

export type Log = (level: "info" | "warn" | "error", event: string, fields?: JsonObject) => void;

export interface DeletionLimitSetting {
  readonly deletions: number;
  readonly window: number;
}

/** What one operator has been told to do. Durations are in milliseconds. */
export interface Settings {
  readonly served: Served;
  /** Where the Lease and the records are. */
  readonly home: string;
  /** Empty for the whole cluster. */
  readonly namespaces: readonly string[];
  readonly selector?: string;
  /** Set where the replicas divide the objects between them, and do not elect one leader. */
  readonly shardBy?: "account";
  /** The groups of Crossplane's whose objects a reference may read. */
  readonly readGroups?: readonly string[];
  readonly stack?: string;
  readonly poll: number;
  readonly leaseDuration: number;
  readonly deletionLimit?: DeletionLimitSetting;
  /** Undefined while Workspaces are off. */
  readonly workspaces?: Pick<WorkspaceHost, "folder" | "pluginCache" | "binary" | "concurrency" | "environment">;
  /** How many records are held in memory without compression. */
  readonly uncompressedRecords?: number;
  readonly log: Log;
}

/** The name of the Lease. Replicas that are given the same objects come to the same name. */
export function shardNameOf({ namespaces, selector }: Pick<Settings, "namespaces" | "selector">): string {
  const terms = selector?.replaceAll(" ", "").split(",").sort() ?? [];
  return namespaces.length + terms.length === 0
    ? "evenkeel"
    : `evenkeel-${digestOf([namespaces.toSorted(), terms]).slice(0, 10)}`;
}

/** Where to look for a kind. Undefined stands for everywhere. */
export function scopesOf(
  { namespaces }: Settings,
  { namespaced }: { readonly namespaced: boolean },
): (string | undefined)[] {
  return namespaced && namespaces.length > 0 ? [...namespaces] : [undefined];
}
