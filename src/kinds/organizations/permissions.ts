import type { Permissions } from "../../model/kind.ts";
import { actionsOf, together } from "../shared/permissions.ts";

const of = (read: string, write: string, deletion?: string): Permissions =>
  actionsOf("organizations", read, write, deletion);
const TAGS = of("ListTagsForResource", "TagResource UntagResource");
const TREE = of("ListRoots ListParents", "");
const LINKED_ROLE = actionsOf("iam", "", "CreateServiceLinkedRole");

export const PERMISSIONS = {
  organization: together(
    LINKED_ROLE,
    of(
      "DescribeOrganization ListRoots ListAWSServiceAccessForOrganization",
      "CreateOrganization EnablePolicyType DisablePolicyType EnableAWSServiceAccess DisableAWSServiceAccess",
      "DeleteOrganization",
    ),
  ),
  unit: together(
    TAGS,
    TREE,
    of(
      "DescribeOrganizationalUnit ListOrganizationalUnitsForParent ListAccountsForParent",
      "CreateOrganizationalUnit UpdateOrganizationalUnit",
      "DeleteOrganizationalUnit",
    ),
  ),
  account: together(
    TAGS,
    TREE,
    LINKED_ROLE,
    of(
      "DescribeAccount ListAccounts DescribeCreateAccountStatus ListCreateAccountStatus",
      "CreateAccount MoveAccount",
      "CloseAccount",
    ),
  ),
  policy: together(
    TAGS,
    of("DescribePolicy ListPolicies ListTargetsForPolicy", "CreatePolicy UpdatePolicy", "DeletePolicy"),
  ),
  attachment: of("DescribePolicy ListPoliciesForTarget", "AttachPolicy", "DetachPolicy"),
};
