import type { PolicyType } from "@aws-sdk/client-organizations";
import type { Observation } from "../../../model/kind.ts";
import { describePolicy } from "../policy/observe.ts";
import type { Reader } from "../service.ts";
import type { AttachmentSpec } from "./spec.ts";

/** The policies that a target has, of the type of the attachment's policy. */
export interface TargetPolicies {
  readonly type: PolicyType;
  /** AWS's own come last. */
  readonly ids: readonly string[];
}

/** `types` spares a slow read for each attachment, since the type of a policy never changes. */
export async function observeAttachment(
  reader: Reader,
  { policyId, targetId }: AttachmentSpec,
  types: Map<string, PolicyType>,
): Promise<Observation<TargetPolicies>> {
  const type = types.get(policyId) ?? (await describePolicy(reader, policyId))?.PolicySummary?.Type;
  if (type === undefined) return { state: "absent" };
  types.set(policyId, type);
  const attached = await reader.list(
    "ListPoliciesForTarget",
    (client, NextToken) => client.listPoliciesForTarget({ TargetId: targetId, Filter: type, NextToken }),
    (page) => page.Policies,
  );
  const idsOf = (managed: boolean): string[] =>
    attached.flatMap(({ Id = "", AwsManaged = false }) => (AwsManaged === managed ? [Id] : [])).sort();
  const live = { type, ids: [...idsOf(false), ...idsOf(true)] };
  if (!live.ids.includes(policyId)) return { state: "absent", creationContext: live };
  const id = `${targetId}:${policyId}`;
  const atProvider = { id, policyId, targetId };
  return {
    state: "present",
    live,
    stateUpdate: { externalName: id },
    readiness: "Available",
    ownerTag: null,
    atProvider,
  };
}
