import type { Organization } from "@aws-sdk/client-organizations";
import { partitionKeyOf } from "../../../aws/region.ts";
import { Failure } from "../../../model/failure.ts";
import { type Sketch, unlessEmpty } from "../../shared/import/manifests.ts";
import type { Source, Survey } from "../../shared/import/survey.ts";
import { stateOf } from "../account/search.ts";
import { ORGANIZATION } from "../dialects.ts";
import { ORGANIZATIONS, Reader } from "../service.ts";
import { readRoot } from "../tree.ts";
import { readMembers, sketchMembers } from "./members.ts";
import { sketchPolicies } from "./policies.ts";

const NOT_READ =
  "AWS's own policies, delegated administrators, the resource policy and the root's tags are not imported, and stay as they are";

/** Its sketch goes by the id of the root, which is what an attachment refers to. */
async function sketchOrganization(
  reader: Reader,
  { Id, FeatureSet }: Organization,
  rootId: string,
  enabledTypes: readonly string[],
): Promise<Sketch[]> {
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
  const body: Sketch["body"] = ({ isOurs }) => ({ externalName: isOurs ? undefined : Id, forProvider });
  return [{ kind: ORGANIZATION, id: rootId, label: "organization", body }];
}

/** A region only picks the partition (O14), so the usual one goes without saying. */
function inPartition(sketch: Sketch, region: string): Sketch {
  if (partitionKeyOf(region) === "aws") return sketch;
  const body: Sketch["body"] = (setting) => {
    const plain = sketch.body(setting);
    return { ...plain, forProvider: { region, ...plain.forProvider } };
  };
  return { ...sketch, body };
}

async function read(survey: Survey): Promise<Sketch[]> {
  const reader = new Reader(survey.aws, survey, survey.caller);
  const found = (await reader.find("DescribeOrganization", (client) => client.describeOrganization({})))?.Organization;
  const { Id: rootId, PolicyTypes = [] } = (found && (await readRoot(reader))) ?? {};
  if (!found || !rootId) {
    const remedy = "Use the credentials of an organization's management account.";
    throw new Failure({ class: "permanent", message: "This account has no organization", remedy });
  }
  const enabledTypes = PolicyTypes.flatMap(({ Type, Status }) => (Status !== "PENDING_DISABLE" && Type) || []);
  const whole = survey.isFiltered
    ? []
    : await survey.attempt(`organization ${found.Id}`, () => sketchOrganization(reader, found, rootId, enabledTypes));
  const tree = await readMembers(survey, reader, rootId);
  const members = [...whole, ...(await sketchMembers(survey, reader, tree, found.MasterAccountId))];
  const closedAccounts = new Set(
    tree.flatMap(({ id, account }) => (account && /CLOS/.test(stateOf(account)) ? id : [])),
  );
  const policies =
    found.FeatureSet === "ALL" ? await sketchPolicies(survey, reader, { enabledTypes, closedAccounts, members }) : [];
  if (whole.length > 0) survey.warn(`organization ${found.Id}`, NOT_READ);
  return [...members, ...policies].map((sketch) => inPartition(sketch, survey.region));
}

export const organizationSource: Source = { locate: (aws, region) => aws.locate(ORGANIZATIONS, region), read };
