import type { AccessFinder, Accounts } from "../aws/accounts.ts";
import type { Engine } from "../engine/engine.ts";
import type { RunEvent } from "../engine/events.ts";
import type { Runtime } from "../engine/runtime.ts";
import type { ProviderPool } from "../kinds/provider/process/pool.ts";
import type { WorkspaceHost } from "../kinds/workspace/host.ts";
import type { Address } from "../model/address.ts";
import type { Kube } from "./kube/client.ts";
import type { Metrics } from "./monitoring/metrics.ts";
import type { ConfigWatcher } from "./objects/config-watcher.ts";
import type { Dependents } from "./objects/dependents.ts";
import type { ManagedObject } from "./objects/managed-object.ts";
import type { ObjectCache } from "./objects/object-cache.ts";
import type { Settings } from "./settings.ts";
import type { Shards } from "./sharding/contract.ts";
import type { EventRecorder } from "./status/event-recorder.ts";
import type { SecretClient } from "./store/secret-client.ts";
import type { ShardRecords } from "./store/shard-records.ts";
import type { Credentials } from "./sync/credentials.ts";
import type { Disposition } from "./sync/disposition.ts";
import type { Reader } from "./sync/reader.ts";

/** What the command that starts the operator supplies. Each term opens a runtime of its own, which `signal` ends. */
export interface Host {
  open(find: AccessFinder, workspaces: WorkspaceHost | undefined, signal: AbortSignal, beforeSend?: () => void): Opened;
  onEvent(event: RunEvent): void;
}

interface Opened {
  readonly runtime: Runtime;
  readonly accounts: Accounts;
  /** Closed when the term ends, so that a standby runs no provider. */
  readonly providers?: Pick<ProviderPool, "close">;
}

/** What outlasts a term. */
export interface Operator {
  readonly settings: Settings;
  readonly host: Host;
  readonly kube: Kube;
  readonly metrics: Metrics;
}

/** What the parts of one leader share. */
export interface Context extends Operator, Opened {
  readonly engine: Engine;
  readonly secrets: SecretClient;
  readonly shard: ShardRecords;
  readonly cache: ObjectCache;
  readonly configWatcher: ConfigWatcher;
  readonly dependents: Dependents;
  readonly reader: Reader;
  readonly credentials: Credentials;
  readonly events: EventRecorder;
  /** Set under `--shard-by`, where this is one of several replicas that work at once. */
  sharding?: Shards;
  /** The object that a record belongs to. */
  objectAt(address: Address): ManagedObject | undefined;
  /** Undefined until this version of the object has been decided on. */
  dispositionOf(object: ManagedObject): Disposition | undefined;
}
