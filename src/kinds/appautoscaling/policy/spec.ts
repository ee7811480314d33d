import type { Declaration, Report, Translation } from "../../../manifests/dialect.ts";
import { isObject, type JsonObject } from "../../../model/json.ts";
import { policyLinks } from "../links.ts";
import { checkScaled, type Scaled } from "../scaled.ts";
import type { TargetSpec } from "../target/spec.ts";
import { normalised } from "./configuration.ts";
import { CONFIGURATIONS, type PolicyParameters, type PolicyType, type TargetField } from "./parameters.ts";

export const POLICY = "appautoscaling.Policy";

export interface PolicySpec extends Scaled {
  readonly name: string;
  readonly type?: PolicyType;
  readonly configuration: JsonObject;
}

const REQUIRED: Readonly<Record<PolicyType, readonly string[]>> = {
  StepScaling: ["adjustmentType", "stepAdjustment"],
  TargetTrackingScaling: ["targetValue"],
  PredictiveScaling: ["metricSpecification"],
};

/** Each of the three fields may come from the spec of a Target, so none waits for AWS. */
function scaledOf({ merged, follow, report }: Declaration<PolicyParameters>): Scaled | undefined {
  const read = (field: TargetField, member: keyof Scaled): string | undefined => {
    const target = follow(field);
    if (target === "invalid") return undefined;
    const value = target ? (target.spec as TargetSpec)[member] : merged[field];
    if (value === undefined) report.error([field], `is required. Give it, or ${field}Ref, or ${field}Selector.`);
    return value;
  };
  const [namespace, resourceId, dimension] = [
    read("serviceNamespace", "namespace"),
    read("resourceId", "resourceId"),
    read("scalableDimension", "dimension"),
  ];
  return namespace && resourceId && dimension ? { region: merged.region, namespace, resourceId, dimension } : undefined;
}

/** DynamoDB takes only target tracking, on the dimension's own metric, at 10 to 90 per cent (S6). Its guide says 20. */
function checkForTable({ type, dimension, configuration }: PolicySpec, report: Report): void {
  const field = CONFIGURATIONS.TargetTrackingScaling;
  const { targetValue, predefinedMetricSpecification: metric, customizedMetricSpecification: custom } = configuration;
  const wanted = `DynamoDB${dimension.includes("Write") ? "Write" : "Read"}CapacityUtilization`;
  if (type !== undefined && type !== "TargetTrackingScaling")
    report.error(["policyType"], "must be TargetTrackingScaling for DynamoDB");
  if (custom)
    report.error(
      [field, "customizedMetricSpecification"],
      `is not allowed for DynamoDB. Use the predefined metric ${wanted}.`,
    );
  if (isObject(metric) && metric.predefinedMetricType !== wanted) {
    report.error(
      [field, "predefinedMetricSpecification", "predefinedMetricType"],
      `must be ${wanted} for ${dimension}`,
    );
  }
  if (Number(targetValue) < 10 || Number(targetValue) > 90)
    report.error([field, "targetValue"], "must be from 10 to 90 for DynamoDB");
}

function checkConfiguration(
  { merged, mayCreate, report }: Declaration<PolicyParameters>,
  { type, configuration }: PolicySpec,
): void {
  if (type === undefined) return;
  const field = CONFIGURATIONS[type];
  const others = Object.entries(CONFIGURATIONS).filter(
    ([other, name]) => other !== type && Object.keys(merged[name] ?? {}).length > 0,
  );
  for (const [other, name] of others)
    report.error([name], `needs policyType: ${other}${merged.policyType ? "" : ", since the default is StepScaling"}`);
  if (!mayCreate || others.length > 0) return;
  for (const member of REQUIRED[type].filter((name) => configuration[name] === undefined))
    report.error([field, member], "is required");
  if (
    type === "TargetTrackingScaling" &&
    !configuration.predefinedMetricSpecification === !configuration.customizedMetricSpecification
  ) {
    report.error([field], "needs exactly one of predefinedMetricSpecification and customizedMetricSpecification");
  }
}

export function translatePolicy(declaration: Declaration<PolicyParameters>): Translation<PolicySpec> | undefined {
  const { forProvider, merged, mayCreate, report } = declaration;
  const scaled = scaledOf(declaration);
  if (!scaled) return undefined;
  checkScaled(scaled, report);
  const name = declaration.externalName ?? declaration.objectName;
  if (name.length > 256) declaration.reportName("is the policy's name, which may have at most 256 characters");

  const configured = Object.values(CONFIGURATIONS).some((field) => merged[field] !== undefined);
  const type = merged.policyType ?? (mayCreate || configured ? "StepScaling" : undefined);
  const specOf = (given: PolicyParameters): PolicySpec => {
    return {
      ...scaled,
      name,
      type,
      configuration: normalised((type && given[CONFIGURATIONS[type]]) ?? {}) as JsonObject,
    };
  };
  const initial = specOf(merged);
  checkConfiguration(declaration, initial);
  if (scaled.namespace === "dynamodb" && (merged.policyType || !merged.targetTrackingScalingPolicyConfiguration))
    checkForTable(initial, report);
  return { spec: specOf(forProvider), initial, unresolved: [], links: policyLinks(initial) };
}
