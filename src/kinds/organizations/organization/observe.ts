import { askIfAllowed } from "../../../aws/aws.ts";
import { isExclusive } from "../../../model/exclusive.ts";
import type { Observation, ObserveRequest } from "../../../model/kind.ts";
import type { Reader } from "../service.ts";
import { readRoot } from "../tree.ts";
import type { OrganizationSettings, OrganizationSpec } from "./spec.ts";

export interface LiveOrganization extends OrganizationSettings {
  readonly id: string;
  readonly rootId: string;
  /** A policy type that is being switched on or off. */
  readonly switching?: string;
  readonly principalsRefusal?: string;
}

function readPrincipals(reader: Reader): Promise<string[]> {
  return reader.list(
    "ListAWSServiceAccessForOrganization",
    (client, NextToken) => client.listAWSServiceAccessForOrganization({ NextToken }),
    (page) => page.EnabledServicePrincipals?.map(({ ServicePrincipal = "" }) => ServicePrincipal),
  );
}

export async function observeOrganization(
  reader: Reader,
  { spec, owned, exclusive, removing }: ObserveRequest<OrganizationSpec, LiveOrganization>,
): Promise<Observation<LiveOrganization>> {
  const found = (await reader.find("DescribeOrganization", (client) => client.describeOrganization({})))?.Organization;
  const root = found && (spec.id ?? found.Id) === found.Id ? await readRoot(reader) : undefined;
  if (!found || !root) return { state: "absent" };

  const { Id: id = "", FeatureSet: featureSet } = found;
  const concerned =
    spec.awsServiceAccessPrincipals.length > 0 ||
    isExclusive(exclusive, "awsServiceAccessPrincipals") ||
    owned.some((path) => path.startsWith("awsServiceAccessPrincipals"));
  // Where the manifest names none, they are read only in order to name those that others added.
  const reading = featureSet === "ALL" && !removing ? readPrincipals(reader) : undefined;
  const asked = reading && (concerned ? { answer: await reading } : await askIfAllowed(reading));
  const principals = asked && "answer" in asked ? asked.answer : undefined;
  const policyTypes = (root.PolicyTypes ?? []).map(({ Type = "", Status }) => ({ type: Type, status: Status }));
  const enabledPolicyTypes = policyTypes.filter(({ status }) => status !== "PENDING_DISABLE").map(({ type }) => type);
  const switching = policyTypes.find(({ status }) => status !== "ENABLED")?.type;
  return {
    state: "present",
    live: {
      id,
      rootId: root.Id ?? "",
      featureSet,
      awsServiceAccessPrincipals: principals ?? [],
      enabledPolicyTypes,
      switching,
      principalsRefusal: asked && "refusal" in asked ? asked.refusal.cause : undefined,
    },
    stateUpdate: { externalName: id, fingerprint: id },
    readiness: "Available",
    ownerTag: null,
    atProvider: {
      id,
      arn: found.Arn,
      featureSet,
      masterAccountArn: found.MasterAccountArn,
      masterAccountEmail: found.MasterAccountEmail,
      masterAccountId: found.MasterAccountId,
      awsServiceAccessPrincipals: principals?.toSorted(),
      enabledPolicyTypes,
      roots: [{ id: root.Id, arn: root.Arn, name: root.Name, policyTypes }],
    },
  };
}
