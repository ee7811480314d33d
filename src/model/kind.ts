// The contract between the engine and one type of resource. Start at `Kind`, at the end of this file.
// `observation.ts` has what a kind reports, `evidence.ts` the facts about ownership, and `step.ts` what it plans.

import type { Address } from "./address.ts";
import type { Api, Caller } from "./api.ts";
import type { Evidence, Verdict } from "./evidence.ts";
import type { Exclusive } from "./exclusive.ts";
import type { Json, JsonObject } from "./json.ts";
import type { Neighbours } from "./links.ts";
import type { Location } from "./location.ts";
import type { Observation, StateUpdate } from "./observation.ts";
import type { OutputShape } from "./outputs.ts";
import type { Manifest, Reference } from "./resource.ts";
import type { Digests } from "./sensitive.ts";
import type { SideEffect } from "./side-effect.ts";
import type { Change, Plan, Step } from "./step.ts";

export { CREATION_WINDOW, OWNER_TAG } from "./evidence.ts";
export type { CleanupStep, Observation, ObservedResource, StateUpdate } from "./observation.ts";

/** IAM actions, such as `dynamodb:DescribeTable`. */
export interface Permissions {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** The writes that only its own deletion needs. A resource that is kept goes without them. */
  readonly delete: readonly string[];
}

/** What every read and write is told about its resource. */
export interface Target<Spec> {
  readonly address: Address;
  readonly spec: Spec;
  readonly providerConfig: string;
  /** These two are as the latest `StateUpdate` left them. */
  readonly externalName?: string;
  readonly privateState?: Json;
  /** Every read goes through it, so that it is rate limited. */
  readonly caller: Caller;
  /** Set if it has, or has had, sensitive values. */
  readonly digests?: Digests;
}

export interface ObserveRequest<Spec, Live> extends Target<Spec> {
  /** The paths of the fields that evenkeel manages. */
  readonly owned: readonly string[];
  /** These lists and maps must be read even if the manifest declares none of their members. */
  readonly exclusive?: Exclusive;
  /** True if the user has asked to adopt it and the record holds nothing, so that a costly search is worth making. */
  readonly adopting?: boolean;
  /** Looks up the stack's other resources by link key. */
  readonly neighbours: Neighbours;
  /** Of the instance in the record. */
  readonly fingerprint?: string;
  /** The writes to this resource that made the server create other resources. */
  readonly sideEffects?: readonly SideEffect[];
  /** True when it is read only in order to be deleted or released, so its settings do not matter. */
  readonly removing: boolean;
  /** True when it is being removed, and is to stay as it is. */
  readonly kept: boolean;
  /** Whether the owner tag matters to the caller. */
  readonly needsOwnerTag: boolean;
  /**
   * Set while a create has been sent and no read has found its resource, so the kind may need to search for it.
   * `at` is when it was sent, and `tagged` is whether it carried the owner tag.
   */
  readonly intent?: { readonly id: string; readonly at: number; readonly tagged: boolean };
  /** Whether another record manages the resource that has this identity or claim. */
  isHeld(identity: string): boolean;
  /** The engine's ownership rule, for a kind that must choose among candidates or decide what to read next. */
  madeByOurCreate(evidence: Evidence): Verdict;
  /** The last observation of this run, and what our writes may have changed since. The rest may be reused. */
  readonly earlier?: { readonly live: Live; readonly touched: readonly string[] };
}

export interface SendContext<Spec> extends Target<Spec> {
  /** The idempotency token of a create. It stays the same for as long as the outcome is unknown. */
  readonly intentId: string;
  /** For a long write, such as a child process: stores an update at once, whatever happens afterwards. */
  checkpoint(stateUpdate: StateUpdate): Promise<void>;
  /** For a long write: tells the user what is going on. */
  progress(text: string): void;
}

export interface PlanRequest<Spec, Live> {
  /** What the manifest enforces. */
  readonly spec: Spec;
  /** `spec` with the values that apply only when something is first made. */
  readonly initial: Spec;
  /** These two are for a kind that must read in order to plan. */
  readonly providerConfig: string;
  readonly caller: Caller;
  /** Undefined when the resource does not exist. */
  readonly live: Live | undefined;
  /** For one that does not exist: what its observation gave under this name. */
  readonly creationContext?: Live;
  readonly neighbours: Neighbours;
  /** Whether its parent resource is about to be made, or made again. */
  readonly parentComing: boolean;
  readonly owned: readonly string[];
  /** The undeclared members of these are removed. They never become owned, so they stay once a path is left out. */
  readonly exclusive?: Exclusive;
  readonly privateState?: Json;
  /** Set if it has, or has had, sensitive values. */
  readonly digests?: Digests;
  /** The id of this instance, or of the one that would be made. */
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
  /** True if the server chooses the id, and nothing in the spec can find an existing resource. */
  readonly needsIdToAdopt?: boolean;
  /** True if the server may refuse a second resource like it, even where the kind knows of no unique name. */
  readonly mayConflict?: boolean;
  /** With neither kind of name: what a renamed object must have in common with its old record to take it over. */
  readonly alias?: string;
  /** The placeholders of the sensitive values that an id which the server chooses would hold. The engine refuses those. */
  readonly sensitiveParts?: readonly Json[];
  /** For messages, where there is no name: `the unit apps`. */
  readonly description?: string;
}

/**
 * One type of resource. In each pass the engine calls `observe`, then `plan` or `planDeletion`, and then `send` with at
 * most one of the planned steps. It repeats that until a plan has no steps.
 *
 * A kind never sleeps, retries or stores anything: it throws a `Failure`, and the engine decides what follows.
 * Only `send` writes.
 *
 * `Spec` is the translated manifest, `Live` is what a read found, and `Request` is what `send` needs for one step.
 */
export interface Kind<Spec = unknown, Live = unknown, Request = unknown> {
  /** The first part of an address: `dynamodb.Table`. */
  readonly name: string;
  /** Whether a create can attach the owner tag. */
  isTaggable(spec: Spec): boolean;
  /**
   * Whether sending a create twice makes at most one resource, thanks to a unique name or an idempotency token. The
   * default is true. If it is false, a create whose outcome is unknown blocks until a read finds its resource, an
   * observation is `certain` that there is none, or the user forgets the record.
   */
  isCreateRepeatable?(spec: Spec): boolean;
  /** The account and region that the credentials and the spec put the resource in. */
  locate(spec: Spec, providerConfig: string): Promise<Location>;
  /** Loads what the kind must know before it can identify, observe or plan this spec, such as a schema. */
  prepare?(spec: Spec, providerConfig: string, caller: Caller): Promise<void>;
  /** Says which resource the spec stands for, without any read. */
  identify(spec: Spec): Identity;
  /**
   * For a kind whose manifests can be switched over to another resource, which keeps the old one. Returns what the spec
   * copies its data from, in the words of `Identity.name`. A new name is then a switchover even before it exists.
   */
  sourceOf?(spec: Spec): string | undefined;
  /** For such a kind: what a manifest sets in order to copy the resource of this spec. */
  howToCopy?(spec: Spec): string;
  /** The outputs that the spec alone decides, such as a name. Others can plan with them before the resource exists. */
  knownOutputs?(spec: Spec): JsonObject;
  /** For a kind that learns the shape of its outputs in `prepare`. Those known offline belong on its dialects. */
  outputsOf?(spec: Spec): OutputShape | undefined;
  /** Takes secrets out of what is about to be stored. Doing it twice must change nothing more. */
  readonly conceal?: { manifest(manifest: Manifest): Manifest; spec(spec: Spec): Spec };
  /** True if a concealed manifest may still hold a secret, such as a variable that only a module marks as sensitive. */
  readonly hasUnmarkedSecrets?: boolean;
  /** True if it reads its Secrets and conceals their values itself. The engine then leaves what it reports as it is. */
  readonly readsSecrets?: boolean;
  /** The paths in `atProvider` that are sensitive whatever the manifest holds, such as a token that the server makes. */
  sensitiveOutputs?(spec: Spec): readonly string[];
  /**
   * The names of the objects for which Crossplane may have made a resource of this type, in the spec's location. It throws
   * if the search is denied or incomplete. Undefined if resources of this type cannot be listed.
   */
  listObjectNames?(target: Pick<Target<Spec>, "spec" | "providerConfig" | "caller">): Promise<string[] | undefined>;
  /** The IAM actions that `listObjectNames` needs. `permissionsOf` leaves them out. */
  listingActions?(spec: Spec): readonly string[];
  /** Reads the resource. */
  observe(request: ObserveRequest<Spec, Live>): Promise<Observation<Live>>;
  /** The steps from the live state to the declared one. It may be asynchronous, to ask a provider process. */
  plan(request: PlanRequest<Spec, Live>): Plan<Request> | Promise<Plan<Request>>;
  /** The steps that delete the resource. */
  planDeletion(request: RemovalRequest<Spec, Live>): Plan<Request>;
  /**
   * For a kind whose reads cannot be trusted until one has found the resource: deletes what an accepted create made by
   * its id alone. Undefined if the create returned no id.
   */
  planUnconfirmedDeletion?(spec: Spec, externalName: string | undefined): Plan<Request> | undefined;
  /** Takes the owner tag off a resource that is to outlive its record. */
  planRelease?(request: RemovalRequest<Spec, Live>): Plan<Request>;
  /** Saves the private state of a resource that is to outlive its record, and says where. */
  exportState?(address: Address, privateState: Json | undefined): Promise<string | undefined>;
  /** The IAM actions that this spec needs. */
  permissionsOf?(spec: Spec, exclusivePaths?: readonly string[]): Permissions;
  /** The API whose rate limit a step counts against. */
  apiOf(step: Step<Request>, spec: Spec): Api;
  /** Makes the one write of a step. */
  send(step: Step<Request>, context: SendContext<Spec>): Promise<StateUpdate>;
}
