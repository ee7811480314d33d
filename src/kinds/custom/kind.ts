import type { Tally } from "../../aws/aws.ts";
import type { Api } from "../../model/api.ts";
import { type Clock, MINUTE, NEVER, systemClock } from "../../model/clock.ts";
import { millisecondsOf } from "../../model/duration.ts";
import { Failure, type FailureDetails } from "../../model/failure.ts";
import { digestOf, isObject } from "../../model/json.ts";
import type { Kind, Observation, ObserveRequest } from "../../model/kind.ts";
import { messageOf } from "../../model/user-error.ts";
import type { ApiError } from "../../program/api-error.ts";
import { API_ERROR, type Definition } from "../../program/marks.ts";
import { type CustomSpec, kindNameOf } from "./dialect.ts";
import { idOf, type Live, planCustom, planCustomDeletion, planCustomRelease, type Write } from "./plan.ts";

/** A call that never ends would hold a worker for good. */
const LONGEST_CALL = 2 * MINUTE;

function detailsOf(error: unknown, action: string, now: number): FailureDetails {
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : "";
  const message = `${action}: ${messageOf(error)}${cause}`;
  if (!isObject(error) || !(API_ERROR in error)) return { class: "passing", message, outcomeUnknown: true };
  const { retryAfter, ...details } = (error as unknown as ApiError).options;
  const delay = retryAfter === "never" ? NEVER : millisecondsOf(retryAfter);
  return {
    ...details,
    // A create that is taken for refused is sent again under a new token, and nobody looks for what the first one made.
    outcomeUnknown: details.outcomeUnknown ?? details.class === "passing",
    message,
    retryAt: delay ? Math.min(NEVER, now + delay) : undefined,
  };
}

async function callPlugin<T>(
  clock: Clock,
  action: string,
  work: () => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const ended = new AbortController();
  const end = (): void => ended.abort();
  signal?.addEventListener("abort", end);
  const givenUp = systemClock
    .sleep(LONGEST_CALL, ended.signal)
    .then(() => Promise.reject(new Error("no answer came in time")));
  try {
    return await clock.hold(Promise.race([Promise.resolve().then(work), givenUp]));
  } catch (error) {
    throw new Failure(detailsOf(error, action, clock.now()));
  } finally {
    signal?.removeEventListener("abort", end);
    end();
  }
}

/** Gives a user's four functions all that the engine's own contract asks for. */
export function customKind(
  definition: Definition,
  { clock, tally }: { readonly clock: Clock; readonly tally: Tally },
): Kind<CustomSpec, Live, Write> {
  const { group, kind, findCreated, callsPerSecond: perSecond, storesOwner = false } = definition;
  const apiOf = (action: string): Api => ({ service: group, action, rate: { name: "all", perSecond } });

  const claimOf = (id: string): string => `the ${kindNameOf(definition)} ${id}`;

  async function observe({
    spec,
    externalName,
    intent,
    caller,
    removing,
  }: ObserveRequest<CustomSpec, Live>): Promise<Observation<Live>> {
    const { signal } = caller;
    const id = externalName ?? (findCreated ? spec.id : spec.name);
    const look =
      id !== undefined
        ? () => definition.read({ id, signal })
        : intent && (() => definition.findCreated?.({ token: intent.id, fields: spec.fields, signal }));
    const found = await (look &&
      caller.read(apiOf("read"), () => {
        tally.reads++;
        return callPlugin(clock, "read", look, signal);
      }));
    if (found === undefined) return { state: "absent" };
    const foundId = idOf(found);
    if (foundId === undefined || !isObject(found.fields))
      throw new Failure({
        class: "permanent",
        message: `read of ${kindNameOf(definition)} must resolve to { id, fields }, or to undefined`,
        remedy: "Mend the plugin.",
      });
    const live: Live = JSON.parse(JSON.stringify({ ...found, id: foundId }));
    return {
      state: "present",
      live,
      receipt: { externalName: live.id, claim: claimOf(live.id), accepted: id === undefined },
      readiness: live.busy ? (intent && !removing ? "Creating" : "Unavailable") : "Available",
      mark: storesOwner ? (live.owner ?? null) : null,
      atProvider: { ...live.fields, ...live.outputs, id: live.id },
    };
  }

  return {
    name: kindNameOf(definition),
    isTaggable: () => storesOwner,
    locate: async () => ({
      endpoint: "real",
      account: await callPlugin(clock, "account", () => definition.account?.()),
    }),
    identify: ({ name }) => (findCreated ? undefined : claimOf(name)),
    chosenId: ({ id }) => id,
    claimOf: (_, id) => claimOf(id),
    aliasOf: findCreated && (({ fields }) => digestOf(fields)),
    describe: ({ name }) => `the ${kind} ${name}`,
    observe,
    plan: (request) => planCustom(definition, request),
    planDeletion: ({ live }) => planCustomDeletion(definition, live),
    planRelease: ({ live }) => planCustomRelease(definition, live),
    apiOf: ({ call: action }) => apiOf(action),
    send: async ({ call: action, request }, { intentId }) => {
      tally.writes++;
      try {
        return { externalName: await callPlugin(clock, action, () => request(intentId)) };
      } catch (error) {
        tally.failedWrites++;
        throw error;
      }
    },
  };
}
