import type { Address } from "./address.ts";
import type { Api, Caller } from "./api.ts";
import { MINUTE } from "./clock.ts";
import type { FailureDetails } from "./failure.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Neighbours } from "./links.ts";
import type { Location } from "./location.ts";
import type { Manifest, Reference } from "./resource.ts";
import type { SideEffect } from "./side-effect.ts";
import type { Change, Plan, Step } from "./step.ts";

export const OWNER_TAG = "evenkeel.dev/owner";

/**
 * With no owner tag, how far from our create a resource may have been made and still be ours. It allows for a slow
 * request, and for our clock differing from the server's.
 */
export const CREATION_WINDOW = 15 * MINUTE;

/** What a kind has learnt and must not lose. The engine stores it before anything else is read or sent. */
export interface Receipt {
  /** The name, or the id that the server chose. */
  readonly externalName?: string;
  /** What `claimOf` makes of that id. */
  readonly claim?: string;
  /** Tells this resource from an earlier or later one of the same name. */
  readonly fingerprint?: string;
  /** The kind's own notes, such as the token of a request in progress. Replaces the stored ones. */
  readonly privateState?: Json;
  /** Owned fields whose removal has been carried out. They are let go, whatever reads show. */
  readonly released?: readonly string[];
  /** For a request that has just ended: how long its effect may still take to show. */
  readonly showsWithin?: number;
  /** True on proof that a create whose reply was lost did make the resource. */
  readonly accepted?: boolean;
  /** The result's own delay: the resource is not read again before then. `NEVER` ends the polls of a settled one. */
  readonly lookAgainAt?: number;
}

export type Observation<Live = unknown> =
  | {
      readonly state: "absent";
      /** True if reads do not lag, so that nothing of ours can still appear. */
      readonly certain?: boolean;
      /** The writes that remove what a resource of ours has left behind, as when someone else deleted it. */
      readonly cleanup?: readonly Step[];
      /** The writes that remove what is ours and stands in the way of a create. */
      readonly clearing?: readonly Step[];
      /** For an earlier create that is now known to have made nothing. */
      readonly receipt?: Pick<Receipt, "privateState">;
      /** Whatever else was read in order to plan the creation. */
      readonly creationContext?: Live;
      /** Why an asynchronous create of ours came to nothing. Its intent is dropped, unless the outcome is unknown. */
      readonly failure?: FailureDetails;
    }
  /** An asynchronous request of ours is running, or has just ended, so there is nothing to read yet. */
  | {
      readonly state: "pending";
      readonly waitingFor: string;
      readonly receipt?: Receipt;
      readonly failure?: FailureDetails;
    }
  | Presence<Live>;

export interface Presence<Live = unknown> {
  readonly state: "present";
  readonly live: Live;
  readonly receipt: Receipt;
  readonly readiness: "Available" | "Creating" | "Deleting" | "Unavailable";
  /** The owner tag: null when there is none, undefined when it was not or could not be read. */
  readonly ownerTag: string | null | undefined;
  readonly createdAt?: number;
  /** True if it is known not to be what our create made, whatever the record says. */
  readonly someoneElses?: boolean;
  /** True if our create may have made it, and nothing shows whether it did. The user is asked. */
  readonly unproven?: boolean;
  /** True if there is nothing of it that could be anyone's, so that it needs no adoption. */
  readonly unowned?: boolean;
  /** True if the server made it because of a write of this stack. Unless it has an owner tag, it needs no adoption. */
  readonly isSideEffect?: boolean;
  /** A sign that another tool manages it, to be shown before it is adopted. */
  readonly rival?: string;
  /** Why it cannot be compared with its manifest, if it cannot. */
  readonly unverified?: string;
  /** For status. It should change only when the resource does. */
  readonly atProvider: JsonObject;
  /** For a connection Secret, besides the `id` and `arn` of `atProvider`. They are never stored or shown. */
  readonly connection?: ConnectionDetails;
}

type ConnectionDetails = Readonly<Record<string, string | undefined>>;

/** IAM actions, such as `dynamodb:DescribeTable`. */
export interface Permissions {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** The writes that only its own deletion needs. A resource that is kept goes without them. */
  readonly delete: readonly string[];
}

/** What every read and write is told. */
export interface Target<Spec> {
  readonly address: Address;
  readonly spec: Spec;
  readonly providerConfig: string;
  /** From the receipts so far. */
  readonly externalName?: string;
  readonly privateState?: Json;
  readonly caller: Caller;
}

export interface ObserveRequest<Spec, Live> extends Target<Spec> {
  readonly owned: readonly string[];
  readonly neighbours: Neighbours;
  /** Of the incarnation that the record holds. */
  readonly fingerprint?: string;
  /** Of this resource's own writes. */
  readonly sideEffects?: readonly SideEffect[];
  /** True when it is read only in order to be deleted or released, so its settings do not matter. */
  readonly removing: boolean;
  /** True when it is being removed, and is to stay as it is. */
  readonly kept: boolean;
  /** Whether the owner tag matters to the caller. */
  readonly needsOwnerTag: boolean;
  /** Set while a create has been sent and its resource not yet seen: the kind may need to search for it. */
  readonly intent?: { readonly id: string; readonly at: number; readonly marked: boolean };
  /** Whether another record holds what has this identity or claim. */
  isHeld(identity: string): boolean;
  /** The last observation of this run, and what our writes may have changed since. The rest may be reused. */
  readonly earlier?: { readonly live: Live; readonly touched: readonly string[] };
}

export interface SendContext<Spec> extends Target<Spec> {
  /** The idempotency token of a create. It stays the same for as long as the outcome is unknown. */
  readonly intentId: string;
  /** For a long write, such as a child process: stores a receipt at once, whatever happens afterwards. */
  checkpoint(receipt: Receipt): Promise<void>;
  /** For a long write: tells the user what is going on. */
  progress(text: string): void;
}

export interface PlanRequest<Spec, Live> {
  readonly spec: Spec;
  /** `spec` with the values that apply only when something is first made. */
  readonly initial: Spec;
  /** Undefined when the resource does not exist. */
  readonly live: Live | undefined;
  readonly creationContext?: Live;
  readonly neighbours: Neighbours;
  /** Whether what it is part of is about to be made, or made again. */
  readonly parentComing: boolean;
  readonly owned: readonly string[];
  readonly privateState?: Json;
  /** The id of this incarnation, or of the one that would be made. */
  readonly intentId?: string;
  /** `file:line` of the manifest. */
  source(): string;
  /** The value that the owner tag should have. Undefined means leave it alone. */
  readonly ownerTag?: string;
  /** When we created it, for as long as some step that completes its creation is still to be made. */
  readonly createdAt?: number;
  /** References that have no value. */
  readonly unresolved: readonly Reference[];
  /** Whether this difference was there straight after our own create. A replacement would not remove it. */
  survivedCreation(change: Change): boolean;
  readonly now: number;
}

export interface RemovalRequest<Spec, Live> {
  readonly spec: Spec;
  readonly live: Live;
  readonly owned: readonly string[];
  readonly neighbours: Neighbours;
  /** What the manifest now enforces, when a new resource of the same identity is to take its place. */
  readonly successor?: Spec;
  /** The same, whatever the identity of the new one. */
  readonly replacement?: Spec;
}

/** Which external resource a spec stands for, within its location. */
export interface Identity {
  /** For a kind that covers several resource types. A change of type is a replacement. */
  readonly type?: string;
  /** What the spec names, in words: `table orders`. Undefined when the server chooses the id. */
  readonly name?: string;
  /** The id that the server chose, where the manifest gives one. Giving it is consent to adopt. */
  readonly id?: string;
  /** What that id stands for, where the id alone could be another type's too. */
  readonly idClaim?: string;
  /** Where the server chooses the id: a declared name that no other resource in the location can have. */
  readonly uniqueName?: { readonly name: string; readonly text: string; readonly updatable: boolean };
  /** True if the server may refuse a second resource like it, even where the kind knows of no unique name. */
  readonly mayConflict?: boolean;
  /** With no name of either sort: what a renamed object must have in common with its old record to take it over. */
  readonly alias?: string;
  /** For messages, where there is no name: `the unit apps`. */
  readonly description?: string;
}

/**
 * One type of resource. A kind never sleeps, retries or saves: it throws a `Failure` and the engine decides.
 * The three planning functions are pure.
 */
export interface Kind<Spec = unknown, Live = unknown, Request = unknown> {
  /** The first part of an address: `dynamodb.Table`. */
  readonly name: string;
  /** Whether creation can attach the owner tag. */
  isTaggable(spec: Spec): boolean;
  /** Where the credentials and the spec put the resource. */
  locate(spec: Spec, providerConfig: string): Promise<Location>;
  /** Loads what the kind must know before it can identify, observe or plan this spec. */
  prepare?(spec: Spec, providerConfig: string, caller: Caller): Promise<void>;
  identify(spec: Spec): Identity;
  /** Takes secrets out of what is about to be stored. Doing it twice must change nothing more. */
  readonly conceal?: { manifest(manifest: Manifest): Manifest; spec(spec: Spec): Spec };
  observe(request: ObserveRequest<Spec, Live>): Promise<Observation<Live>>;
  plan(request: PlanRequest<Spec, Live>): Plan<Request>;
  planDeletion(request: RemovalRequest<Spec, Live>): Plan<Request>;
  /**
   * For a kind whose reads cannot be trusted until one has found the resource: deletes what an accepted create made by
   * its id alone. Undefined if the create returned no id.
   */
  planUnconfirmedDeletion?(spec: Spec, externalName: string | undefined): Plan<Request> | undefined;
  /** Takes the owner tag off a resource that is to outlive its record. */
  planRelease?(request: RemovalRequest<Spec, Live>): Plan<Request>;
  /** Saves what the memo holds of a resource that is to outlive its record, and says where. */
  exportState?(address: Address, privateState: Json | undefined): Promise<string | undefined>;
  permissionsOf?(spec: Spec): Permissions;
  /** The budget that a step is sent under. */
  apiOf(step: Step<Request>, spec: Spec): Api;
  send(step: Step<Request>, context: SendContext<Spec>): Promise<Receipt>;
}
