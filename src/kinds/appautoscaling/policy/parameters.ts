import * as z from "zod";
import { type Block, choice, fields, referenceFields, text } from "../../../manifests/field-schemas.ts";
import type { ObjectRef, ObjectSelector } from "../../../manifests/references.ts";
import type { JsonObject } from "../../../model/json.ts";
import { resourceId, scalableDimension, serviceNamespace } from "../parameters.ts";

/** Each type of policy, and the field that configures it. */
export const CONFIGURATIONS = {
  StepScaling: "stepScalingPolicyConfiguration",
  TargetTrackingScaling: "targetTrackingScalingPolicyConfiguration",
  PredictiveScaling: "predictiveScalingPolicyConfiguration",
} as const;

export type PolicyType = keyof typeof CONFIGURATIONS;
export type TargetField = "resourceId" | "scalableDimension" | "serviceNamespace";

export type PolicyParameters = { readonly region: string; readonly policyType?: PolicyType } & Partial<
  Record<TargetField, string> &
    Record<`${TargetField}Ref`, ObjectRef> &
    Record<`${TargetField}Selector`, ObjectSelector> &
    Record<(typeof CONFIGURATIONS)[PolicyType], JsonObject>
>;

/** AWS takes any integer, even a negative one (ACK 253). */
const cooldown = z.int();
/** Crossplane has these as text, so that an empty one can mean "no bound". */
const decimal = z
  .union([z.number(), z.string()], "expected a number")
  .refine((value) => Number.isFinite(Number(value)), "expected a number")
  .transform((value) => (value === "" ? undefined : Number(value)));
const dimensions = z
  .array(z.strictObject({ name: z.string().describe("Its name."), value: z.string().describe("Its value.") }))
  .describe("The metric's dimensions.");
const predefined = fields({
  resourceLabel: text.describe("The target group, for a metric of a load balancer."),
}).extend({ predefinedMetricType: z.string().describe("The metric, such as DynamoDBReadCapacityUtilization.") });
const metricNames = {
  metricName: text.describe("The metric's name."),
  namespace: text.describe("The metric's namespace in CloudWatch."),
};
const unit = text.describe("The metric's unit.");
const STATISTIC = "The statistic, such as Average.";

/** Predictive policies spell `dimensions` in the singular. */
function queries(block: Block, dimensionsField: string): z.ZodType {
  const metric = block(fields({ ...metricNames, [dimensionsField]: dimensions })).describe("The CloudWatch metric.");
  const query = fields({
    expression: text.describe("Metric math over the other queries."),
    label: text.describe("A label for the result."),
    returnData: z.boolean().describe("Whether this query gives the final result."),
    metricStat: block(fields({ stat: text.describe(STATISTIC), unit, metric })).describe("A metric and its statistic."),
  }).extend({ id: z.string().describe("The name by which expressions refer to this query.") });
  return z.array(query).describe("The queries that make up the metric.");
}

function targetTracking(block: Block): z.ZodType {
  const statistic = choice(["Average", "Minimum", "Maximum", "SampleCount", "Sum"]).describe(STATISTIC);
  const metrics = queries(block, "dimensions");
  return fields({
    targetValue: z.number().describe("The value of the metric to keep to. DynamoDB takes 10 to 90."),
    disableScaleIn: z.boolean().describe("Stops this policy from scaling in."),
    scaleInCooldown: cooldown.describe("Seconds after scaling in before it may scale in again."),
    scaleOutCooldown: cooldown.describe("Seconds after scaling out before it may scale out again."),
    predefinedMetricSpecification: block(predefined).describe("A metric that AWS defines."),
    customizedMetricSpecification: block(fields({ ...metricNames, statistic, unit, dimensions, metrics })).describe(
      "A CloudWatch metric of your choice.",
    ),
  });
}

const step = fields({
  metricIntervalLowerBound: decimal.describe("Where the step starts, relative to the threshold. Empty means no bound."),
  metricIntervalUpperBound: decimal.describe("Where the step ends, relative to the threshold. Empty means no bound."),
}).extend({ scalingAdjustment: z.int().describe("How much to scale by.") });

const stepScaling = fields({
  adjustmentType: choice(["ChangeInCapacity", "ExactCapacity", "PercentChangeInCapacity"]).describe(
    "Whether scalingAdjustment is a change, a percentage or the new capacity.",
  ),
  cooldown: cooldown.describe("Seconds after scaling before it may scale again."),
  metricAggregationType: choice(["Average", "Minimum", "Maximum"]).describe(
    "How the metric's data points are combined.",
  ),
  minAdjustmentMagnitude: z
    .int()
    .transform((value) => value || undefined)
    .describe("The least change that a percentage may come to."),
  stepAdjustment: z.array(step).describe("How much to scale, by how far the metric is from the alarm's threshold."),
});

function predictive(block: Block): z.ZodType {
  const customized = block(fields({ metricDataQuery: queries(block, "dimension") }));
  const specification = fields({
    predefinedLoadMetricSpecification: block(predefined).describe("A load metric that AWS defines."),
    predefinedScalingMetricSpecification: block(predefined).describe("A scaling metric that AWS defines."),
    predefinedMetricPairSpecification: block(predefined).describe(
      "A pair of load and scaling metrics that AWS defines.",
    ),
    customizedCapacityMetricSpecification: customized.describe("A capacity metric of your choice."),
    customizedLoadMetricSpecification: customized.describe("A load metric of your choice."),
    customizedScalingMetricSpecification: customized.describe("A scaling metric of your choice."),
  }).extend({ targetValue: decimal.describe("The value of the metric to keep to.") });
  return fields({
    mode: choice(["ForecastOnly", "ForecastAndScale"]).describe(
      "Whether to scale by the forecast, or only to make it.",
    ),
    maxCapacityBreachBehavior: choice(["HonorMaxCapacity", "IncreaseMaxCapacity"]).describe(
      "Whether a forecast may raise the maximum capacity.",
    ),
    maxCapacityBuffer: z
      .int()
      .min(0)
      .max(100)
      .describe("How far above the forecast the maximum may be raised, in percent."),
    schedulingBufferTime: z.int().min(0).describe("Seconds by which to scale ahead of the forecast."),
    metricSpecification: z.array(specification).describe("The metrics to forecast from, and the value to keep to."),
  });
}

export function policyFields(block: Block): z.ZodObject & z.ZodType<Omit<PolicyParameters, "region">> {
  const configuration = (type: PolicyType, schema: z.ZodType): z.ZodType<JsonObject | undefined> =>
    block(schema as z.ZodType<JsonObject>).describe(`The settings of a ${type} policy.`);
  return fields({
    policyType: choice(Object.keys(CONFIGURATIONS) as PolicyType[]).describe(
      "The type of policy, by default StepScaling. DynamoDB takes only TargetTrackingScaling.",
    ),
    resourceId,
    ...referenceFields("resourceId"),
    scalableDimension,
    ...referenceFields("scalableDimension"),
    serviceNamespace,
    ...referenceFields("serviceNamespace"),
    stepScalingPolicyConfiguration: configuration("StepScaling", stepScaling),
    targetTrackingScalingPolicyConfiguration: configuration("TargetTrackingScaling", targetTracking(block)),
    predictiveScalingPolicyConfiguration: configuration("PredictiveScaling", predictive(block)),
  });
}
