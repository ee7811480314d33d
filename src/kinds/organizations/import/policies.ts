import { type PolicySummary, type PolicyTargetSummary, PolicyType } from "@aws-sdk/client-organizations";
import { unlessMissing } from "../../../aws/aws.ts";
import type { JsonObject } from "../../../model/json.ts";
import { type ImportContext, sortedBy } from "../../shared/import/context.ts";
import type { ImportedResource, ManifestContext } from "../../shared/import/manifests.ts";
import { ACCOUNT, ATTACHMENT, ORGANIZATION, POLICY, UNIT } from "../dialects.ts";
import { describePolicy } from "../policy/observe.ts";
import type { Reader } from "../service.ts";
import { readOrganizationTags } from "../tree.ts";

/** What the policies need to know of the rest of the import. */
export interface OrganizationContext {
  readonly enabledTypes: readonly string[];
  readonly closedAccounts: ReadonlySet<string>;
  readonly members: readonly ImportedResource[];
}

const TARGET_KINDS = { ROOT: ORGANIZATION, ORGANIZATIONAL_UNIT: UNIT, ACCOUNT };
/** AWS's limit for a service control policy. Whitespace counts, for a client that sends it. */
const LONGEST_CONTENT = 5120;

async function listPolicies(reader: Reader, Filter: PolicyType): Promise<PolicySummary[]> {
  const listing = reader.list(
    "ListPolicies",
    (client, NextToken) => client.listPolicies({ Filter, NextToken }),
    (page) => page.Policies,
  );
  // Not every partition has every type.
  return (await unlessMissing(listing, "InvalidInputException", "UnsupportedAPIEndpointException")) ?? [];
}

function listTargets(reader: Reader, PolicyId: string | undefined): Promise<PolicyTargetSummary[]> {
  return reader.list(
    "ListTargetsForPolicy",
    (client, NextToken) => client.listTargetsForPolicy({ PolicyId, NextToken }),
    (page) => page.Targets,
  );
}

function laidOut(content: string): string {
  const indented = `${JSON.stringify(JSON.parse(content), null, 2)}\n`;
  return indented.length > LONGEST_CONTENT ? content : indented;
}

function importAttachment({ Id: policyId = "", Name }: PolicySummary, target: PolicyTargetSummary): ImportedResource {
  const { TargetId: targetId = "", Type = "ACCOUNT" } = target;
  const kind = TARGET_KINDS[Type];
  const id = `${targetId}:${policyId}`;
  const referencesIn = ({ nameOf }: ManifestContext): JsonObject => {
    const name = nameOf(kind, targetId);
    const named = name === undefined ? { targetId } : { targetIdRef: { kind: kind.split(".")[1], name } };
    return { policyIdRef: { name: nameOf(POLICY, policyId) }, ...named };
  };
  return {
    kind: ATTACHMENT,
    id,
    label: `${Name}-${target.Name}`,
    body: (manifestContext) =>
      manifestContext.isOurs
        ? { forProvider: referencesIn(manifestContext) }
        : { externalName: id, forProvider: { policyId, targetId } },
  };
}

async function importPolicy(
  context: ImportContext,
  reader: Reader,
  { closedAccounts }: OrganizationContext,
  policy: PolicySummary,
  subject: string,
): Promise<ImportedResource[]> {
  const { Id: id = "", Name: name = "", Description, Type } = policy;
  const live = await readOrganizationTags(reader, id);
  if (!context.wantsTags(live)) return [];
  const content = (await describePolicy(reader, id))?.Content;
  if (content === undefined) {
    context.warn(subject, "left out, since it has just been deleted");
    return [];
  }
  const forProvider = {
    name,
    description: Description || undefined,
    type: Type === "SERVICE_CONTROL_POLICY" ? undefined : Type,
    content: laidOut(content),
    tags: context.ownTags(subject, live),
  };
  const targets = sortedBy(await listTargets(reader, id), ({ Name, TargetId }) => `${Name} ${TargetId}`);
  const closed = targets.filter(({ TargetId = "" }) => closedAccounts.has(TargetId));
  for (const { TargetId } of closed)
    context.warn(subject, `its attachment to the closed account ${TargetId} is left out`);
  return [
    { kind: POLICY, id, label: name, body: ({ isOurs }) => ({ externalName: isOurs ? undefined : id, forProvider }) },
    ...targets.filter((target) => !closed.includes(target)).map((target) => importAttachment(policy, target)),
  ];
}

/** AWS attaches its own policies to everything, so it warns only of the targets that lack one. */
async function warnOfDetached(
  context: ImportContext,
  reader: Reader,
  { members }: OrganizationContext,
  { Id }: PolicySummary,
  subject: string,
): Promise<ImportedResource[]> {
  const attached = new Set((await listTargets(reader, Id)).map(({ TargetId }) => TargetId));
  const lacking = members.filter(({ id }) => !attached.has(id)).map(({ label, id }) => `${label} (${id})`);
  if (lacking.length > 0) context.warn(subject, `no manifest can say that it is detached from ${lacking.join(", ")}`);
  return [];
}

/** Each policy, followed by its attachments. */
export async function importPolicies(
  context: ImportContext,
  reader: Reader,
  organization: OrganizationContext,
): Promise<ImportedResource[]> {
  // A type that has been disabled keeps its policies.
  const policies = await context.each(
    Object.values(PolicyType),
    (type) => `policies of type ${type}`,
    (type) => listPolicies(reader, type),
  );
  const relevant = policies.filter(({ AwsManaged, Type = "", Name = "", Id = "" }) =>
    AwsManaged ? organization.enabledTypes.includes(Type) : context.wantsName(Name, Id),
  );
  return context.each(
    sortedBy(relevant, ({ Name, Type }) => `${Name}\n${Type}`),
    ({ Name, Id }) => `policy ${Name} (${Id})`,
    (policy, subject) =>
      (policy.AwsManaged ? warnOfDetached : importPolicy)(context, reader, organization, policy, subject),
  );
}
