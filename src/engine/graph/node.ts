import type { Address } from "../../model/address.ts";
import type { Kind } from "../../model/kind.ts";
import type { Location } from "../../model/location.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Manifest, Resource } from "../../model/resource.ts";
import type { Problem } from "../../model/step.ts";

/** What an object that is being deleted still says. It overrides the record. */
export interface Removal extends Pick<Resource, "approve"> {
  readonly terms?: Pick<ResourceRecord, "policies" | "retryPolicy" | "providerConfig">;
}

/** A manifest that cannot be used yet, and may name the resource of one that is being removed. */
export interface Claimant {
  readonly kind: string;
  readonly metadata: Manifest["metadata"];
  /** Undefined when the manifest is invalid. */
  readonly resource?: Resource;
  /** Whether it will become usable in a moment, with no one's help. */
  readonly isImminent: boolean;
}

export type DesiredState =
  | { readonly type: "present"; readonly resource: Resource }
  | { readonly type: "absent"; readonly removal: Removal }
  /** Its manifest exists and cannot be used. Its record is neither moved nor removed. */
  | { readonly type: "held"; readonly claimant?: Claimant }
  /** Another engine reconciles it. */
  | { readonly type: "remote"; readonly dependsOn: readonly Address[]; readonly claimant?: Claimant };

/** Why a resource cannot be reconciled. No unrelated resource is affected. */
export type Fault =
  /** A slow call must end first: one of its own, or the one that finds its account or its schema. */
  | { readonly type: "busy" | "locating" }
  /** Its account is another engine's. */
  | { readonly type: "elsewhere" }
  | {
      readonly type: "location" | "store" | "cycle" | "move";
      readonly problem: Problem;
      readonly isTransient?: boolean;
    }
  /** It depends on a resource that cannot be reconciled, or its removal or replacement waits for a claimant. */
  | { readonly type: "dependency" | "claimant"; readonly on: Address };

export function outcomeOfFault(fault: Fault): Outcome {
  if ("problem" in fault) return { type: "blocked", problems: [fault.problem] };
  if (fault.type === "busy") return { type: "waiting", reason: "a slow call to end" };
  if (fault.type === "elsewhere") return { type: "waiting", reason: "the owner of its account to take it" };
  if (!("on" in fault)) return { type: "waiting", reason: "its account or schema to be known" };
  const why = fault.type === "claimant" ? "may name the same resource" : "is not being reconciled";
  return { type: "waiting", on: [fault.on], reason: `${fault.on}, which ${why}` };
}

/** A manifest whose account is known. */
export interface LocatedResource {
  readonly resource: Resource;
  readonly kind: Kind;
  readonly location: Location;
}

export interface Declaration extends LocatedResource {
  /** Whether its kind has loaded what it needs in order to identify it. */
  readonly isPrepared: boolean;
  /** Whether its record had no external name when it was admitted. */
  readonly isNew: boolean;
  /** Whether its name became known only after that, when it was too late for a move. */
  readonly isLate?: boolean;
}

/** One address, as the engine last admitted it. */
export interface Node {
  readonly address: Address;
  /** Of two manifests that name one resource, the earlier wins. */
  readonly order: number;
  /** Undefined for a record that no caller has mentioned. */
  readonly desired?: DesiredState;
  readonly declaration?: Declaration;
  /** Set when its record is to go, on request or as a part of something that goes. */
  readonly removing?: { readonly location?: Location };
  /** The record that it has taken its resource from. */
  readonly movedFrom?: Address;
  readonly fault?: Fault;
  /** What it waits for in each dependency cycle that it is in. A change to one member admits them all again. */
  readonly nextInCycles?: readonly Address[];
}
