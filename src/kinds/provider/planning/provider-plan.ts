// Asks the provider for a plan that changes as little as it can besides what is wanted.

import type { JsonObject } from "../../../model/json.ts";
import type { Change } from "../../../model/step.ts";
import { isKnown } from "../../../model/values.ts";
import type { Diagnostic, Instance, Result } from "../../../tfplugin/client.ts";
import { proposedState } from "../../../tfplugin/proposed-state.ts";
import { changesBetween } from "../compare/changes.ts";
import { isSame } from "../compare/equality.ts";
import { type ResourceClient, textOf } from "../resource-client.ts";
import type { Configuration } from "./configuration.ts";
import { withEmptyBlocks, withoutEmptyBlocks } from "./empty-blocks.ts";

export interface ProviderPlan extends Result {
  /** What it was planned from. */
  readonly config: JsonObject;
  readonly changes: readonly Change[];
}

export interface Goal {
  readonly changes: readonly Change[];
  /** The provider's names for the arguments that are to change or be reset. */
  readonly keys: readonly string[];
  /** All the arguments of the manifest. */
  readonly declared: JsonObject;
}

const CONFLICT = /conflict|only one of|cannot be specified/i;

async function planWith(client: ResourceClient, prior: Instance, given: JsonObject): Promise<ProviderPlan> {
  const { schema, fields, names, rules } = client;
  const config = withEmptyBlocks(rules, given, prior.state);
  const result = await client.plan(prior, config);
  const proposed = proposedState(schema.type, prior.state, config);
  // Where the provider does not know a value yet, the configuration says where it is to come from, or that it stays.
  const entries = Object.entries(result.instance?.state ?? prior.state);
  const planned = Object.fromEntries(entries.map(([key, value]) => [key, isKnown(value) ? value : proposed[key]]));
  return { ...result, config, changes: changesBetween(fields, names, prior.state, withoutEmptyBlocks(rules, planned)) };
}

/** A null for each undeclared argument that cannot stand beside a changed one, such as another target in a route. */
function conflictsIn(errors: readonly Diagnostic[], { keys, declared }: Goal): JsonObject {
  const conflicts = errors
    .map(textOf)
    .filter((text) => CONFLICT.test(text))
    .map((text): string[] => text.match(/\w+/g) ?? []);
  const named = conflicts.filter((words) => keys.some((key) => words.includes(key))).flat();
  return Object.fromEntries(named.filter((key) => declared[key] === undefined).map((key) => [key, null]));
}

/** How many live values a plan changes unasked. */
function sideEffectsOf({ errors, changes }: ProviderPlan, goal: Goal): number {
  if (errors.length > 0) return Number.POSITIVE_INFINITY;
  const wanted = new Map(goal.changes.map(({ path, to }) => [path, to]));
  const isWanted = ({ path, to }: Change): boolean => wanted.has(path) && isSame(wanted.get(path), to);
  return changes.filter((change) => change.from !== null && !isWanted(change)).length;
}

/** The sparse configuration is tried first, since it lets the provider adjust computed values to fit the change. */
export async function planWithProvider(
  client: ResourceClient,
  prior: Instance,
  configuration: Configuration,
  goal: Goal,
): Promise<ProviderPlan> {
  const given = configuration.sparse();
  let invalid = await client.validate(given);
  const cleared = conflictsIn(invalid, goal);
  const sparse = { ...given, ...cleared };
  if (Object.keys(cleared).length > 0) invalid = await client.validate(sparse);
  // The live values need not be valid as a configuration.
  const errors = invalid.filter(({ path: [key] }) => goal.keys.includes(String(key)));
  if (errors.length > 0) return { errors, requiresReplace: [], config: sparse, changes: goal.changes };

  const first = await planWith(client, prior, sparse);
  if (sideEffectsOf(first, goal) === 0) return first;
  const second = await planWith(client, prior, { ...configuration.full, ...cleared });
  return second.errors.length === 0 && sideEffectsOf(second, goal) <= sideEffectsOf(first, goal) ? second : first;
}
