import type { Address } from "../../model/address.ts";
import type { Kind } from "../../model/kind.ts";
import type { Need, Neighbours } from "../../model/links.ts";
import type { Location } from "../../model/location.ts";
import type { Resource } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";

/** A manifest whose name is still unknown, and the resources that its name comes from. */
export interface PendingName {
  readonly address: Address;
  readonly sources: readonly Address[];
}

/** What other manifests and records claim. Each answer is as of the moment that it is asked for. */
export interface Claims {
  /** Whether another record holds what has this identity. */
  isHeld(identity: string): boolean;
  isAnothersIntent(intentId: string): boolean;
  /** Another manifest or record that names what this record holds, which is therefore never deleted. */
  claimant(): Address | undefined;
  /** Whether a record that stays holds the same resource, as after a kill in the middle of a move. */
  isShared(): boolean;
  /** The other party to a move that was missed, because a manifest's name became known only during the run. */
  missedMove(): Address | undefined;
  /** For a removal, a manifest that may yet turn out to name its resource. */
  pendingName(): PendingName | undefined;
  /** For a removal, the new manifests that may be meant for its resource, which are therefore created first. */
  possibleRenames(): readonly Address[];
}

/** One resource and its relations, as one pass sees them. */
export interface Job extends Claims {
  readonly address: Address;
  readonly kind: Kind;
  /** With its inputs as they now stand. Undefined when the job is to remove the resource. */
  readonly resource?: Resource;
  /** Where the credentials lead. Undefined when there is nothing to look for. */
  readonly location?: Location;
  /** Why it must not even be read. */
  readonly refusal?: Problem;
  readonly movedFrom?: Address;
  /** The approval that its manifest gives, or that its successor's does. */
  readonly approve?: string;
  /** For the removal of a deposed instance, the resource that replaces it. */
  readonly successor?: Address;
  /** For a declared resource, those that must be Ready before it is written to. */
  readonly dependencies: readonly Address[];
  /** What it is part of, among the declared resources or among the removals, whichever it is itself. */
  readonly parents: readonly Address[];
  readonly neighbours: Neighbours;
  /** For a removal, the removals that must finish first. */
  dependants(): readonly Address[];
  /** For the removal of a part, the other parts of the same whole, when that is being deleted. */
  siblings(): readonly Address[];
  /** For a removal, a declared resource that is part of it. */
  neededBy(): Address | undefined;
  /** For a deposed instance: its successor, and all that may still use the old one. */
  users(): readonly Address[];
}

/** The resources of this run that would meet a need. */
export function providersOf({ neighbours }: Job, { keys, gone }: Need): Address[] {
  const wanted = gone ? "removing" : "managed";
  return keys.flatMap((key) => neighbours(key).flatMap((other) => (other.disposition === wanted ? other.address : [])));
}
