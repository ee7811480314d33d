import { findOrganization } from "../../organizations/store.ts";
import { HandlerFailure } from "../errors.ts";
import { type Handler, tolerating, type Work } from "./handler.ts";
import { callOrganizations, listAll } from "./native.ts";
import { parentOf, pathOf, retagging, tagsOf } from "./organization.ts";

interface UnitReply {
  OrganizationalUnit: { Id: string; Arn: string; Name: string };
}

function create(work: Work): void {
  const { Name, ParentId } = work.desired;
  const created = tolerating("AlreadyExists", () =>
    callOrganizations<UnitReply>(work, "CreateOrganizationalUnit", work.desired),
  );
  if (!created) {
    const sibling = findOrganization(work)?.units.find(({ name, parentId }) => name === Name && parentId === ParentId);
    const message = "An organizational unit with the specified name already exists under the specified parent.";
    throw new HandlerFailure("AlreadyExists", message, sibling?.id);
  }
  work.identify(created.OrganizationalUnit.Id);
}

/** C23. */
export const unit: Handler = {
  create: (work) => [{ run: () => create(work) }, { until: () => true }],
  update: (work) => {
    const { Name } = work.desired;
    const rename = (): unknown =>
      callOrganizations(work, "UpdateOrganizationalUnit", { OrganizationalUnitId: work.identifier, Name });
    return [...(Name === work.previous.Name ? [] : [{ run: rename }]), ...retagging(work)];
  },
  delete: (work) => [
    { run: () => callOrganizations(work, "DeleteOrganizationalUnit", { OrganizationalUnitId: work.identifier }) },
  ],
  read: (context, id) => ({
    ...callOrganizations<UnitReply>(context, "DescribeOrganizationalUnit", { OrganizationalUnitId: id })
      .OrganizationalUnit,
    ParentId: parentOf(context, id),
    Path: pathOf(context, id),
    Tags: tagsOf(context, id),
  }),
  list: (context, { ParentId }) =>
    listAll<{ Id: string }>(
      callOrganizations,
      context,
      "ListOrganizationalUnitsForParent",
      { ParentId },
      "OrganizationalUnits",
    ).map(({ Id }) => Id),
};
