import type { Organizations, Tag } from "@aws-sdk/client-organizations";
import type { Accounts } from "../../aws/accounts.ts";
import { SECOND } from "../../model/clock.ts";
import type { Kind, ObserveRequest, StateUpdate } from "../../model/kind.ts";
import type { Plan, Step } from "../../model/step.ts";
import type { Comparison } from "../shared/comparison.ts";
import { managesTags, planTagChanges, type Tagger, type Tags, tagLimitProblem, withOwnerTag } from "../shared/tags.ts";
import { ORGANIZATIONS, organizationsApi, type Reader, type Regional } from "./service.ts";
import { readOrganizationTags } from "./tree.ts";

/** One call. A create resolves to what must be remembered of it. */
export type Write = (
  client: Organizations,
) => Promise<{ readonly stateUpdate?: StateUpdate; readonly $metadata?: unknown }>;

type StepDetails = Omit<Step, "call" | "request" | "effect" | "showsWithin"> & Partial<Pick<Step, "effect">>;

const READ_LAG = 30 * SECOND;

export function stepOf(call: string, request: Write, details: StepDetails): Step<Write> {
  return { effect: "update", showsWithin: READ_LAG, call, request, ...details };
}

/** What the five kinds do alike. */
export function common<Spec extends Regional>(
  accounts: Accounts,
): Pick<Kind<Spec, never, Write>, "locate" | "apiOf" | "send"> {
  return {
    locate: ({ region }, config) => accounts.of(config).locate(ORGANIZATIONS, region ?? accounts.of(config).homeRegion),
    apiOf: ({ call }) => organizationsApi(call),
    send: async ({ call, request }, { spec, providerConfig }) => {
      const aws = accounts.of(providerConfig);
      return (await aws.channel(ORGANIZATIONS, spec.region ?? aws.homeRegion).write(call, request)).stateUpdate ?? {};
    },
  };
}

export function tagList(tags: Tags): Tag[] | undefined {
  const list = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return list.length > 0 ? list : undefined;
}

export function taggerOf(ResourceId: string): Tagger<Write> {
  return {
    set: (tags, details) =>
      stepOf("TagResource", (client) => client.tagResource({ ResourceId, Tags: tagList(tags) }), details),
    remove: (TagKeys, details) =>
      stepOf("UntagResource", (client) => client.untagResource({ ResourceId, TagKeys }), details),
  };
}

export async function readTagsIfNeeded(
  reader: Reader,
  id: string,
  request: ObserveRequest<{ readonly tags: Tags }, unknown>,
): Promise<Tags | undefined> {
  const needed = request.needsOwnerTag || Object.keys(request.spec.tags).length > 0 || managesTags(request);
  return needed ? readOrganizationTags(reader, id) : undefined;
}

/** A plan of these steps, and of those that the tags need. */
export function withTagSteps(
  plan: Plan<Write>,
  comparison: Comparison,
  { spec, ownerTag }: { readonly spec: { readonly tags: Tags }; readonly ownerTag?: string },
  { id, tags: live }: { readonly id: string; readonly tags?: Tags },
): Plan<Write> {
  const tagging = live && planTagChanges(comparison, { declared: spec.tags, live, ownerTag }, taggerOf(id));
  const steps = [...(tagging?.steps ?? []), ...plan.steps];
  return {
    ...plan,
    steps,
    notes: [...(plan.notes ?? []), ...(tagging?.notes ?? [])],
    problems: [...(plan.problems ?? []), ...(tagging?.problems ?? [])],
    unplanned: [...(plan.unplanned ?? []), ...(tagging?.unplanned ?? [])],
    owned: comparison.ownedGiven(steps),
  };
}

/** Why something cannot be made, whatever its kind. */
export function refusedCreation(
  { id, tags = {} }: { readonly id?: string; readonly tags?: Tags },
  ownerTag?: string,
): Plan<Write> | undefined {
  const problem =
    id === undefined
      ? tagLimitProblem(Object.keys(withOwnerTag(tags, ownerTag)).length)
      : {
          cause: `its external name is ${id}, and a new one would have another id`,
          remedy: "Check the id and the credentials, or remove crossplane.io/external-name to have a new one made.",
        };
  return problem && { steps: [], problems: [problem] };
}
