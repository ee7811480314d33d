import { HOUR } from "../../model/clock.ts";
import type { Evidence } from "../../model/evidence.ts";
import { digestOf } from "../../model/json.ts";
import type { Observation, ObservedResource, ObserveRequest } from "../../model/kind.ts";
import { situations } from "../../model/situations.ts";
import type { Problem } from "../../model/step.ts";
import { isKnown } from "../../model/values.ts";
import { ownershipFromTags } from "../shared/tags.ts";
import { arnOf } from "./arn.ts";
import { baselineAfterRead } from "./compare/baseline.ts";
import { comparisonInput } from "./compare/comparison-input.ts";
import { recordAfterRead } from "./compare/write-only-record.ts";
import { claimForIdentifier, fingerprintOf } from "./identity.ts";
import { checkTagsAreReadable, withheldTagsNote } from "./planning/notes.ts";
import { type PrivateState, privateStateOf } from "./private-state.ts";
import { findByUniqueName } from "./requests/find-by-name.ts";
import { conflictDigestOf, READ_LAG } from "./requests/follow-request.ts";
import { followWithTagRefusal } from "./requests/follow-tag-refusal.ts";
import { recover } from "./requests/recover.ts";
import { evidenceOf } from "./requests/untagged-create.ts";
import type { ResourceClient } from "./resource-client.ts";
import type { Readings } from "./schema/readings.ts";
import type { ResourceSpec } from "./spec.ts";
import type { Found, Inspection } from "./types/overrides.ts";

export interface LiveResource {
  /** Undefined when it does not exist. */
  readonly found?: Found;
  readonly readings?: Readings;
  readonly inspection?: Inspection;
  /** Cloud Control made it and cannot read it, so `found` holds only what was sent. */
  readonly unreadable?: boolean;
  /** True if it has updatable values that reads do not show as declared. */
  readonly hasUnreturned?: boolean;
  /** Why an unreadable one cannot be assumed to work. */
  readonly problem?: Problem;
  /** A create to send again under its own token, which will tell what became of it (C3). */
  readonly resume?: PrivateState;
  /** Why an earlier create could not carry the owner tag. */
  readonly tagRefusal?: PrivateState["tagRefusal"];
}

type Request = ObserveRequest<ResourceSpec, LiveResource>;

/** A client token lasts 36 hours (C3). */
const TOKEN_LIFETIME = 35 * HOUR;

async function observed(
  client: ResourceClient,
  request: Request,
  privateState: PrivateState,
  found: Found,
  unreadable = false,
): Promise<ObservedResource<LiveResource>> {
  const { schema, spec, overrides } = client;
  const { identifier, properties } = found;
  const inspection = unreadable ? undefined : await overrides.inspect?.(client, found, request);
  const readings = request.removing ? undefined : await schema.readingsOf(spec.state);
  const salt = privateState.salt ?? digestOf([identifier, client.now()]);
  const hashed = {
    ...privateState,
    ...(!request.removing && recordAfterRead(schema, spec.state, privateState, request.owned, salt)),
  };
  const input =
    readings && !spec.unfinished ? comparisonInput(client, hashed, request.owned, found, readings) : undefined;
  const read = {
    ...hashed,
    ...(!unreadable && {
      ...baselineAfterRead(client, privateState, input),
      resentWithChanges: undefined,
      resentAs: undefined,
    }),
    request: undefined,
    unanswered: undefined,
    // The engine stores this only once the resource counts as ours.
    unproven: undefined,
    ...(!unreadable && { sent: undefined, endedAt: undefined, missed: undefined }),
    markShown: client.ownerTagOf(found) !== null || undefined,
  };
  const fingerprint = inspection?.fingerprint ?? fingerprintOf(schema, found);
  return {
    state: "present",
    live: {
      found,
      inspection,
      unreadable,
      readings,
      hasUnreturned: read.unreturned !== undefined,
    },
    stateUpdate: {
      externalName: identifier,
      claim: claimForIdentifier(spec.typeName, identifier),
      fingerprint,
      privateState: read,
    },
    readiness: inspection?.readiness ?? "Available",
    isSideEffect: inspection?.isSideEffect,
    ...ownershipFromTags(schema.tagsOf(properties)),
    ...(found.problem && { ownerTag: undefined }),
    // If the service gives no creation time, the latest possible one is used.
    createdAt: inspection?.createdAt ?? found.createdAt ?? client.now(),
    unverified: unreadable ? "Cloud Control made it and cannot read it, so it cannot be verified" : undefined,
    connection: { arn: arnOf(schema, found) },
    atProvider: {
      id: identifier,
      typeName: spec.typeName,
      region: spec.region,
      properties: unreadable ? undefined : JSON.stringify(schema.redact(properties, false)),
    },
  };
}

/** Many types have no fingerprint, so other facts must show whether the recorded identifier now has another instance. */
function evidenceFromRecord(
  client: ResourceClient,
  { intent }: Request,
  privateState: PrivateState,
  seen: ObservedResource<LiveResource>,
  found: Found,
): Evidence | undefined {
  const { request, marked: tagged = false, madeAt, endedAt, markShown, tagRefusal, missed, unproven } = privateState;
  // Cloud Control has forgotten that create, which may have ended in AlreadyExists.
  if (request?.operation === "create" && tagged)
    return { create: { result: "unanswered", at: request.at, tagged }, ownerTag: client.ownerTagOf(found) };
  // No create is known to have made anything, so there is nothing to add to the engine's record.
  if (intent && madeAt === undefined) return undefined;
  return {
    create: {
      result: "recorded",
      tagged,
      endedAt,
      hadOwnerTag: markShown && !tagRefusal && seen.stateUpdate.fingerprint === undefined,
      missingSince: missed && !client.schema.identifierIsGenerated ? (madeAt ?? 0) : undefined,
      inconclusive: unproven,
    },
    ownerTag: seen.ownerTag,
    createdAt: seen.live.inspection?.createdAt,
  };
}

/** Reads the identifier in the record. Undefined if that resource is gone. */
async function observeRecorded(
  client: ResourceClient,
  request: Request,
  privateState: PrivateState,
  identifier: string,
): Promise<Observation<LiveResource> | undefined> {
  const found = await client.read(identifier);
  if (found) {
    const seen = await observed(client, request, privateState, found);
    const evidence = evidenceFromRecord(client, request, privateState, seen, found);
    if (!evidence || request.madeByOurCreate(evidence) !== "no") return { ...seen, evidence };
    // A creation time tells instances apart without any tag.
    if (request.removing && !request.kept && seen.live.inspection?.createdAt === undefined)
      checkTagsAreReadable(client.schema, found);
    const adoptionWarning = seen.adoptionWarning ?? withheldTagsNote(client.schema, found);
    return { ...(await observed(client, request, {}, found)), adoptionWarning, evidence };
  }
  if (privateState.madeAt === undefined || privateState.unproven) return undefined;
  if (client.now() < privateState.madeAt + READ_LAG)
    return { state: "pending", waitingFor: "the new resource to show in reads" };
  // Some types cannot be read at all, so a read that has never found it does not show that it is gone.
  if (!privateState.sent || client.overrides.fallback?.update) return undefined;
  const listed = await client.isListed(identifier);
  if (listed === false && (privateState.halfBuilt || client.overrides.readable)) return undefined;
  const missed = privateState.missed || listed === false || undefined;
  const seen = await observed(
    client,
    request,
    { ...privateState, missed },
    { identifier, properties: privateState.sent },
    true,
  );
  if (!privateState.halfBuilt && listed !== false) return seen;
  const cause = privateState.halfBuilt
    ? "its create failed, and what that left cannot be read"
    : "Cloud Control made it, and can neither read nor list it";
  const problem = { cause, remedy: situations().unreadable() };
  return { ...seen, readiness: "Unavailable", live: { ...seen.live, problem } };
}

/** Otherwise only a create that AWS refuses would show that the unique name is taken. */
async function findToAdopt(client: ResourceClient, { adopting, isHeld }: Request): Promise<Found | undefined> {
  const found = adopting && isKnown(client.state) ? await findByUniqueName(client) : undefined;
  return found && !isHeld(claimForIdentifier(client.spec.typeName, found.identifier)) ? found : undefined;
}

/** Follows the request in progress, or else reads the recorded identifier, or else the declared name. */
async function observeInstance(client: ResourceClient, request: Request): Promise<Observation<LiveResource>> {
  const { intent, removing, externalName } = request;
  const privateState = privateStateOf(request.privateState);
  const { unanswered, conflict, tagRefusal } = privateState;
  const followed =
    privateState.request && (await followWithTagRefusal(client, privateState, privateState.request, request));
  if (followed) return followed;
  if (unanswered && intent) {
    if (!removing && client.now() < unanswered.at + TOKEN_LIFETIME)
      return { state: "absent", creationContext: { resume: privateState } };
    const recovered = await recover(client, privateState, unanswered.at, request);
    if (recovered) return recovered;
  }
  if (conflict && removing) return { state: "absent" };

  const recorded =
    externalName !== undefined && !conflict && (await observeRecorded(client, request, privateState, externalName));
  if (recorded) return recorded;
  const conflicting = conflict?.digest === conflictDigestOf(client) ? conflict.identifier : undefined;
  const named =
    removing && externalName ? undefined : (conflicting ?? client.spec.identifier ?? (await client.identifierByName()));
  const found =
    named === undefined
      ? await findToAdopt(client, request)
      : (named !== externalName || conflict) && (await client.read(named));
  // What recovery has ruled out must not become unknown again once Cloud Control has dropped its list of requests.
  if (!found)
    return {
      state: "absent",
      stateUpdate: unanswered && intent && { privateState: {} },
      creationContext: tagRefusal && { tagRefusal },
    };
  if (conflict && request.isHeld(claimForIdentifier(client.spec.typeName, found.identifier))) {
    // A failed create leaves no external resource in the record, so `move` can give it the other record.
    const { cause: message, remedy } = situations().nameIsHeld(request.address, found.identifier);
    return { state: "absent", failure: { class: "permanent", message, remedy } };
  }
  // Our create ran into it, or made a resource with another identifier.
  if (conflict || externalName !== undefined)
    return { ...(await observed(client, request, {}, found)), evidence: { create: { result: "none" } } };
  const seen = await observed(client, request, privateState, found);
  // An intent with no private state is that of a create which failed, and may have left what reads did not show yet.
  if (!intent || intent.tagged || request.privateState !== undefined) return seen;
  const create = { result: "timedOut", at: intent.at, tagged: false } as const;
  return { ...seen, evidence: await evidenceOf(client, request, found, create) };
}

export async function observeResource(client: ResourceClient, request: Request): Promise<Observation<LiveResource>> {
  const { removing, kept, externalName, intent } = request;
  const seen = await observeInstance(client, request);
  const observation =
    seen.state === "absent" ? { ...seen, ...(await client.overrides.inspectAbsent?.(client, request)) } : seen;
  if (observation.state !== "absent" || !removing || kept || intent || externalName === undefined) return observation;
  const remains = await client.overrides.remainsOf?.(client, externalName);
  return remains ? observed(client, request, {}, remains) : observation;
}
