import type { Change, Plan, Problem } from "../../../model/step.ts";
import { Comparison, type Fields, fieldsFrom, type Managed } from "../../shared/comparison.ts";
import { planTagChanges, tagFields } from "../../shared/tags.ts";
import { keyDiffers } from "../keys.ts";
import type { Write } from "../service.ts";
import type { Member } from "../table/live.ts";
import { SHOWS_LATE, type StepDetails, stepOf, type TableStep } from "../table/plan-builder.ts";
import { recoveryWrite, taggerOf } from "../table/requests.ts";
import type { ReplicaSpec } from "../table/spec.ts";
import { memberStatusProblem } from "./plan-membership.ts";
import type { SourceName } from "./source.ts";

// The settings that each region of a global table has for itself (D30).

export function replicaFields({ key, tableClass, recovery, deletionProtection, tags }: ReplicaSpec): Fields {
  return fieldsFrom([
    ["kmsKeyArn", key],
    ["tableClassOverride", tableClass],
    ["pointInTimeRecovery", recovery],
    ["deletionProtectionEnabled", deletionProtection],
    ...tagFields(tags),
  ]);
}

/** The settings of a replica that has just been made. Its create call carries only the key and the class. */
function asCreated({ region, key, tableClass }: ReplicaSpec): ReplicaSpec {
  return { region, key, tableClass, recovery: false, deletionProtection: false, tags: {} };
}

function settingsOf(declared: ReplicaSpec, { entry, table }: Member): ReplicaSpec {
  if (!entry || entry.status === "CREATING" || entry.status === "DELETING") return asCreated(declared);
  return {
    region: declared.region,
    key: declared.key !== undefined && !keyDiffers(declared.key, table) ? declared.key : table?.encryption?.key,
    tableClass: table?.tableClass,
    recovery: table?.recovery?.enabled,
    deletionProtection: table?.deletionProtection,
    tags: table?.tags,
  };
}

interface RegionalRequest extends Managed {
  readonly source: SourceName;
  readonly spec: ReplicaSpec;
  readonly initial: ReplicaSpec;
  readonly member: Member;
  /** While it is being created, `initProvider` applies too. */
  readonly creating: boolean;
  /** Absent for an inline entry, whose key the table's own planner changes. */
  planKey?(details: Pick<TableStep, "changes" | "claims">): Plan<Write>;
}

function settingSteps(
  { source, member }: RegionalRequest,
  comparison: Comparison,
  wanted: ReplicaSpec,
  live: ReplicaSpec,
): TableStep[] {
  const [TableName, steps]: [string, TableStep[]] = [source.name, []];
  const add = (change: Change | undefined, write: Write, details: Omit<StepDetails, "changes">): void => {
    if (change) steps.push(stepOf(write, { ...details, changes: [change], claims: comparison.claims([change]) }));
  };

  const { region, deletionProtection: DeletionProtectionEnabled, recovery, tableClass } = wanted;
  add(
    comparison.change("deletionProtectionEnabled"),
    { action: "UpdateTable", region, input: { TableName, DeletionProtectionEnabled } },
    {
      id: "protection",
      ...SHOWS_LATE,
      summary: `switch deletion protection ${DeletionProtectionEnabled ? "on" : "off"} in ${region}`,
    },
  );
  add(
    live.recovery === undefined ? undefined : comparison.change("pointInTimeRecovery"),
    { ...recoveryWrite(TableName, recovery === true), region },
    {
      id: "recovery",
      summary: `switch point-in-time recovery ${recovery ? "on" : "off"} in ${region}`,
      loses: recovery ? undefined : `every restore point in ${region}`,
      lossKey: member.table?.fingerprint,
      touches: ["recovery"],
    },
  );
  const Update = { RegionName: region, TableClassOverride: tableClass };
  add(
    comparison.change("tableClassOverride"),
    { action: "UpdateTable", region: source.region, input: { TableName, ReplicaUpdates: [{ Update }] } },
    { id: "class", summary: `change the table class in ${region}` },
  );
  return steps;
}

/** Paths and step ids are the replica's own; an inline entry puts its prefix on them. */
export function planRegional(request: RegionalRequest): Plan<Write> {
  const { spec, initial, member, owned, creating } = request;
  const wanted = creating ? initial : spec;
  const { region } = spec;
  const live = settingsOf(wanted, member);
  const comparison = new Comparison(
    replicaFields(wanted),
    replicaFields(initial),
    replicaFields(live),
    request,
    replicaFields(spec),
  );
  const settings = settingSteps(request, comparison, wanted, live);
  const statusProblem = memberStatusProblem(region, member);
  // Protection can still be lifted, so that the replica can be removed.
  if (statusProblem)
    return {
      steps: settings.filter(({ id }) => id === "protection" && member.table),
      problems: [statusProblem],
      owned,
    };

  const changes = comparison.changes(["kmsKeyArn"]);
  const rekeying = changes.length > 0 ? request.planKey?.({ changes, claims: comparison.claims(changes) }) : undefined;
  const tagging: Plan<Write> = live.tags
    ? planTagChanges(
        comparison,
        { declared: wanted.tags, live: live.tags, region },
        taggerOf({ arn: member.table?.arn, region }),
      )
    : { steps: [] };
  const steps: TableStep[] = [
    ...tagging.steps.map((step) => ({ ...step, summary: `${step.summary} in ${region}` })),
    ...settings,
    ...(rekeying?.steps ?? []),
  ];

  const { alias, unread = [] } = member.table ?? {};
  const problems: Problem[] = [...unread, ...(tagging.problems ?? []), ...(rekeying?.problems ?? [])];
  if (alias?.state === "missing")
    problems.push({
      cause: `the KMS key ${wanted.key} does not exist in ${region}`,
      remedy: "Create it, or correct kmsKeyArn.",
    });
  const notes =
    alias?.state === "unknown"
      ? [`the key in ${region} is unverified, since the alias cannot be resolved: ${alias.reason}`]
      : [];
  return {
    steps: steps.map((step) => ({ ...step, completesCreation: creating })),
    problems,
    unplanned: rekeying?.unplanned,
    notes: [
      ...notes,
      ...(tagging.notes ?? []),
      ...(member.tagsRefusal
        ? [`tags that others added in ${region} could not be checked: ${member.tagsRefusal}`]
        : []),
    ],
    owned: unread.length > 0 ? owned : comparison.ownedGiven(steps),
  };
}
