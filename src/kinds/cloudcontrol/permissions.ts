import type { JsonObject } from "../../model/json.ts";
import type { Permissions } from "../../model/kind.ts";
import { policyPermissions, registrationPermissions } from "../appautoscaling/permissions.ts";
import { INDEX_SCALING_CLEANUP, KEY_PERMISSIONS } from "../dynamodb/permissions.ts";
import { actionsOf, isRead, passRole, together } from "../shared/permissions.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import { type ResourceSpec, wholeStateOf } from "./spec.ts";
import { textIn } from "./types/overrides.ts";
import { overridesOf } from "./types/registry.ts";

const CLOUD_CONTROL = actionsOf(
  "cloudformation",
  "DescribeType GetResource ListResources GetResourceRequestStatus ListResourceRequests",
  "CreateResource UpdateResource",
  "DeleteResource",
);

/** A policy may name its target by that one's identifier, which ends with the namespace. */
function namespaceIn(state: JsonObject): string {
  return textIn(state, "ServiceNamespace") ?? textIn(state, "ScalingTargetId")?.split("|").at(-1) ?? "";
}

/** What the service behind a type checks, and the type's schema leaves out. */
function dependentPermissions(typeName: string, state: JsonObject): Permissions {
  if (typeName === "AWS::ApplicationAutoScaling::ScalableTarget")
    return registrationPermissions({ namespace: namespaceIn(state), roleArn: textIn(state, "RoleARN") });
  return typeName === "AWS::DynamoDB::Table" && state.SSESpecification !== undefined ? KEY_PERMISSIONS : together();
}

function handlerPermissions(spec: ResourceSpec, { permissions, tagPermissions }: TypeSchema): Permissions {
  const tags = { read: tagPermissions.filter(isRead), write: tagPermissions, delete: [] };
  return together(permissions, tags, dependentPermissions(spec.typeName, wholeStateOf(spec)));
}

/** For the calls that go to the service itself, as the caller even where there is a role. */
function directPermissions(spec: ResourceSpec): Permissions {
  const state = wholeStateOf(spec);
  const listed = overridesOf(spec.typeName).permissions ?? together();
  if (spec.typeName === "AWS::DynamoDB::Table") return together(listed, INDEX_SCALING_CLEANUP);
  if (spec.typeName !== "AWS::ApplicationAutoScaling::ScalingPolicy") return listed;
  return together(listed, policyPermissions({ namespace: namespaceIn(state), type: textIn(state, "PolicyType") }));
}

/** With a role of its own, the handlers act as that role, and every call passes it. */
export function resourcePermissions(spec: ResourceSpec, schema: TypeSchema): Permissions {
  const { roleArn } = spec;
  const handlers =
    roleArn === undefined ? handlerPermissions(spec, schema) : { read: [passRole(roleArn)], write: [], delete: [] };
  return together(CLOUD_CONTROL, handlers, directPermissions(spec));
}
