import { mapSchema, type SchemaNode } from "../../../manifests/json-schema.ts";
import type { Definition, Outputs } from "../../definition.ts";
import { upjetDialects } from "../../shared/dialects.ts";
import { arn, listOutput, textOutput } from "../../shared/outputs.ts";
import { callsIn } from "../../shared/permissions.ts";
import { policyPermissions } from "../permissions.ts";
import { TARGET } from "../target/spec.ts";
import { policyKind } from "./kind.ts";
import { CONFIGURATIONS, type PolicyParameters, policyFields } from "./parameters.ts";
import { POLICY, type PolicySpec, translatePolicy } from "./spec.ts";

/** A predictive policy's `dimension` is read back in the plural. */
function withPluralDimensions(node: SchemaNode): SchemaNode {
  if (!node.properties?.dimension) return node;
  const { dimension: dimensions, ...others } = node.properties;
  return { ...node, properties: { ...others, dimensions } };
}

/** A configuration is published whole, with any member that AWS has added since this release. */
function asPublished(configurations: Outputs): Outputs {
  const published = Object.entries(configurations).map(([name, schema]) => [
    name,
    { ...mapSchema(schema, withPluralDimensions), additionalProperties: true },
  ]);
  return Object.fromEntries(published);
}

const definition: Definition<PolicySpec> = {
  name: POLICY,
  description: "A scaling policy on a scalable target.",
  backEnd: "native",
  testedBy: ["conformance", "simulation"],
  dialects: upjetDialects<PolicySpec, PolicyParameters>({
    target: POLICY,
    versions: ["v1beta1", "v1beta2"],
    fields: policyFields,
    translate: translatePolicy,
  }),
  references: {
    resourceId: [{ kind: TARGET }],
    scalableDimension: [{ kind: TARGET }],
    serviceNamespace: [{ kind: TARGET }],
  },
  outputs: (sameAs) => ({
    id: textOutput("The policy's name."),
    arn,
    alarmArns: listOutput("The ARNs of the CloudWatch alarms that AWS made for it."),
    ...sameAs("region", "serviceNamespace", "resourceId", "scalableDimension", "policyType"),
    ...asPublished(sameAs(...Object.values(CONFIGURATIONS))),
  }),
  permissions: policyPermissions,
  calls: callsIn(policyPermissions({ namespace: "dynamodb" }), "application-autoscaling", "dynamodb"),
  replies: { DescribeScalingPolicies: "ScalingPolicies", PutScalingPolicy: "PolicyARN", DeleteScalingPolicy: null },
  implementation: policyKind,
};

export default definition;
