import { type Aws, askIfAllowed } from "../../../aws/aws.ts";
import type { Caller } from "../../../model/api.ts";
import type { Observation, ObservedResource, ObserveRequest } from "../../../model/kind.ts";
import { keyDiffers, withKeyManager } from "../keys.ts";
import { DYNAMODB, describeTable } from "../service.ts";
import { type LiveTable, liveTableFrom, type Member } from "../table/live.ts";
import { readTags } from "../table/read.ts";
import { observeMember, observeWriteScaling } from "./member.ts";
import { ENTRY_SHOWS_WITHIN, leftoverTargets, memberStatusProblem } from "./plan-membership.ts";
import { declaredSource, externalNameOf, type TableReplicaSpec } from "./spec.ts";

export interface LiveReplica {
  /** Undefined when the source table does not exist. */
  readonly source?: LiveTable;
  readonly member: Member;
}

function readinessOf(member: Member): ObservedResource["readiness"] {
  const { entry, table } = member;
  if (!entry) return table && table.status !== "DELETING" ? "Unavailable" : "Deleting";
  if (entry.status === "DELETING") return "Deleting";
  if (entry.status === "CREATING") return "Creating";
  if (memberStatusProblem(entry.region, member)) return "Unavailable";
  return table && table.status !== "CREATING" ? "Available" : "Creating";
}

/** Reads the tags of a replica that declares none, in order to name those that others added. */
async function withTags(aws: Aws, member: Member, before: Member | undefined, caller: Caller): Promise<Member> {
  const { table } = member;
  if (!table || table.tags || table.unread?.length || readinessOf(member) !== "Available") return member;
  const known = before?.table?.settingsReadAt === table.settingsReadAt ? before?.table?.tags : undefined;
  const asked = known
    ? { answer: known }
    : await askIfAllowed(readTags(aws.channel(DYNAMODB, table.region), table.arn, caller));
  return "answer" in asked
    ? { ...member, table: { ...table, tags: asked.answer } }
    : { ...member, tagsRefusal: asked.refusal.cause };
}

export async function observeReplica(
  aws: Aws,
  request: ObserveRequest<TableReplicaSpec, LiveReplica>,
): Promise<Observation<LiveReplica>> {
  const { spec, removing, earlier, neighbours, caller } = request;
  const { name, region } = spec.source;
  const description = await describeTable(aws, region, name, caller);
  const described = description && liveTableFrom(description, region);
  const before = earlier && { live: earlier.live.member, touched: earlier.touched };
  const found = await observeMember(
    aws,
    described ?? { name, replicas: [], globalIndexes: [] },
    spec,
    { ...request, earlier: before },
    true,
  );
  const member = removing
    ? found
    : await withTags(aws, found, before?.touched.includes("tags") ? undefined : before?.live, caller);
  const { entry, table } = member;
  const setsKey =
    !removing &&
    (entry
      ? keyDiffers(spec.key, table)
      : (spec.key ?? declaredSource(spec, neighbours).encryption?.key) !== undefined);
  const source = described && setsKey ? await withKeyManager(aws, described, caller) : described;

  // A removal is not over until the regional table, and the scaling that outlives it, have gone too.
  // AWS copies the scaling before it lists a new replica, so that is no sign of a deletion yet.
  const mayStillShow = request.intent !== undefined && aws.clock.now() < request.intent.at + ENTRY_SHOWS_WITHIN;
  const isStillDeleting =
    removing &&
    !mayStillShow &&
    (table?.status === "DELETING" || leftoverTargets(spec.region, member, neighbours).length > 0);
  // With its source gone, the table that we made stands alone, and the record must still track it.
  const detached = removing && table !== undefined && request.intent === undefined;
  if (!entry && !isStillDeleting && !detached) {
    const writeScaled = source && !removing ? await observeWriteScaling(aws, source, caller) : undefined;
    return { state: "absent", creationContext: { source: source && { ...source, writeScaled }, member } };
  }
  return {
    state: "present",
    live: { source, member },
    stateUpdate: { externalName: externalNameOf(spec.source), fingerprint: table?.fingerprint },
    readiness: readinessOf(member),
    ownerTag: null,
    createdAt: table?.createdAt,
    atProvider: {
      id: externalNameOf(spec.source),
      arn: table?.arn,
      region: spec.region,
      globalTableArn: source?.arn,
      replicaStatus: entry?.status,
      kmsKeyArn: table?.encryption?.key,
      tableClassOverride: entry?.tableClass,
      pointInTimeRecovery: table?.recovery?.enabled,
      deletionProtectionEnabled: table?.deletionProtection,
      tagsAll: table?.tags,
    },
  };
}
