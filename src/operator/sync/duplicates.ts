import type { ResourceRecord } from "../../model/record.ts";
import { groupOf } from "../../model/resource.ts";
import { kubectlNameOf, type ManagedObject } from "../objects/managed-object.ts";
import { isTerminating } from "./deletion.ts";
import { type Disposition, failing } from "./disposition.ts";

/**
 * Among objects of one address in several API groups, the one that stands for it. One that stays outranks one that is being
 * deleted, so a resource moves between groups with no change in AWS. Then comes the one that the record was made from.
 */
export function foremostOf(
  twins: readonly ManagedObject[],
  record: ResourceRecord | undefined,
): ManagedObject | undefined {
  const isIncumbent = ({ api }: ManagedObject): boolean =>
    record !== undefined && api.group === groupOf(record.manifest.apiVersion);
  const rank = (object: ManagedObject): number => (isTerminating(object) ? 2 : 0) + (isIncumbent(object) ? 0 : 1);
  return twins.toSorted((a, b) => rank(a) - rank(b) || a.createdAt - b.createdAt)[0];
}

export function fateOfTwin(twin: ManagedObject, foremost: ManagedObject): Disposition {
  const { digest } = twin;
  if (isTerminating(twin)) return { digest, role: "released" };
  const message = `${twin.address} is already declared by ${kubectlNameOf(foremost)}. Delete that one to hand the resource over to this, or rename this one.`;
  return { digest, role: "twin", notice: failing(message) };
}
