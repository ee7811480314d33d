import type { Aws } from "../../../aws/aws.ts";
import type { Observation, ObserveRequest, Presence } from "../../../model/kind.ts";
import { describeTable } from "../service.ts";
import { type LiveTable, liveTableFrom } from "../table/live.ts";
import { type Member, observeMember, observeWriteScaling } from "./member.ts";
import { leftoversOf } from "./plan-membership.ts";
import { externalNameOf, type TableReplicaSpec } from "./spec.ts";

export interface LiveReplica {
  /** Undefined when the source table does not exist. */
  readonly source?: LiveTable;
  readonly member: Member;
}

function readinessOf({ entry, table }: Member): Presence["readiness"] {
  if (!entry) return table && table.status !== "DELETING" ? "Unavailable" : "Deleting";
  if (entry.status === "DELETING") return "Deleting";
  if (entry.status === "CREATING") return "Creating";
  if (entry.status !== "ACTIVE" && entry.status !== "UPDATING") return "Unavailable";
  return table && table.status !== "CREATING" ? "Available" : "Creating";
}

export async function observeReplica(
  aws: Aws,
  request: ObserveRequest<TableReplicaSpec, LiveReplica>,
): Promise<Observation<LiveReplica>> {
  const { spec, removing, earlier, neighbours, caller } = request;
  const { name, region } = spec.source;
  const description = await describeTable(aws, region, name, caller);
  const source = description && liveTableFrom(description, region);
  const before = earlier && { live: earlier.live.member, touched: earlier.touched };
  const member = await observeMember(
    aws,
    source ?? { name, replicas: [], globalIndexes: [] },
    spec,
    { ...request, earlier: before },
    true,
  );
  const { entry, table } = member;

  // A removal is not over until the regional table, and the scaling that outlives it, have gone too.
  const lingering =
    removing && (table?.status === "DELETING" || leftoversOf(spec.region, member, neighbours).length > 0);
  // With its source gone, the table that we made stands alone, and is still ours to account for.
  const detached = removing && table !== undefined && request.intent === undefined;
  if (!entry && !lingering && !detached) {
    const writeScaled = source && !removing ? await observeWriteScaling(aws, source, caller) : undefined;
    return { state: "absent", surroundings: { source: source && { ...source, writeScaled }, member } };
  }
  return {
    state: "present",
    live: { source, member },
    receipt: { externalName: externalNameOf(spec.source), fingerprint: table?.fingerprint },
    readiness: readinessOf(member),
    mark: null,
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
