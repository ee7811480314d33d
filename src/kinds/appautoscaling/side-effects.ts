// DynamoDB registers scaling by itself: for a global table's new index, and as copies in other regions (S10, D30).
// What it has made because of a write of ours is ours.
import { type Aws, askIfAllowed } from "../../aws/aws.ts";
import { digestOf } from "../../model/json.ts";
import { type ObserveRequest, OWNER_TAG } from "../../model/kind.ts";
import type { Neighbour, Neighbours } from "../../model/links.ts";
import type { SideEffect } from "../../model/side-effect.ts";
import type { Step } from "../../model/step.ts";
import type { TableReplicaSpec } from "../dynamodb/replica/spec.ts";
import { policyKey, scalingDimension, scalingResourceId, tableKey, targetKey } from "../shared/link-keys.ts";
import { observeScaledTable, requestKeyOf, type Scaled, tableOf } from "./scaled.ts";
import { AUTO_SCALING, describePolicies, describeTargets, listTags } from "./service.ts";

/** As it is stored: the scaling of a new index, or the copies in a new replica's region. */
type Registration = { readonly regions: readonly string[]; readonly index?: string; readonly copiedFrom?: string };

/** A write of this stack that makes DynamoDB register scaling. */
type Cause = Omit<Registration, "regions"> & { readonly at: number };

/** A target, or with a name, a policy. */
export type Scaling = Scaled & { readonly name?: string };

type Request = Pick<ObserveRequest<unknown, unknown>, "neighbours" | "caller" | "madeByOurCreate">;

/** For the step that adds an index to a provisioned table. */
export function indexSideEffect(index: string, region: string, replicas: readonly string[]): Pick<Step, "sideEffect"> {
  const registration: Registration = { index, regions: [region, ...replicas] };
  return replicas.length > 0 ? { sideEffect: registration } : {};
}

/** For the step that adds replicas. */
export function replicaSideEffect(copiedFrom: string, ...regions: string[]): Pick<Step, "sideEffect"> {
  const registration: Registration = { copiedFrom, regions };
  return { sideEffect: registration };
}

export function causesIn(sideEffects: readonly SideEffect[], region: string): Cause[] {
  return sideEffects.flatMap(({ at, what }) => {
    const { regions, ...registration } = what as Registration;
    return regions.includes(region) ? { at, ...registration } : [];
  });
}

export function indexWritesOf(region: string, table: string, index: string): Scaled {
  const [resourceId, dimension] = [scalingResourceId(table, index), scalingDimension("Write", index)];
  return { region, namespace: "dynamodb", resourceId, dimension };
}

export const isSharedByReplicas = ({ dimension }: Scaled): boolean => dimension.endsWith("WriteCapacityUnits");

/** The resources of this stack that declare or manage it. */
export function managersOf({ region, resourceId, dimension, name }: Scaling, neighbours: Neighbours): Neighbour[] {
  const key = [region, resourceId, dimension] as const;
  return [...neighbours(name === undefined ? targetKey(...key) : policyKey(...key, name))];
}

/** The table or replica in this region, and the table that such a replica is part of. */
function tablesOf(region: string, table: string, neighbours: Neighbours): Neighbour[] {
  const here = neighbours(tableKey(region, table));
  const sources = here.flatMap(({ spec }) => (spec as Partial<TableReplicaSpec>).source?.region ?? []);
  return [...here, ...sources.flatMap((source) => neighbours(tableKey(source, table)))];
}

/** Write scaling that this stack has made in one region reaches the table's other regions. */
async function sharingCauses(aws: Aws, scaling: Scaling, { neighbours, caller }: Request): Promise<Cause[]> {
  const { replicas = [] } = (await observeScaledTable(aws, scaling, caller)) ?? {};
  return replicas.flatMap((region) =>
    managersOf({ ...scaling, region }, neighbours).flatMap(({ held }) =>
      held ? { at: held.since, copiedFrom: region } : [],
    ),
  );
}

async function read(
  aws: Aws,
  scaling: Scaling,
  { caller }: Request,
): Promise<{ readonly createdAt: number; readonly settings: string } | undefined> {
  const [channel, { ResourceId, ...key }] = [aws.channel(AUTO_SCALING, scaling.region), requestKeyOf(scaling)];
  if (scaling.name === undefined) {
    const [{ CreationTime, MinCapacity, MaxCapacity } = {}] = await describeTargets(
      channel,
      { ...key, ResourceIds: [ResourceId] },
      caller,
    );
    return CreationTime && { createdAt: CreationTime.getTime(), settings: digestOf([MinCapacity, MaxCapacity]) };
  }
  const policies = await describePolicies(channel, { ...key, ResourceId }, caller);
  const { CreationTime, TargetTrackingScalingPolicyConfiguration: tracking } =
    policies.find(({ PolicyName }) => PolicyName === scaling.name) ?? {};
  return CreationTime && { createdAt: CreationTime.getTime(), settings: digestOf([tracking]) };
}

/** DynamoDB gives the policy of a new index a name of its own. A target with someone else's policy is theirs. */
async function hasDefaultPolicy(aws: Aws, scaling: Scaling, { neighbours, caller }: Request): Promise<boolean> {
  const defaultName = `DynamoDBWriteCapacityUtilization:${scaling.resourceId}`;
  if (scaling.name !== undefined) return scaling.name === defaultName;
  const policies = await describePolicies(aws.channel(AUTO_SCALING, scaling.region), requestKeyOf(scaling), caller);
  return policies.every(
    ({ PolicyName: name }) => name === defaultName || managersOf({ ...scaling, name }, neighbours).length > 0,
  );
}

/** The first of these writes that explains both when the scaling was made and what it is. */
export async function causeAmong(
  causes: readonly Cause[],
  aws: Aws,
  scaling: Scaling,
  request: Request,
): Promise<Cause | undefined> {
  const found = causes.length > 0 ? await read(aws, scaling, request) : undefined;
  if (!found) return undefined;
  const isCopyOf = async (source: Scaling): Promise<boolean> => {
    const holders = managersOf(source, request.neighbours).flatMap(({ held }) => held ?? []);
    // A change to a copy of write scaling reaches the original.
    if (isSharedByReplicas(source) && holders.length === 0) return false;
    const original = await read(aws, source, request);
    if (!original || original.createdAt > found.createdAt) return false;
    // This stack may have changed the original since it was copied.
    const isChanged = holders.some(({ lastWriteAt = 0 }) => lastWriteAt > found.createdAt);
    return isChanged || original.settings === found.settings;
  };
  for (const cause of causes) {
    const { at, copiedFrom: region } = cause;
    // No reply says what DynamoDB registered, and it attaches no tag.
    const create = { result: "unanswered", at, tagged: false } as const;
    if (request.madeByOurCreate({ create, createdAt: found.createdAt }) !== "yes") continue;
    if (await (region ? isCopyOf({ ...scaling, region }) : hasDefaultPolicy(aws, scaling, request))) return cause;
  }
  return undefined;
}

async function causeOf(aws: Aws, scaling: Scaling, request: Request): Promise<Cause | undefined> {
  const names = tableOf(scaling);
  const tables = names ? tablesOf(scaling.region, names.table, request.neighbours) : [];
  const isShared = isSharedByReplicas(scaling);
  const recorded = tables
    .flatMap(({ held }) => causesIn(held?.sideEffects ?? [], scaling.region))
    .filter(({ index }) => index === undefined || (isShared && index === names?.index));
  const cause = await causeAmong(recorded, aws, scaling, request);
  if (cause || !isShared || tables.length === 0) return cause;
  return causeAmong(await sharingCauses(aws, scaling, request), aws, scaling, request);
}

/** A read that is not allowed gives no evidence, and is no failure. */
async function provenCauseOf(aws: Aws, scaling: Scaling, request: Request): Promise<Cause | undefined> {
  const asked = await askIfAllowed(causeOf(aws, scaling, request));
  return "answer" in asked ? asked.answer : undefined;
}

async function hasOwnerTag(aws: Aws, scaled: Scaled, { caller }: Request): Promise<boolean> {
  const [channel, { ResourceId, ...key }] = [aws.channel(AUTO_SCALING, scaled.region), requestKeyOf(scaled)];
  const [found] = await describeTargets(channel, { ...key, ResourceIds: [ResourceId] }, caller);
  const arn = found?.ScalableTargetARN;
  return arn !== undefined && OWNER_TAG in (await listTags(channel, arn, caller));
}

/** Whether another stack may have adopted it since. A policy has no tags, so its target's owner tag is used. */
export async function mayBeAdopted(aws: Aws, scaling: Scaling, request: Request): Promise<boolean> {
  const { name, ...target } = scaling;
  if (name !== undefined && managersOf(target, request.neighbours).some(({ held }) => held)) return false;
  const asked = await askIfAllowed(hasOwnerTag(aws, target, request));
  return !("answer" in asked) || asked.answer;
}

/** Whether DynamoDB made this target or policy because of a write of this stack, whoever has it now. */
export async function wasMadeForUs(aws: Aws, scaling: Scaling, request: Request): Promise<boolean> {
  return (await provenCauseOf(aws, scaling, request)) !== undefined;
}

/** Whether this stack may take it over with no adoption. */
export async function isSideEffect(aws: Aws, scaling: Scaling, request: Request): Promise<boolean> {
  return (await wasMadeForUs(aws, scaling, request)) && !(await mayBeAdopted(aws, scaling, request));
}

/**
 * Whether a declared policy may take the place of this one, since a target has room for only one (S6). A copy of a
 * write policy must stay: what is put in its place would displace the original too.
 */
export async function isReplaceable(aws: Aws, policy: Scaling, request: Request): Promise<boolean> {
  if (managersOf(policy, request.neighbours).length > 0) return false;
  const cause = await provenCauseOf(aws, policy, request);
  if (!cause || (cause.copiedFrom !== undefined && isSharedByReplicas(policy))) return false;
  return !(await mayBeAdopted(aws, policy, request));
}
