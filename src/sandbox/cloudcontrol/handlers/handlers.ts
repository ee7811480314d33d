import { account } from "./account.ts";
import type { Handler } from "./handler.ts";
import { modelled } from "./modelled.ts";
import { scalableTarget } from "./scalable-target.ts";
import { scalingPolicy } from "./scaling-policy.ts";
import { table } from "./table.ts";
import { unit } from "./unit.ts";

const NATIVE = new Map<string, Handler>([
  ["AWS::DynamoDB::Table", table],
  ["AWS::ApplicationAutoScaling::ScalableTarget", scalableTarget],
  ["AWS::ApplicationAutoScaling::ScalingPolicy", scalingPolicy],
  ["AWS::Organizations::Account", account],
  ["AWS::Organizations::OrganizationalUnit", unit],
]);

export function handlerOf(typeName: string): Handler {
  return NATIVE.get(typeName) ?? modelled;
}
