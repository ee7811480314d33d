import type { Policy } from "@aws-sdk/client-organizations";
import type { Json } from "../../../model/json.ts";
import type { Observation, ObserveRequest } from "../../../model/kind.ts";
import { isKnown } from "../../../model/values.ts";
import { ownershipFromTags } from "../../shared/tags.ts";
import type { Reader } from "../service.ts";
import { readTagsIfNeeded } from "../steps.ts";
import type { OrganizationPolicySpec, PolicySettings } from "./spec.ts";

export interface LivePolicy extends PolicySettings {
  readonly id: string;
  readonly awsManaged: boolean;
  /** The ids of what it is attached to. They are read only before a removal. */
  readonly targets?: readonly string[];
}

export async function describePolicy(reader: Reader, PolicyId: string): Promise<Policy | undefined> {
  return (await reader.find("DescribePolicy", (client) => client.describePolicy({ PolicyId })))?.Policy;
}

async function findByName(
  reader: Reader,
  { name, type }: OrganizationPolicySpec["sought"],
): Promise<Policy | undefined> {
  const policies = await reader.list(
    "ListPolicies",
    (client, NextToken) => client.listPolicies({ Filter: type, NextToken }),
    (page) => page.Policies,
  );
  const id = policies.find(({ Name, Type }) => Name === name && Type === type)?.Id;
  return id === undefined ? undefined : describePolicy(reader, id);
}

function parsed(content = ""): Json {
  try {
    return JSON.parse(content);
  } catch {
    return content;
  }
}

export async function observePolicy(
  reader: Reader,
  request: ObserveRequest<OrganizationPolicySpec, LivePolicy>,
): Promise<Observation<LivePolicy>> {
  const { spec, removing, externalName: knownId = spec.id } = request;
  let found = knownId === undefined ? undefined : await describePolicy(reader, knownId);
  if (!found && spec.id === undefined && isKnown(spec.sought) && !(removing && knownId))
    found = await findByName(reader, spec.sought);
  if (!found?.PolicySummary) return { state: "absent" };

  const { Id: id = "", Arn: arn, Name: name, Type: type, Description: description = "" } = found.PolicySummary;
  const awsManaged = found.PolicySummary.AwsManaged ?? false;
  const tags = awsManaged ? undefined : await readTagsIfNeeded(reader, id, request);
  const targets = removing
    ? await reader.list(
        "ListTargetsForPolicy",
        (client, NextToken) => client.listTargetsForPolicy({ PolicyId: id, NextToken }),
        (page) => page.Targets?.map(({ TargetId = "" }) => TargetId),
      )
    : undefined;
  return {
    state: "present",
    live: { id, name, type, description, content: parsed(found.Content), tags, awsManaged, targets },
    stateUpdate: { externalName: id, fingerprint: id },
    readiness: "Available",
    ...ownershipFromTags(tags),
    atProvider: { id, arn, name, type, description, content: found.Content, tagsAll: tags },
  };
}
