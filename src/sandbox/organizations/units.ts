import { AwsError } from "../errors.ts";
import { struct } from "../shape.ts";
import { constraintViolation } from "./errors.ts";
import { arnOf, issueHex } from "./ids.ts";
import { attachManagedPolicies, detachAllPolicies } from "./managed-policies.ts";
import { reading, writing } from "./operation.ts";
import { page } from "./paging.ts";
import { childId, displayName, paging, parentId, tagList, unitId } from "./requests.ts";
import type { Organization, Unit } from "./state.ts";
import { withTags } from "./tags.ts";
import { childrenOf, requireIn, requireParent } from "./tree.ts";

// O10
const MAX_DEPTH = 5;
const MAX_UNITS = 2000;

function unitRecord(organization: Organization, { id, name }: Unit): object {
  return { Id: id, Arn: arnOf(organization, "ou", id), Name: name };
}

function requireUnit({ units }: Organization, id: string): Unit {
  return requireIn(units, id, "OrganizationalUnit");
}

function depthOf(organization: Organization, id: string): number {
  return id === organization.root.id ? 0 : 1 + depthOf(organization, requireUnit(organization, id).parentId);
}

function checkNameIsFree({ units }: Organization, unit: Unit): void {
  if (!units.some((other) => other !== unit && other.parentId === unit.parentId && other.name === unit.name)) return;
  throw new AwsError(
    "DuplicateOrganizationalUnitException",
    "An organizational unit with the specified name already exists under the specified parent.",
  );
}

export const createUnit = writing(
  struct({ ParentId: parentId, Name: displayName }, { Tags: tagList }),
  ({ ParentId, Name, Tags }, organization) => {
    requireParent(organization, ParentId);
    const id = `ou-${organization.root.id.slice("r-".length)}-${issueHex(organization, 8)}`;
    const unit = { id, name: Name, parentId: ParentId, tags: withTags({}, Tags) };
    checkNameIsFree(organization, unit);
    if (depthOf(organization, ParentId) >= MAX_DEPTH) {
      throw constraintViolation("OU_DEPTH_LIMIT_EXCEEDED", "The organizational unit tree is too many levels deep.");
    }
    if (organization.units.length >= MAX_UNITS) {
      throw constraintViolation("OU_NUMBER_LIMIT_EXCEEDED", "You have exceeded the number of organizational units.");
    }
    organization.units.push(unit);
    attachManagedPolicies(organization, id);
    return { OrganizationalUnit: unitRecord(organization, unit) };
  },
);

const unitInput = struct({ OrganizationalUnitId: unitId });

export const describeUnit = reading(unitInput, ({ OrganizationalUnitId }, organization) => ({
  OrganizationalUnit: unitRecord(organization, requireUnit(organization, OrganizationalUnitId)),
}));

export const updateUnit = writing(
  struct({ OrganizationalUnitId: unitId }, { Name: displayName }),
  (input, organization) => {
    const unit = requireUnit(organization, input.OrganizationalUnitId);
    unit.name = input.Name ?? unit.name;
    checkNameIsFree(organization, unit);
    return { OrganizationalUnit: unitRecord(organization, unit) };
  },
);

export const deleteUnit = writing(unitInput, ({ OrganizationalUnitId }, organization) => {
  const unit = requireUnit(organization, OrganizationalUnitId);
  if (childrenOf(organization).some((child) => child.parentId === unit.id)) {
    throw new AwsError("OrganizationalUnitNotEmptyException", "The organizational unit is not empty.");
  }
  organization.units = organization.units.filter((other) => other !== unit);
  detachAllPolicies(organization, unit.id);
  return {};
});

export const listUnitsForParent = reading(struct({ ParentId: parentId }, paging), (input, organization, context) => {
  requireParent(organization, input.ParentId);
  const records = organization.units
    .filter((unit) => unit.parentId === input.ParentId)
    .map((unit) => unitRecord(organization, unit));
  return page("OrganizationalUnits", records, input, context);
});

export const listParents = reading(struct({ ChildId: childId }, paging), (input, organization, context) => {
  const Id = requireIn(childrenOf(organization), input.ChildId, "Child").parentId;
  return page("Parents", [{ Id, Type: Id === organization.root.id ? "ROOT" : "ORGANIZATIONAL_UNIT" }], input, context);
});
