import { sparing } from "../../../model/exclusive.ts";
import type { PlanRequest } from "../../../model/kind.ts";
import type { Plan, Problem, Step } from "../../../model/step.ts";
import { Comparison } from "../../shared/comparison.ts";
import { planTagChanges } from "../../shared/tags.ts";
import { customerKeyOf } from "../keys.ts";
import type { Delegation, LeftAlone } from "../planner/decisions.ts";
import { replacementChanges } from "../planner/immutables.ts";
import type { PlannerInput } from "../planner/input.ts";
import { planUpdate } from "../planner/plan.ts";
import { planProtection } from "../planner/settings.ts";
import type { Write } from "../service.ts";
import { activityOf, backupsWait, statusProblemOf } from "./activity.ts";
import { fieldsOf, replicaPath } from "./fields.ts";
import type { LiveTable } from "./live.ts";
import { onTable, PlanBuilder } from "./plan-builder.ts";
import { planConsistency } from "./plan-consistency.ts";
import { createStep, creationProblems, tableAsCreated } from "./plan-creation.ts";
import { planEncryption } from "./plan-encryption.ts";
import {
  inlineReplicas,
  planReplicaAdditions,
  planReplicaRemovals,
  removedRegions,
  replicaManager,
  replicaOwner,
} from "./plan-replicas.ts";
import { addOperation } from "./render.ts";
import { taggerOf } from "./requests.ts";
import type { TableSpec } from "./spec.ts";
import { noteWhatIsLeftAlone } from "./unmanaged-notes.ts";

type Request = PlanRequest<TableSpec, LiveTable>;

export function planTable(request: Request): Plan<Write> {
  if (request.live) return onTable(request.spec, planChanges(request, request.live));
  const problems = creationProblems(request);
  if (problems.length > 0) return { steps: [], problems };
  const rest = planChanges(request, tableAsCreated(request));
  const steps = rest.steps.map((step) => ({ ...step, after: ["create", ...(step.after ?? [])] }));
  return onTable(request.spec, { steps: [createStep(request), ...steps], problems: rest.problems });
}

function planChanges(given: Request, found: LiveTable): Plan<Write> {
  // A TableReplica takes precedence over an inline entry, which then counts as never declared.
  const replicas = given.spec.replicas.filter(
    ({ region }) => replicaOwner(found, region, given.neighbours)?.disposition !== "managed",
  );
  const declared: TableSpec = { ...given.spec, replicas };
  // These two need calls of their own, so for them `initProvider` applies until creation is complete.
  const { ttl, recovery } = given.createdAt === undefined ? given.spec : given.initial;
  const request: Request = { ...given, spec: { ...declared, ttl, recovery } };
  const creating = found.status === "CREATING";
  const live: LiveTable = creating ? { ...found, ttl: { enabled: false }, recovery: { enabled: false } } : found;
  const managedElsewhere = live.replicas.flatMap(({ region }) =>
    replicaManager(live, region, given.neighbours) ? replicaPath(region) : [],
  );
  const comparison = new Comparison(
    fieldsOf(request.spec),
    fieldsOf(given.initial),
    fieldsOf(live),
    { owned: given.owned, exclusive: sparing(given.exclusive, managedElsewhere) },
    fieldsOf(declared),
  );
  const builder = new PlanBuilder(request, live, comparison);
  const input = plannerInputOf(builder);
  const statusProblem = statusProblemOf(live);
  if (statusProblem) return planUnavailable(builder, input, statusProblem);
  const { unread = [] } = live;
  const replace = replacementChanges(input);
  if (replace.length > 0)
    return unread.length > 0 ? { steps: [], problems: unread, unplanned: replace } : { steps: [], replace };

  addSteps(builder, input);
  noteWhatIsLeftAlone(builder);
  // With part of the table unread, its owner tag may be too, so only what loses nothing goes ahead.
  const steps = unread.length > 0 ? builder.stepsThatLoseNothing() : builder.steps;
  return {
    steps,
    problems: [...unread, ...builder.problems],
    unplanned: builder.unplanned,
    notes: builder.notes,
    changing: changingOutputs(steps),
    // With nothing to send, work on someone else's index or replica is not waited for.
    waitingFor:
      activityOf(live, steps.length > 0 ? undefined : request.spec) ??
      builder.waitingFor ??
      backupsWait(steps, live, given.now),
    owned:
      creating || unread.length > 0
        ? undefined
        : [...new Set([...comparison.ownedGiven(steps), ...builder.owned])].sort(),
  };
}

/** A single value has the same path in `atProvider` as in a change. A new stream has another ARN. */
function changingOutputs(steps: readonly Step[]): string[] {
  const paths = steps.flatMap(({ changes }) => changes.map(({ path }) => path)).filter((path) => /^[\w.]+$/.test(path));
  return paths.some((path) => path.startsWith("stream")) ? [...paths, "streamArn", "streamLabel"] : paths;
}

function plannerInputOf(builder: PlanBuilder): PlannerInput {
  const { live, comparison } = builder;
  const { spec, initial, neighbours, now, createdAt } = builder.request;
  return {
    live,
    spec,
    initial,
    comparison,
    neighbours,
    terms: { pathOf: (path) => path, capacityIn: "forProvider or initProvider" },
    inlineReplicas: { declared: inlineReplicas(builder).map(({ region }) => region), removed: removedRegions(builder) },
    time: { now, createdAt },
  };
}

/** Protection can be lifted, so that the table can be destroyed. Another key helps if only the grants were lost (D32). */
function planUnavailable(builder: PlanBuilder, input: PlannerInput, statusProblem: Problem): Plan<Write> {
  const { live, steps, problems } = builder;
  for (const operation of planProtection(input)) addOperation(builder, operation);
  if (live.status === "INACCESSIBLE_ENCRYPTION_CREDENTIALS" && live.replicas.length === 0)
    planEncryption(builder, input);
  return { steps, problems: [statusProblem, ...problems], waitingFor: steps.length > 0 ? activityOf(live) : undefined };
}

function planTags(builder: PlanBuilder): void {
  const { live, comparison, request } = builder;
  if (!live.tags) return;
  const tags = { declared: request.spec.tags, live: live.tags, ownerTag: request.ownerTag };
  builder.merge(planTagChanges(comparison, tags, taggerOf(live)));
}

const DELEGATED: Record<Delegation["concern"], (builder: PlanBuilder, input: PlannerInput) => void> = {
  tags: planTags,
  replicaRemovals: planReplicaRemovals,
  encryption: planEncryption,
};

function addLeftAlone({ live, comparison, notes, owned }: PlanBuilder, { note, paths }: LeftAlone): void {
  notes.push(note);
  // Until a replica exists, a stream that stays on for it is still ours to switch off.
  if (paths.includes("streamEnabled") && live.replicas.length === 0 && comparison.removed("streamEnabled"))
    owned.push("streamEnabled");
}

function addSteps(builder: PlanBuilder, input: PlannerInput): void {
  const { live, request } = builder;
  const { decisions, billingMode, indexNames } = planUpdate(input);
  for (const decision of decisions) {
    if (decision.is === "operation") addOperation(builder, decision);
    else if (decision.is === "refusal") builder.refuse(decision.problem, decision.changes);
    else if (decision.is === "leftAlone") addLeftAlone(builder, decision);
    else DELEGATED[decision.concern](builder, input);
  }
  const { name, region, writeScaled } = live;
  planReplicaAdditions(builder, {
    name,
    region,
    billingMode,
    indexNames,
    key: customerKeyOf(request.spec.encryption?.key, live),
    hasOwnedKey: !(builder.steps.some(({ id }) => id === "encryption") ? request.spec : live).encryption?.enabled,
    writeScaled,
  });
  planConsistency(builder);
}
