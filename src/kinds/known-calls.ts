import { policyPermissions, targetPermissions } from "./appautoscaling/permissions.ts";
import { tablePermissions } from "./dynamodb/permissions.ts";
import { PERMISSIONS } from "./organizations/permissions.ts";
import { actionsOf, together } from "./shared/permissions.ts";

/** The services that `--rate-limit` can name. */
export const SERVICE_NAMES = [
  "dynamodb",
  "application-autoscaling",
  "organizations",
  "cloudcontrol",
  "cloudformation",
  "kms",
];

const CALLS = together(
  tablePermissions({ replicated: false, encrypted: true }),
  targetPermissions({ namespace: "dynamodb" }),
  policyPermissions({ namespace: "dynamodb" }),
  ...Object.values(PERMISSIONS),
  actionsOf("dynamodb", "ListTables", ""),
  actionsOf("cloudformation", "DescribeType", ""),
  actionsOf(
    "cloudcontrol",
    "GetResource ListResources GetResourceRequestStatus ListResourceRequests",
    "CreateResource UpdateResource DeleteResource",
  ),
);

export function actionsCalledOn(service: string): string[] {
  return Object.values(CALLS)
    .flat()
    .filter((name) => name.startsWith(`${service}:`))
    .map((name) => name.slice(service.length + 1));
}
