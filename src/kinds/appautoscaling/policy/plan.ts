import { type JsonObject, sameJson } from "../../../model/json.ts";
import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Need } from "../../../model/links.ts";
import type { Plan } from "../../../model/step.ts";
import { worded } from "../../../model/wording.ts";
import { additionsOf, Comparison, type Fields, fieldsFrom } from "../../shared/comparison.ts";
import { policyKey, targetKey } from "../../shared/link-keys.ts";
import { NO_INDEX } from "../rebuilt-index.ts";
import {
  idleNotes,
  privateStateFor,
  recreatedParentOf,
  requestKeyOf,
  type ScalingRequest,
  sendingNeeds,
  stepOf,
} from "../scaled.ts";
import { regionConflictOf } from "../shared-writes.ts";
import { DEFAULTS, toApi } from "./configuration.ts";
import type { LivePolicy } from "./observe.ts";
import { CONFIGURATIONS, type PolicyType } from "./parameters.ts";
import type { PolicySpec } from "./spec.ts";

type Request = PlanRequest<PolicySpec, LivePolicy>;

const METRICS = ["predefinedMetricSpecification", "customizedMetricSpecification"];

/** Each member of the configuration is one field, owned as a whole. */
function fieldsOf({ type, configuration }: Pick<PolicySpec, "type" | "configuration">): Fields {
  if (type === undefined) return new Map();
  return fieldsFrom([
    ["policyType", type],
    ...Object.entries(configuration).map(([member, value]) => [`${CONFIGURATIONS[type]}.${member}`, value] as const),
  ]);
}

function put(
  request: Request,
  type: PolicyType,
  configuration: JsonObject,
  live: LivePolicy | undefined,
): ScalingRequest {
  const { spec } = request;
  const input = {
    ...requestKeyOf(spec),
    PolicyName: spec.name,
    PolicyType: type,
    ...(toApi({ [CONFIGURATIONS[type]]: configuration }) as object),
  };
  return { write: { action: "PutScalingPolicy", input }, privateState: privateStateFor(request, live?.table) };
}

/** A target takes only one policy for each metric, so the old one is deleted before a renamed one is created (S6). */
function needsOf(request: Request, configuration: JsonObject, live: LivePolicy | undefined): Need[] {
  const { region, resourceId, dimension } = request.spec;
  const conflicting = (live?.siblings ?? []).filter((other) =>
    METRICS.some((metric) => configuration[metric] && sameJson(configuration[metric], other.configuration[metric])),
  );
  const noTarget: Need = {
    keys: [targetKey(region, resourceId, dimension)],
    cause: `${resourceId} has no scalable target for ${dimension} in ${region}`,
    remedy: "Declare a Target for it.",
  };
  return [
    ...(live?.hasTarget === false ? [noTarget] : []),
    ...sendingNeeds(request, live?.table),
    ...conflicting.map(({ name }) => ({
      keys: [policyKey(region, resourceId, dimension, name)],
      gone: true,
      cause: `the policy ${name} already tracks that metric`,
      remedy: `Remove that one${worded({ cli: ", with --prune if it is ours", cluster: "" })}, or adopt it by giving its name as the external name.`,
    })),
  ];
}

export function planPolicy(request: Request): Plan<ScalingRequest> {
  const { initial, live, creationContext } = request;
  const creating = request.createdAt !== undefined;
  const spec = creating && live?.policy ? initial : request.spec;
  if (!live?.policy) {
    const step = stepOf(put(request, initial.type ?? "StepScaling", initial.configuration, creationContext), {
      id: "create",
      effect: "create",
      summary: `put policy ${spec.name} on ${spec.dimension} of ${spec.resourceId}`,
      changes: additionsOf(fieldsOf(initial)),
      claims: [...fieldsOf(spec).keys()],
      needs: needsOf(request, initial.configuration, creationContext),
    });
    return { steps: [step] };
  }

  const { policy, table } = live;
  const type = spec.type ?? policy.type;
  const found = fieldsOf({ type: policy.type, configuration: { ...DEFAULTS, ...policy.configuration } });
  const comparison = new Comparison(fieldsOf(spec), fieldsOf(initial), found, request, fieldsOf(request.spec));
  const pathOf = (member: string): string => `${CONFIGURATIONS[type]}.${member}`;
  const members = [...new Set([...Object.keys(spec.configuration), ...Object.keys(policy.configuration)])];
  const changes = [
    ...comparison.changes(["policyType"]),
    ...members.flatMap((member) => comparison.change(pathOf(member), DEFAULTS[member] ?? null) ?? []),
  ];
  const successor = recreatedParentOf(request, table, policy.createdAt);
  if (changes.length === 0 && !successor)
    return { steps: [], notes: idleNotes(table), owned: comparison.ownedGiven([]) };

  const conflict = regionConflictOf(request, table, changes, fieldsOf);
  if (conflict) return { steps: [], problems: [conflict], unplanned: changes };

  // A put replaces the whole configuration, so what others have set goes at its live value.
  const newMetric = METRICS.some((metric) => spec.configuration[metric] !== undefined);
  const theirs = Object.entries(policy.configuration).filter(
    ([member]) => !comparison.removed(pathOf(member)) && !(newMetric && METRICS.includes(member)),
  );
  const configuration =
    type === policy.type ? { ...Object.fromEntries(theirs), ...spec.configuration } : initial.configuration;
  // AWS takes a policy for an index that is not there.
  const isForMissingIndex = changes.length === 0 && table?.index === NO_INDEX;
  const step = stepOf(put(request, type, configuration, live), {
    id: "put",
    summary: changes.length > 0 ? "change the policy" : `put it again, for the new ${successor}`,
    changes,
    claims: comparison.claims(changes),
    needs: needsOf(request, configuration, live).map((need) => ({ ...need, strict: isForMissingIndex })),
    completesCreation: creating,
  });
  return { steps: [step], owned: comparison.ownedGiven([step]) };
}

export function planPolicyDeletion({ spec }: RemovalRequest<PolicySpec, LivePolicy>): Plan<ScalingRequest> {
  const input = { ...requestKeyOf(spec), PolicyName: spec.name };
  return {
    steps: [
      stepOf(
        { write: { action: "DeleteScalingPolicy", input } },
        { id: "delete", effect: "delete", summary: `delete policy ${spec.name}`, changes: [] },
      ),
    ],
  };
}
