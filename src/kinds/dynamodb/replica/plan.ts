import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Need } from "../../../model/links.ts";
import type { Plan, Problem } from "../../../model/step.ts";
import { knownLater } from "../../../model/values.ts";
import { forget, worded } from "../../../model/wording.ts";
import { additionsOf } from "../../shared/comparison.ts";
import { unresolvedNote, unresolvedProblem } from "../../shared/dialects.ts";
import { streamKey, tableKey } from "../../shared/link-keys.ts";
import { customerKeyOf, hasCustomerKey, unusableKeyProblem } from "../keys.ts";
import { removalStepId } from "../planner/replicas.ts";
import type { Write } from "../service.ts";
import { activityOf, backupsWait, statusProblemOf } from "../table/activity.ts";
import type { LiveTable, Member } from "../table/live.ts";
import { onTable, SHOWS_LATE, stepOf, type TableStep } from "../table/plan-builder.ts";
import { FIXED_MEMBERS } from "../table/plan-consistency.ts";
import { STREAM_VIEW_TYPES } from "../table/spec.ts";
import type { LiveReplica } from "./observe.ts";
import { keysWrite, missingKeysProblem, presentKeys } from "./plan-keys.ts";
import {
  additionStep,
  memberActivity,
  memberStatusProblem,
  type PlannedSource,
  planMemberRemoval,
  whyNoReplica,
} from "./plan-membership.ts";
import { planRegional, replicaFields } from "./plan-regional.ts";
import { declaredSource, type TableReplicaSpec } from "./spec.ts";

type Request = PlanRequest<TableReplicaSpec, LiveReplica>;

/** What our own manifest declares for the source table takes precedence over its live state. */
function plannedSourceOf(request: Request, live: LiveTable | undefined): PlannedSource {
  const declared = declaredSource(request.spec, request.neighbours);
  const indexes = [...(live?.globalIndexes ?? []), ...(declared.globalIndexes ?? [])];
  return {
    ...request.spec.source,
    billingMode: declared.billingMode ?? live?.billingMode ?? "PAY_PER_REQUEST",
    indexNames: [...new Set(indexes.map((index) => index.name))],
    key: customerKeyOf(declared.encryption?.key, live),
    hasOwnedKey: (declared.encryption ?? live?.encryption)?.enabled === false,
    writeScaled: live?.writeScaled,
  };
}

function wrongAccount({ sourceAccount }: TableReplicaSpec, source: LiveTable | undefined): Problem | undefined {
  if (sourceAccount === undefined || !source || source.arn.split(":")[4] === sourceAccount) return undefined;
  return {
    cause: `globalTableArn is in account ${sourceAccount}, but these credentials lead to ${source.arn}`,
    remedy: worded({ cli: "Check --profile.", cluster: "Check its providerConfigRef." }),
  };
}

function sourceNeeds({ spec, neighbours }: Request, live: LiveTable | undefined): Need[] {
  const { region, name } = spec.source;
  if (!live) {
    const cause = `table ${name} does not exist in ${region}`;
    return [{ keys: [tableKey(region, name)], cause, remedy: "Declare it, or correct globalTableArn." }];
  }
  // The first replica fixes the stream's view type for as long as there is one (D24).
  const others = live.replicas.length > 0 ? [] : STREAM_VIEW_TYPES.filter((type) => type !== live.stream?.viewType);
  return others.flatMap((type) => {
    const key = streamKey(region, name, type);
    if (!neighbours(key).some(({ disposition }) => disposition === "managed")) return [];
    return { keys: [key], cause: `table ${name} has no ${type} stream yet`, remedy: "Make that change first." };
  });
}

/** Only the table's own step can move all regions to customer keys, and a replica's key waits for that. */
function sourceKeyNeeds(request: Request, source: LiveTable | undefined): Need[] {
  const key = customerKeyOf(declaredSource(request.spec, request.neighbours).encryption?.key, source);
  if (!source || hasCustomerKey(source) || key === undefined) return [];
  const cause = `table ${source.name} has no customer key yet`;
  return [{ keys: [tableKey(source.region, source.name)], cause, remedy: "Make that change first." }];
}

function planKey(
  request: Request,
  source: LiveTable,
  { declaredKey }: Member,
  details: Pick<TableStep, "changes" | "claims">,
): Plan<Write> {
  const { region, key } = request.createdAt === undefined ? request.spec : request.initial;
  const keys = new Map(presentKeys(source)).set(region, key);
  const needs = sourceKeyNeeds(request, source);
  const problem = unusableKeyProblem(key, declaredKey) ?? (needs.length > 0 ? undefined : missingKeysProblem(keys));
  if (problem) return { steps: [], problems: [problem], unplanned: details.changes };
  const summary = `encrypt with ${key} in ${region}${needs.length > 0 ? ", in the call that changes the table's key" : ""}`;
  return { steps: [stepOf(keysWrite(source, keys), { ...details, id: "key", summary, needs, ...SHOWS_LATE })] };
}

function planCreation(request: Request): Plan<Write> {
  const { spec, initial, unresolved, creationContext } = request;
  const { source, member = {} } = creationContext ?? {};
  const plannedSource = plannedSourceOf(request, source);
  const obstacles = [
    wrongAccount(spec, source),
    source && statusProblemOf(source),
    source?.isStronglyConsistent ? FIXED_MEMBERS : undefined,
    whyNoReplica(plannedSource, initial, member),
  ];
  const problems =
    unresolved.length > 0 ? unresolved.map(unresolvedProblem) : obstacles.filter((problem) => problem !== undefined);
  if (problems.length > 0) return { steps: [], problems };

  const carried = ({ region, key, tableClass }: TableReplicaSpec): ReturnType<typeof replicaFields> =>
    replicaFields({ region, key, tableClass });
  const create = additionStep(plannedSource, initial, {
    id: "create",
    effect: "create",
    changes: [
      { path: "globalTableArn", from: null, to: source?.arn ?? knownLater() },
      ...additionsOf(carried(initial)),
    ],
    claims: [...carried(spec).keys()],
    needs: [...sourceNeeds(request, source), ...(initial.key === undefined ? [] : sourceKeyNeeds(request, source))],
  });
  const { steps } = planRegional({
    source: spec.source,
    spec,
    initial,
    member: {},
    owned: [],
    creating: true,
  });
  return {
    steps: [create, ...steps.map((step) => ({ ...step, after: [create.id] }))],
    waitingFor: memberActivity(spec.region, member) ?? (source && activityOf(source)),
  };
}

function planChanges(request: Request, { source, member }: LiveReplica): Plan<Write> {
  const { spec, initial, owned, exclusive, createdAt, unresolved, now } = request;
  const problem = wrongAccount(spec, source);
  if (problem) return { steps: [], problems: [problem] };
  const plan = planRegional({
    source: spec.source,
    spec,
    initial,
    member,
    owned,
    exclusive,
    creating: createdAt !== undefined,
    planKey: source && ((details) => planKey(request, source, member, details)),
  });
  // A table that is being deleted lists its replicas to the last, and then leaves them standing alone.
  const busySource = source && (plan.steps.length > 0 || source.status === "DELETING") ? activityOf(source) : undefined;
  const unseen =
    member.table || memberStatusProblem(spec.region, member) ? undefined : `the table in ${spec.region} to show`;
  return {
    ...plan,
    notes: [...(plan.notes ?? []), ...unresolved.map(unresolvedNote)],
    waitingFor:
      memberActivity(spec.region, member) ?? unseen ?? busySource ?? backupsWait(plan.steps, member.table, now),
  };
}

export function planReplica(request: Request): Plan<Write> {
  return onTable(request.spec.source, request.live ? planChanges(request, request.live) : planCreation(request));
}

export function planReplicaDeletion({
  spec,
  live: { source, member },
  neighbours,
}: RemovalRequest<TableReplicaSpec, LiveReplica>): Plan<Write> {
  if (!member.entry && member.table && member.table.status !== "DELETING") {
    const cause = `the table in ${spec.region} has lost its source, and may hold the only copy of the data`;
    return {
      steps: [],
      problems: [{ cause, remedy: `Delete it in AWS if nobody needs it, or ${forget("this resource")}.` }],
    };
  }
  if (source?.isStronglyConsistent && member.entry && member.entry.status !== "DELETING")
    return { steps: [], problems: [FIXED_MEMBERS] };
  const plan = planMemberRemoval(spec.source, spec.region, member, neighbours, []);
  const steps = plan.steps.map((step) =>
    step.id === removalStepId(spec.region) ? { ...step, effect: "delete" as const } : step,
  );
  const busySource = source && steps[0]?.effect === "delete" ? activityOf(source) : undefined;
  return onTable(spec.source, { ...plan, steps, waitingFor: plan.waitingFor ?? busySource });
}
