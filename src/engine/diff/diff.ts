import { type Observation, OWNER_TAG } from "../../model/kind.ts";
import type { ExternalResource } from "../../model/record.ts";
import type { Change, Plan, Problem, Step } from "../../model/step.ts";
import type { PendingName } from "../graph/job.ts";

export type Action = "none" | "create" | "adopt" | "update" | "replace" | "delete" | "blocked";

/** What one read of a resource found, and what should be done about it. `plan` prints it and `apply` acts on it. */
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
  /** For a switchover: what the record has left once it is made. */
  readonly former?: ExternalResource["former"];
  /** For an adoption: what is adopted must then be replaced. */
  readonly isThenReplaced?: boolean;
  /** For a replacement: the successor is made first. */
  readonly successorFirst?: boolean;
  readonly changing?: readonly string[];
  /** Set when the resource is someone else's and nobody has said to adopt it. No step may be sent. */
  readonly unadopted?: Problem;
}

export function diffOf(external: ExternalResource | undefined, found: Partial<Diff> = {}): Diff {
  return { action: "none", steps: [], changes: [], problems: [], notes: [], external, ...found };
}

export function blocked(external: ExternalResource | undefined, problem: Problem, found: Partial<Diff> = {}): Diff {
  return diffOf(external, { ...found, action: "blocked", steps: [], problems: [problem] });
}

/** The owner tag is evenkeel's own bookkeeping, and no difference from the manifest. */
export function changesOf(plan: Plan): Change[] {
  const all = [...(plan.replace ?? []), ...(plan.unplanned ?? []), ...plan.steps.flatMap((step) => step.changes)];
  return all.filter(({ path }) => !path.includes(OWNER_TAG));
}
