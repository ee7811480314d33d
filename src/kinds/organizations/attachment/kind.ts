import type { PolicyType } from "@aws-sdk/client-organizations";
import type { Accounts } from "../../../aws/accounts.ts";
import type { Kind, Observation, PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Plan } from "../../../model/step.ts";
import { additionsOf, fieldsFrom } from "../../shared/comparison.ts";
import { ATTACHMENT } from "../dialects.ts";
import { PERMISSIONS } from "../permissions.ts";
import { describePolicy } from "../policy/observe.ts";
import { Reader } from "../service.ts";
import { common, stepOf, type Write } from "../steps.ts";
import { anyAttachmentKey, ORGANIZATION_KEY } from "../tree.ts";
import type { AttachmentSpec } from "./spec.ts";

type Attached = true;

/** `types` spares a slow read for each attachment, since the type of a policy never changes. */
async function observe(
  reader: Reader,
  spec: AttachmentSpec,
  types: Map<string, PolicyType>,
): Promise<Observation<Attached>> {
  const { policyId, targetId } = spec;
  const Filter = types.get(policyId) ?? (await describePolicy(reader, policyId))?.PolicySummary?.Type;
  if (Filter === undefined) return { state: "absent" };
  types.set(policyId, Filter);
  const attached = await reader.list(
    "ListPoliciesForTarget",
    (client, NextToken) => client.listPoliciesForTarget({ TargetId: targetId, Filter, NextToken }),
    (page) => page.Policies,
  );
  if (!attached.some(({ Id }) => Id === policyId)) return { state: "absent" };
  const id = `${targetId}:${policyId}`;
  const atProvider = { id, policyId, targetId };
  return {
    state: "present",
    live: true,
    receipt: { externalName: id },
    readiness: "Available",
    mark: null,
    atProvider,
  };
}

function plan({ spec: { policyId, targetId }, live, neighbours }: PlanRequest<AttachmentSpec, Attached>): Plan<Write> {
  if (live) return { steps: [] };
  const enablesTypes = neighbours(ORGANIZATION_KEY).some(({ fate }) => fate === "managed");
  const need = { keys: [ORGANIZATION_KEY], cause: "it may enable the policy's type", remedy: "" };
  const step = stepOf("AttachPolicy", (client) => client.attachPolicy({ PolicyId: policyId, TargetId: targetId }), {
    id: "create",
    effect: "create",
    summary: `attach ${policyId} to ${targetId}`,
    changes: additionsOf(fieldsFrom(Object.entries({ policyId, targetId }))),
    needs: enablesTypes ? [need] : [],
  });
  return { steps: [step] };
}

/** A target must never be left unguarded (O11), so whatever is to be attached to it comes first. */
function planDeletion({
  spec: { policyId, targetId },
  neighbours,
}: RemovalRequest<AttachmentSpec, Attached>): Plan<Write> {
  const keys = [anyAttachmentKey(targetId)];
  const others = keys.flatMap(neighbours).some(({ fate }) => fate === "managed");
  const step = stepOf("DetachPolicy", (client) => client.detachPolicy({ PolicyId: policyId, TargetId: targetId }), {
    id: "delete",
    effect: "delete",
    summary: `detach ${policyId} from ${targetId}`,
    changes: [],
    needs: others ? [{ keys, cause: "the target's other policies are attached first", remedy: "" }] : [],
  });
  return { steps: [step], allowsSuccessor: true };
}

export function attachmentKind(accounts: Accounts): Kind<AttachmentSpec, Attached, Write> {
  const types = new Map<string, PolicyType>();
  return {
    ...common(accounts),
    name: ATTACHMENT,
    isTaggable: () => false,
    permissionsOf: () => PERMISSIONS.attachment,
    identify: ({ policyId, targetId }) => `the attachment of ${policyId} to ${targetId}`,
    observe: ({ spec, caller, providerConfig }) =>
      observe(new Reader(accounts.of(providerConfig), spec, caller), spec, types),
    plan,
    planDeletion,
  };
}
