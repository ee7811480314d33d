import type { PutScalingPolicyRequest } from "@aws-sdk/client-application-auto-scaling";
import jsonPatch from "fast-json-patch";
import { apiOf, askIfAllowed } from "../../../aws/aws.ts";
import type { JsonObject } from "../../../model/json.ts";
import { isKnown } from "../../../model/values.ts";
import { policyLinks, targetLinks } from "../../appautoscaling/links.ts";
import { policyPermissions, TARGET_READS } from "../../appautoscaling/permissions.ts";
import { clearingSteps } from "../../appautoscaling/policy/clearing.ts";
import { identifyPolicy, identifyTarget, requestKeyOf, type Scaled, tableOf } from "../../appautoscaling/scaled.ts";
import { AUTO_SCALING, describePolicies, describeTargets } from "../../appautoscaling/service.ts";
import { isSideEffect, type Scaling } from "../../appautoscaling/side-effects.ts";
import { type Fallback, type Found, type ReadContext, type TypeOverrides, textIn } from "./overrides.ts";
import { nativeSteps, nativeWrite } from "./scaling-writes.ts";

const POLICY_ARN = /:resource\/([^/]+)\/(.+?):policyName\/(.+)\|([^|]+)$/;

/** A policy may name its target by that one's identifier (C20, C21). */
function scaledIn(region: string, state: JsonObject): Scaled | undefined {
  const [resourceId, dimension, namespace] =
    textIn(state, "ScalingTargetId")?.split("|") ??
    ["ResourceId", "ScalableDimension", "ServiceNamespace"].map((name) => textIn(state, name));
  return resourceId && dimension && namespace ? { region, namespace, resourceId, dimension } : undefined;
}

function policyIn(region: string, identifier: string): (Scaled & { readonly name: string }) | undefined {
  const [, namespace, resourceId, name, dimension] = POLICY_ARN.exec(identifier) ?? [];
  return namespace && resourceId && name && dimension ? { region, namespace, resourceId, dimension, name } : undefined;
}

async function readPolicy(
  { aws, caller }: ReadContext,
  wanted: Scaled & { readonly name?: string },
): Promise<Found | undefined> {
  const policies = await describePolicies(aws.channel(AUTO_SCALING, wanted.region), requestKeyOf(wanted), caller);
  const policy = policies.find(({ PolicyName }) => PolicyName === wanted.name);
  if (!policy) return undefined;
  const { PolicyARN: Arn, Alarms: _alarms, CreationTime, ...settings } = policy;
  const properties = JSON.parse(JSON.stringify({ ...settings, Arn }));
  return { identifier: `${Arn}|${wanted.dimension}`, properties, native: true, createdAt: CreationTime?.getTime() };
}

/** Cloud Control cannot read a policy whose name holds a colon or a slash, as AWS's own names do (C18). */
const policyFallback: Fallback = {
  read: async (context, identifier) => {
    const named = policyIn(context.region, identifier);
    const found = named && (await readPolicy(context, named));
    return found?.identifier === identifier ? found : undefined;
  },
  update: (region, { properties }, patch, stateUpdate) => {
    const input = jsonPatch.applyPatch(structuredClone(properties), patch as jsonPatch.Operation[]).newDocument;
    return nativeWrite(
      region,
      { action: "PutScalingPolicy", input: input as unknown as PutScalingPolicyRequest },
      stateUpdate,
    );
  },
  delete: (region, { properties }) => {
    const { PolicyName, ServiceNamespace, ResourceId, ScalableDimension } =
      properties as unknown as PutScalingPolicyRequest;
    const input = { PolicyName, ServiceNamespace, ResourceId, ScalableDimension };
    return nativeWrite(region, { action: "DeleteScalingPolicy", input });
  },
};

const common = (actions: Readonly<Record<string, string>>): TypeOverrides => ({
  api: (operation, region) => apiOf(AUTO_SCALING, region, actions[operation] ?? actions.write ?? ""),
  // A target shows late to the policy that follows it (S5).
  classify: (error, now) =>
    /No scalable target registered/.test(error.message) ? { class: "transient" } : AUTO_SCALING.classify?.(error, now),
});

async function targetCreationTime(
  { aws, region, caller }: ReadContext,
  identifier: string,
): Promise<number | undefined> {
  const scaled = scaledIn(region, { ScalingTargetId: identifier });
  if (!scaled) return undefined;
  const { ResourceId, ...key } = requestKeyOf(scaled);
  const reading = describeTargets(aws.channel(AUTO_SCALING, region), { ...key, ResourceIds: [ResourceId] }, caller);
  const asked = await askIfAllowed(reading);
  return "answer" in asked ? asked.answer[0]?.CreationTime?.getTime() : undefined;
}

async function isNewSideEffect(
  { aws, caller }: ReadContext,
  scaling: Scaling | undefined,
  fingerprint: string,
  { removing, fingerprint: recorded, ...request }: Parameters<NonNullable<TypeOverrides["inspect"]>>[2],
): Promise<boolean> {
  return (
    scaling !== undefined && !removing && fingerprint !== recorded && isSideEffect(aws, scaling, { ...request, caller })
  );
}

export const scalableTargetOverrides: TypeOverrides = {
  ...common({ read: "DescribeScalableTargets", write: "RegisterScalableTarget", delete: "DeregisterScalableTarget" }),
  claimForIdentifier: (identifier) => {
    const scaled = scaledIn("", { ScalingTargetId: identifier });
    return scaled && identifyTarget(scaled);
  },
  links: (region, state) => {
    const scaled = scaledIn(region, state);
    return scaled ? targetLinks(scaled) : { provides: [] };
  },
  creationTimeOf: targetCreationTime,
  // Nothing that Cloud Control returns tells one registration from the next.
  inspect: async (context, { identifier }, request) => {
    const { needsOwnerTag, owned } = request;
    const createdAt = needsOwnerTag || owned.length > 0 ? await targetCreationTime(context, identifier) : undefined;
    if (createdAt === undefined) return {};
    const fingerprint = `${identifier} ${createdAt}`;
    const scaled = scaledIn(context.region, { ScalingTargetId: identifier });
    return { fingerprint, isSideEffect: await isNewSideEffect(context, scaled, fingerprint, request) };
  },
  permissions: TARGET_READS,
  removal: () => ({ loses: "the target and every policy on it" }),
};

export const scalingPolicyOverrides: TypeOverrides = {
  ...common({ read: "DescribeScalingPolicies", write: "PutScalingPolicy", delete: "DeleteScalingPolicy" }),
  identify: (state) => {
    const [scaled, name] = [scaledIn("", state), textIn(state, "PolicyName")];
    return scaled && name && identifyPolicy({ ...scaled, name });
  },
  claimForIdentifier: (identifier) => {
    const named = policyIn("", identifier);
    return named && identifyPolicy(named);
  },
  links: (region, state) => {
    const [scaled, name] = [scaledIn(region, state), textIn(state, "PolicyName")];
    return scaled && name ? policyLinks({ ...scaled, name }) : { provides: [] };
  },
  find: async (context) => {
    const scaled = scaledIn(context.region, context.state);
    return (scaled && (await readPolicy(context, { ...scaled, name: textIn(context.state, "PolicyName") })))
      ?.identifier;
  },
  inspect: async (context, { identifier }, request) => ({
    isSideEffect: await isNewSideEffect(context, policyIn(context.region, identifier), identifier, request),
  }),
  inspectAbsent: async ({ aws, region, state, caller }, request) => {
    const scaled = scaledIn(region, state);
    if (!scaled || !isKnown(state) || request.removing || !tableOf(scaled)) return {};
    const policies = await describePolicies(aws.channel(AUTO_SCALING, region), requestKeyOf(scaled), caller);
    const others = policies.filter(({ PolicyName }) => PolicyName !== state.PolicyName);
    return { cleanup: nativeSteps(region, await clearingSteps(aws, scaled, others, request)) };
  },
  // A target takes only one policy for each metric (S6).
  coexists: () => false,
  fallback: policyFallback,
  permissions: policyPermissions({ namespace: "" }),
};
