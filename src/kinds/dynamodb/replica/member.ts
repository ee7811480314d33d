import { type Aws, askIfAllowed } from "../../../aws/aws.ts";
import type { Caller } from "../../../model/api.ts";
import type { ObserveRequest } from "../../../model/kind.ts";
import { AUTO_SCALING, describePolicies, describeTargets } from "../../appautoscaling/service.ts";
import { scalingDimension, scalingResourceId } from "../../shared/link-keys.ts";
import { managesTags } from "../../shared/tags.ts";
import { describeKey, keyDiffers } from "../keys.ts";
import type { LiveTable, Member } from "../table/live.ts";
import { readTable } from "../table/read.ts";
import { inRegion, type ReplicaSpec, type TableSpec } from "../table/spec.ts";

/** The parts of the source table that are needed to read one of its replicas. */
export type Source = Pick<LiveTable, "name" | "replicas" | "globalIndexes">;

function resourceIdsOf({ name, globalIndexes }: Source): [string, string | undefined][] {
  return [undefined, ...globalIndexes.map((index) => index.name)].map((index) => [
    scalingResourceId(name, index),
    index,
  ]);
}

/** A replica is a table, so its regional settings are read like any table's (D30). */
function asTable(name: string, { region, key, recovery, tags }: ReplicaSpec): TableSpec {
  const settings = {
    tags,
    recovery: recovery === undefined ? undefined : { enabled: recovery },
    encryption: { enabled: true, key },
  };
  return { name, region, attributes: {}, localIndexes: [], globalIndexes: [], replicas: [], ...settings };
}

export async function observeMember(
  aws: Aws,
  source: Source,
  replica: ReplicaSpec,
  request: Omit<ObserveRequest<unknown, Member>, "spec">,
  alwaysReadTable = false,
): Promise<Member> {
  const { region, key, recovery, deletionProtection, tags = {} } = replica;
  const { removing, earlier, caller } = request;
  const entry = inRegion(source.replicas, region);
  const hasSettings =
    [key, recovery, deletionProtection].some((setting) => setting !== undefined) ||
    Object.keys(tags).length > 0 ||
    managesTags(request);
  // Before adding a replica, the region must be seen to have no table of that name (D28).
  const relevant = alwaysReadTable || removing || hasSettings || entry?.status !== "ACTIVE";
  const before = earlier?.live.table && { live: earlier.live.table, touched: earlier.touched };
  // A region that has been switched off answers nothing.
  const readable = relevant && entry?.status !== "REGION_DISABLED";
  const table = readable
    ? await readTable(aws, { ...request, spec: asTable(source.name, replica), needsOwnerTag: false, earlier: before })
    : undefined;
  if (!readable) return { entry, table };
  if (!removing) {
    const declaredKey = !entry || keyDiffers(key, table) ? await describeKey(aws, region, key, caller) : undefined;
    return { entry, table, declaredKey };
  }

  const leaving = entry?.status === "DELETING" || table?.status === "DELETING";
  if (leaving && earlier?.live.targets) return { entry, table, targets: earlier.live.targets };
  // All the region's targets are listed, since those of indexes that were dropped long ago are there too.
  const asked = await askIfAllowed(
    describeTargets(aws.channel(AUTO_SCALING, region), { ServiceNamespace: "dynamodb" }, caller),
  );
  if ("refusal" in asked) return { entry, table, targetsRefusal: asked.refusal.cause };
  const targets = asked.answer
    .filter(({ ResourceId }) => `${ResourceId}/`.startsWith(`${scalingResourceId(source.name)}/`))
    .map(({ ResourceId = "", ScalableDimension = "" }) => ({
      resourceId: ResourceId,
      dimension: ScalableDimension,
    }));
  return { entry, table, targets };
}

/** The resource ids of a table and its indexes whose write capacity has a policy (D25). */
export async function observeWriteScaling(
  aws: Aws,
  source: LiveTable,
  caller: Caller,
): Promise<LiveTable["writeScaled"]> {
  if (source.billingMode !== "PROVISIONED") return undefined;
  const scaled: string[] = [];
  for (const [ResourceId, index] of resourceIdsOf(source)) {
    const ScalableDimension = scalingDimension("Write", index);
    const asked = await askIfAllowed(
      describePolicies(
        aws.channel(AUTO_SCALING, source.region),
        { ServiceNamespace: "dynamodb", ResourceId, ScalableDimension },
        caller,
      ),
    );
    if ("refusal" in asked) return asked;
    if (asked.answer.length > 0) scaled.push(ResourceId);
  }
  return { answer: scaled };
}
