import type { Account } from "@aws-sdk/client-organizations";
import type { JsonObject } from "../../../model/json.ts";
import type { Setting, Sketch } from "../../shared/import/manifests.ts";
import { type Survey, sortedBy } from "../../shared/import/survey.ts";
import { stateOf } from "../account/search.ts";
import { ACCOUNT, UNIT } from "../dialects.ts";
import type { Reader } from "../service.ts";
import { isRoot, readOrganizationTags } from "../tree.ts";
import { listUnits } from "../unit/observe.ts";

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
  const accounts = await reader.list(
    "ListAccountsForParent",
    (client, NextToken) => client.listAccountsForParent({ ParentId, NextToken }),
    (page) => page.Accounts,
  );
  const units = await listUnits(reader, ParentId);
  return [...units.map(memberOf), ...accounts.map((account) => ({ ...memberOf(account), account }))];
}

/** Units and then accounts, each after its parent. */
export async function readMembers(survey: Survey, reader: Reader, rootId: string): Promise<Member[]> {
  const members: Member[] = [];
  let parents: readonly Parent[] = [{ id: rootId, path: [] }];
  while (parents.length > 0) {
    const children = await survey.each(
      parents,
      ({ id, path }) => `what is in /${path.join("/")} (${id})`,
      (parent) => readChildren(reader, parent),
    );
    members.push(...children);
    parents = children.filter(({ account }) => !account);
  }
  return sortedBy(members, ({ account, path, id }) => [account ? 1 : 0, ...path, "", id].join("\n"));
}

function parentOf({ parentId }: Member, { isOurs, nameOf }: Setting): JsonObject {
  const name = isOurs ? nameOf(UNIT, parentId) : undefined;
  if (name !== undefined) return { parentIdRef: { name } };
  return isOurs && isRoot(parentId) ? {} : { parentId };
}

function whyLeftOut({ id, account }: Member, managerId: string | undefined): string | undefined {
  if (id === managerId) return "it is the management account";
  return account && stateOf(account) !== "ACTIVE" ? `it is ${stateOf(account)}` : undefined;
}

export function sketchMembers(
  survey: Survey,
  reader: Reader,
  members: readonly Member[],
  managerId: string | undefined,
): Promise<Sketch[]> {
  const units = members.filter(({ account }) => !account);
  const sketch = async (member: Member, subject: string): Promise<Sketch[]> => {
    const { id, name, path, account } = member;
    const reason = whyLeftOut(member, managerId);
    if (reason) {
      survey.warn(subject, `left out, since ${reason}`);
      return [];
    }
    const live = await readOrganizationTags(reader, id);
    if (!survey.wantsTags(live)) return [];
    const tags = survey.ownTags(subject, live);
    // Many a unit has a `prod` in it.
    const hasNamesake = !account && units.some((unit) => unit !== member && unit.name === name);
    const body: Sketch["body"] = (setting) => ({
      externalName: setting.isOurs ? undefined : id,
      forProvider: { name, email: account?.Email, ...parentOf(member, setting), tags },
    });
    return [{ kind: account ? ACCOUNT : UNIT, id, label: hasNamesake ? path.join("-") : name, body }];
  };
  const wanted = members.filter(({ name, id }) => survey.wantsName(name, id));
  return survey.each(wanted, subjectOf, sketch);
}
