import type { ResourceRecord } from "../../model/record.ts";
import { groupOf } from "../../model/resource.ts";
import { kubectlNameOf, type ManagedObject } from "../objects/managed-object.ts";
import { isTerminating } from "./deletion.ts";
import { type Disposition, failing } from "./disposition.ts";

/**
 * Among objects of one address in several API groups, the one that counts. One that stays outranks one that is being
 * deleted, so a resource moves between groups with no change in AWS. Then comes the one that the record was made from.
 */
export function primaryOf(
  objects: readonly ManagedObject[],
  readRecord: () => ResourceRecord | undefined,
): ManagedObject | undefined {
  // Reading a record may decompress it, and nearly every address has one object.
  if (objects.length < 2) return objects[0];
  const record = readRecord();
  const madeRecord = ({ api }: ManagedObject): boolean =>
    record !== undefined && api.group === groupOf(record.manifest.apiVersion);
  const rank = (object: ManagedObject): number => (isTerminating(object) ? 2 : 0) + (madeRecord(object) ? 0 : 1);
  return objects.toSorted((a, b) => rank(a) - rank(b) || a.createdAt - b.createdAt)[0];
}

export function dispositionOfDuplicate(duplicate: ManagedObject, primary: ManagedObject): Disposition {
  if (isTerminating(duplicate)) return { role: "released" };
  const message = `${duplicate.address} is already declared by ${kubectlNameOf(primary)}. Delete that one to move the resource to this one, or rename this one.`;
  return { role: "duplicate", notice: failing(message) };
}
