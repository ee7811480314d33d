import { SECOND } from "../../model/clock.ts";
import { millisecondsOf } from "../../model/duration.ts";
import { isObject, type Json, type JsonObject } from "../../model/json.ts";
import { OWNER_TAG, type PlanRequest, type StateUpdate } from "../../model/kind.ts";
import type { Change, Plan, Step } from "../../model/step.ts";
import type { Found } from "../../program/custom-kind.ts";
import type { PluginKind } from "../../program/symbols.ts";
import { additionsOf, Comparison, type Fields, fieldsFrom } from "../shared/comparison.ts";
import type { CustomSpec } from "./dialect.ts";
import { afterSending, whileSending, writeOnlyValues } from "./write-only.ts";

export type Live = Found<JsonObject, JsonObject>;
/** Takes the idempotency token. It gives the plugin copies, which the plugin may change. */
export type Write = (token: string, signal: AbortSignal) => Promise<StateUpdate>;

const fieldsOf = (values: JsonObject): Fields => fieldsFrom(Object.entries(values));

/** Many APIs number their things. Without an id, what a create made is found as after a lost reply. */
export function idOf(reply: unknown): string | undefined {
  const id = isObject(reply) ? reply.id : undefined;
  return typeof id === "number" || (typeof id === "string" && id !== "") ? String(id) : undefined;
}

export const showsWithinOf = ({ showsWithin }: PluginKind): number => millisecondsOf(showsWithin) ?? 10 * SECOND;

function stepOf(
  definition: PluginKind,
  step: Pick<Step<Write>, "effect" | "summary" | "changes" | "claims" | "loses" | "privateState" | "request">,
): Step<Write> {
  return { id: step.effect, call: step.effect, showsWithin: showsWithinOf(definition), ...step };
}

function updateOf(
  definition: PluginKind,
  live: Live,
  changes: readonly Change[],
  owner: string | null | undefined,
  claims: string[] = [],
  planned?: PlanRequest<CustomSpec, Live>,
): Step<Write>[] {
  const ownerChange =
    owner === undefined || owner === (live.owner ?? null)
      ? []
      : [{ path: OWNER_TAG, from: live.owner ?? null, to: owner }];
  if (changes.length + ownerChange.length === 0) return [];
  const changed = Object.fromEntries(changes.map(({ path, to }) => [path, to]));
  const request: Write = async (_token, signal) => {
    await definition.update({
      id: live.id,
      changes: structuredClone(changed),
      current: structuredClone(live.fields),
      owner: ownerChange[0]?.to,
      signal,
    });
    return { privateState: planned && afterSending(definition, planned, changed) };
  };
  const summary =
    changes.length > 0 ? `set ${Object.keys(changed).join(", ")}` : `${owner === null ? "take off" : "set"} its owner`;
  const privateState = planned && whileSending(definition, planned, changed);
  const all = [...changes, ...ownerChange];
  return [stepOf(definition, { effect: "update", summary, changes: all, claims, privateState, request })];
}

export function planCustom(definition: PluginKind, planned: PlanRequest<CustomSpec, Live>): Plan<Write> {
  const { spec, initial, live, owned, ownerTag, survivedCreation } = planned;
  const { kind, fields } = definition;
  if (!live && spec.id !== undefined)
    return {
      steps: [],
      problems: [
        {
          cause: `there is no ${kind} with the id ${spec.id}`,
          remedy: "Correct the external name, or take it out to make a new one.",
        },
      ],
    };
  if (!live) {
    const request: Write = async (token, signal) => ({
      externalName: idOf(
        await definition.create({
          name: spec.name,
          fields: structuredClone(initial.fields),
          token,
          owner: ownerTag,
          signal,
        }),
      ),
      privateState: afterSending(definition, planned, initial.fields),
    });
    const [changes, claims] = [additionsOf(fieldsOf(initial.fields)), Object.keys(spec.fields)];
    return {
      steps: [
        stepOf(definition, { effect: "create", summary: `create the ${kind} ${spec.name}`, changes, claims, request }),
      ],
    };
  }
  const defaults = Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [name, field.default as Json | undefined]),
  );
  const found = new Map([
    ...fieldsOf(defaults),
    ...fieldsOf(writeOnlyValues(definition, planned, spec.fields)),
    ...fieldsOf(live.fields),
  ]);
  const comparison = new Comparison(fieldsOf(spec.fields), fieldsOf(initial.fields), found, { owned });
  const changesTo = (immutable: boolean): Change[] =>
    Object.entries(fields).flatMap(
      ([name, field]) =>
        ((field.immutable ?? false) === immutable && comparison.change(name, immutable ? undefined : defaults[name])) ||
        [],
    );
  const changes = changesTo(false);
  const steps = updateOf(definition, live, changes, ownerTag, comparison.claims(changes), planned);
  const unverified = changesTo(true).flatMap((change) => (survivedCreation(change) ? change.path : []));
  return {
    steps,
    owned: comparison.ownedGiven(steps),
    replace: changesTo(true).filter(({ path }) => !unverified.includes(path)),
    notes:
      unverified.length > 0
        ? [`reads do not show these as they were sent, so they are unverified: ${unverified.join(", ")}`]
        : [],
    changing: changes.map(({ path }) => path),
    waitingFor: live.busy ? "its API to finish" : undefined,
  };
}

export function planCustomDeletion(definition: PluginKind, { id, busy }: Pick<Live, "id" | "busy">): Plan<Write> {
  const { kind, loses } = definition;
  const request: Write = async (_token, signal) => {
    await definition.delete({ id, signal });
    // From now on, "not found" is believed at once.
    return { privateState: {} };
  };
  const summary = `delete the ${kind} ${id}`;
  const step = stepOf(definition, { effect: "delete", summary, changes: [], loses, request });
  return {
    // After a kill in the middle of a rename, two records hold it.
    steps: [{ ...step, exclusive: `${definition.group}/${kind}/${id}` }],
    waitingFor: busy ? "its API to finish" : undefined,
  };
}

export function planCustomRelease(definition: PluginKind, live: Live): Plan<Write> {
  return { steps: definition.storesOwner ? updateOf(definition, live, [], null) : [] };
}
