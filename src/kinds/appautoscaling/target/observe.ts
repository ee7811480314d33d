import type { Aws } from "../../../aws/aws.ts";
import { type Observation, type ObserveRequest, OWNER_TAG } from "../../../model/kind.ts";
import { managesTags, ownershipFromTags } from "../../shared/tags.ts";
import { observeScaledTable, requestKeyOf, type ScaledTable } from "../scaled.ts";
import { AUTO_SCALING, describePolicies, describeTargets, listTags } from "../service.ts";
import { managersOf, wasMadeForUs } from "../side-effects.ts";
import type { TargetSpec } from "./spec.ts";

export interface LiveTarget {
  /** Undefined when it does not exist. */
  readonly target?: TargetSpec & { readonly arn?: string; readonly createdAt?: number };
  readonly table?: ScaledTable;
  /** The names of its policies, but for one that DynamoDB made for us. They are read only before a removal. */
  readonly policies?: readonly string[];
}

async function policyNames(aws: Aws, request: ObserveRequest<TargetSpec, LiveTarget>): Promise<string[]> {
  const { spec, neighbours, caller } = request;
  const names: string[] = [];
  const policies = await describePolicies(aws.channel(AUTO_SCALING, spec.region), requestKeyOf(spec), caller);
  for (const { PolicyName: name = "" } of policies) {
    const policy = { ...spec, name };
    if (managersOf(policy, neighbours).length > 0 || !(await wasMadeForUs(aws, policy, request))) names.push(name);
  }
  return names;
}

export async function observeTarget(
  aws: Aws,
  request: ObserveRequest<TargetSpec, LiveTarget>,
): Promise<Observation<LiveTarget>> {
  const { spec, removing, caller } = request;
  const scaling = aws.channel(AUTO_SCALING, spec.region);
  const { ResourceId, ...key } = requestKeyOf(spec);
  const [found] = await describeTargets(scaling, { ...key, ResourceIds: [ResourceId] }, caller);
  const table = removing ? undefined : await observeScaledTable(aws, spec, caller);
  if (!found) return { state: "absent", creationContext: { table } };

  const { ScalableTargetARN: arn, SuspendedState: suspended } = found;
  const readsTags =
    arn !== undefined && (request.needsOwnerTag || Object.keys(spec.tags ?? {}).length > 0 || managesTags(request));
  const tags = readsTags ? await listTags(scaling, arn, caller) : undefined;
  const settings = {
    minCapacity: found.MinCapacity,
    maxCapacity: found.MaxCapacity,
    roleArn: found.RoleARN,
    suspendedState: {
      dynamicScalingInSuspended: suspended?.DynamicScalingInSuspended ?? false,
      dynamicScalingOutSuspended: suspended?.DynamicScalingOutSuspended ?? false,
      scheduledScalingSuspended: suspended?.ScheduledScalingSuspended ?? false,
    },
  };
  const createdAt = found.CreationTime?.getTime();
  const fingerprint = `${arn} ${createdAt}`;
  const isNew = request.needsOwnerTag && !removing && request.fingerprint !== fingerprint;
  const { region, namespace: serviceNamespace, resourceId, dimension: scalableDimension } = spec;
  return {
    state: "present",
    live: {
      target: { ...spec, ...settings, tags, arn, createdAt },
      table,
      policies: removing ? await policyNames(aws, request) : undefined,
    },
    stateUpdate: { externalName: resourceId, fingerprint },
    readiness: "Available",
    ...ownershipFromTags(tags),
    isSideEffect: isNew && !tags?.[OWNER_TAG] && (await wasMadeForUs(aws, spec, request)),
    createdAt,
    atProvider: {
      id: resourceId,
      arn,
      region,
      serviceNamespace,
      resourceId,
      scalableDimension,
      ...settings,
      tagsAll: tags,
    },
  };
}
