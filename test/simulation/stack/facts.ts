// What is true in the sandbox, in the words of declared.ts. It shares no code with the kinds.
import type { OrganizationState, Sandbox, TableState } from "../../../src/sandbox/index.ts";
import { DATABASE } from "../../support/cloud-control.ts";
import { HOME, SERVICE_SCALING } from "./declared.ts";
import type { Slot } from "./scenario.ts";
import { QUEUE, SERVICE, SERVICE_TARGET } from "./types.ts";

/** Each key begins with its slot. A second thing of one name has `twin` after that. */
export type Facts = Map<string, string | number>;
type Fact = [string, string | number | undefined];

export const slotOf = (fact: string) => fact.split(" ")[0] as Slot;

/** The facts that stand for a slot's resource itself. */
export const thingsOf = (slot: Slot) => (slot === "database" ? ["database one", "database two"] : [slot]);

const on = (isOn: unknown) => (isOn ? "on" : undefined);
const tagsOf = (thing: string, tags: object): Fact[] =>
  Object.entries(tags).flatMap(([key, value]) => (key.startsWith("evenkeel") ? [] : [[`${thing} tag ${key}`, value]]));

function tableFacts({ description: live, tags, timeToLive, pointInTimeRecovery }: TableState): Fact[] {
  const name = String(live.TableName);
  const billing = live.BillingModeSummary?.BillingMode ?? "PROVISIONED";
  const indexes = (live.GlobalSecondaryIndexes ?? []).filter(({ IndexStatus }) => IndexStatus !== "DELETING");
  const replicas = (live.Replicas ?? []).filter(({ ReplicaStatus }) => ReplicaStatus !== "DELETING");
  return [
    [name, live.KeySchema?.map((key) => key.AttributeName).join()],
    [`${name} id`, live.TableId],
    [`${name} billing`, billing],
    [`${name} Read`, live.ProvisionedThroughput?.ReadCapacityUnits],
    [`${name} Write`, live.ProvisionedThroughput?.WriteCapacityUnits],
    ...indexes.map((index): Fact => [`${name} index ${index.IndexName?.slice(3)}`, index.Projection?.ProjectionType]),
    ...replicas.map(({ RegionName }): Fact => [`${name} replica ${RegionName}`, "on"]),
    [`${name} stream`, live.StreamSpecification?.StreamEnabled ? live.StreamSpecification.StreamViewType : undefined],
    [`${name} ttl`, on(timeToLive.TimeToLiveStatus?.startsWith("ENABL"))],
    [`${name} recovery`, on(pointInTimeRecovery.PointInTimeRecoveryStatus === "ENABLED")],
    [`${name} locked`, on(live.DeletionProtectionEnabled)],
    ...tagsOf(name, tags),
  ];
}

export function scalingFactOf(region: string, { ResourceId = "", ScalableDimension = "" }) {
  if (ResourceId === SERVICE_TARGET.ResourceId) return SERVICE_SCALING;
  const [, table, , index] = ResourceId.split("/");
  return `${table} scaling ${region} ${index?.slice(3) ?? "table"} ${/Read|Write/.exec(ScalableDimension)}`;
}

/** The index whose write scaling a fact is, if DynamoDB registered that by itself. No manifest declares its maximum. */
export function indexScaledByDefault(fact: string, facts: Facts): string | undefined {
  const [target, index] = /^\w+ scaling \S+ (\w) Write/.exec(fact) ?? [];
  return target && facts.get(target) === 10 ? index : undefined;
}

/** Names the things of one sort, which nothing but a fault makes twice. */
function namer() {
  const seen = new Set<string>();
  return (name: string) => (seen.has(name) ? `${name} twin` : seen.add(name) && name);
}

function organizationFacts({ units, accounts, policies, serviceAccess }: OrganizationState): Fact[] {
  const nameOf = (id: string) => units.find((unit) => unit.id === id)?.name ?? "";
  const unique = namer();
  return [
    ...serviceAccess.map((principal): Fact => [`organization access ${principal.split(".")[0]}`, "on"]),
    // The newest first, since a replacement's successor is the one that its manifest means.
    ...units.toReversed().flatMap(({ id, name, parentId, tags }): Fact[] => {
      const thing = unique(name === "theirs" ? `${nameOf(parentId)} child` : name);
      return [[thing, `/${nameOf(parentId)}`], [`${thing} id`, id], ...tagsOf(thing, tags)];
    }),
    ...accounts.flatMap(({ id, name, state, parentId, tags }): Fact[] => {
      if (state !== "ACTIVE")
        return [
          [`${name} closed`, "on"],
          [`${name} parent`, nameOf(parentId)],
        ];
      const thing = unique(name);
      return [[thing, "on"], [`${thing} id`, id], [`${thing} parent`, nameOf(parentId)], ...tagsOf(thing, tags)];
    }),
    ...policies.flatMap(({ id, name, content, targets, tags }): Fact[] => [
      [name, /"(\w+):\*"/.exec(content)?.[1]],
      [`${name} id`, id],
      ...targets.map((target): Fact => [unique(`${name} on ${nameOf(target)}`), "on"]),
      ...tagsOf(name, tags),
    ]),
  ];
}

function modelledFacts(sandbox: Sandbox): Fact[] {
  const unique = namer();
  return sandbox
    .cloudResources()
    .toReversed()
    .flatMap(({ typeName, properties }): Fact[] => {
      const { Name, Engine, Size, Storage, Tags = [], Zone, Target } = properties;
      const [name, value] = {
        [DATABASE.typeName]: [`database ${Name}`, Engine],
        [QUEUE.typeName]: ["queue", properties.FifoQueue ? "fifo" : "standard"],
        [SERVICE.typeName]: ["service", "on"],
      }[typeName] ?? ["link", Zone];
      const thing = unique(name);
      return [
        [thing, value],
        [`${thing} size`, Size],
        [`${thing} storage`, Storage],
        [`${thing} target`, Target],
        [`${thing} delay`, properties.DelaySeconds],
        [`${thing} count`, properties.DesiredCount],
        [`${thing} task`, properties.TaskDefinition],
        ...tagsOf(thing, Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]))),
      ];
    });
}

export function factsOf(sandbox: Sandbox): Facts {
  const tables = sandbox.tables().filter(({ description }) => description.TableStatus !== "DELETING");
  const organization = sandbox.organization();
  const all: Fact[] = [
    ...tables.flatMap((table): Fact[] =>
      table.region === HOME ? tableFacts(table) : [[`${table.description.TableName} copy ${table.region}`, "on"]],
    ),
    ...sandbox.scalableTargets().map(({ region, target }): Fact => [scalingFactOf(region, target), target.MaxCapacity]),
    ...sandbox
      .scalingPolicies()
      .map(
        ({ region, policy }): Fact => [
          `${scalingFactOf(region, policy)} policy`,
          policy.TargetTrackingScalingPolicyConfiguration?.TargetValue,
        ],
      ),
    ...(organization ? organizationFacts(organization) : []),
    ...modelledFacts(sandbox),
  ];
  return new Map(all.filter((fact): fact is [string, string | number] => fact[1] !== undefined));
}
