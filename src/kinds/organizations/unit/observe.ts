import type { Account, OrganizationalUnit } from "@aws-sdk/client-organizations";
import type { Observation, ObserveRequest } from "../../../model/kind.ts";
import { isKnown } from "../../../model/values.ts";
import type { Tags } from "../../shared/tags.ts";
import { ownershipFromTags } from "../../shared/tags.ts";
import type { Reader } from "../service.ts";
import { readTagsIfNeeded } from "../steps.ts";
import { accountKey, isRoot, readParent, readRoot, unitKey } from "../tree.ts";
import type { UnitSpec } from "./spec.ts";

export interface Child {
  readonly key: string;
  readonly description: string;
}

export interface LiveUnit {
  /** Undefined when it does not exist. */
  readonly unit?: { readonly id: string; readonly name?: string; readonly parentId?: string; readonly tags?: Tags };
  /** Read only when the unit may have to be made there. Null when there is no organization. */
  readonly rootId?: string | null;
  /** Read only before a removal. */
  readonly children?: readonly Child[];
}

export function listUnits(reader: Reader, ParentId: string): Promise<OrganizationalUnit[]> {
  return reader.list(
    "ListOrganizationalUnitsForParent",
    (client, NextToken) => client.listOrganizationalUnitsForParent({ ParentId, NextToken }),
    (page) => page.OrganizationalUnits,
  );
}

export function listAccounts(reader: Reader, ParentId: string): Promise<Account[]> {
  return reader.list(
    "ListAccountsForParent",
    (client, NextToken) => client.listAccountsForParent({ ParentId, NextToken }),
    (page) => page.Accounts,
  );
}

async function readChildren(reader: Reader, ParentId: string): Promise<Child[]> {
  const accounts = await listAccounts(reader, ParentId);
  const units = await listUnits(reader, ParentId);
  return [
    ...accounts.map(({ Id, Name, Email = "" }) => ({
      key: accountKey(Email),
      description: `the account ${Name} (${Id})`,
    })),
    ...units.map(({ Id, Name = "" }) => ({ key: unitKey(ParentId, Name), description: `the unit ${Name} (${Id})` })),
  ];
}

export async function observeUnit(
  reader: Reader,
  request: ObserveRequest<UnitSpec, LiveUnit>,
): Promise<Observation<LiveUnit>> {
  const { spec, owned, removing, externalName: OrganizationalUnitId = spec.id } = request;
  const { place } = spec;
  const readRootId = async (): Promise<string | null | undefined> =>
    place.parentId === undefined && !removing ? ((await readRoot(reader))?.Id ?? null) : undefined;

  let found: OrganizationalUnit | undefined;
  let parentId: string | undefined;
  if (OrganizationalUnitId !== undefined) {
    const described = await reader.find("DescribeOrganizationalUnit", (client) =>
      client.describeOrganizationalUnit({ OrganizationalUnitId }),
    );
    found = described?.OrganizationalUnit;
    parentId = found && (await readParent(reader, OrganizationalUnitId));
  }
  // Siblings cannot share a name (O10), so whatever has it stands in the way of a new one.
  if (!found && spec.id === undefined && isKnown(place) && !(removing && OrganizationalUnitId)) {
    parentId = place.parentId ?? (await readRoot(reader))?.Id;
    found = parentId ? (await listUnits(reader, parentId)).find(({ Name }) => Name === place.name) : undefined;
    if (!found)
      return { state: "absent", creationContext: { rootId: place.parentId ? undefined : (parentId ?? null) } };
  }
  if (!found) return { state: "absent", creationContext: { rootId: await readRootId() } };

  const { Id: id = "", Name: name, Arn: arn } = found;
  const tags = await readTagsIfNeeded(reader, id, request);
  const rootId = !isRoot(parentId) && owned.includes("parentId") ? await readRootId() : undefined;
  const children = removing ? await readChildren(reader, id) : undefined;
  return {
    state: "present",
    live: { unit: { id, name, parentId, tags }, rootId, children },
    stateUpdate: { externalName: id, fingerprint: id },
    readiness: "Available",
    ...ownershipFromTags(tags),
    atProvider: { id, arn, name, parentId, tagsAll: tags },
  };
}
