import { autoscaling, capacity, policy, policyOn, table, target } from "../support/manifests.ts";
import type { Sample } from "./suite.ts";

const service = (fields: object = {}) =>
  target(
    "Read",
    undefined,
    {
      serviceNamespace: "ecs",
      resourceId: "service/shop/web",
      scalableDimension: "ecs:service:DesiredCount",
      ...fields,
    },
    { name: "web" },
  );
const metric = { metricName: "Depth", namespace: "Queue" };
const dimensions = [
  { name: "z", value: "1" },
  { name: "a", value: "2" },
];
const steps = (cooldown?: number) =>
  policyOn(
    "web",
    {
      stepScalingPolicyConfiguration: {
        adjustmentType: "ChangeInCapacity",
        cooldown,
        stepAdjustment: [
          { metricIntervalLowerBound: "10", scalingAdjustment: 3 },
          { metricIntervalLowerBound: "0", metricIntervalUpperBound: "10", scalingAdjustment: 1 },
        ],
      },
    },
    { name: "steps" },
  );
const custom = policyOn(
  "web",
  {
    policyType: "TargetTrackingScaling",
    targetTrackingScalingPolicyConfiguration: {
      targetValue: 5.5,
      customizedMetricSpecification: {
        metrics: [{ id: "m", returnData: true, metricStat: { stat: "Sum", metric: { ...metric, dimensions } } }],
      },
    },
  },
  { name: "custom" },
);
const predictive = policyOn(
  "web",
  {
    policyType: "PredictiveScaling",
    predictiveScalingPolicyConfiguration: {
      mode: "ForecastAndScale",
      metricSpecification: [
        {
          targetValue: "40",
          predefinedScalingMetricSpecification: { predefinedMetricType: "ECSServiceAverageCPUUtilization" },
          customizedLoadMetricSpecification: {
            metricDataQuery: [{ id: "l", metricStat: { stat: "Sum", metric: { ...metric, dimension: dimensions } } }],
          },
        },
      ],
    },
  },
  { name: "predictive" },
);

export const scalingSamples: Sample[] = [
  {
    name: "an autoscaled table whose policy is renamed",
    versions: [
      [table(capacity(1)), ...autoscaling("Read")],
      [table(capacity(1)), target("Read"), policy("Read", undefined, { targetValue: 50 }, { name: "renamed" })],
    ],
  },
  {
    name: "an autoscaled table that is replaced",
    isLong: true,
    unverifiable: ["RegisterScalableTarget", "PutScalingPolicy"],
    versions: [
      [table(capacity(1)), ...autoscaling("Read")],
      [table({ ...capacity(1), rangeKey: "at" }), ...autoscaling("Read")],
    ],
  },
  {
    name: "another service's target, with every type of policy",
    versions: [
      [
        service({ tags: { a: "1" }, suspendedState: { dynamicScalingInSuspended: true } }),
        steps(60),
        custom,
        predictive,
      ],
      [service({ maxCapacity: 7, tags: { b: "1" } }), steps()],
    ],
  },
  {
    name: "a target that its policy keeps",
    versions: [[{ ...service(), spec: { ...service().spec, deletionPolicy: "Orphan" } }]],
  },
];
