import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Plan } from "../../../model/step.ts";
import { additionsOf, Comparison, type Fields, fieldsFrom } from "../../shared/comparison.ts";
import { tagFields, withOwnerTag } from "../../shared/tags.ts";
import { refusedCreation, stepOf, tagList, type Write, withTagSteps } from "../steps.ts";
import { attachmentKey } from "../tree.ts";
import type { LivePolicy } from "./observe.ts";
import type { OrganizationPolicySpec, PolicySettings } from "./spec.ts";

type Request = PlanRequest<OrganizationPolicySpec, LivePolicy>;

const AWS_MANAGED: Plan<Write> = {
  steps: [],
  problems: [{ cause: "AWS manages this policy", remedy: "Make it observe-only, or attach it by its id." }],
};

function fieldsOf({ name, type, description, content, tags }: PolicySettings): Fields {
  return fieldsFrom([...Object.entries({ name, type, description, content }), ...tagFields(tags)]);
}

function planCreation({ spec, initial, ownerTag }: Request): Plan<Write> {
  const { name, type, description = "", content, tags } = initial;
  // Whitespace counts against the size of a policy (O11), so none is sent.
  const input = { Name: name, Type: type, Description: description, Content: JSON.stringify(content) };
  const request: Write = async (client) => {
    const { Policy: made } = await client.createPolicy({ ...input, Tags: tagList(withOwnerTag(tags, ownerTag)) });
    return { stateUpdate: { externalName: made?.PolicySummary?.Id, fingerprint: made?.PolicySummary?.Id } };
  };
  const step = stepOf("CreatePolicy", request, {
    id: "create",
    effect: "create",
    summary: `create the policy ${name}`,
    changes: additionsOf(fieldsOf(initial)),
    claims: [...fieldsOf(spec).keys()],
  });
  return refusedCreation(initial, ownerTag) ?? { steps: [step] };
}

export function planPolicy(request: Request): Plan<Write> {
  const { spec, initial, live, ownerTag } = request;
  if (!live) return planCreation(request);
  const comparison = new Comparison(fieldsOf(spec), fieldsOf(initial), fieldsOf(live), request);
  const changes = [...comparison.changes(["name", "content"]), ...comparison.changes(["description"], "")];
  if (live.awsManaged) {
    const unplanned = [...changes, ...comparison.changes(["type", ...tagFields(spec.tags).map(([path]) => path)])];
    return unplanned.length > 0 || ownerTag ? { ...AWS_MANAGED, unplanned } : { steps: [] };
  }

  const sent = new Map(changes.map(({ path, to }) => [path, typeof to === "string" ? to : JSON.stringify(to)]));
  const input = { Name: sent.get("name"), Description: sent.get("description"), Content: sent.get("content") };
  const update = stepOf("UpdatePolicy", (client) => client.updatePolicy({ PolicyId: live.id, ...input }), {
    id: "update",
    summary: "change the policy",
    changes,
    claims: comparison.claims(changes),
  });
  const plan = {
    steps: changes.length > 0 ? [update] : [],
    replace: comparison.changes(["type"]),
    changing: [...sent.keys()],
  };
  return withTagSteps(plan, comparison, request, live);
}

/** It is never detached from anything here: each attachment has an owner of its own. */
export function planPolicyDeletion({ live }: RemovalRequest<OrganizationPolicySpec, LivePolicy>): Plan<Write> {
  if (live.awsManaged) return AWS_MANAGED;
  const step = stepOf("DeletePolicy", (client) => client.deletePolicy({ PolicyId: live.id }), {
    id: "delete",
    effect: "delete",
    summary: `delete the policy ${live.name}`,
    changes: [],
    needs: live.targets?.map((target) => ({
      keys: [attachmentKey(live.id, target)],
      gone: true,
      cause: `it is still attached to ${target}`,
      remedy: "Remove that attachment first.",
    })),
  });
  return { steps: [step], allowsSuccessor: true };
}
