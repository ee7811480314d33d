import { describe, expect, it } from "vitest";
import { REGION, withSandbox } from "../support/cli.ts";
import { prefix, startOpenTofu } from "../support/opentofu.ts";
import { denying } from "../support/organizations.ts";

const SERVICES = ["dynamodb", "sts", "iam", "kms", "organizations", "appautoscaling"];

const configuration = (url: string) => `
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  region                      = "${REGION}"
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  endpoints {
    ${SERVICES.map((service) => `${service} = "${url}"`).join("\n")}
  }
}
resource "aws_dynamodb_table" "orders" {
  name             = "Orders"
  hash_key         = "id"
  read_capacity    = 5
  write_capacity   = 5
  stream_enabled   = true
  stream_view_type = "NEW_IMAGE"
  tags             = { team = "shop" }
  attribute {
    name = "id"
    type = "S"
  }
  attribute {
    name = "customer"
    type = "N"
  }
  global_secondary_index {
    name               = "by-customer"
    projection_type    = "INCLUDE"
    non_key_attributes = ["total", "placed"]
    read_capacity      = 2
    write_capacity     = 3
    key_schema {
      attribute_name = "customer"
      key_type       = "HASH"
    }
  }
  ttl {
    enabled        = true
    attribute_name = "expires"
  }
  point_in_time_recovery {
    enabled                 = true
    recovery_period_in_days = 7
  }
}
resource "aws_appautoscaling_target" "reads" {
  service_namespace  = "dynamodb"
  resource_id        = "table/\${aws_dynamodb_table.orders.name}"
  scalable_dimension = "dynamodb:table:ReadCapacityUnits"
  min_capacity       = 5
  max_capacity       = 100
}
resource "aws_appautoscaling_policy" "reads" {
  name               = "DynamoDBReadCapacityUtilization:\${aws_appautoscaling_target.reads.resource_id}"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = "dynamodb"
  resource_id        = aws_appautoscaling_target.reads.resource_id
  scalable_dimension = "dynamodb:table:ReadCapacityUnits"
  target_tracking_scaling_policy_configuration {
    target_value = 70
    predefined_metric_specification {
      predefined_metric_type = "DynamoDBReadCapacityUtilization"
    }
  }
}
data "aws_organizations_organization" "this" {}
resource "aws_organizations_organizational_unit" "apps" {
  name      = "Apps"
  parent_id = data.aws_organizations_organization.this.roots[0].id
}
resource "aws_organizations_policy" "guard" {
  name    = "No S3"
  content = ${JSON.stringify(denying("s3:*"))}
}
resource "aws_organizations_policy_attachment" "guard" {
  policy_id = aws_organizations_policy.guard.id
  target_id = aws_organizations_organizational_unit.apps.id
}
`;

describe.skipIf(!prefix)("what OpenTofu made on the sandbox", () => {
  it("is imported, planned with no change, adopted, and handed back unharmed", async (test) => {
    const { cli, sandbox, url } = await withSandbox(test);
    const { tofu, stop } = await startOpenTofu(cli.folder, cli.environment);
    test.onTestFinished(stop);
    cli.write("main.tf", configuration(url));
    await tofu("apply", "-auto-approve");

    let seen = sandbox.calls.length;
    const newWrites = () => {
      const calls = sandbox.calls.slice(seen);
      seen = sandbox.calls.length;
      return calls.filter(({ write }) => write).map(({ action }) => action);
    };
    await cli.ok("import", "tables", "--region", REGION, "-o", "tables.yaml");
    await cli.ok("import", "organization", "--dialect", "crossplane", "-o", "organization.yaml");
    const files = ["-f", "tables.yaml", "organization.yaml"];
    const { resources } = JSON.parse((await cli.ok("plan", ...files, "--json")).stdout);
    expect(resources).toMatchObject(Array(7).fill({ action: "adopt", changes: [] }));
    expect(newWrites()).toEqual([]);

    await cli.ok("apply", ...files, "--adopt", "*", "--yes");
    expect(newWrites()).toEqual(Array(4).fill("TagResource"));
    await cli.ok("plan", ...files, "--detailed-exitcode");

    await cli.ok("destroy", "--yes");
    expect(newWrites()).toEqual(Array(4).fill("UntagResource"));
    expect((await tofu("plan", "-detailed-exitcode")).stdout).toContain("No changes.");
  });
});
