import type { PlanRequest } from "../../../model/kind.ts";
import type { Plan, Problem } from "../../../model/step.ts";
import { Comparison } from "../../shared/comparison.ts";
import { customerKeyOf } from "../keys.ts";
import type { Write } from "../service.ts";
import { activityOf, ailmentOf, backupsWarmUp } from "./activity.ts";
import { Draft, onTable } from "./draft.ts";
import { fieldsOf } from "./fields.ts";
import { tableDifferences } from "./immutables.ts";
import { noteWhatIsLeftAlone } from "./left-alone.ts";
import type { LiveTable } from "./live.ts";
import { createStep, creationProblems, tableAsCreated } from "./plan-creation.ts";
import { planEncryption } from "./plan-encryption.ts";
import { planIndexCreations, planIndexDeletions, sortIndexes } from "./plan-indexes.ts";
import { planReplicaAdditions, planReplicaRemovals, replicaOwner } from "./plan-replicas.ts";
import { planClass, planProtection, planRecovery, planStream, planTags, planTtl } from "./plan-settings.ts";
import { billingModeOf, planThroughput, planWarmThroughput } from "./plan-throughput.ts";
import type { TableSpec } from "./spec.ts";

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
  const ailment = ailmentOf(live);
  if (ailment) return planUnavailable(new Draft(request, live, comparison), ailment);
  const { unread = [] } = live;
  const replace = tableDifferences(request.spec, live, comparison);
  if (replace.length > 0)
    return unread.length > 0 ? { steps: [], problems: unread, unplanned: replace } : { steps: [], replace };

  const draft = new Draft(request, live, comparison);
  addSteps(draft);
  noteWhatIsLeftAlone(draft);
  // With part of the table unread, its owner tag may be too, so only what loses nothing goes ahead.
  const steps = unread.length > 0 ? draft.stepsThatLoseNothing() : draft.steps;
  return {
    steps,
    problems: [...unread, ...draft.problems],
    unplanned: draft.unplanned,
    notes: draft.notes,
    // With nothing to send, someone else's index or replica may take as long as it likes.
    waitingFor:
      activityOf(live, steps.length > 0 ? undefined : request.spec) ??
      draft.waitingFor ??
      backupsWarmUp(steps, live, given.now),
    owned:
      creating || unread.length > 0
        ? undefined
        : [...new Set([...comparison.ownedGiven(steps), ...draft.owned])].sort(),
  };
}

/** Protection can be lifted, so that the table can be destroyed. Another key helps if only the grants were lost (D32). */
function planUnavailable(draft: Draft, ailment: Problem): Plan<Write> {
  const { live, steps, problems } = draft;
  planProtection(draft);
  if (live.status === "INACCESSIBLE_ENCRYPTION_CREDENTIALS" && live.replicas.length === 0) planEncryption(draft);
  return { steps, problems: [ailment, ...problems], waitingFor: steps.length > 0 ? activityOf(live) : undefined };
}

/** Quick steps and safeguards come first, so that they never wait behind an index that takes hours to build. */
function addSteps(draft: Draft): void {
  const { live, request } = draft;
  planTags(draft);
  planProtection(draft);
  planTtl(draft);
  planRecovery(draft);
  planReplicaRemovals(draft);
  const billingMode = billingModeOf(draft);
  const indexes = sortIndexes(draft, billingMode);
  // An index is dropped only once the switch that its rebuilding depends on has been made.
  const switchFirst = billingMode === "PAY_PER_REQUEST";
  if (switchFirst) planThroughput(draft, indexes, billingMode);
  planIndexDeletions(draft, indexes, switchFirst);
  if (!switchFirst) planThroughput(draft, indexes, billingMode);
  planStream(draft);
  planClass(draft);
  planEncryption(draft);
  planIndexCreations(draft, indexes, billingMode);
  planWarmThroughput(draft, indexes, billingMode);
  const indexNames = [...indexes.keep, ...indexes.create].map(({ name }) => name);
  const { name, region, writeScaled } = live;
  planReplicaAdditions(draft, {
    name,
    region,
    billingMode,
    indexNames,
    key: customerKeyOf(request.spec.encryption?.key, live),
    hasOwnedKey: !(draft.steps.some(({ id }) => id === "encryption") ? request.spec : live).encryption?.enabled,
    writeScaled,
  });
}
