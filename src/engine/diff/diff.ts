import type { Address } from "../../model/address.ts";
import type { Caller } from "../../model/api.ts";
import type { Observation, ObservedResource } from "../../model/kind.ts";
import { wasSeen } from "../../model/lifecycle.ts";
import type { Neighbours } from "../../model/links.ts";
import type { ExternalResource, ResourceRecord } from "../../model/record.ts";
import type { Change, Problem, Step } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import type { Job, PendingName } from "../graph/job.ts";
import { madeByOurCreate, type Ownership, ownershipOf } from "../lifecycle/ownership.ts";
import type { Runtime } from "../runtime.ts";

export type Action = "none" | "create" | "adopt" | "update" | "replace" | "delete" | "blocked";

/** What one look at a resource found, and what should be done about it. `plan` prints it and `apply` acts on it. */
export interface Diff {
  readonly action: Action;
  /** Every step to the end that the policies allow. */
  readonly steps: readonly Step[];
  /** Every difference, allowed or not. */
  readonly changes: readonly Change[];
  readonly problems: readonly Problem[];
  /** Problems that the policies forbid doing anything about. */
  readonly tolerated?: readonly string[];
  readonly notes: readonly string[];
  readonly waitingFor?: string;
  readonly observation?: Observation;
  /** On removal: it, or what it is part of, has been adopted by another stack. */
  readonly disowned?: boolean;
  /** On removal: what stands there is not ours, and stays. */
  readonly foreign?: boolean;
  /** On removal: what stays in AWS, and why. It is among the notes too. */
  readonly leftBehind?: string;
  /** On removal: a manifest may yet turn out to name it, so nothing is sent until that is known. */
  readonly pendingName?: PendingName;
  /** The external resource as it should now be stored. */
  readonly external?: ExternalResource;
  /** The external resource to store when a create is sent. */
  readonly intent?: ExternalResource;
  /** For a resource that had no record. It goes into the digest of a plan too, which stores nothing. */
  readonly approvalSalt?: string;
  /** For a replacement: the successor is made first. */
  readonly successorFirst?: boolean;
  readonly changing?: readonly string[];
  /** Set when the resource is someone else's and nobody has said to adopt it. No step may be sent. */
  readonly unadopted?: Problem;
}

export interface DiffContext {
  readonly runtime: Runtime;
  readonly stackId: string;
  readonly job: Job;
  readonly caller: Caller;
  readonly record: ResourceRecord;
  /** Another resource's record, as it is now. */
  recordOf?(address: Address): ResourceRecord | undefined;
  /** Lets the kind load what it needs for this spec. */
  prepare(spec: unknown): Promise<void>;
  /** Whether the command line says to adopt it. */
  readonly adopt: boolean;
  readonly parentComing: boolean;
  readonly parentDisowned: boolean;
  /** The live state that this run last saw. */
  readonly earlier?: unknown;
  /** An observation made a moment ago, to use in place of a read. */
  readonly observed?: Observation;
}

export function diffOf(external: ExternalResource | undefined, found: Partial<Diff> = {}): Diff {
  return { action: "none", steps: [], changes: [], problems: [], notes: [], external, ...found };
}

export function blocked(external: ExternalResource | undefined, problem: Problem, found: Partial<Diff> = {}): Diff {
  return diffOf(external, { ...found, action: "blocked", steps: [], problems: [problem] });
}

/** Applies the ownership rule. The annotation does not confirm a resource that went missing after it was seen. */
export function ownerOf(
  found: ObservedResource,
  external: ExternalResource | undefined,
  context: DiffContext,
): Ownership {
  const { runtime, stackId, job, adopt } = context;
  return ownershipOf(found, external, {
    now: runtime.clock.now(),
    stackId,
    stackIsNamed: runtime.stackIsNamed === true,
    confirmed: adopt || (job.resource?.adopt === true && !wasSeen(external?.lifecycle)),
    isAnothersIntent: job.isAnothersIntent,
  });
}

/** The neighbours, with what their records say now. Nothing passes between namespaces without adoption. */
function neighboursWithRecords({ runtime, job, record, recordOf }: DiffContext): Neighbours {
  return (key) =>
    job.neighbours(key).map((neighbour) => {
      const { external, history, manifest } = recordOf?.(neighbour.address) ?? {};
      if (!external || manifest?.metadata.namespace !== record.manifest.metadata.namespace) return neighbour;
      const lastWriteAt = external.sent?.effect === "update" ? runtime.clock.now() : history?.at(-1)?.at;
      return { ...neighbour, held: { since: external.since, lastWriteAt, sideEffects: external.sideEffects ?? [] } };
    });
}

/** Reads the resource that `spec` names, with what `external` knows of it. */
export function readResource(
  context: DiffContext,
  spec: unknown,
  external: ExternalResource | undefined,
  removing = false,
  kept = false,
): Promise<Observation> {
  const { runtime, job, record, earlier } = context;
  // Only a plan gets here with a name that is not known yet, and nothing can have that name.
  const { name, id } = job.kind.identify(spec);
  if (!isKnown([name, id])) return Promise.resolve({ state: "absent" });
  const seen = external !== undefined && wasSeen(external.lifecycle);
  return job.kind.observe({
    spec,
    providerConfig: record.providerConfig,
    externalName: external?.externalName,
    privateState: external?.privateState,
    owned: external?.owned ?? [],
    neighbours: neighboursWithRecords(context),
    fingerprint: external?.fingerprint,
    sideEffects: external?.sideEffects,
    removing,
    kept,
    address: job.address,
    isHeld: job.isHeld,
    madeByOurCreate: (evidence) => madeByOurCreate(evidence, external?.intentId, runtime.clock.now()),
    needsOwnerTag: !record.policies.observeOnly && (runtime.useOwnerTag || removing || !seen || external.tagged),
    intent: external && !seen ? { id: external.intentId, at: external.since, marked: external.tagged } : undefined,
    earlier: seen && earlier !== undefined ? { live: earlier, touched: external.sent?.touches ?? [] } : undefined,
    caller: context.caller,
  });
}
