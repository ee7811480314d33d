import type { RegisterScalableTargetRequest } from "@aws-sdk/client-application-auto-scaling";
import type { PlanRequest, RemovalRequest } from "../../../model/kind.ts";
import type { Plan, Problem } from "../../../model/step.ts";
import { additionsOf, Comparison, type Fields, fieldsFrom } from "../../shared/comparison.ts";
import { unresolvedNote, unresolvedProblem } from "../../shared/dialects.ts";
import { policyKey } from "../../shared/link-keys.ts";
import { planOwnerTagRemoval, planTagChanges, type Tagger, tagFields, withOwnerTag } from "../../shared/tags.ts";
import {
  identifyTarget,
  idleNotes,
  privateStateFor,
  recreatedParentOf,
  requestKeyOf,
  type ScalingRequest,
  type ScalingStep,
  sendingNeeds,
  stepOf,
  tableNeeds,
} from "../scaled.ts";
import { regionConflictOf } from "../shared-writes.ts";
import type { LiveTarget } from "./observe.ts";
import type { TargetSpec } from "./spec.ts";

type Request = PlanRequest<TargetSpec, LiveTarget>;

const SUSPENSIONS = ["dynamicScalingInSuspended", "dynamicScalingOutSuspended", "scheduledScalingSuspended"] as const;

function fieldsOf(target: TargetSpec): Fields {
  return fieldsFrom([
    ["minCapacity", target.minCapacity],
    ["maxCapacity", target.maxCapacity],
    ["roleArn", target.roleArn],
    ...SUSPENSIONS.map((name) => [`suspendedState.${name}`, target.suspendedState?.[name]] as const),
    ...tagFields(target.tags),
  ]);
}

/** Whatever the request leaves out stays as it is (S1). */
function registration(spec: TargetSpec, fields: Fields): RegisterScalableTargetRequest {
  const [scaleIn, scaleOut, scheduled] = SUSPENSIONS.map(
    (name) => fields.get(`suspendedState.${name}`) as boolean | undefined,
  );
  const suspends = [scaleIn, scaleOut, scheduled].some((flag) => flag !== undefined);
  return {
    ...requestKeyOf(spec),
    MinCapacity: fields.get("minCapacity") as number | undefined,
    MaxCapacity: fields.get("maxCapacity") as number | undefined,
    RoleARN: fields.get("roleArn") as string | undefined,
    SuspendedState: suspends
      ? {
          DynamicScalingInSuspended: scaleIn,
          DynamicScalingOutSuspended: scaleOut,
          ScheduledScalingSuspended: scheduled,
        }
      : undefined,
  };
}

/** A table cannot be scaled until its switch from on-demand has ended (S2). */
function switchOf(live: LiveTarget | undefined): string | undefined {
  return live?.table?.mayBeSwitching ? "the table to finish updating" : undefined;
}

function planCreation(request: Request): Plan<ScalingRequest> {
  const { spec, initial, creationContext, ownerTag, unresolved } = request;
  if (unresolved.length > 0) return { steps: [], problems: unresolved.map(unresolvedProblem) };
  const tags = withOwnerTag(initial.tags ?? {}, ownerTag);
  const input = { ...registration(spec, fieldsOf(initial)), Tags: Object.keys(tags).length > 0 ? tags : undefined };
  const step = stepOf(
    {
      write: { action: "RegisterScalableTarget", input },
      privateState: privateStateFor(request, creationContext?.table),
    },
    {
      id: "create",
      effect: "create",
      summary: `register ${spec.dimension} of ${spec.resourceId}`,
      changes: additionsOf(fieldsOf(initial)),
      claims: [...fieldsOf(spec).keys()],
      needs: sendingNeeds(request, creationContext?.table),
    },
  );
  return { steps: [step], waitingFor: switchOf(creationContext) };
}

function taggerOf(ResourceARN: string | undefined): Tagger<ScalingRequest> {
  return {
    set: (Tags, details) => stepOf({ write: { action: "TagResource", input: { ResourceARN, Tags } } }, details),
    remove: (TagKeys, details) =>
      stepOf({ write: { action: "UntagResource", input: { ResourceARN, TagKeys } } }, details),
  };
}

export function planTarget(request: Request): Plan<ScalingRequest> {
  const { spec, initial, live, unresolved } = request;
  if (!live?.target) return planCreation(request);
  const { target, table } = live;
  const creating = request.createdAt !== undefined;
  const wanted = creating ? initial : spec;
  const comparison = new Comparison(fieldsOf(wanted), fieldsOf(initial), fieldsOf(target), request, fieldsOf(spec));
  const notes = [...idleNotes(table), ...unresolved.map(unresolvedNote)];
  // Where a service has a linked role, AWS uses that whatever it is sent (S8).
  const linked = target.roleArn?.includes(":role/aws-service-role/");
  if (linked && comparison.change("roleArn")) notes.push("roleArn has no effect: AWS uses its service-linked role");
  const changes = [
    ...comparison.changes(["minCapacity", "maxCapacity", ...(linked ? [] : ["roleArn"])]),
    ...comparison.changes(
      SUSPENSIONS.map((name) => `suspendedState.${name}`),
      false,
    ),
  ];

  const tagging =
    target.tags &&
    planTagChanges(
      comparison,
      { declared: wanted.tags, live: target.tags, ownerTag: request.ownerTag },
      taggerOf(target.arn),
    );
  const steps = [...(tagging?.steps ?? [])];
  notes.push(...(tagging?.notes ?? []));
  if (!target.tags && Object.keys(spec.tags ?? {}).length > 0)
    notes.push("tags cannot be read or set, since the target has no ARN");
  const successor = recreatedParentOf(request, table, target.createdAt);
  const conflict = regionConflictOf(request, table, changes, fieldsOf);
  if (!conflict && (changes.length > 0 || successor)) {
    // The suspension flags are sent together, so those that are not changing keep their live values.
    const suspending = changes.some(({ path }) => path.startsWith("suspendedState"));
    const unchanged = [...fieldsOf(target)].filter(([path]) => suspending && path.startsWith("suspendedState"));
    const input = registration(spec, new Map([...unchanged, ...changes.map(({ path, to }) => [path, to] as const)]));
    const summary = changes.length > 0 ? "change the target" : `register it again, for the new ${successor}`;
    const details = {
      id: "register",
      summary,
      changes,
      claims: comparison.claims(changes),
      needs: sendingNeeds(request, table),
    };
    steps.push(
      stepOf(
        { write: { action: "RegisterScalableTarget", input }, privateState: privateStateFor(request, table) },
        details,
      ),
    );
  }
  const idle = tableNeeds(spec, table).filter(
    ({ keys }) => !keys.some((key) => request.neighbours(key).some(({ assured }) => assured)),
  );
  const problems = [...(tagging?.problems ?? []), ...idle.map(({ cause, remedy }) => ({ cause, remedy }))];
  if (conflict) problems.push(conflict);
  const unplanned = [...(tagging?.unplanned ?? []), ...(conflict ? changes : [])];
  const waitingFor = steps.some(({ id }) => id === "register") ? switchOf(live) : undefined;
  const owned = comparison.ownedGiven(steps);
  return {
    ...tagging,
    steps: steps.map((step) => ({ ...step, completesCreation: creating })),
    problems,
    unplanned,
    waitingFor,
    notes,
    owned,
  };
}

/** Deregistering also deletes the target's policies (S4). */
export function planTargetDeletion({
  spec,
  live,
  neighbours,
  replacement,
}: RemovalRequest<TargetSpec, LiveTarget>): Plan<ScalingRequest> {
  const problems: Problem[] = [];
  const foreign: string[] = [];
  for (const name of live.policies ?? []) {
    const owners = neighbours(policyKey(spec.region, spec.resourceId, spec.dimension, name));
    const staying = owners.find(({ disposition }) => disposition !== "removing" && disposition !== "replacing");
    if (owners.length === 0) foreign.push(name);
    if (staying)
      problems.push({
        cause: `deregistering it would delete ${staying.address}, which is to stay`,
        remedy: "Keep both, or remove both.",
      });
  }
  const step: ScalingStep = stepOf(
    { write: { action: "DeregisterScalableTarget", input: requestKeyOf(spec) } },
    {
      id: "delete",
      effect: "delete",
      summary: `deregister ${spec.dimension} of ${spec.resourceId}`,
      changes: [],
      loses: foreign.length > 0 ? `the policies that others put on it: ${foreign.join(", ")}` : undefined,
      lossKey: foreign.length > 0 ? [foreign.toSorted(), replacement ? identifyTarget(replacement) : null] : undefined,
    },
  );
  return { steps: problems.length > 0 ? [] : [step], problems };
}

export function planTargetRelease({ live: { target } }: RemovalRequest<TargetSpec, LiveTarget>): Plan<ScalingRequest> {
  return planOwnerTagRemoval(target?.tags, taggerOf(target?.arn));
}
