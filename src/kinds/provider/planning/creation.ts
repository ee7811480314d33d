import type { JsonObject } from "../../../model/json.ts";
import type { PlanRequest } from "../../../model/kind.ts";
import type { Plan, Problem, Step } from "../../../model/step.ts";
import { byFlag } from "../../../model/wording.ts";
import { unresolvedProblem } from "../../shared/dialects.ts";
import { type Tags, withOwnerTag } from "../../shared/tags.ts";
import { additionsOf } from "../compare/changes.ts";
import { objectIn } from "../compare/fields.ts";
import { merge } from "../compare/merge.ts";
import { identityOf, type KindRules } from "../identity.ts";
import type { Live } from "../live.ts";
import { type Journal, storable } from "../private-state.ts";
import type { ResourceClient } from "../resource-client.ts";
import type { ProviderSpec } from "../spec.ts";
import { stepOf, type Write } from "../write.ts";
import { problemsOf } from "./problems.ts";

export type Request = PlanRequest<ProviderSpec, Live>;

function configOf({ initial, ownerTag }: Request): JsonObject {
  const declared = initial.arguments;
  return ownerTag === undefined
    ? declared
    : { ...declared, tags: withOwnerTag(objectIn(declared.tags) as Tags, ownerTag) };
}

/** Without a client, it claims nothing. */
export function createStep(
  kind: KindRules,
  client: ResourceClient | undefined,
  request: Request,
  journal?: Journal,
): Step<Write> {
  const { spec, initial, ownerTag } = request;
  const { name, description } = identityOf(kind, spec);
  return stepOf(
    { type: "create", config: configOf(request), ownerTag, journal },
    {
      summary: `${journal ? "finish creating" : "create"} ${description ?? `the ${name}`}`,
      changes: additionsOf(kind.facts.fieldNamesOf(spec.apiVersion), initial.arguments),
      claims:
        client && merge(client.fields, spec.arguments, {}, { owned: [], wholeValues: kind.rules.wholeValues }).declared,
      // An empty journal is stored with the intent, and shows that no write has been sent.
      privateState: storable({ journal: journal ?? { calls: [] } }),
    },
  );
}

function obstaclesOf(
  kind: KindRules,
  { spec, unresolved, creationContext: { problem, isUnchecked, journal } = {} }: Request,
): Problem[] {
  const problems = [...unresolved.map(unresolvedProblem), ...(problem ? [problem] : [])];
  const { id, uniqueName } = identityOf(kind, spec);
  if (id !== undefined && !uniqueName && !journal)
    problems.push({
      cause: `its external name is ${id}, and a new one would have another id`,
      remedy: "Check the id and the region, or remove crossplane.io/external-name to have a new one made.",
    });
  if (isUnchecked && kind.rules.overwrites)
    problems.push({
      cause: `its create would overwrite any that exists, and without its id evenkeel cannot check for one`,
      remedy: `Set the annotation crossplane.io/external-name to its id. To write it whatever is there, ${byFlag("pass --adopt or set", "set")} the annotation evenkeel.dev/adopt: "true".`,
    });
  return problems;
}

/** It checks only what needs no schema. `note` says why no provider runs. */
export function planWithoutProvider(kind: KindRules, request: Request, note: string): Plan<Write> {
  const [step, problems] = [createStep(kind, undefined, request), obstaclesOf(kind, request)];
  return problems.length > 0 ? { steps: [], problems, unplanned: step.changes } : { steps: [step], notes: [note] };
}

export async function planCreation(client: ResourceClient, request: Request): Promise<Plan<Write>> {
  const { creationContext = {}, source } = request;
  const step = createStep(client, client, request, creationContext.instance ? undefined : creationContext.journal);
  let problems = obstaclesOf(client, request);
  if (problems.length === 0) {
    const config = configOf(request);
    const invalid = await client.validate(config);
    problems = problemsOf(
      client.names,
      source,
      invalid.length > 0 ? invalid : (await client.plan(undefined, config)).errors,
    );
  }
  if (problems.length > 0) return { steps: [], problems, unplanned: step.changes };
  const unchecked = "nothing can show whether it exists already. If it does, set crossplane.io/external-name to its id";
  return { steps: [step], notes: creationContext.isUnchecked ? [unchecked] : [] };
}
