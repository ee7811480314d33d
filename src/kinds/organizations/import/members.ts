import type { Account } from "@aws-sdk/client-organizations";
import type { JsonObject } from "../../../model/json.ts";
import { type ImportContext, sortedBy } from "../../shared/import/context.ts";
import type { ImportedResource, ManifestContext } from "../../shared/import/manifests.ts";
import { stateOf } from "../account/search.ts";
import { ACCOUNT, UNIT } from "../dialects.ts";
import type { Reader } from "../service.ts";
import { isRoot, readOrganizationTags } from "../tree.ts";
import { listAccounts, listUnits } from "../unit/observe.ts";

/** A unit or an account. */
export interface Member {
  readonly id: string;
  readonly name: string;
  readonly parentId: string;
  /** The names that lead to it from the root, its own included. */
  readonly path: readonly string[];
  readonly account?: Account;
}

type Parent = Pick<Member, "id" | "path">;

const subjectOf = ({ id, name, account }: Member): string => `${account ? "account" : "unit"} ${name} (${id})`;

async function readChildren(reader: Reader, { id: ParentId, path }: Parent): Promise<Member[]> {
  const memberOf = ({ Id: id = "", Name: name = "" }: Pick<Account, "Id" | "Name">): Member => {
    return { id, name, parentId: ParentId, path: [...path, name] };
  };
  const accounts = await listAccounts(reader, ParentId);
  const units = await listUnits(reader, ParentId);
  return [...units.map(memberOf), ...accounts.map((account) => ({ ...memberOf(account), account }))];
}

/** Units and then accounts, each after its parent. */
export async function readMembers(context: ImportContext, reader: Reader, rootId: string): Promise<Member[]> {
  const members: Member[] = [];
  let parents: readonly Parent[] = [{ id: rootId, path: [] }];
  while (parents.length > 0) {
    const children = await context.each(
      parents,
      ({ id, path }) => `what is in /${path.join("/")} (${id})`,
      (parent) => readChildren(reader, parent),
    );
    members.push(...children);
    parents = children.filter(({ account }) => !account);
  }
  return sortedBy(members, ({ account, path, id }) => [account ? 1 : 0, ...path, "", id].join("\n"));
}

function parentOf({ parentId }: Member, { isOurs, nameOf }: ManifestContext): JsonObject {
  const name = isOurs ? nameOf(UNIT, parentId) : undefined;
  if (name !== undefined) return { parentIdRef: { name } };
  return isOurs && isRoot(parentId) ? {} : { parentId };
}

function whyLeftOut({ id, account }: Member, managerId: string | undefined): string | undefined {
  if (id === managerId) return "it is the management account";
  return account && stateOf(account) !== "ACTIVE" ? `it is ${stateOf(account)}` : undefined;
}

export function importMembers(
  context: ImportContext,
  reader: Reader,
  members: readonly Member[],
  managerId: string | undefined,
): Promise<ImportedResource[]> {
  const units = members.filter(({ account }) => !account);
  const imported = async (member: Member, subject: string): Promise<ImportedResource[]> => {
    const { id, name, path, account } = member;
    const reason = whyLeftOut(member, managerId);
    if (reason) {
      context.warn(subject, `left out, since ${reason}`);
      return [];
    }
    const live = await readOrganizationTags(reader, id);
    if (!context.wantsTags(live)) return [];
    const tags = context.ownTags(subject, live);
    // Several units may each have a child named `prod`.
    const hasNamesake = !account && units.some((unit) => unit !== member && unit.name === name);
    const body: ImportedResource["body"] = (manifestContext) => ({
      externalName: manifestContext.isOurs ? undefined : id,
      forProvider: { name, email: account?.Email, ...parentOf(member, manifestContext), tags },
    });
    return [{ kind: account ? ACCOUNT : UNIT, id, label: hasNamesake ? path.join("-") : name, body }];
  };
  const wanted = members.filter(({ name, id }) => context.wantsName(name, id));
  return context.each(wanted, subjectOf, imported);
}
