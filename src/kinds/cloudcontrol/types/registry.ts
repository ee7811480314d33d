import { autoscaledTypes } from "./autoscaled.ts";
import { accountProfile, unitProfile } from "./organizations.ts";
import type { TypeOverrides } from "./overrides.ts";
import { scalableTargetProfile, scalingPolicyProfile } from "./scaling.ts";
import { tableOverrides } from "./table.ts";

const OVERRIDES: ReadonlyMap<string, TypeOverrides> = new Map([
  ...autoscaledTypes(),
  ["AWS::DynamoDB::Table", tableOverrides],
  ["AWS::ApplicationAutoScaling::ScalableTarget", scalableTargetProfile],
  ["AWS::ApplicationAutoScaling::ScalingPolicy", scalingPolicyProfile],
  ["AWS::Organizations::Account", accountProfile],
  ["AWS::Organizations::OrganizationalUnit", unitProfile],
]);

/** Any other type is handled by its schema alone. */
export function overridesOf(typeName: string): TypeOverrides {
  return OVERRIDES.get(typeName) ?? {};
}
