import { partitionOf } from "../names.ts";
import type { RegionView } from "../region-view.ts";
import type { Operation, Service } from "../service.ts";
import { describeAccount, listAccounts, listAccountsForParent, moveAccount } from "./accounts.ts";
import { attachPolicy, detachPolicy, listPoliciesForTarget, listTargetsForPolicy } from "./attachments.ts";
import { createAccount, describeCreateAccountStatus, listCreateAccountStatus } from "./create-account.ts";
import { closeAccount, removeAccount } from "./departures.ts";
import {
  createOrganization,
  deleteOrganization,
  describeOrganization,
  disableServiceAccess,
  enableAllFeatures,
  enableServiceAccess,
  listServiceAccess,
} from "./organization.ts";
import { createPolicy, deletePolicy, describePolicy, listPolicies, updatePolicy } from "./policies.ts";
import { disablePolicyType, enablePolicyType, listRoots } from "./policy-types.ts";
import { findOrganization } from "./store.ts";
import { listTagsForResource, tagResource, untagResource } from "./tags.ts";
import { createUnit, deleteUnit, describeUnit, listParents, listUnitsForParent, updateUnit } from "./units.ts";

type Rate = readonly [perSecond: number, burst: number];

/** With the rates of O13. */
const OPERATIONS: Record<string, readonly [Operation, Rate?]> = {
  CreateOrganization: [createOrganization],
  DescribeOrganization: [describeOrganization, [1, 2]],
  DeleteOrganization: [deleteOrganization],
  EnableAllFeatures: [enableAllFeatures],
  ListRoots: [listRoots, [1, 2]],
  EnablePolicyType: [enablePolicyType],
  DisablePolicyType: [disablePolicyType],
  EnableAWSServiceAccess: [enableServiceAccess],
  DisableAWSServiceAccess: [disableServiceAccess],
  ListAWSServiceAccessForOrganization: [listServiceAccess],
  CreateAccount: [createAccount, [0.1, 3]],
  DescribeCreateAccountStatus: [describeCreateAccountStatus, [2, 2]],
  ListCreateAccountStatus: [listCreateAccountStatus, [5, 8]],
  DescribeAccount: [describeAccount, [20, 30]],
  ListAccounts: [listAccounts, [8, 12]],
  ListAccountsForParent: [listAccountsForParent],
  ListParents: [listParents, [5, 8]],
  MoveAccount: [moveAccount, [2, 3]],
  CloseAccount: [closeAccount, [0.05, 1]],
  RemoveAccountFromOrganization: [removeAccount],
  CreateOrganizationalUnit: [createUnit, [1, 2]],
  DescribeOrganizationalUnit: [describeUnit, [2, 2]],
  UpdateOrganizationalUnit: [updateUnit],
  DeleteOrganizationalUnit: [deleteUnit],
  ListOrganizationalUnitsForParent: [listUnitsForParent],
  CreatePolicy: [createPolicy, [2, 3]],
  DescribePolicy: [describePolicy, [2, 2]],
  UpdatePolicy: [updatePolicy, [2, 3]],
  DeletePolicy: [deletePolicy, [2, 3]],
  ListPolicies: [listPolicies],
  AttachPolicy: [attachPolicy, [2, 3]],
  DetachPolicy: [detachPolicy, [2, 3]],
  ListPoliciesForTarget: [listPoliciesForTarget],
  ListTargetsForPolicy: [listTargetsForPolicy],
  TagResource: [tagResource, [4, 6]],
  UntagResource: [untagResource, [4, 6]],
  ListTagsForResource: [listTagsForResource],
};

/** O14: never the region. */
function scope(view: RegionView): string {
  return findOrganization(view)?.id ?? `${view.account}/${partitionOf(view.region)}`;
}

function limited(operation: Operation, bucket: string, [perSecond, burst]: Rate): Operation {
  const message =
    "AWS Organizations can't complete your request because another request is already in progress. Try again later.";
  return { ...operation, rate: { bucket, perSecond, burst, scope, code: "TooManyRequestsException", message } };
}

export const organizations: Service = Object.fromEntries(
  Object.entries(OPERATIONS).map(([action, [operation, rate]]) => [
    action,
    rate ? limited(operation, action, rate) : operation,
  ]),
);
