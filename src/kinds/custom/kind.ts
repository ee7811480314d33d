import type { Tally } from "../../aws/aws.ts";
import { withDeadline } from "../../aws/deadline.ts";
import type { Api } from "../../model/api.ts";
import { type Clock, MINUTE, NEVER, systemClock } from "../../model/clock.ts";
import { withoutCredentials } from "../../model/credentials-in-text.ts";
import { millisecondsOf } from "../../model/duration.ts";
import type { Evidence } from "../../model/evidence.ts";
import { Failure, type FailureDetails } from "../../model/failure.ts";
import { digestOf, isObject } from "../../model/json.ts";
import type { Kind, Observation, ObserveRequest, StateUpdate } from "../../model/kind.ts";
import { messageOf } from "../../model/user-error.ts";
import { byCommand, forget } from "../../model/wording.ts";
import type { ApiError } from "../../program/api-error.ts";
import { API_ERROR, type PluginKind } from "../../program/symbols.ts";
import { type CustomSpec, kindNameOf } from "./dialect.ts";
import {
  idOf,
  type Live,
  planCustom,
  planCustomDeletion,
  planCustomRelease,
  showsWithinOf,
  type Write,
} from "./plan.ts";
import { privateStateOf } from "./private-state.ts";

/** A call that never ends would hold a worker for good. */
const LONGEST_CALL = 2 * MINUTE;
const NEW_RESOURCE = "the new resource to show in reads";

function detailsOf(error: unknown, action: string, now: number): FailureDetails {
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : "";
  const message = withoutCredentials(`${action}: ${messageOf(error)}${cause}`);
  if (!isObject(error) || !(API_ERROR in error)) return { class: "transient", message, outcomeUnknown: true };
  const { retryAfter, ...given } = (error as unknown as ApiError).options;
  const details = { ...given, class: given.class === "passing" ? "transient" : given.class };
  const delay = retryAfter === "never" ? NEVER : millisecondsOf(retryAfter);
  return {
    ...details,
    // A create that counts as refused is sent again under a new token, and nobody looks for what the first one made.
    outcomeUnknown: details.outcomeUnknown ?? details.class === "transient",
    message,
    remedy: details.remedy && withoutCredentials(details.remedy),
    retryAt: delay ? Math.min(NEVER, now + delay) : undefined,
  };
}

/** The plugin's signal aborts at the deadline, and with `stop`. */
async function callPlugin<T>(
  clock: Clock,
  action: string,
  work: (signal: AbortSignal) => T | Promise<T>,
  stop?: AbortSignal,
): Promise<T> {
  const deadline = { clock: systemClock, timeout: LONGEST_CALL, stop, gracePeriod: 0 };
  try {
    return await clock.hold(withDeadline(deadline, async (signal) => work(signal)));
  } catch (error) {
    throw new Failure(detailsOf(error, action, clock.now()));
  }
}

/** A fault in the plugin's own code. The TypeError of a failed `fetch` has a cause. */
function isBug(error: unknown): boolean {
  return (error instanceof TypeError || error instanceof ReferenceError) && error.cause === undefined;
}

function liveOf(definition: PluginKind, found: unknown): Live {
  const id = idOf(found);
  if (id !== undefined && isObject(found) && isObject(found.fields))
    return JSON.parse(JSON.stringify({ ...found, id }));
  const message = `read of ${kindNameOf(definition)} must resolve to { id, fields }, or to undefined`;
  throw new Failure({ class: "permanent", message, remedy: "Fix the plugin." });
}

/** What `findCreated` returns is as sure as a reply, however late it is asked. */
function foundByToken({ at, tagged }: { readonly at: number; readonly tagged: boolean }): Evidence {
  return { create: { result: "unanswered", at, tagged }, match: { by: "returnedId" } };
}

/** Builds a `Kind` from a plugin's read, create, update and delete functions. */
export function customKind(
  definition: PluginKind,
  { clock, tally }: { readonly clock: Clock; readonly tally: Tally },
): Kind<CustomSpec, Live, Write> {
  const { group, kind, findCreated, callsPerSecond: perSecond, storesOwner = false } = definition;
  const apiOf = (action: string): Api => ({
    service: group,
    action,
    isThirdParty: true,
    rate: { name: "all", perSecond },
  });

  const claimForId = (id: string): string => `the ${kindNameOf(definition)} ${id}`;

  async function observe({
    spec,
    externalName,
    intent,
    privateState,
    caller,
    removing,
  }: ObserveRequest<CustomSpec, Live>): Promise<Observation<Live>> {
    const ask = async (look: (signal: AbortSignal) => Promise<unknown> | undefined): Promise<Live | undefined> => {
      const found = await caller.read(apiOf("read"), () => {
        tally.reads++;
        return callPlugin(clock, "read", look, caller.signal);
      });
      return found === undefined ? undefined : liveOf(definition, found);
    };
    const known = externalName ?? (findCreated ? spec.id : spec.name);
    const created =
      known === undefined && intent
        ? await ask((signal) =>
            definition.findCreated?.({ token: intent.id, fields: structuredClone(spec.fields), signal }),
          )
        : undefined;
    const id = known ?? created?.id;
    // Every later read is by `read`, so only that can confirm a create.
    const live = id === undefined ? undefined : await ask((signal) => definition.read({ id, signal }));
    if (!live && created) {
      const stateUpdate = { externalName: created.id, claim: claimForId(created.id), accepted: true };
      return { state: "pending", waitingFor: NEW_RESOURCE, stateUpdate };
    }
    const stored = privateStateOf(privateState);
    // The reads of a replicated API can go back in time, and a second create could make a duplicate.
    if (!live && clock.now() < (stored.shownBy ?? 0)) return { state: "pending", waitingFor: NEW_RESOURCE };
    if (!live) return { state: "absent" };
    const firstSeen = intent && { ...stored, shownBy: clock.now() + showsWithinOf(definition) };
    return {
      state: "present",
      live,
      stateUpdate: { externalName: live.id, claim: claimForId(live.id), privateState: firstSeen },
      readiness: live.busy ? (intent && !removing ? "Creating" : "Unavailable") : "Available",
      ownerTag: storesOwner ? (live.owner ?? null) : null,
      evidence: created && intent && foundByToken(intent),
      atProvider: { ...live.fields, ...live.outputs, id: live.id },
    };
  }

  return {
    name: kindNameOf(definition),
    isTaggable: () => storesOwner,
    locate: async () => {
      const account = await callPlugin(clock, "account", () => definition.account?.());
      return { endpoint: "real", account: account && withoutCredentials(String(account)) };
    },
    identify: ({ name, id, fields }) => ({
      ...(findCreated ? { alias: digestOf(fields) } : { name: claimForId(name) }),
      id,
      idClaim: id === undefined ? undefined : claimForId(id),
      needsIdToAdopt: findCreated !== undefined && id === undefined,
      description: `the ${kind} ${name}`,
    }),
    sensitiveOutputs: () => (definition.sensitiveOutputs ?? []).map((name) => `[${JSON.stringify(name)}]`),
    observe,
    plan: (request) => planCustom(definition, request),
    planDeletion: ({ live }) => planCustomDeletion(definition, live),
    planUnconfirmedDeletion: ({ name }, id = findCreated ? undefined : name) =>
      id === undefined ? undefined : planCustomDeletion(definition, { id }),
    planRelease: ({ live }) => planCustomRelease(definition, live),
    apiOf: ({ call: action }) => apiOf(action),
    send: async ({ call: action, request }, { address, intentId, checkpoint }) => {
      tally.writes++;
      try {
        const call = (signal: AbortSignal): Promise<StateUpdate> =>
          request(intentId, signal).catch(async (error: unknown) => {
            // Each repeat could make one more resource, and fail in the same way.
            if (action === "create" && findCreated && isBug(error)) await checkpoint({ accepted: true });
            throw error;
          });
        return await callPlugin(clock, action, call);
      } catch (error) {
        tally.failedWrites++;
        if (action !== "delete" || !(error instanceof Failure) || error.details.class !== "permanent") throw error;
        // Where no read has ever found the resource, none can show that it has gone.
        const drop = byCommand({ cli: `run "evenkeel forget ${address}"`, cluster: forget(address) });
        const { remedy = `If it no longer exists, ${drop}.` } = error.details;
        throw new Failure({ ...error.details, remedy });
      }
    },
  };
}
