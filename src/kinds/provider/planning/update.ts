// Plans for a resource that exists: nothing, one update, or a replacement.

import { canonicalJson } from "../../../model/json.ts";
import type { Change, Plan } from "../../../model/step.ts";
import type { Instance } from "../../../tfplugin/client.ts";
import { proposedState } from "../../../tfplugin/proposed-state.ts";
import { changesBetween } from "../compare/changes.ts";
import { type Field, type Fields, topOf } from "../compare/fields.ts";
import { valuesSentBy } from "../interrupted-update.ts";
import { privateStateOf, storable } from "../private-state.ts";
import type { ResourceClient } from "../resource-client.ts";
import { secretsIn } from "../secrets.ts";
import { stepOf, type Write } from "../write.ts";
import { configurationOf } from "./configuration.ts";
import type { Request } from "./creation.ts";
import { withPlannedDefaults } from "./defaults.ts";
import { problemsOf } from "./problems.ts";
import { type ProviderPlan, planWithProvider } from "./provider-plan.ts";

const pathsOf = (changes: readonly Change[]): string[] => changes.map(({ path }) => path);

function replacingChanges(fields: Fields, { requiresReplace, changes }: ProviderPlan): Change[] {
  const names = new Set(requiresReplace.map(([key]) => fields.find((field) => field.key === key)?.name));
  return changes.filter(({ path }) => names.has(topOf(path)));
}

/** The outputs that other resources cannot use until the update is made. */
function changingOutputs(fields: Fields, prior: Instance, planned: Instance | undefined): string[] {
  return fields
    .filter(({ key, isOutput }) => isOutput && key !== "id" && key !== "arn")
    .filter(({ key }) => canonicalJson(planned?.state[key]) !== canonicalJson(prior.state[key]))
    .map(({ name }) => name);
}

/** For what the manifest no longer declares, and the provider leaves as it is. */
function keptNotes(paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  return [`these are no longer managed, and have no default to go back to: ${[...new Set(paths)].join(", ")}`];
}

export async function planUpdate(
  client: ResourceClient,
  request: Request,
  prior: Instance,
  isFinishing: boolean,
): Promise<Plan<Write>> {
  const { schema, fields, names } = client;
  const configuration = configurationOf(client, request, prior.state, isFinishing);
  const { full, declared, unresolved, reset, notes } = configuration;
  const settled = { steps: [], owned: [...declared, ...unresolved], notes };
  const wanted = changesBetween(fields, names, prior.state, proposedState(schema.type, prior.state, full));
  // Most passes end here, with no call to the provider.
  if (wanted.length === 0 && reset.length === 0) return settled;

  const wantedFields = new Set([...pathsOf(wanted), ...reset].map(topOf));
  const keys = fields.filter(({ name }) => wantedFields.has(name)).map(({ key }) => key);
  const goal = { changes: wanted, keys, declared: request.initial.arguments };
  const plan = await planWithProvider(client, prior, configuration, goal);
  if (plan.errors.length > 0)
    return { steps: [], problems: problemsOf(names, request.source, plan.errors), unplanned: wanted, notes };

  const isWanted = ({ path }: Change): boolean => wantedFields.has(topOf(path));
  if (!plan.changes.some(isWanted)) {
    const removed = pathsOf(wanted.filter(({ path, to }) => to === null && request.owned.includes(path)));
    return { ...settled, notes: [...notes, ...keptNotes([...reset, ...removed])] };
  }

  const replace = replacingChanges(fields, plan);
  if (replace.length > 0) {
    const secrets = secretsIn(fields, request.initial.arguments);
    return { steps: [], replace, replaceHashes: secrets.length > 0 ? request.digests?.of(secrets) : undefined, notes };
  }

  // The provider also fills in defaults that AWS has never seen, which is no reason to write.
  const changes = plan.changes.filter((change) => isWanted(change) || change.from !== null);
  const changedFields = new Set(pathsOf(changes).map(topOf));
  const isChanging = ({ name }: Field): boolean => changedFields.has(name) || wantedFields.has(name);
  const sent = valuesSentBy(client, prior.state, request.spec.arguments);
  const privateState = storable({ ...privateStateOf(request.privateState), sent });
  const step = stepOf(
    { type: "update", prior: withPlannedDefaults(fields, prior, plan.instance, isChanging), config: plan.config },
    {
      summary: `set ${[...changedFields].join(", ")}`,
      changes,
      claims: declared,
      completesCreation: isFinishing,
      privateState,
    },
  );
  return {
    steps: [step],
    // The changing fields become ours only once the write has been sent.
    owned: [...new Set([...request.owned, ...declared.filter((path) => !changedFields.has(topOf(path)))])],
    changing: changingOutputs(fields, prior, plan.instance),
    notes,
  };
}
