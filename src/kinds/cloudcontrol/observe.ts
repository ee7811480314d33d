import { HOUR } from "../../model/clock.ts";
import type { Evidence } from "../../model/evidence.ts";
import { digestOf } from "../../model/json.ts";
import type { Observation, ObservedResource, ObserveRequest } from "../../model/kind.ts";
import type { Problem } from "../../model/step.ts";
import { ownershipFromTags } from "../shared/tags.ts";
import { arnOf } from "./arn.ts";
import { baselineAfterRead } from "./baseline.ts";
import { comparisonInput } from "./comparison-input.ts";
import { conflictDigestOf, READ_LAG } from "./follow-request.ts";
import { followWithTagRefusal } from "./follow-tag-refusal.ts";
import { claimOf } from "./identity.ts";
import { checkTagsAreReadable, withheldTagsNote } from "./notes.ts";
import { type PrivateState, privateStateOf } from "./private-state.ts";
import { recover } from "./recover.ts";
import type { ResourceClient } from "./resource-client.ts";
import type { Readings } from "./schema/readings.ts";
import type { ResourceSpec } from "./spec.ts";
import type { Found, Inspection } from "./types/overrides.ts";
import { evidenceOf } from "./untagged-create.ts";
import { recordAfterRead } from "./write-only-record.ts";

export interface LiveResource {
  /** Undefined when it does not exist. */
  readonly found?: Found;
  readonly readings?: Readings;
  readonly inspection?: Inspection;
  /** Cloud Control made it and denies it, so `found` holds only what was sent. */
  readonly unreadable?: boolean;
  /** True if it has updatable values that reads do not show as declared. */
  readonly hasUnreturned?: boolean;
  /** Why an unreadable one cannot even be taken to work. */
  readonly doubt?: Problem;
  /** A create to send again under its own token, which will tell what became of it (C3). */
  readonly resume?: PrivateState;
  /** What an earlier create has learnt. */
  readonly tagRefusal?: PrivateState["tagRefusal"];
}

type Request = ObserveRequest<ResourceSpec, LiveResource>;

/** A client token lasts 36 hours (C3). */
const TOKEN_LIFETIME = 35 * HOUR;

async function presence(
  resourceClient: ResourceClient,
  request: Request,
  privateState: PrivateState,
  found: Found,
  unreadable = false,
): Promise<ObservedResource<LiveResource>> {
  const { schema, spec, overrides } = resourceClient;
  const { identifier, properties } = found;
  const inspection = unreadable ? undefined : await overrides.inspect?.(resourceClient, found, request);
  const readings = request.removing ? undefined : await schema.readingsOf(spec.state);
  const salt = privateState.salt ?? digestOf([identifier, resourceClient.now()]);
  const hashed = {
    ...privateState,
    ...(!request.removing && recordAfterRead(schema, spec.state, privateState, request.owned, salt)),
  };
  const input =
    readings && !spec.unfinished ? comparisonInput(resourceClient, hashed, request.owned, found, readings) : undefined;
  const read = {
    ...hashed,
    ...(!unreadable && {
      ...baselineAfterRead(resourceClient, privateState, input),
      resentWithChanges: undefined,
      resentAs: undefined,
    }),
    request: undefined,
    unanswered: undefined,
    // The engine stores this only once the resource counts as ours.
    unproven: undefined,
    ...(!unreadable && { sent: undefined, endedAt: undefined, missed: undefined }),
    markShown: resourceClient.ownerTagOf(found) !== null || undefined,
  };
  const fingerprint = inspection?.fingerprint ?? (schema.identifierIsGenerated ? identifier : undefined);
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
      claim: claimOf(spec.typeName, identifier),
      fingerprint,
      privateState: read,
    },
    readiness: inspection?.readiness ?? "Available",
    isSideEffect: inspection?.isSideEffect,
    ...ownershipFromTags(schema.tagsOf(properties)),
    ...(found.problem && { ownerTag: undefined }),
    // With no better word, it is known to be no younger than this.
    createdAt: inspection?.createdAt ?? found.createdAt ?? resourceClient.now(),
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
  resourceClient: ResourceClient,
  { intent }: Request,
  privateState: PrivateState,
  seen: ObservedResource<LiveResource>,
  found: Found,
): Evidence | undefined {
  const { request, marked: tagged = false, madeAt, endedAt, markShown, tagRefusal, missed, unproven } = privateState;
  // Cloud Control has forgotten that create, which may have ended in AlreadyExists.
  if (request?.operation === "create" && tagged)
    return { create: { result: "unanswered", at: request.at, tagged }, ownerTag: resourceClient.ownerTagOf(found) };
  // No create is known to have made anything, so there is nothing to add to the engine's record.
  if (intent && madeAt === undefined) return undefined;
  return {
    create: {
      result: "recorded",
      tagged,
      endedAt,
      hadOwnerTag: markShown && !tagRefusal && seen.stateUpdate.fingerprint === undefined,
      missingSince: missed && !resourceClient.schema.identifierIsGenerated ? (madeAt ?? 0) : undefined,
      inconclusive: unproven,
    },
    ownerTag: seen.ownerTag,
    createdAt: seen.live.inspection?.createdAt,
  };
}

async function observeHeld(
  resourceClient: ResourceClient,
  request: Request,
  privateState: PrivateState,
  identifier: string,
): Promise<Observation<LiveResource> | undefined> {
  const found = await resourceClient.read(identifier);
  if (found) {
    const seen = await presence(resourceClient, request, privateState, found);
    const evidence = evidenceFromRecord(resourceClient, request, privateState, seen, found);
    if (!evidence || request.madeByOurCreate(evidence) !== "no") return { ...seen, evidence };
    // A creation time tells incarnations apart without any tag.
    if (request.removing && !request.kept && seen.live.inspection?.createdAt === undefined)
      checkTagsAreReadable(resourceClient.schema, found);
    const adoptionWarning = seen.adoptionWarning ?? withheldTagsNote(resourceClient.schema, found);
    return { ...(await presence(resourceClient, request, {}, found)), adoptionWarning, evidence };
  }
  if (privateState.madeAt === undefined || privateState.unproven) return undefined;
  if (resourceClient.now() < privateState.madeAt + READ_LAG)
    return { state: "pending", waitingFor: "the new resource to show in reads" };
  // A read that has never worked is no evidence against a create that did.
  if (!privateState.sent || resourceClient.overrides.fallback?.update) return undefined;
  const listed = await resourceClient.isListed(identifier);
  if (listed === false && (privateState.halfBuilt || resourceClient.overrides.readable)) return undefined;
  const missed = privateState.missed || listed === false || undefined;
  const seen = await presence(
    resourceClient,
    request,
    { ...privateState, missed },
    { identifier, properties: privateState.sent },
    true,
  );
  if (!privateState.halfBuilt && listed !== false) return seen;
  const cause = privateState.halfBuilt
    ? "its create failed, and what that left cannot be read"
    : "Cloud Control made it, and can neither read nor list it";
  const doubt = { cause, remedy: "Destroy it and apply again, to have a new one made." };
  return { ...seen, readiness: "Unavailable", live: { ...seen.live, doubt } };
}

async function observeInstance(resourceClient: ResourceClient, request: Request): Promise<Observation<LiveResource>> {
  const { intent, removing, externalName } = request;
  const privateState = privateStateOf(request.privateState);
  const { unanswered, conflict, tagRefusal } = privateState;
  const followed =
    privateState.request && (await followWithTagRefusal(resourceClient, privateState, privateState.request, request));
  if (followed) return followed;
  if (unanswered && intent) {
    if (!removing && resourceClient.now() < unanswered.at + TOKEN_LIFETIME)
      return { state: "absent", creationContext: { resume: privateState } };
    const recovered = await recover(resourceClient, privateState, unanswered.at, request);
    if (recovered) return recovered;
  }
  if (conflict && removing) return { state: "absent" };

  const held =
    externalName !== undefined && !conflict && (await observeHeld(resourceClient, request, privateState, externalName));
  if (held) return held;
  const inTheWay = conflict?.digest === conflictDigestOf(resourceClient) ? conflict.identifier : undefined;
  const named =
    removing && externalName
      ? undefined
      : (inTheWay ?? resourceClient.spec.identifier ?? (await resourceClient.identifierByName()));
  const found =
    named !== undefined && (named !== externalName || conflict) ? await resourceClient.read(named) : undefined;
  // What recovery has ruled out must not be in doubt again once Cloud Control has dropped its list of requests.
  if (!found)
    return {
      state: "absent",
      stateUpdate: unanswered && intent && { privateState: {} },
      creationContext: tagRefusal && { tagRefusal },
    };
  if (conflict && request.isHeld(claimOf(resourceClient.spec.typeName, found.identifier))) {
    // As a failed create it holds nothing, so `move` can give it the other record.
    const message = `Another object in this stack already manages ${found.identifier}, which has the declared name`;
    const remedy = 'If this object takes its place, run "evenkeel move". Otherwise give it another name.';
    return { state: "absent", failure: { class: "permanent", message, remedy } };
  }
  // Our create ran into it, or made a resource with another identifier.
  if (conflict || externalName !== undefined)
    return { ...(await presence(resourceClient, request, {}, found)), evidence: { create: { result: "none" } } };
  const seen = await presence(resourceClient, request, privateState, found);
  // An intent with no private state is that of a create which failed, and may have left what reads did not show yet.
  if (!intent || intent.marked || request.privateState !== undefined) return seen;
  const create = { result: "timedOut", at: intent.at, tagged: false } as const;
  return { ...seen, evidence: await evidenceOf(resourceClient, request, found, create) };
}

export async function observeResource(
  resourceClient: ResourceClient,
  request: Request,
): Promise<Observation<LiveResource>> {
  const { removing, kept, externalName, intent } = request;
  const seen = await observeInstance(resourceClient, request);
  const observation =
    seen.state === "absent"
      ? { ...seen, ...(await resourceClient.overrides.inspectAbsent?.(resourceClient, request)) }
      : seen;
  if (observation.state !== "absent" || !removing || kept || intent || externalName === undefined) return observation;
  const remains = await resourceClient.overrides.remainsOf?.(resourceClient, externalName);
  return remains ? presence(resourceClient, request, {}, remains) : observation;
}
