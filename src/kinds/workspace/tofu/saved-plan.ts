import { digestOf, isObject, type Json, leavesOf, sameJson } from "../../../model/json.ts";
import { SENSITIVE } from "../../../model/sensitive.ts";
import type { Change } from "../../../model/step.ts";
import { knownLater } from "../../../model/values.ts";
import { lossKeyOf } from "../approval.ts";
import { isWithheld } from "../outputs.ts";
import type { Creation, PrivateState } from "../private-state.ts";
import type { Scrubber } from "../secrets/scrubber.ts";
import { type State, withoutKeys } from "../state/state-file.ts";
import { isLeftByFailure } from "../state/unfinished.ts";
import type { WorkingDir } from "../working-dir/working-dir.ts";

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

interface ResourceChange {
  readonly address: string;
  readonly previous_address?: string;
  readonly mode: string;
  readonly change: Difference;
}

/** The part of `show -json` that evenkeel reads. */
interface PlanJson {
  readonly resource_changes?: readonly ResourceChange[];
  readonly output_changes?: Readonly<Record<string, Difference>>;
  readonly variables?: Readonly<Record<string, { value: Json }>>;
  readonly prior_state?: { values?: { root_module?: Module } };
  readonly configuration?: { root_module?: { variables?: Readonly<Record<string, { sensitive?: boolean }>> } };
}

export interface SavedPlan {
  readonly changes: readonly Change[];
  /** These three are as in a `Step`. */
  readonly provisional?: boolean;
  readonly contentHash?: string;
  readonly commit?: string;
  /** The addresses of the resources that it destroys or replaces. */
  readonly destroys: readonly string[];
  /** Identifies this plan for an approval, if it destroys anything. */
  readonly lossKey?: string;
  readonly creates: readonly Creation[];
  /** Digests of the addresses that it imports. */
  readonly imports: readonly string[];
  readonly summary: string;
  readonly outputs: readonly string[];
  /** The plan itself. It holds secrets, so it is kept in memory until the apply. */
  readonly file?: Uint8Array;
}

const LONGEST_VALUE = 500;
/** A shorter text beside a secret is more likely a provider's default. */
const SHORTEST_DERIVED = 8;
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
      .map((key) => [scrubber.scrub(key), member(key)])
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
        `${path}.${scrubber.scrub(key)}`,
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
  return [{ path, from, to }];
}

function taintedIn({ resources = [], child_modules: children = [] }: Module = {}): string[] {
  return [...resources.filter(({ tainted }) => tainted).map(({ address }) => address), ...children.flatMap(taintedIn)];
}

const allSensitive = (change: Difference): Difference => ({ ...change, before_sensitive: true, after_sensitive: true });

/**
 * Marks each argument that is computed from a secret, or holds one. Its old value is marked too, since that may be the
 * secret from before a rotation.
 */
function withSecretsMarked(
  resource: ResourceChange,
  dir: WorkingDir,
  isPublic: (text: string) => boolean,
): ResourceChange {
  const [{ scrubber }, { address, change }] = [dir, resource];
  if (!scrubber.hasSecrets) return resource;
  const [owner, marks] = [withoutKeys(address), {} as Record<string, true>];
  for (const name of keysOf(change.before, change.after)) {
    const values = [memberOf(change.before, name), memberOf(change.after, name)];
    if (scrubber.holdsGivenSecret(values)) scrubber.derived.add(owner).add(`${owner}.${name}`);
    if (!scrubber.isDerived(`${owner}.${name}`)) continue;
    marks[name] = true;
    scrubber.addValue(leavesOf(values).filter((text) => text.length >= SHORTEST_DERIVED && !isPublic(text)));
  }
  const marked = (given: Json | undefined): Json => given === true || { ...(isObject(given) && given), ...marks };
  const [was, is] = [marked(change.before_sensitive), marked(change.after_sensitive)];
  return { ...resource, change: { ...change, before_sensitive: was, after_sensitive: is } };
}

function learnFrom(plan: PlanJson, { scrubber, secretVariables }: WorkingDir): void {
  const { resource_changes: all = [], output_changes: outputs = {}, variables = {} } = plan;
  // These are the values as OpenTofu itself has decoded them.
  for (const name of secretVariables) scrubber.addGiven(variables[name]?.value);
  for (const [name, { sensitive }] of Object.entries(plan.configuration?.root_module?.variables ?? {}))
    if (sensitive) scrubber.addValue(variables[name]?.value);
  for (const change of [...all.map((resource) => resource.change), ...Object.values(outputs)]) {
    learnSecrets(change.before, change.before_sensitive, scrubber);
    learnSecrets(change.after, change.after_sensitive, scrubber);
  }
}

function changesOf({ address, previous_address: moved, change }: ResourceChange, scrubber: Scrubber): Change[] {
  const path = scrubber.scrubAddress(address);
  const { actions, importing } = change;
  if (actions.join() === "delete") return [{ path, from: "(as it is)", to: null }];
  const event =
    actions.length > 1 ? "replaced" : actions[0] === "forget" ? "forgotten" : importing ? "imported" : undefined;
  const from = moved ? `(at ${scrubber.scrubAddress(moved)})` : "(as it is)";
  return [
    ...(event || moved ? [{ path, from, to: `(${event ?? "moved"})` }] : []),
    ...(["no-op", "forget"].includes(actions.join()) ? [] : changesWithin(path, change, scrubber)),
  ];
}

/**
 * Everything that the plan would write, secrets included. What a refresh finds, such as a table's size, is left out,
 * since it differs from plan to plan. A value that is not known yet is covered by the expressions that compute it.
 */
function exactChangeOf(resources: readonly ResourceChange[], { variables }: PlanJson, dir: WorkingDir): unknown {
  const unknown: string[] = [];
  const writes = resources.flatMap(({ address, change: { actions, before, after, after_unknown, importing } }) => {
    if (actions.join() === "no-op" && !importing) return [];
    for (const name of keysOf(after_unknown))
      if (JSON.stringify(memberOf(after_unknown, name)).includes("true"))
        unknown.push(`${withoutKeys(address)}.${name}`);
    const differing = keysOf(before, after).filter((name) => !sameJson(memberOf(before, name), memberOf(after, name)));
    const written = actions.join() === "update" ? differing.map((name) => [name, memberOf(after, name)]) : after;
    return [[address, actions, memberOf(before, "id"), written, after_unknown, importing]];
  });
  const expressions = [...dir.references.expressionsBehind(unknown)].map(([reference, texts]) => [
    reference,
    texts,
    reference.startsWith("var.") ? variables?.[reference.slice("var.".length)] : undefined,
  ]);
  return [writes, expressions];
}

/** A resource that someone has deleted is planned as a plain create, and stays in the state until the apply saves that. */
function replacedBy(address: string, { before }: Difference, { instances }: State): string | undefined {
  if (before) return digestOf(memberOf(before, "id"));
  return Object.hasOwn(instances, address) ? digestOf(instances[address]) : undefined;
}

export function readSavedPlan(json: string, dir: WorkingDir, privateState: PrivateState, state: State): SavedPlan {
  const plan: PlanJson = JSON.parse(json);
  const { scrubber, secretVariables } = dir;
  learnFrom(plan, dir);
  const open = Object.entries(plan.variables ?? {}).filter(([name]) => !secretVariables.has(name));
  const openValues = new Set(leavesOf(open.map(([, variable]) => variable)));
  const isPublic = (text: string): boolean => openValues.has(text) || dir.references.isLiteral(text);
  const resources = (plan.resource_changes ?? [])
    .filter(({ mode }) => mode === "managed")
    .map((resource) => withSecretsMarked(resource, dir, isPublic));
  const having = (action: string): ResourceChange[] =>
    resources.filter(({ change }) => change.actions.includes(action));

  const outputs = Object.entries(plan.output_changes ?? {}).filter(([, { actions }]) => actions.join() !== "no-op");
  const outputChanges = outputs.flatMap(([name, change]) => {
    const before = change.before ?? undefined;
    const isSecret =
      scrubber.revealsSecret(name, change.after) ||
      (before !== undefined && isWithheld(name, before, true, privateState, scrubber));
    return changesWithin(`outputs.${name}`, isSecret ? allSensitive(change) : change, scrubber);
  });
  const tainted = taintedIn(plan.prior_state?.values?.root_module);
  const unfinished = new Set(tainted.filter((address) => isLeftByFailure(privateState, address)));
  const destroys = having("delete").filter(({ address }) => !unfinished.has(address));
  const exactChange = exactChangeOf(resources, plan, dir);
  return {
    contentHash: digestOf(exactChange),
    commit: dir.folder.metadata.commit,
    changes: [...resources.flatMap((resource) => changesOf(resource, scrubber)), ...outputChanges],
    destroys: destroys.map(({ address }) => scrubber.scrubAddress(address)),
    lossKey: destroys.length > 0 ? lossKeyOf(dir.cli.machine, exactChange, privateState, state) : undefined,
    creates: having("create").map(({ address, change }) => ({
      key: digestOf(address),
      name: scrubber.scrubAddress(address),
      replaces: replacedBy(address, change, state),
    })),
    imports: resources.flatMap(({ address, change }) => (change.importing ? digestOf(address) : [])),
    summary: `${having("create").length} to add, ${having("update").length} to change, ${having("delete").length} to destroy`,
    outputs: outputs.map(([name]) => name),
  };
}
