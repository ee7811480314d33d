import { ListTagsForResourceCommand, type ScalableTarget } from "@aws-sdk/client-application-auto-scaling";
import type { JsonObject } from "../../../model/json.ts";
import { type Sketch, unlessEmpty } from "../../shared/import/manifests.ts";
import { type Survey, sortedBy } from "../../shared/import/survey.ts";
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

export async function readScaling(survey: Survey, region: string, target: ScalableTarget): Promise<Scaling> {
  const { ServiceNamespace, ResourceId, ScalableDimension } = target;
  const key = { ServiceNamespace, ResourceId, ScalableDimension };
  const policies = await describePolicies(survey.aws.channel(AUTO_SCALING, region), key, survey.caller);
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
export async function sketchScaling(
  survey: Survey,
  scaling: Scaling,
  label: string,
  subject: string,
): Promise<Sketch[]> {
  const { region, target, policies } = scaling;
  const { ServiceNamespace: serviceNamespace, ResourceId: resourceId = "", ScalableDimension = "" } = target;
  const listing = new ListTagsForResourceCommand({ ResourceARN: target.ScalableTargetARN });
  const listed = target.ScalableTargetARN
    ? await survey.aws.channel(AUTO_SCALING, region).read("ListTagsForResource", survey.caller, (c) => c.send(listing))
    : undefined;
  const tags = survey.ownTags(subject, listed?.Tags ?? {});
  const id = targetKey(region, resourceId, ScalableDimension);
  const scaled = { region, serviceNamespace, resourceId, scalableDimension: ScalableDimension };
  const targetSketch: Sketch = {
    kind: TARGET,
    id,
    label,
    body: ({ isOurs }) => ({
      externalName: isOurs ? undefined : resourceId,
      forProvider: { ...scaled, ...boundsOf(target), tags },
    }),
  };
  const sketchPolicy = (policy: FoundPolicy): Sketch => ({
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
  return [targetSketch, ...policies.map(sketchPolicy)];
}
