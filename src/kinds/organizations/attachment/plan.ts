import type { PolicyType } from "@aws-sdk/client-organizations";
import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Need, Neighbours } from "../../../model/links.ts";
import type { Plan } from "../../../model/step.ts";
import { additionsOf, fieldsFrom } from "../../shared/comparison.ts";
import { stepOf, type Write } from "../steps.ts";
import { anyAttachmentKey, attachmentKey, ORGANIZATION_KEY } from "../tree.ts";
import type { TargetPolicies } from "./observe.ts";
import type { AttachmentSpec } from "./spec.ts";

/** How many policies of a type one target may have. This only orders the writes: AWS alone refuses an attach. */
const MOST_ATTACHED: Readonly<Partial<Record<PolicyType, number>>> = {
  SERVICE_CONTROL_POLICY: 10,
  DECLARATIVE_POLICY_EC2: 10,
  BACKUP_POLICY: 10,
  TAG_POLICY: 10,
  SECURITYHUB_POLICY: 10,
};
/** The limit for resource control, chat applications and AI opt-out policies. No type is known to have less. */
const LOWEST_LIMIT = 5;

const roomIn = ({ type, ids }: TargetPolicies): number => (MOST_ATTACHED[type] ?? LOWEST_LIMIT) - ids.length;

/** How many declared attachments the target may still lack. Those of other types count too. */
function countComing(targetId: string, { ids }: TargetPolicies, neighbours: Neighbours): number {
  return neighbours(anyAttachmentKey(targetId)).filter(
    ({ disposition, spec }) => disposition === "managed" && !ids.includes((spec as AttachmentSpec).policyId),
  ).length;
}

/** A full target gives up one policy at a time, so it always keeps the others (O11). */
function needForRoom(targetId: string, target: TargetPolicies, neighbours: Neighbours): Need | undefined {
  if (roomIn(target) > 0) return undefined;
  const leaving = target.ids
    .map((id) => attachmentKey(id, targetId))
    .find((key) => neighbours(key).some(({ disposition }) => disposition === "removing"));
  if (leaving === undefined) return undefined;
  const cause = `${targetId} has all the policies of that type that it may have`;
  return { keys: [leaving], gone: true, cause, remedy: "Detach another first." };
}

export function planAttachment(request: PlanRequest<AttachmentSpec, TargetPolicies>): Plan<Write> {
  const { spec, live, creationContext: target, neighbours } = request;
  if (live) return { steps: [] };
  const { policyId, targetId } = spec;
  const enablesTypes = neighbours(ORGANIZATION_KEY).some(({ disposition }) => disposition === "managed");
  const needs: Need[] = enablesTypes
    ? [{ keys: [ORGANIZATION_KEY], cause: "it may enable the policy's type", remedy: "" }]
    : [];
  const room = target && needForRoom(targetId, target, neighbours);
  const competes = target && countComing(targetId, target, neighbours) > roomIn(target);
  const step = stepOf("AttachPolicy", (client) => client.attachPolicy({ PolicyId: policyId, TargetId: targetId }), {
    // Another id drops the backoff of an attach that was refused for lack of room, which must follow the detach at once.
    id: room ? "create-after-detach" : "create",
    effect: "create",
    summary: `attach ${policyId} to ${targetId}`,
    changes: additionsOf(fieldsFrom(Object.entries({ policyId, targetId }))),
    needs: room ? [...needs, room] : needs,
    exclusive: competes ? anyAttachmentKey(targetId) : undefined,
  });
  return { steps: [step] };
}

/** Whatever is to be attached to the target comes first (O11), unless that waits for this policy to be detached. */
export function planDetachment(request: RemovalRequest<AttachmentSpec, TargetPolicies>): Plan<Write> {
  const { spec, live, neighbours } = request;
  const { policyId, targetId } = spec;
  const keys = [anyAttachmentKey(targetId)];
  const isLast = live.type === "SERVICE_CONTROL_POLICY" && live.ids.length === 1;
  const others = keys.flatMap(neighbours).some(({ disposition }) => disposition === "managed");
  const cause = isLast
    ? `it is the last service control policy of ${targetId}`
    : "the target's other policies are attached first";
  const step = stepOf("DetachPolicy", (client) => client.detachPolicy({ PolicyId: policyId, TargetId: targetId }), {
    id: "delete",
    effect: "delete",
    summary: `detach ${policyId} from ${targetId}`,
    changes: [],
    needs:
      isLast || others ? [{ keys, cause, remedy: "Attach another service control policy to the target first." }] : [],
  });
  // In a replacement, its successor or another attachment may need the room that it frees.
  const isInTheWay =
    roomIn(live) <= 0 && (request.replacement?.targetId === targetId || countComing(targetId, live, neighbours) > 0);
  return { steps: [step], allowsSuccessor: !isInTheWay };
}
