import { isObject, type Json, sameJson } from "../../model/json.ts";
import type { Change } from "../../model/step.ts";
import { knownLater } from "../../model/values.ts";
import { type Scrubber, SENSITIVE } from "./scrubber.ts";

interface Difference {
  readonly actions: readonly string[];
  readonly before?: Json;
  readonly after?: Json;
  readonly after_unknown?: Json;
  readonly before_sensitive?: Json;
  readonly after_sensitive?: Json;
  readonly importing?: Json;
}

interface Module {
  readonly resources?: readonly { address: string; tainted?: boolean }[];
  readonly child_modules?: readonly Module[];
}

/** The part of `show -json` that evenkeel reads. */
interface PlanJson {
  readonly resource_changes?: readonly {
    address: string;
    previous_address?: string;
    mode: string;
    change: Difference;
  }[];
  readonly output_changes?: Readonly<Record<string, Difference>>;
  readonly variables?: Readonly<Record<string, { value: Json }>>;
  readonly prior_state?: { values?: { root_module?: Module } };
  readonly configuration?: { root_module?: { variables?: Readonly<Record<string, { sensitive?: boolean }>> } };
}

export interface SavedPlan {
  readonly changes: readonly Change[];
  /** The addresses of the resources that it destroys or replaces, each with its id. */
  readonly destroys: Readonly<Record<string, Json>>;
  readonly summary: string;
  readonly outputs: readonly string[];
  /** The plan itself. It holds secrets, so it waits for its apply in memory. */
  readonly file?: Uint8Array;
}

const LONGEST_VALUE = 500;
const memberOf = (value: Json | undefined, key: string): Json | undefined =>
  typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;
const keysOf = (...values: (Json | undefined)[]): string[] => [
  ...new Set(values.flatMap((value) => (typeof value === "object" && value !== null ? Object.keys(value) : []))),
];

/** A provider may copy a sensitive value to a place that is not marked, so each one is looked for everywhere. */
function learnSecrets(value: Json | undefined, marks: Json | undefined, scrubber: Scrubber): void {
  if (marks === true) scrubber.addValue(value);
  else for (const key of keysOf(marks)) learnSecrets(memberOf(value, key), memberOf(marks, key), scrubber);
}

function shown(
  value: Json | undefined,
  sensitive: Json | undefined,
  unknown: Json | undefined,
  scrubber: Scrubber,
): Json {
  if (unknown === true) return knownLater();
  if (value === undefined || value === null) return null;
  if (sensitive === true) return SENSITIVE;
  if (typeof value !== "object") {
    const safe = scrubber.scrubValue(value);
    return typeof safe === "string" && safe.length > LONGEST_VALUE ? `${safe.slice(0, LONGEST_VALUE)}…` : safe;
  }
  const member = (key: string): Json =>
    shown(memberOf(value, key), memberOf(sensitive, key), memberOf(unknown, key), scrubber);
  if (Array.isArray(value)) return Object.keys(value).map(member);
  return Object.fromEntries(
    keysOf(value, unknown)
      .map((key) => [key, member(key)])
      .filter(([, inner]) => inner !== null),
  );
}

/** The differences inside a value, down to where a list, a secret or an unknown begins. */
function changesWithin(path: string, difference: Omit<Difference, "actions">, scrubber: Scrubber): Change[] {
  const { before, after, after_unknown: unknown, before_sensitive: was, after_sensitive: is } = difference;
  if (isObject(before) && isObject(after) && was !== true && is !== true) {
    return keysOf(before, after, unknown).flatMap((key) => {
      const [b, a, u, w, i] = [before, after, unknown, was, is].map((value) => memberOf(value, key));
      return changesWithin(
        `${path}.${key}`,
        { before: b, after: a, after_unknown: u, before_sensitive: w, after_sensitive: i },
        scrubber,
      );
    });
  }
  if (sameJson(before, after) && !JSON.stringify(unknown ?? false).includes("true")) return [];
  // What is secret on one side is secret on the other.
  const [from, to] = [
    shown(before, is === true || was, false, scrubber),
    shown(after, was === true || is, unknown, scrubber),
  ];
  return [{ path: scrubber.scrub(path), from, to }];
}

function taintedIn({ resources = [], child_modules: children = [] }: Module = {}): string[] {
  return [...resources.filter(({ tainted }) => tainted).map(({ address }) => address), ...children.flatMap(taintedIn)];
}

/** `afterFailure` says that what is tainted is what our own last apply failed to finish, which is no loss. */
export function readSavedPlan(json: string, scrubber: Scrubber, afterFailure: boolean): SavedPlan {
  const plan: PlanJson = JSON.parse(json);
  const { resource_changes: all = [], output_changes: outputChanges = {}, variables = {} } = plan;
  for (const [name, { sensitive }] of Object.entries(plan.configuration?.root_module?.variables ?? {}))
    if (sensitive) scrubber.addValue(variables[name]?.value);
  for (const change of [...all.map((resource) => resource.change), ...Object.values(outputChanges)]) {
    learnSecrets(change.before, change.before_sensitive, scrubber);
    learnSecrets(change.after, change.after_sensitive, scrubber);
  }

  const resources = all.filter(({ mode }) => mode === "managed");
  const having = (action: string): typeof resources =>
    resources.filter(({ change }) => change.actions.includes(action));
  const changes = resources.flatMap(({ address, previous_address: moved, change }): Change[] => {
    const path = scrubber.scrub(address);
    const { actions, importing } = change;
    const event =
      actions.length > 1 ? "replaced" : actions[0] === "forget" ? "forgotten" : importing ? "imported" : undefined;
    const heading =
      event || moved
        ? [{ path, from: moved ? `(at ${scrubber.scrub(moved)})` : "(as it is)", to: `(${event ?? "moved"})` }]
        : [];
    if (actions.join() === "delete") return [{ path, from: "(as it is)", to: null }];
    return [
      ...heading,
      ...(["no-op", "forget"].includes(actions.join()) ? [] : changesWithin(address, change, scrubber)),
    ];
  });
  const outputs = Object.entries(outputChanges).filter(([, { actions }]) => actions.join() !== "no-op");
  const unfinished = afterFailure ? taintedIn(plan.prior_state?.values?.root_module) : [];
  const destroys = having("delete")
    .filter(({ address }) => !unfinished.includes(address))
    .map(({ address, change }) => [scrubber.scrub(address), memberOf(change.before, "id") ?? null]);
  return {
    changes: [...changes, ...outputs.flatMap(([name, change]) => changesWithin(`outputs.${name}`, change, scrubber))],
    destroys: Object.fromEntries(destroys),
    summary: `${having("create").length} to add, ${having("update").length} to change, ${having("delete").length} to destroy`,
    outputs: outputs.map(([name]) => name),
  };
}
