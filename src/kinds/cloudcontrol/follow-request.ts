import type { ProgressEvent } from "@aws-sdk/client-cloudcontrol";
import { unlessMissing } from "../../aws/aws.ts";
import { MINUTE, SECOND } from "../../model/clock.ts";
import type { Evidence } from "../../model/evidence.ts";
import type { FailureDetails } from "../../model/failure.ts";
import { digestOf } from "../../model/json.ts";
import { CREATION_WINDOW, type Observation, type StateUpdate } from "../../model/kind.ts";
import { findByUniqueName } from "./find-by-name.ts";
import { claimOf } from "./identity.ts";
import type { PrivateState } from "./private-state.ts";
import type { ResourceClient } from "./resource-client.ts";
import { scrubbed } from "./secrets.ts";
import { failureIn } from "./service.ts";
import { evidenceOf, matchByName, mayGoOnAfter, type OwnershipRule } from "./untagged-create.ts";

type Request = NonNullable<PrivateState["request"]>;
type Unread = Observation<never>;

/** How long after a request has succeeded a read may still show no sign of it (C8). */
export const READ_LAG = 30 * SECOND;
/** How late a poll may be in a run that was not interrupted. */
const POLL_SLACK = 10 * SECOND;
const OPEN = ["PENDING", "IN_PROGRESS", "CANCEL_IN_PROGRESS"];
/** A time to poll that is further off than this is taken for a wrong clock. */
const LONGEST_PAUSE = 10 * MINUTE;

export function isOpen({ OperationStatus }: ProgressEvent): boolean {
  return OPEN.includes(OperationStatus ?? "PENDING");
}

/** No earlier than the event says (C1), and less often the longer the request has run. */
export function nextPoll(event: ProgressEvent | undefined, since: number, now: number): number {
  const own = now + Math.min(30 * SECOND, Math.max(SECOND / 2, Math.ceil((now - since) / 10)));
  return Math.max(own, Math.min(event?.RetryAfter?.getTime() ?? 0, now + LONGEST_PAUSE));
}

export function conflictDigestOf({ spec }: ResourceClient): string {
  return digestOf([spec.typeName, spec.state, spec.initialState]);
}

/** Has the engine store what was learnt before anything more is read. */
export function storing(resourceClient: ResourceClient, stateUpdate: StateUpdate, failure?: FailureDetails): Unread {
  const claim = stateUpdate.externalName && claimOf(resourceClient.spec.typeName, stateUpdate.externalName);
  const waitingFor = "the result of its request";
  return {
    state: "pending",
    waitingFor,
    stateUpdate: { ...stateUpdate, claim, lookAgainAt: resourceClient.now() },
    failure,
  };
}

/** The identifier names what was there before, which is ours only if our tag says so (C7). */
async function afterAlreadyExists(
  resourceClient: ResourceClient,
  event: ProgressEvent,
  failure: FailureDetails,
  privateState: PrivateState,
  rule: OwnershipRule,
): Promise<Unread> {
  const identifier = event.Identifier ?? (await resourceClient.identifierByName());
  const found =
    (identifier === undefined ? undefined : await resourceClient.read(identifier)) ??
    (await findByUniqueName(resourceClient));
  if (!found) {
    const remedy = "Choose another name, or give its identifier in crossplane.io/external-name and adopt it.";
    return { state: "absent", failure: { ...failure, remedy } };
  }
  if (rule.madeByOurCreate({ create: { result: "rejected" }, ownerTag: resourceClient.ownerTagOf(found) }) === "yes")
    return storing(resourceClient, { externalName: found.identifier, privateState });
  return storing(resourceClient, {
    privateState: { conflict: { identifier: found.identifier, digest: conflictDigestOf(resourceClient) } },
  });
}

/** A create that failed may have left something behind (C7), or even be going on (C25). */
async function afterFailedCreate(
  resourceClient: ResourceClient,
  event: ProgressEvent,
  failure: FailureDetails,
  privateState: PrivateState,
  since: number,
  rule: OwnershipRule,
): Promise<Unread> {
  const now = resourceClient.now();
  const mayGoOn = mayGoOnAfter(failure.code);
  if (mayGoOn && event.Identifier === undefined && (await resourceClient.overrides.isBeingMade?.(resourceClient))) {
    const stateUpdate = { lookAgainAt: nextPoll(undefined, since, now) };
    return { state: "pending", waitingFor: "AWS to finish what its request began", stateUpdate };
  }
  const named = resourceClient.schema.identifierOf(resourceClient.state);
  const identifier =
    event.Identifier ?? named ?? (mayGoOn ? await resourceClient.overrides.find?.(resourceClient, true) : undefined);
  // An identifier that AWS chose shows that something was made. A name may since have become anyone's.
  const chosen = event.Identifier !== undefined && event.Identifier !== named;
  const found = identifier !== undefined && !chosen ? await resourceClient.read(identifier) : undefined;
  const endedAt = event.EventTime?.getTime() ?? since;
  const result = event.EventTime && !mayGoOn ? "ended" : "timedOut";
  const create = { result, at: endedAt, tagged: privateState.marked === true } as const;
  let evidence: Evidence | undefined = chosen ? { create, match: { by: "returnedId" } } : undefined;
  if (found) evidence = await evidenceOf(resourceClient, rule, found, create);
  // A create that is refused for its tag has seldom made anything, so its properties are compared too.
  if (evidence && found && privateState.tagRefusal)
    evidence = { ...evidence, match: await matchByName(resourceClient, found, privateState.sent) };
  const verdict = evidence ? rule.madeByOurCreate(evidence) : "no";
  if (verdict === "no") {
    const mayStillShow = !found && now < endedAt + CREATION_WINDOW && (mayGoOn || named !== undefined);
    return { state: "absent", failure: { ...failure, outcomeUnknown: mayStillShow } };
  }
  const made = { ...privateState, madeAt: now, unproven: verdict === "unknown" || undefined };
  const stateUpdate = { externalName: identifier, privateState: { ...made, halfBuilt: failure.message } };
  const arrived = mayGoOn && event.Identifier === undefined && resourceClient.overrides.isBeingMade !== undefined;
  return arrived
    ? storing(resourceClient, { ...stateUpdate, privateState: made })
    : storing(resourceClient, stateUpdate, failure);
}

function afterSuccess(
  resourceClient: ResourceClient,
  event: ProgressEvent,
  request: Request,
  privateState: PrivateState,
): Unread {
  const { operation, hashes = privateState.hashes, marked = privateState.marked, released, properties } = request;
  const { leafHashes = privateState.leafHashes, unsent = privateState.unsent } = request;
  if (operation === "delete") return { state: "absent" };
  // AWS documents EventTime as the start of the request, but in real replies it moves with the status.
  if (operation === "create")
    return storing(resourceClient, {
      externalName: event.Identifier,
      privateState: { ...privateState, madeAt: resourceClient.now(), endedAt: event.EventTime?.getTime() },
    });
  const at = Math.max(request.at, (event.EventTime?.getTime() ?? 0) + (request.clockOffset ?? 0));
  const patched = properties && { properties, at, readBy: nextPoll(undefined, request.at, at) + POLL_SLACK };
  return storing(resourceClient, {
    privateState: { ...privateState, hashes, leafHashes, unsent, marked, patched },
    released,
    showsWithin: READ_LAG,
  });
}

/** How a request stands. Undefined when Cloud Control has forgotten it (C5). */
export async function followRequest(
  resourceClient: ResourceClient,
  stored: PrivateState,
  request: Request,
  rule: OwnershipRule,
): Promise<Unread | undefined> {
  const { token: RequestToken, operation, at } = request;
  const asking = resourceClient.ask("GetResourceRequestStatus", (client) =>
    client.getResourceRequestStatus({ RequestToken }),
  );
  const { ProgressEvent: event } = (await unlessMissing(asking, "RequestTokenNotFoundException")) ?? {};
  if (!event) return undefined;
  if (isOpen(event)) {
    const stateUpdate = {
      externalName: operation === "create" ? event.Identifier : undefined,
      lookAgainAt: nextPoll(event, at, resourceClient.now()),
    };
    const waitingFor = operation === "other" ? "another request on it to end" : `Cloud Control to ${operation} it`;
    return { state: "pending", waitingFor, stateUpdate };
  }

  const privateState = { ...stored, request: undefined };
  if (operation === "other") return storing(resourceClient, { privateState });
  if (event.OperationStatus === "SUCCESS") return afterSuccess(resourceClient, event, request, privateState);
  const reported = failureIn(event, resourceClient.spec.typeName, operation, resourceClient.now());
  const sentHashes = operation === "delete" ? {} : (request.hashes ?? stored.hashes);
  const failure = scrubbed(reported, resourceClient.schema, resourceClient.state, {
    salt: stored.salt,
    hashes: sentHashes,
  });
  if (operation === "create") {
    return failure.code === "AlreadyExists"
      ? afterAlreadyExists(resourceClient, event, failure, privateState, rule)
      : afterFailedCreate(resourceClient, event, failure, privateState, at, rule);
  }
  if (operation !== "delete" || failure.code !== "NotFound") return storing(resourceClient, { privateState }, failure);
  // That is success (C8), unless it rests on a read that has never worked.
  if (
    !privateState.sent ||
    privateState.halfBuilt ||
    resourceClient.overrides.fallback ||
    (await resourceClient.isListed(event.Identifier ?? "")) === false
  )
    return { state: "absent" };
  const remedy = "Cloud Control could never read it, so it may still exist. Check by other means, then forget it.";
  return storing(resourceClient, { privateState }, { ...failure, remedy });
}
