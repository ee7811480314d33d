// What the kind would do if the resource were exactly as Pulumi's state has it. It makes no call.

import { planResource } from "../../kinds/cloudcontrol/plan.ts";
import { overlaps, propertyOf } from "../../kinds/cloudcontrol/schema/paths.ts";
import type { Shape } from "../../kinds/cloudcontrol/schema/shape.ts";
import { entriesOf, fieldOf, isList, isMap } from "../../kinds/cloudcontrol/schema/values.ts";
import type { Caller } from "../../model/api.ts";
import type { Json, JsonObject } from "../../model/json.ts";
import type { Plan, Step } from "../../model/step.ts";
import { isPlaceholder } from "../../model/values.ts";
import { type Subject, specFor } from "./declaration.ts";
import { assumedPrivateState, ownedBy, type Prior } from "./prior.ts";
import { PROVIDER_CONFIG } from "./session.ts";
import { stateOf } from "./values.ts";

export interface Forecast {
  readonly plan: Plan;
  /** The top-level properties that it would write, and those among them that only a new resource can have. */
  readonly changed: ReadonlySet<string>;
  readonly replacing: ReadonlySet<string>;
  /** Those with a list or an object that is not known yet. The plan takes that to stay as it is. */
  readonly undecided: ReadonlySet<string>;
}

const NO_CALLS: Caller = {
  signal: new AbortController().signal,
  idle: (work) => work,
  read: () => Promise.reject(new Error("a forecast makes no call")),
};

function withKnownParts(shape: Shape, value: Json, old: Json | undefined, onUnknown: () => void): Json | undefined {
  if (isPlaceholder(value) && (shape.types.has("array") || shape.types.has("object"))) {
    onUnknown();
    return old;
  }
  if (isList(value)) {
    const members = value.map((member, at) =>
      withKnownParts(shape.items, member, isList(old) ? old[at] : undefined, onUnknown),
    );
    return members.filter((member) => member !== undefined);
  }
  if (!isMap(value)) return value;
  const entries = entriesOf(value).map(([name, inner]) => [
    name,
    withKnownParts(shape.property(name), inner, fieldOf(old, name), onUnknown),
  ]);
  return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
}

export async function forecastOf(
  subject: Subject,
  prior: Prior,
  wanted: JsonObject,
  ignoreChanges: readonly string[],
): Promise<Forecast> {
  const { session, call, schema } = subject;
  const undecided = new Set<string>();
  const known = entriesOf(wanted).map(([name, value]) => [
    name,
    withKnownParts(schema.root.property(name), value, prior.state[name], () => undecided.add(name)),
  ]);
  const spec = specFor(subject, Object.fromEntries(known.filter(([, value]) => value !== undefined)), ignoreChanges);
  const properties = { ...stateOf(schema, prior.outputs), ...prior.state };
  const plan = planResource(
    {
      spec,
      initial: spec,
      providerConfig: PROVIDER_CONFIG,
      caller: NO_CALLS,
      live: { found: { identifier: prior.id, properties }, readings: await schema.readingsOf(spec.state) },
      neighbours: () => [],
      parentComing: false,
      owned: ownedBy(schema, prior),
      privateState: assumedPrivateState(schema, prior, ""),
      source: () => call.name,
      unresolved: [],
      survivedCreation: () => false,
      now: session.runtime.clock.now(),
    },
    schema,
  );
  const { steps, replace = [], unplanned = [] } = plan;
  const changes = [...steps.flatMap((step) => step.changes), ...replace, ...unplanned];
  const [changed, replacing] = [changes, replace].map((some) => some.map(({ path }) => propertyOf(path)));
  return { plan, changed: new Set(changed), replacing: new Set(replacing), undecided };
}

/** Whether the difference in inputs shows the loss of a step that was planned from a real read. */
export function isForeseen({ plan }: Forecast, { id, loses, changes }: Step): boolean {
  return plan.steps.some((shown) => {
    if (shown.loses === undefined || shown.id !== id) return false;
    const isShown = ({ path }: Step["changes"][0]): boolean =>
      shown.changes.some((change) => overlaps(change.path, path));
    return shown.loses === loses || changes.every(isShown);
  });
}
