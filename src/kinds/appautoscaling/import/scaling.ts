import { ListTagsForResourceCommand, type ScalableTarget } from "@aws-sdk/client-application-auto-scaling";
import type { JsonObject } from "../../../model/json.ts";
import { type ImportContext, sortedBy } from "../../shared/import/context.ts";
import { type ImportedResource, unlessEmpty } from "../../shared/import/manifests.ts";
import { targetKey } from "../../shared/link-keys.ts";
import { DEFAULTS } from "../policy/configuration.ts";
import { type FoundPolicy, policyFrom } from "../policy/observe.ts";
import { CONFIGURATIONS } from "../policy/parameters.ts";
import { POLICY } from "../policy/spec.ts";
import { AUTO_SCALING, describePolicies } from "../service.ts";
import { TARGET } from "../target/spec.ts";

/** One scalable target, with its policies. */
export interface Scaling {
  readonly region: string;
  readonly target: ScalableTarget;
  readonly policies: readonly FoundPolicy[];
}

export async function readScaling(context: ImportContext, region: string, target: ScalableTarget): Promise<Scaling> {
  const { ServiceNamespace, ResourceId, ScalableDimension } = target;
  const key = { ServiceNamespace, ResourceId, ScalableDimension };
  const policies = await describePolicies(context.aws.channel(AUTO_SCALING, region), key, context.caller);
  return { region, target, policies: sortedBy(policies.map(policyFrom), ({ name }) => name) };
}

function boundsOf({ MinCapacity, MaxCapacity, SuspendedState: suspended }: ScalableTarget): JsonObject {
  return {
    minCapacity: MinCapacity,
    maxCapacity: MaxCapacity,
    suspendedState: unlessEmpty({
      dynamicScalingInSuspended: suspended?.DynamicScalingInSuspended || undefined,
      dynamicScalingOutSuspended: suspended?.DynamicScalingOutSuspended || undefined,
      scheduledScalingSuspended: suspended?.ScheduledScalingSuspended || undefined,
    }),
  };
}

function configurationOf({ type, configuration }: FoundPolicy): JsonObject {
  const members = Object.entries(configuration).filter(([name, value]) => DEFAULTS[name] !== value);
  return { policyType: type, [CONFIGURATIONS[type]]: Object.fromEntries(sortedBy(members, ([name]) => name)) };
}

/** What it does, apart from where it is and what its policies are called. */
export function behaviourOf({ target, policies }: Scaling): JsonObject {
  return { ...boundsOf(target), policies: policies.map(configurationOf) };
}

/** A Target and its Policies. The role is left out, since DynamoDB's scaling always has the service-linked one. */
export async function importScaling(
  context: ImportContext,
  scaling: Scaling,
  label: string,
  subject: string,
): Promise<ImportedResource[]> {
  const { region, target, policies } = scaling;
  const { ServiceNamespace: serviceNamespace, ResourceId: resourceId = "", ScalableDimension = "" } = target;
  const listing = new ListTagsForResourceCommand({ ResourceARN: target.ScalableTargetARN });
  const listed = target.ScalableTargetARN
    ? await context.aws
        .channel(AUTO_SCALING, region)
        .read("ListTagsForResource", context.caller, (c) => c.send(listing))
    : undefined;
  const tags = context.ownTags(subject, listed?.Tags ?? {});
  const id = targetKey(region, resourceId, ScalableDimension);
  const scaled = { region, serviceNamespace, resourceId, scalableDimension: ScalableDimension };
  const importedTarget: ImportedResource = {
    kind: TARGET,
    id,
    label,
    body: ({ isOurs }) => ({
      externalName: isOurs ? undefined : resourceId,
      forProvider: { ...scaled, ...boundsOf(target), tags },
    }),
  };
  const importPolicy = (policy: FoundPolicy): ImportedResource => ({
    kind: POLICY,
    id: `${id} ${policy.name}`,
    label,
    hasBlocks: true,
    body: ({ nameOf }) => {
      const ref = { name: nameOf(TARGET, id) };
      const refs = { serviceNamespaceRef: ref, resourceIdRef: ref, scalableDimensionRef: ref };
      return { externalName: policy.name, forProvider: { region, ...refs, ...configurationOf(policy) } };
    },
  });
  return [importedTarget, ...policies.map(importPolicy)];
}
