import type { PlanRequest } from "../../../model/kind.ts";
import type { Plan, Problem } from "../../../model/step.ts";
import { Comparison } from "../../shared/comparison.ts";
import { customerKeyOf } from "../keys.ts";
import type { Write } from "../service.ts";
import { activityOf, backupsWait, statusProblemOf } from "./activity.ts";
import { fieldsOf } from "./fields.ts";
import { tableDifferences } from "./immutables.ts";
import type { LiveTable } from "./live.ts";
import { onTable, PlanBuilder } from "./plan-builder.ts";
import { createStep, creationProblems, tableAsCreated } from "./plan-creation.ts";
import { planEncryption } from "./plan-encryption.ts";
import { planIndexCreations, planIndexDeletions, sortIndexes } from "./plan-indexes.ts";
import { planReplicaAdditions, planReplicaRemovals, replicaOwner } from "./plan-replicas.ts";
import { planClass, planProtection, planRecovery, planStream, planTags, planTtl } from "./plan-settings.ts";
import { billingModeOf, planThroughput, planWarmThroughput } from "./plan-throughput.ts";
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
  // A TableReplica outranks an inline entry, which then counts as never declared.
  const replicas = given.spec.replicas.filter(
    ({ region }) => replicaOwner(found, region, given.neighbours)?.disposition !== "managed",
  );
  const declared: TableSpec = { ...given.spec, replicas };
  // These two need calls of their own, so for them `initProvider` applies until creation is complete.
  const { ttl, recovery } = given.createdAt === undefined ? given.spec : given.initial;
  const request: Request = { ...given, spec: { ...declared, ttl, recovery } };
  const creating = found.status === "CREATING";
  const live: LiveTable = creating ? { ...found, ttl: { enabled: false }, recovery: { enabled: false } } : found;
  const comparison = new Comparison(
    fieldsOf(request.spec),
    fieldsOf(given.initial),
    fieldsOf(live),
    given.owned,
    fieldsOf(declared),
  );
  const statusProblem = statusProblemOf(live);
  if (statusProblem) return planUnavailable(new PlanBuilder(request, live, comparison), statusProblem);
  const { unread = [] } = live;
  const replace = tableDifferences(request.spec, live, comparison);
  if (replace.length > 0)
    return unread.length > 0 ? { steps: [], problems: unread, unplanned: replace } : { steps: [], replace };

  const builder = new PlanBuilder(request, live, comparison);
  addSteps(builder);
  noteWhatIsLeftAlone(builder);
  // With part of the table unread, its owner tag may be too, so only what loses nothing goes ahead.
  const steps = unread.length > 0 ? builder.stepsThatLoseNothing() : builder.steps;
  return {
    steps,
    problems: [...unread, ...builder.problems],
    unplanned: builder.unplanned,
    notes: builder.notes,
    // With nothing to send, someone else's index or replica may take as long as it likes.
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

/** Protection can be lifted, so that the table can be destroyed. Another key helps if only the grants were lost (D32). */
function planUnavailable(builder: PlanBuilder, statusProblem: Problem): Plan<Write> {
  const { live, steps, problems } = builder;
  planProtection(builder);
  if (live.status === "INACCESSIBLE_ENCRYPTION_CREDENTIALS" && live.replicas.length === 0) planEncryption(builder);
  return { steps, problems: [statusProblem, ...problems], waitingFor: steps.length > 0 ? activityOf(live) : undefined };
}

/** Quick steps and safeguards come first, so that they never wait behind an index that takes hours to build. */
function addSteps(builder: PlanBuilder): void {
  const { live, request } = builder;
  planTags(builder);
  planProtection(builder);
  planTtl(builder);
  planRecovery(builder);
  planReplicaRemovals(builder);
  const billingMode = billingModeOf(builder);
  const indexes = sortIndexes(builder, billingMode);
  // An index is dropped only once the switch that its rebuilding depends on has been made.
  const switchFirst = billingMode === "PAY_PER_REQUEST";
  if (switchFirst) planThroughput(builder, indexes, billingMode);
  planIndexDeletions(builder, indexes, switchFirst);
  if (!switchFirst) planThroughput(builder, indexes, billingMode);
  planStream(builder);
  planClass(builder);
  planEncryption(builder);
  planIndexCreations(builder, indexes, billingMode);
  planWarmThroughput(builder, indexes, billingMode);
  const indexNames = [...indexes.keep, ...indexes.create].map(({ name }) => name);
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
}
