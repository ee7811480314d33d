import * as z from "zod";
import type { Declaration, Translation } from "../../../manifests/dialect.ts";
import { choice, fields, refused, text } from "../../../manifests/field-schemas.ts";
import { tagsField } from "../../shared/fields.ts";
import type { MayIgnoreFields } from "../../shared/ignored-fields.ts";
import { declaredTags, readTags, type Tags } from "../../shared/tags.ts";
import { chosenIdOf, parentFields, parentsOf, requireFields } from "../dialects.ts";
import type { Regional } from "../service.ts";
import { accountKey, ORGANIZATION_KEY } from "../tree.ts";

export interface AccountSpec extends Regional, MayIgnoreFields {
  readonly id?: string;
  readonly email?: string;
  readonly name?: string;
  readonly parentId?: string;
  /** These two apply at creation, and cannot be read back (O9). */
  readonly roleName?: string;
  readonly iamUserAccessToBilling?: "ALLOW" | "DENY";
  readonly tags: Tags;
  /** True if it is kept only because `closeOnDeletion` is not set. */
  readonly untouched?: boolean;
}

export const accountFields = fields({
  name: text.describe("Its name, which Organizations cannot change."),
  email: text.describe("The email of its root user, which no other AWS account may have had."),
  ...parentFields,
  roleName: text.describe("The role that the management account can assume in it. It applies at creation."),
  iamUserAccessToBilling: choice(["ALLOW", "DENY"]).describe(
    "Whether its IAM users may see billing. It applies at creation.",
  ),
  closeOnDeletion: z
    .boolean()
    .describe("Closes the account when its object is deleted. Otherwise it is left untouched."),
  createGovcloud: refused("evenkeel does not make GovCloud twins of accounts"),
  tags: tagsField,
});

export type AccountParameters = z.infer<typeof accountFields> & Regional;

type Form = readonly [field: "email" | "name" | "roleName", pattern: RegExp, wanted: string];

const ANY_ACCOUNT: readonly Form[] = [
  ["email", /^(?=.{6,64}$)[^\s@]+@[^\s@]+\.[^\s@]+$/u, "an email address of at most 64 characters"],
  ["name", /^.{1,128}$/su, "1 to 128 characters"],
  ["roleName", /^[\w+=,.@-]{1,64}$/, "1 to 64 letters, digits and any of _+=,.@-"],
];

/** CreateAccount is stricter than the accounts that exist. */
const NEW_ACCOUNT: readonly Form[] = [
  // AWS warns that an account made with any other address can never be signed in to or removed.
  [
    "email",
    /^(?=.{6,64}$)(?!\.)[\w!#$*+./=?^`{}~-]+@(?![.-])[a-z\d.-]+\.[a-z\d.-]*[a-z\d]$/i,
    `an email address of at most 64 ASCII characters, with no leading dot and none of "'()<>[]:;,\\|%&`,
  ],
  ["name", /^[ -~]{1,50}$/, "1 to 50 plain ASCII characters"],
];

function checkForms({ merged, report }: Declaration<AccountParameters>, isNew: boolean): void {
  for (const [field, pattern, wanted] of ANY_ACCOUNT) {
    const value = merged[field];
    if (value === undefined) continue;
    const [, newPattern = pattern, newWanted = wanted] = NEW_ACCOUNT.find(([name]) => isNew && name === field) ?? [];
    if (newPattern.test(value)) continue;
    const hint = pattern.test(value) ? ". If the account exists, give its id in crossplane.io/external-name" : "";
    report.error([field], `expected ${newWanted}, but found "${value}"${hint}`);
  }
}

export function translateAccount(declaration: Declaration<AccountParameters>): Translation<AccountSpec> {
  const { forProvider, merged, mayCreate, report } = declaration;
  requireFields(declaration, mayCreate ? ["email", "name"] : ["email"]);
  const id = chosenIdOf(declaration, "account");
  checkForms(declaration, mayCreate && id === undefined);
  const parents = parentsOf(declaration);
  const tags = readTags(merged.tags, report);
  const { region, email, roleName, iamUserAccessToBilling } = merged;
  const identity = {
    region,
    id,
    email,
    untouched: (declaration.mayDelete && !merged.closeOnDeletion) || undefined,
  };
  return {
    spec: {
      ...identity,
      name: forProvider.name,
      parentId: parents.declared,
      tags: declaredTags(tags, forProvider.tags),
    },
    initial: { ...identity, name: merged.name, parentId: parents.initial, roleName, iamUserAccessToBilling, tags },
    unresolved: [],
    links: { provides: email === undefined ? [] : [accountKey(email)], after: [ORGANIZATION_KEY] },
    keptBecause: merged.closeOnDeletion ? undefined : "closeOnDeletion is not set",
  };
}
