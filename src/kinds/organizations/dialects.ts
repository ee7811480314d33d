import * as z from "zod";
import type { Declaration, Dialect, Family, References, Report } from "../../manifests/dialect.ts";
import { referenceFields, text } from "../../manifests/field-schemas.ts";
import { region } from "../shared/region.ts";

export const ORGANIZATION = "organizations.Organization";
export const UNIT = "organizations.OrganizationalUnit";
export const ACCOUNT = "organizations.Account";
export const POLICY = "organizations.Policy";
export const ATTACHMENT = "organizations.PolicyAttachment";

const ID_FORMS = {
  organization: [/^o-[a-z0-9]{10,32}$/, "an organization id, such as o-a1b2c3d4e5"],
  unit: [/^ou-[a-z0-9]{4,32}-[a-z0-9]{8,32}$/, "a unit id, such as ou-ab12-c3d4e5f6"],
  account: [/^\d{12}$/, "an account id of 12 digits"],
  policy: [/^p-\w{8,128}$/, "a policy id, such as p-a1b2c3d4"],
  root: [/^r-[a-z0-9]{4,32}$/, "a root id, such as r-ab12"],
} as const;

type IdForm = keyof typeof ID_FORMS;

export function checkId(id: string | undefined, forms: readonly IdForm[], report: (message: string) => void): void {
  if (id === undefined || forms.some((form) => ID_FORMS[form][0].test(id))) return;
  report(`expected ${forms.map((form) => ID_FORMS[form][1]).join(", or ")}, but found "${id}"`);
}

/** AWS counts code points. */
export function checkName(name: string | undefined, report: Report): void {
  if (name !== undefined && [...name].length > 128) report.error(["name"], "may have at most 128 characters");
}

/** The id in the external name, where there is one. */
export function chosenIdOf({ externalName, reportName }: Declaration<unknown>, form: IdForm): string | undefined {
  checkId(externalName, [form], reportName);
  return externalName;
}

export const parentFields = {
  parentId: text.describe("The id of the unit or root that it is in."),
  ...referenceFields("parentId"),
};
export const PARENT_REFERENCE: References = { parentId: [{ kind: UNIT, output: "id" }] };

type Parented = Partial<z.infer<z.ZodObject<typeof parentFields>>>;

/** The parent that is enforced, and the one that creation uses. */
export function parentsOf({ forProvider, merged, idOf, report }: Declaration<Parented>): {
  readonly declared?: string;
  readonly initial?: string;
} {
  const initial = idOf("parentId");
  checkId(merged.parentId, ["root", "unit"], (message) => report.error(["parentId"], message));
  const enforced = forProvider.parentId ?? forProvider.parentIdRef ?? forProvider.parentIdSelector;
  return { declared: enforced === undefined ? undefined : initial, initial };
}

/** Requires these fields, unless the external name identifies the resource and the policies forbid creating it. */
export function requireFields<Parameters>(
  { merged, mayCreate, externalName, report }: Declaration<Parameters>,
  names: readonly (keyof Parameters & string)[],
): void {
  if (!mayCreate && externalName !== undefined) return;
  for (const name of names) if (merged[name] === undefined) report.error([name], "is required");
}

interface OrganizationsKind<Spec, Parameters> extends Pick<Dialect<Spec, Parameters>, "target" | "translate"> {
  /** False for a kind that Crossplane lacks, which is then served in evenkeel's own group alone. */
  readonly crossplane?: boolean;
  /** The fields of evenkeel's own group. */
  readonly fields: z.ZodObject & z.ZodType<Omit<Parameters, "region">>;
  /** Those of them that Crossplane lacks. */
  readonly additions?: readonly (keyof Parameters & string)[];
}

/** The provider required `region` up to v1.23 and dropped it in v2, under one apiVersion, so both forms are read. */
export function organizationsDialects<Spec, Parameters>({
  target,
  fields,
  crossplane = true,
  additions = [],
  translate,
}: OrganizationsKind<Spec, Parameters>): Dialect<Spec>[] {
  const [, kind = ""] = target.split(".");
  const ours = "organizations.evenkeel.dev/v1beta1";
  const onlyOurs = z
    .never(`is not a field of Crossplane's ${kind}. It needs apiVersion ${ours}.`)
    .optional()
    .describe(`Only in ${ours}.`);
  const theirs = fields.extend(Object.fromEntries(additions.map((name) => [name, onlyOurs])));
  const dialect = (apiVersion: string, family: Family, initialParameters: z.ZodObject): Dialect<Spec, Parameters> => {
    const parameters = initialParameters.extend({ region: region.optional() }) as z.ZodType as z.ZodType<Parameters>;
    return { target, apiVersion, kind, family, parameters, initialParameters, translate };
  };
  const own = dialect(ours, "evenkeel", fields);
  if (!crossplane) return [own];
  return [
    own,
    dialect("organizations.aws.upbound.io/v1beta1", "upjet", theirs),
    dialect("organizations.aws.m.upbound.io/v1beta1", "upjet-namespaced", theirs),
  ];
}
