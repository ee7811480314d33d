// Pulumi programs, written as they would be for the real provider.

import { aws, pulumi } from "./bed.ts";

export const VPC = "AWS::EC2::VPC";

export const table = (name: string, inputs = {}, options = {}) =>
  new aws.dynamodb.Table(
    name,
    {
      attributeDefinitions: [{ attributeName: "shard", attributeType: "S" }],
      keySchema: [{ attributeName: "shard", keyType: "HASH" }],
      provisionedThroughput: { readCapacityUnits: 1, writeCapacityUnits: 1 },
      ...inputs,
    },
    options,
  );

export const vpc = (name: string, inputs = {}, options = {}) =>
  new aws.ec2.Vpc(name, { cidrBlock: "10.0.0.0/16", ...inputs }, options);

/** As examples/lease-table. */
export function leaseTable({ maxCapacity = 50, team = "streams" } = {}) {
  const leases = table("leases", { tableName: "leases", tags: [{ key: "team", value: team }] });
  for (const unit of ["Read", "Write"]) {
    const metric = `DynamoDB${unit}CapacityUtilization`;
    const scaled = { serviceNamespace: "dynamodb", scalableDimension: `dynamodb:table:${unit}CapacityUnits` };
    const target = new aws.applicationautoscaling.ScalableTarget(`${unit}-target`, {
      ...scaled,
      resourceId: pulumi.interpolate`table/${leases.id}`,
      minCapacity: 1,
      maxCapacity,
    });
    new aws.applicationautoscaling.ScalingPolicy(`${unit}-policy`, {
      ...scaled,
      resourceId: target.resourceId,
      policyName: target.resourceId.apply((id: string) => `${metric}:${id}`),
      policyType: "TargetTrackingScaling",
      targetTrackingScalingPolicyConfiguration: {
        predefinedMetricSpecification: { predefinedMetricType: metric },
        targetValue: 85,
        scaleInCooldown: 300,
        scaleOutCooldown: 30,
      },
    });
  }
  return { arn: leases.arn };
}

export type Tree = Record<string, { accounts?: string[]; units?: Tree }>;

/** As examples/organization. Nothing has a `dependsOn`. */
export function organization(tree: Tree, parentId: unknown, prefix = "") {
  for (const [name, { accounts = [], units = {} }] of Object.entries(tree)) {
    const unit = new aws.organizations.OrganizationalUnit(prefix + name, { name, parentId });
    for (const accountName of accounts) {
      const email = `aws+${accountName}@example.com`;
      new aws.organizations.Account(accountName, { accountName, email, parentIds: [unit.id] });
    }
    organization(units, unit.id, `${prefix}${name}-`);
  }
}
