import type { Organization } from "@aws-sdk/client-organizations";
import { partitionKeyOf } from "../../../aws/region.ts";
import { Failure } from "../../../model/failure.ts";
import type { ImportContext, ImportSource } from "../../shared/import/context.ts";
import { type ImportedResource, unlessEmpty } from "../../shared/import/manifests.ts";
import { stateOf } from "../account/search.ts";
import { ORGANIZATION } from "../dialects.ts";
import { ORGANIZATIONS, Reader } from "../service.ts";
import { readRoot } from "../tree.ts";
import { importMembers, readMembers } from "./members.ts";
import { importPolicies } from "./policies.ts";

const NOT_READ =
  "AWS's own policies, delegated administrators, the resource policy and the root's tags are not imported, and stay as they are";

/** Its id is that of the root, which is what an attachment refers to. */
async function importOrganization(
  reader: Reader,
  { Id, FeatureSet }: Organization,
  rootId: string,
  enabledTypes: readonly string[],
): Promise<ImportedResource[]> {
  const principals =
    FeatureSet === "ALL"
      ? await reader.list(
          "ListAWSServiceAccessForOrganization",
          (client, NextToken) => client.listAWSServiceAccessForOrganization({ NextToken }),
          (page) => page.EnabledServicePrincipals?.flatMap(({ ServicePrincipal }) => ServicePrincipal ?? []),
        )
      : [];
  const forProvider = {
    featureSet: FeatureSet === "ALL" ? undefined : FeatureSet,
    awsServiceAccessPrincipals: unlessEmpty(principals.sort()),
    enabledPolicyTypes: unlessEmpty(enabledTypes.toSorted()),
  };
  const body: ImportedResource["body"] = ({ isOurs }) => ({ externalName: isOurs ? undefined : Id, forProvider });
  return [{ kind: ORGANIZATION, id: rootId, label: "organization", body }];
}

/** A region only picks the partition (O14), so it is left out in the commercial one. */
function inPartition(imported: ImportedResource, region: string): ImportedResource {
  if (partitionKeyOf(region) === "aws") return imported;
  const body: ImportedResource["body"] = (manifestContext) => {
    const plain = imported.body(manifestContext);
    return { ...plain, forProvider: { region, ...plain.forProvider } };
  };
  return { ...imported, body };
}

async function read(context: ImportContext): Promise<ImportedResource[]> {
  const reader = new Reader(context.aws, context, context.caller);
  const found = (await reader.find("DescribeOrganization", (client) => client.describeOrganization({})))?.Organization;
  const { Id: rootId, PolicyTypes = [] } = (found && (await readRoot(reader))) ?? {};
  if (!found || !rootId) {
    const remedy = "Use the credentials of an organization's management account.";
    throw new Failure({ class: "permanent", message: "This account has no organization", remedy });
  }
  const enabledTypes = PolicyTypes.flatMap(({ Type, Status }) => (Status !== "PENDING_DISABLE" && Type) || []);
  const whole = context.isFiltered
    ? []
    : await context.attempt(`organization ${found.Id}`, () => importOrganization(reader, found, rootId, enabledTypes));
  const tree = await readMembers(context, reader, rootId);
  const members = [...whole, ...(await importMembers(context, reader, tree, found.MasterAccountId))];
  const closedAccounts = new Set(
    tree.flatMap(({ id, account }) => (account && /CLOS/.test(stateOf(account)) ? id : [])),
  );
  const policies =
    found.FeatureSet === "ALL" ? await importPolicies(context, reader, { enabledTypes, closedAccounts, members }) : [];
  if (whole.length > 0) context.warn(`organization ${found.Id}`, NOT_READ);
  return [...members, ...policies].map((imported) => inPartition(imported, context.region));
}

export const organizationSource: ImportSource = { locate: (aws, region) => aws.locate(ORGANIZATIONS, region), read };
