import { autoscaledTypes } from "./autoscaled.ts";
import { eventSourceMappingOverrides } from "./event-source-mapping.ts";
import { accountOverrides, unitOverrides } from "./organizations.ts";
import type { TypeOverrides } from "./overrides.ts";
import { scalableTargetOverrides, scalingPolicyOverrides } from "./scaling.ts";
import { tableOverrides } from "./table.ts";

const OVERRIDES: ReadonlyMap<string, TypeOverrides> = new Map([
  ...autoscaledTypes(),
  ["AWS::DynamoDB::Table", tableOverrides],
  ["AWS::ApplicationAutoScaling::ScalableTarget", scalableTargetOverrides],
  ["AWS::ApplicationAutoScaling::ScalingPolicy", scalingPolicyOverrides],
  ["AWS::Lambda::EventSourceMapping", eventSourceMappingOverrides],
  ["AWS::Organizations::Account", accountOverrides],
  ["AWS::Organizations::OrganizationalUnit", unitOverrides],
]);

/** Any other type is handled by its schema alone. */
export function overridesOf(typeName: string): TypeOverrides {
  return OVERRIDES.get(typeName) ?? {};
}
