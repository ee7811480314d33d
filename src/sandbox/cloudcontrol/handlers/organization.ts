import type { Organization } from "../../organizations/state.ts";
import { findOrganization } from "../../organizations/store.ts";
import { childrenOf } from "../../organizations/tree.ts";
import type { Context } from "../../service.ts";
import type { Step, Work } from "./handler.ts";
import { callOrganizations, listAll } from "./native.ts";
import { type Tag, tagChanges } from "./tags.ts";

// What accounts and units have in common.

export function parentOf(context: Context, ChildId: string): string | undefined {
  return listAll<{ Id: string }>(callOrganizations, context, "ListParents", { ChildId }, "Parents")[0]?.Id;
}

export function tagsOf(context: Context, ResourceId: string): Tag[] {
  return listAll<Tag>(callOrganizations, context, "ListTagsForResource", { ResourceId }, "Tags").reverse();
}

function pathIn(organization: Organization, id: string): string {
  const child = childrenOf(organization).find((other) => other.id === id);
  return `${child ? pathIn(organization, child.parentId) : `${organization.id}/`}${id}/`;
}

/** From the organization down, as in `o-1/r-2/ou-3/`. */
export function pathOf(context: Context, id: string): string | undefined {
  const organization = findOrganization(context);
  return organization && pathIn(organization, id);
}

export function retagging(work: Work): Step[] {
  return tagChanges(work.previous, work.desired).map(([action, input]) => ({
    run: () => callOrganizations(work, action, { ...input, ResourceId: work.identifier }),
  }));
}
