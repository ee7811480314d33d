import type { Address } from "../model/address.ts";
import type { ConnectionDetail, ConnectionSource } from "../model/connection-details.ts";
import type { Outcome } from "../model/outcome.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import type { Problem } from "../model/step.ts";
import type { Activity } from "./background.ts";
import type { RunEvent } from "./events.ts";
import type { Job } from "./graph/job.ts";
import type { Move } from "./graph/moves.ts";
import type { LocatedResource } from "./graph/node.ts";
import type { Partition } from "./graph/remote.ts";
import type { ResourceGraph } from "./graph/resource-graph.ts";
import type { Authorization, Pass } from "./reconcile/context.ts";
import type { StateCache } from "./state-cache.ts";

/** What differs between `plan`, `apply` and a watch. */
export interface RunPolicy {
  /** `plan` and `apply` take one batch of resources, and end. A watch takes changes until it is stopped. */
  readonly mode: "plan" | "apply" | "watch";
  /** True where namespaces are tenants, so that a resource passes from one to another only by adoption. */
  readonly multiTenant?: boolean;
  /** Whether a fault in the first batch refuses the whole of it, before any resource is read. */
  readonly strictStart?: boolean;
  /** Runs one pass. Undefined asks for another at once. */
  reconcile(pass: Pass, record: ResourceRecord): Promise<Outcome | undefined>;
  authorizationOf(job: Job): Authorization;
  /** Sees each move of a batch before any is stored, with the taker's manifest. A problem stops the move's parties. */
  checkMove?(move: Move, state: StateCache, taker: LocatedResource | undefined): Move | Problem;
  /** The record as the run first takes it up. */
  onFirstReconcile?(record: ResourceRecord): ResourceRecord;
  /** When to go on with a resource that has failed. Undefined gives it up for now. */
  retryAt?(outcome: Extract<Outcome, { type: "retry" }>): number | undefined;
  /** When to read again a resource that has nothing to do, or can do nothing. */
  pollAt?(resource: Resource | undefined, outcome: Outcome, isFirst: boolean): number | undefined;
  /** Whether what is stored as settled waits for its first poll, so that a restart does not read everything at once. */
  readonly spread?: boolean;
  /** Set where other engines have some of the accounts. */
  readonly partition?: Partition;
  /** Whether a fault goes in the stored status. The operator shows it on the object instead. */
  readonly storesFaults?: boolean;
  onEvent?(event: RunEvent): void;
  /** Apart from the events, since these may be secret. */
  onConnection?(address: Address, found: ConnectionSource, chosen?: readonly ConnectionDetail[]): void;
  /** In a watch: something has gone wrong that is no one resource's fault, and the engine has stopped. */
  onFault?(error: unknown): void;
}

/** What the parts of one engine share. */
export interface Run extends Pick<Pass, "runtime" | "state" | "tracker" | "values"> {
  readonly graph: ResourceGraph;
  readonly policy: RunPolicy;
  readonly activity: Activity;
  /** Stops a resource, and admits it again in the next batch. */
  readmit(address: Address): void;
}
