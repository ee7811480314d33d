import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { unlessMissing } from "../../../aws/aws.ts";
import { MINUTE, SECOND } from "../../../model/clock.ts";
import type { Evidence } from "../../../model/evidence.ts";
import type { FailureDetails } from "../../../model/failure.ts";
import { CREATION_WINDOW, type Observation, type StateUpdate } from "../../../model/kind.ts";
import { forget, terms } from "../../../model/wording.ts";
import { claimForIdentifier } from "../identity.ts";
import type { PrivateState } from "../private-state.ts";
import type { ResourceClient } from "../resource-client.ts";
import { scrubbed } from "../secrets.ts";
import { failureIn } from "../service.ts";
import { findByUniqueName } from "./find-by-name.ts";
import { evidenceOf, matchByName, mayGoOnAfter, type OwnershipRule } from "./untagged-create.ts";

type Request = NonNullable<PrivateState["request"]>;
type RequestObservation = Observation<never>;

/** How long after a request has succeeded a read may still show no sign of it (C8). */
export const READ_LAG = 30 * SECOND;
/** How late a poll may be in a run that was not interrupted. */
const POLL_SLACK = 10 * SECOND;
const OPEN = ["PENDING", "IN_PROGRESS", "CANCEL_IN_PROGRESS"];
/** A time to poll that is further off than this is assumed to come from a wrong clock. */
const LONGEST_PAUSE = 10 * MINUTE;

export function isOpen({ OperationStatus }: ProgressEvent): boolean {
  return OPEN.includes(OperationStatus ?? "PENDING");
}

/** No earlier than the event says (C1), and less often the longer the request has run. */
export function nextPoll(event: ProgressEvent | undefined, since: number, now: number): number {
  const own = now + Math.min(30 * SECOND, Math.max(SECOND / 2, Math.ceil((now - since) / 10)));
  return Math.max(own, Math.min(event?.RetryAfter?.getTime() ?? 0, now + LONGEST_PAUSE));
}

export function conflictDigestOf({ spec, schema }: ResourceClient): string {
  return schema.digests.of([spec.typeName, spec.state, spec.initialState]);
}

/** Has the engine store what was learnt before anything more is read. */
export function pendingUpdate(
  client: ResourceClient,
  stateUpdate: StateUpdate,
  failure?: FailureDetails,
): RequestObservation {
  const claim = stateUpdate.externalName && claimForIdentifier(client.spec.typeName, stateUpdate.externalName);
  const waitingFor = "the result of its request";
  return {
    state: "pending",
    waitingFor,
    stateUpdate: { ...stateUpdate, claim, lookAgainAt: client.now() },
    failure,
  };
}

/** The identifier names a resource that existed before, which an earlier try of ours may have made (C7). */
async function afterAlreadyExists(
  client: ResourceClient,
  event: ProgressEvent,
  failure: FailureDetails,
  privateState: PrivateState,
  rule: OwnershipRule,
): Promise<RequestObservation> {
  const identifier = event.Identifier ?? (await client.identifierByName());
  const found =
    (identifier === undefined ? undefined : await client.read(identifier)) ?? (await findByUniqueName(client));
  if (!found) {
    const remedy = `Choose another name, or ${terms().adoptById}.`;
    return { state: "absent", failure: { ...failure, remedy } };
  }
  if (rule.madeByOurCreate({ create: { result: "rejected" }, ownerTag: client.ownerTagOf(found) }) === "yes")
    return pendingUpdate(client, { externalName: found.identifier, privateState });
  return pendingUpdate(client, {
    privateState: { conflict: { identifier: found.identifier, digest: conflictDigestOf(client) } },
  });
}

/** A create that failed may have left something behind (C7), or may still be running (C25). */
async function afterFailedCreate(
  client: ResourceClient,
  event: ProgressEvent,
  failure: FailureDetails,
  privateState: PrivateState,
  since: number,
  rule: OwnershipRule,
): Promise<RequestObservation> {
  const now = client.now();
  const mayGoOn = mayGoOnAfter(failure.code);
  if (mayGoOn && event.Identifier === undefined && (await client.overrides.isBeingCreated?.(client))) {
    const stateUpdate = { lookAgainAt: nextPoll(undefined, since, now) };
    return { state: "pending", waitingFor: "AWS to finish what its request began", stateUpdate };
  }
  const named = client.schema.identifierOf(client.state);
  const identifier = event.Identifier ?? named ?? (mayGoOn ? await client.overrides.find?.(client, true) : undefined);
  // An identifier that AWS chose shows that something was made. A name may since have become anyone's.
  const chosen = event.Identifier !== undefined && event.Identifier !== named;
  const found = identifier !== undefined && !chosen ? await client.read(identifier) : undefined;
  const endedAt = event.EventTime?.getTime() ?? since;
  const result = event.EventTime && !mayGoOn ? "ended" : "timedOut";
  const create = { result, at: endedAt, tagged: privateState.marked === true } as const;
  let evidence: Evidence | undefined = chosen ? { create, match: { by: "returnedId" } } : undefined;
  if (found) evidence = await evidenceOf(client, rule, found, create);
  // A create that is refused for its tag has seldom made anything, so its properties are compared too.
  if (evidence && found && privateState.tagRefusal)
    evidence = { ...evidence, match: await matchByName(client, found, privateState.sent) };
  const verdict = evidence ? rule.madeByOurCreate(evidence) : "no";
  if (verdict === "no") {
    const mayStillShow = !found && now < endedAt + CREATION_WINDOW && (mayGoOn || named !== undefined);
    return { state: "absent", failure: { ...failure, outcomeUnknown: mayStillShow } };
  }
  const made = { ...privateState, madeAt: now, unproven: verdict === "unknown" || undefined };
  const stateUpdate = { externalName: identifier, privateState: { ...made, halfBuilt: failure.message } };
  const arrived = mayGoOn && event.Identifier === undefined && client.overrides.isBeingCreated !== undefined;
  return arrived
    ? pendingUpdate(client, { ...stateUpdate, privateState: made })
    : pendingUpdate(client, stateUpdate, failure);
}

function afterSuccess(
  client: ResourceClient,
  event: ProgressEvent,
  request: Request,
  privateState: PrivateState,
): RequestObservation {
  const { operation, hashes = privateState.hashes, marked = privateState.marked, released, properties } = request;
  const { leafHashes = privateState.leafHashes, unsent = privateState.unsent } = request;
  if (operation === "delete") return { state: "absent" };
  // AWS documents EventTime as the start of the request, but in real replies it moves with the status.
  if (operation === "create")
    return pendingUpdate(client, {
      externalName: event.Identifier,
      privateState: { ...privateState, madeAt: client.now(), endedAt: event.EventTime?.getTime() },
    });
  const at = Math.max(request.at, (event.EventTime?.getTime() ?? 0) + (request.clockOffset ?? 0));
  const patched = properties && { properties, at, readBy: nextPoll(undefined, request.at, at) + POLL_SLACK };
  return pendingUpdate(client, {
    privateState: { ...privateState, hashes, leafHashes, unsent, marked, patched },
    released,
    showsWithin: READ_LAG,
  });
}

/** The status of a request. Undefined when Cloud Control has forgotten it (C5). */
export async function followRequest(
  client: ResourceClient,
  stored: PrivateState,
  request: Request,
  rule: OwnershipRule,
): Promise<RequestObservation | undefined> {
  const { token: RequestToken, operation, at } = request;
  const asking = client.ask("GetResourceRequestStatus", (sdk) => sdk.getResourceRequestStatus({ RequestToken }));
  const { ProgressEvent: event } = (await unlessMissing(asking, "RequestTokenNotFoundException")) ?? {};
  if (!event) return undefined;
  if (isOpen(event)) {
    const stateUpdate = {
      externalName: operation === "create" ? event.Identifier : undefined,
      lookAgainAt: nextPoll(event, at, client.now()),
    };
    const waitingFor = operation === "other" ? "another request on it to end" : `Cloud Control to ${operation} it`;
    return { state: "pending", waitingFor, stateUpdate };
  }

  const privateState = { ...stored, request: undefined };
  if (operation === "other") return pendingUpdate(client, { privateState });
  if (event.OperationStatus === "SUCCESS") return afterSuccess(client, event, request, privateState);
  const reported = {
    ...failureIn(event, client.spec.typeName, operation, client.now()),
    ...(request.isEarlierTry && { isOfEarlierTry: true }),
  };
  const sentHashes = operation === "delete" ? {} : (request.hashes ?? stored.hashes);
  const failure = scrubbed(reported, client.schema, client.state, {
    salt: stored.salt,
    hashes: sentHashes,
  });
  if (operation === "create") {
    return failure.code === "AlreadyExists"
      ? afterAlreadyExists(client, event, failure, privateState, rule)
      : afterFailedCreate(client, event, failure, privateState, at, rule);
  }
  if (operation !== "delete" || failure.code !== "NotFound") return pendingUpdate(client, { privateState }, failure);
  // That is success (C8), unless it rests on a read that has never worked.
  if (
    !privateState.sent ||
    privateState.halfBuilt ||
    client.overrides.fallback ||
    (await client.isListed(event.Identifier ?? "")) === false
  )
    return { state: "absent" };
  const remedy = `Cloud Control could never read it, so it may still exist. Check by other means, then ${forget("it")}.`;
  return pendingUpdate(client, { privateState }, { ...failure, remedy });
}
