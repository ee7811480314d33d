import { SECOND } from "../../../model/clock.ts";
import { OWNER_TAG, type PlanRequest, type RemovalRequest } from "../../../model/kind.ts";
import type { Plan } from "../../../model/step.ts";
import { Comparison } from "../../shared/comparison.ts";
import { markRemoval } from "../../shared/tags.ts";
import type { Write } from "../service.ts";
import { activityOf, ailmentOf } from "./activity.ts";
import { Draft, stepOf, type TableStep } from "./draft.ts";
import { fieldsOf } from "./fields.ts";
import { tableDifferences } from "./immutables.ts";
import type { LiveTable } from "./live.ts";
import { createStep, creationProblems, tableAsCreated } from "./plan-creation.ts";
import { planIndexCreations, planIndexDeletions, sortIndexes } from "./plan-indexes.ts";
import {
  planClass,
  planEncryption,
  planProtection,
  planRecovery,
  planStream,
  planTags,
  planTtl,
} from "./plan-settings.ts";
import { billingModeOf, planThroughput, planWarmThroughput } from "./plan-throughput.ts";
import { named, type TableSpec } from "./spec.ts";

type Request = PlanRequest<TableSpec, LiveTable>;

const BACKUPS_WARM_UP = 3 * SECOND;

export function planTable(request: Request): Plan<Write> {
  if (request.live) return planChanges(request, request.live);
  const problems = creationProblems(request);
  if (problems.length > 0) return { steps: [], problems };
  const { steps } = planChanges(request, tableAsCreated(request));
  return { steps: [createStep(request), ...steps.map((step) => ({ ...step, after: ["create"] }))] };
}

function planChanges(given: Request, found: LiveTable): Plan<Write> {
  const ailment = ailmentOf(found);
  if (ailment) return { steps: [], problems: [ailment] };

  // These two need calls of their own, so for them `initProvider` applies until creation is complete.
  const { ttl, recovery } = given.fresh ? given.initial : given.spec;
  const request: Request = { ...given, spec: { ...given.spec, ttl, recovery } };
  const creating = found.status === "CREATING";
  const live: LiveTable = creating ? { ...found, ttl: { enabled: false }, recovery: { enabled: false } } : found;
  const comparison = new Comparison(fieldsOf(request.spec), fieldsOf(request.initial), fieldsOf(live), request.owned);
  const replace = tableDifferences(request.spec, live, comparison);
  if (replace.length > 0) return { steps: [], replace };

  const draft = new Draft(request, live, comparison);
  addSteps(draft);
  const { steps, problems, notes } = draft;
  // With nothing to send, someone else's index may take as long as it likes.
  const waitingFor = activityOf(
    live,
    (index) => steps.length > 0 || named(request.spec.globalIndexes, index.name) !== undefined,
  );
  return {
    steps,
    problems,
    notes,
    waitingFor: waitingFor ?? backupsWarmUp(draft),
    owned: creating ? undefined : comparison.ownedGiven(steps),
  };
}

/** Recovery cannot be switched on in a new table's first seconds (D19). */
function backupsWarmUp({ steps, live, request }: Draft): string | undefined {
  const tooSoon = request.fresh && request.now < (live.settingsReadAt ?? 0) + BACKUPS_WARM_UP;
  return tooSoon && steps[0]?.id === "recovery" ? "backups to become available" : undefined;
}

/** Quick steps and safeguards come first, so that they never wait behind an index that takes hours to build. */
function addSteps(draft: Draft): void {
  planTags(draft);
  planProtection(draft);
  planTtl(draft);
  planRecovery(draft);
  const mode = billingModeOf(draft);
  const indexes = sortIndexes(draft, mode);
  planIndexDeletions(draft, indexes);
  planThroughput(draft, indexes, mode);
  planStream(draft);
  planClass(draft);
  planEncryption(draft);
  planIndexCreations(draft, indexes, mode);
  planWarmThroughput(draft, indexes, mode);
}

export function planTableDeletion({ live, successor }: RemovalRequest<TableSpec, LiveTable>): Plan<Write> {
  const waitingFor = activityOf(live);
  if (live.status === "DELETING") return { steps: [], waitingFor };
  const TableName = live.name;
  const steps: TableStep[] = [];
  if (live.deletionProtection) {
    // Never unprotect implicitly (D20): only a manifest that says so may.
    if (successor?.deletionProtection !== false) {
      const remedy = "To lift it, apply the manifest with deletionProtectionEnabled: false.";
      return { steps, problems: [{ cause: `table ${TableName} has deletion protection on`, remedy }] };
    }
    const changes = [{ path: "deletionProtectionEnabled", from: true, to: false }];
    const input = { TableName, DeletionProtectionEnabled: false };
    steps.push(
      stepOf(
        { action: "UpdateTable", input },
        { id: "protection", summary: "switch deletion protection off", changes },
      ),
    );
  }
  steps.push(
    stepOf(
      { action: "DeleteTable", input: { TableName } },
      {
        id: "delete",
        effect: "delete",
        summary: `delete table ${TableName} in ${live.region}`,
        changes: [],
        loses: "the table and every item in it",
        after: ["protection"],
      },
    ),
  );
  return { steps, waitingFor };
}

export function planTableRelease({ live }: RemovalRequest<TableSpec, LiveTable>): Plan<Write> {
  if (live.status === "CREATING") return { steps: [], waitingFor: activityOf(live) };
  const change = markRemoval(live.tags);
  if (!change) return { steps: [] };
  const untag: Write = { action: "UntagResource", input: { ResourceArn: live.arn, TagKeys: [OWNER_TAG] } };
  return {
    steps: [stepOf(untag, { id: "release", summary: "remove the owner tag", changes: [change], touches: ["tags"] })],
  };
}
