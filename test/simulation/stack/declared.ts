// What a stack says: its manifests, and beside each the facts that must hold once it has settled.
import { cloudIndex, DATABASE, LINK, ref, units } from "../../support/cloud-control.ts";
import { denying, emailOf } from "../../support/organizations.ts";
import { type Settings, type Slot, type Stack, TABLES } from "./scenario.ts";
import { QUEUE, SERVICE, SERVICE_TARGET } from "./types.ts";

export const HOME = "eu-west-1";
export const AWAY = "us-east-1";
export const RETRY_AFTER_MINUTES = 30;
export const SERVICE_SCALING = "service scaling";

/** Undefined says that the fact must be absent. */
type Wanted = Record<string, string | number | undefined>;

export interface Declared {
  slot: Slot;
  address: string;
  manifest: object;
  facts: Wanted;
}

/** Every object's name begins with its slot, but for the organization's. */
export const slotAt = (address: string) => address.replace(/.*\/|[-~].*/g, "").replace("main", "organization") as Slot;

type Controls = Pick<Settings<"orders">, "policy" | "slow" | "dialect">;
type Table = Settings<"orders">;

function declare(slot: Slot, type: string, name: string, forProvider: object, facts: Wanted, controls: Controls) {
  const [[service, kind], { policy, slow, dialect = "evenkeel.dev" }] = [type.split("."), controls];
  const annotations = {
    "evenkeel.dev/protect": policy === "protect" ? "true" : undefined,
    "evenkeel.dev/retry-after": slow ? `${RETRY_AFTER_MINUTES}m` : undefined,
    "evenkeel.dev/adopt": slot === "organization" ? "true" : undefined,
    "crossplane.io/external-name": kind === "Table" ? slot : undefined,
  };
  const managementPolicies = { retain: ["Observe", "Create", "Update"], "no-update": ["Observe", "Create", "Delete"] };
  const manifest = {
    apiVersion: `${service}.${service === "dynamodb" ? dialect : "evenkeel.dev"}/v1beta1`,
    kind,
    metadata: { name, annotations },
    spec: { forProvider, managementPolicies: managementPolicies[policy] },
  };
  return { slot, address: `${type}/${name}`, manifest, facts };
}

function declareInCloud(slot: Slot, name: string, typeName: string, state: object, facts: Wanted, controls: Controls) {
  return declare(slot, "cloudcontrol.Resource", name, { region: HOME, typeName, desiredState: state }, facts, controls);
}

const tagFacts = (thing: string, tags = {}) => ({ [`${thing} tag a`]: tags.a, [`${thing} tag b`]: tags.b });
const tagList = (tags = {}) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

/** Declaring a replica changes the view type too, so that the order of the two is put to the test. */
const streamOf = (slot: string, { stream, replica }: Table) =>
  stream ? (replica && slot !== "ledger" ? "NEW_AND_OLD_IMAGES" : stream) : undefined;

function tableFacts(name: string, table: Table): Wanted {
  const { onDemand, read = 1, write = 1, indexes = {} } = table;
  return {
    [name]: table.rangeKey ? "id,at" : "id",
    [`${name} billing`]: onDemand ? "PAY_PER_REQUEST" : "PROVISIONED",
    ...(!onDemand && { [`${name} Read`]: read, [`${name} Write`]: write }),
    [`${name} index x`]: indexes.x,
    [`${name} index y`]: indexes.y,
    [`${name} stream`]: streamOf(name, table),
    [`${name} ttl`]: table.ttl ? "on" : undefined,
    ...(table.recovery !== undefined && { [`${name} recovery`]: table.recovery ? "on" : undefined }),
    [`${name} locked`]: table.locked ? "on" : undefined,
    ...tagFacts(name, table.tags),
  };
}

const keysOf = ({ rangeKey, indexes = {} }: Table) => ["id", ...(rangeKey ? ["at"] : []), ...Object.keys(indexes)];

function scalingOf(slot: Slot, table: Table, unit: "Read" | "Write", targetValue: number, index?: string): Declared[] {
  const ResourceId = index ? `table/${slot}/index/by-${index}` : `table/${slot}`;
  const ScalableDimension = `dynamodb:${index ? "index" : "table"}:${unit}CapacityUnits`;
  const [name, metric] = [`${slot}-${index ?? "table"}-${unit.toLowerCase()}`, `DynamoDB${unit}CapacityUtilization`];
  const fact = `${slot} scaling ${HOME} ${index ?? "table"} ${unit}`;
  const [target, policy, controls] = [
    { [fact]: targetValue },
    { [`${fact} policy`]: targetValue },
    { slow: table.slow },
  ];
  if (slot === "ledger") {
    const key = { ServiceNamespace: "dynamodb", ResourceId, ScalableDimension };
    const tracking = {
      ...key,
      // Cloud Control cannot read a policy with such a name.
      PolicyName: `${metric}:${ResourceId}`,
      PolicyType: "TargetTrackingScaling",
      TargetTrackingScalingPolicyConfiguration: {
        PredefinedMetricSpecification: { PredefinedMetricType: metric },
        TargetValue: targetValue,
      },
    };
    const range = { ...key, MinCapacity: 1, MaxCapacity: targetValue };
    return [
      declareInCloud(slot, name, "AWS::ApplicationAutoScaling::ScalableTarget", range, target, controls),
      declareInCloud(slot, `${name}-policy`, "AWS::ApplicationAutoScaling::ScalingPolicy", tracking, policy, controls),
    ];
  }
  const key = {
    region: HOME,
    serviceNamespace: "dynamodb",
    resourceId: ResourceId,
    scalableDimension: ScalableDimension,
  };
  const tracking = {
    ...key,
    policyType: "TargetTrackingScaling",
    targetTrackingScalingPolicyConfiguration: {
      predefinedMetricSpecification: { predefinedMetricType: metric },
      targetValue,
    },
  };
  return [
    declare(
      slot,
      "appautoscaling.Target",
      name,
      { ...key, minCapacity: 1, maxCapacity: targetValue },
      target,
      controls,
    ),
    declare(slot, "appautoscaling.Policy", name, tracking, policy, controls),
  ];
}

function allScalingOf(slot: Slot, table: Table): Declared[] {
  if (table.onDemand) return [];
  // AWS replicates a provisioned table only if all its writes scale.
  const replicated = slot !== "ledger" && table.replica;
  const writes = table.writeScaling || (replicated ? 70 : 0);
  return [
    ...(table.readScaling ? scalingOf(slot, table, "Read", table.readScaling) : []),
    ...(writes ? scalingOf(slot, table, "Write", writes) : []),
    ...Object.keys(replicated ? (table.indexes ?? {}) : {}).flatMap((index) =>
      scalingOf(slot, table, "Write", 70, index),
    ),
  ];
}

function nativeTable(slot: Slot, table: Table): Declared[] {
  const { onDemand, read = 1, write = 1, replica } = table;
  const name = table.renamed ? `${slot}-renamed` : slot;
  const fields = {
    region: HOME,
    attribute: keysOf(table).map((key) => ({ name: key, type: "S" })),
    hashKey: "id",
    rangeKey: table.rangeKey ? "at" : undefined,
    ...(onDemand ? { billingMode: "PAY_PER_REQUEST" } : { readCapacity: read, writeCapacity: write }),
    globalSecondaryIndex: Object.entries(table.indexes ?? {}).map(([key, projectionType]) => ({
      name: `by-${key}`,
      hashKey: key,
      projectionType,
      ...(!onDemand && { readCapacity: 1, writeCapacity: 1 }),
    })),
    ...(table.stream && { streamEnabled: true, streamViewType: streamOf(slot, table) }),
    ttl: table.ttl ? { enabled: true, attributeName: "expires" } : undefined,
    pointInTimeRecovery: table.recovery === undefined ? undefined : { enabled: table.recovery },
    deletionProtectionEnabled: table.locked ?? false,
    tags: table.tags,
    replica: replica === "inline" ? [{ regionName: AWAY }] : undefined,
  };
  const replicated = { [`${slot} replica ${AWAY}`]: "on" };
  const facts = { ...tableFacts(slot, table), ...(replica === "inline" && replicated) };
  const apart = { region: AWAY, globalTableArnRef: { name } };
  return [
    declare(slot, "dynamodb.Table", name, fields, facts, table),
    ...(replica === "separate"
      ? [declare(slot, "dynamodb.TableReplica", slot, apart, replicated, { slow: table.slow })]
      : []),
  ];
}

function cloudTable(slot: Slot, table: Table): Declared[] {
  const { onDemand, read = 1, write = 1 } = table;
  const indexes = Object.entries(table.indexes ?? {}).map(([key, ProjectionType]) =>
    cloudIndex(key, { Projection: { ProjectionType }, ...(!onDemand && units(1)) }),
  );
  const state = {
    TableName: slot,
    AttributeDefinitions: keysOf(table).map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
    KeySchema: [
      { AttributeName: "id", KeyType: "HASH" },
      ...(table.rangeKey ? [{ AttributeName: "at", KeyType: "RANGE" }] : []),
    ],
    BillingMode: onDemand ? "PAY_PER_REQUEST" : "PROVISIONED",
    ...(!onDemand && units(read, write)),
    GlobalSecondaryIndexes: indexes.length > 0 ? indexes : undefined,
    StreamSpecification: table.stream ? { StreamViewType: table.stream } : undefined,
    TimeToLiveSpecification: table.ttl ? { Enabled: true, AttributeName: "expires" } : undefined,
    PointInTimeRecoverySpecification:
      table.recovery === undefined ? undefined : { PointInTimeRecoveryEnabled: table.recovery },
    DeletionProtectionEnabled: table.locked ?? false,
    Tags: tagList(table.tags),
  };
  const name = table.renamed ? `${slot}-renamed` : slot;
  return [declareInCloud(slot, name, "AWS::DynamoDB::Table", state, tableFacts(slot, table), table)];
}

function* modelled({ database, link }: Stack): Generator<Declared> {
  const { name = "one", engine = "pg", size, tags } = database ?? {};
  if (database) {
    const state = { Name: name, Engine: engine, Size: size || undefined, Tags: tagList(tags) };
    const thing = `database ${name}`;
    const facts = { [thing]: engine, [`${thing} size`]: state.Size, ...tagFacts(thing, tags) };
    yield declareInCloud("database", "database", DATABASE.typeName, state, facts, database);
  }
  if (link) {
    const state = { Zone: link.zone ?? "a", Target: database ? ref("database#properties.Name") : "none" };
    const facts = { link: state.Zone, "link target": database ? name : "none" };
    yield declareInCloud("link", "link", LINK.typeName, state, facts, link);
  }
}

function queueOf({ queue }: Stack): Declared[] {
  if (!queue) return [];
  const { fifo = false, delay = 0, tags, renamed } = queue;
  const state = { QueueName: "jobs", FifoQueue: fifo, DelaySeconds: delay, Tags: tagList(tags) };
  const facts = { queue: fifo ? "fifo" : "standard", "queue delay": delay, ...tagFacts("queue", tags) };
  return [declareInCloud("queue", renamed ? "queue-renamed" : "queue", QUEUE.typeName, state, facts, queue)];
}

function* serviceOf({ service }: Stack): Generator<Declared> {
  if (!service) return;
  const { count = 1, task = 1, scaling, renamed, slow } = service;
  const state = { ServiceName: "web", Cluster: "main", TaskDefinition: `web:${task}`, DesiredCount: count };
  const facts = { service: "on", "service count": count, "service task": state.TaskDefinition };
  yield declareInCloud("service", renamed ? "service-renamed" : "service", SERVICE.typeName, state, facts, service);
  const target = { [SERVICE_SCALING]: 20 };
  const { ServiceNamespace, ResourceId, ScalableDimension } = SERVICE_TARGET;
  const key = { serviceNamespace: ServiceNamespace, resourceId: ResourceId, scalableDimension: ScalableDimension };
  const fields = { region: HOME, ...key, minCapacity: 1, maxCapacity: 20 };
  if (scaling) yield declare("service", "appautoscaling.Target", "service-count", fields, target, { slow });
}

function* organization(stack: Stack): Generator<Declared> {
  const placed = (parent?: string) => (parent && stack[parent] ? parent : "");
  const under = (parent?: string) => (placed(parent) ? { parentIdRef: { name: parent } } : {});
  if (stack.organization) {
    const { access = [] } = stack.organization;
    const fields = { awsServiceAccessPrincipals: access.map((service) => `${service}.amazonaws.com`) };
    const facts = Object.fromEntries(access.map((service) => [`organization access ${service}`, "on"]));
    yield declare("organization", "organizations.Organization", "main", fields, facts, { policy: "retain" });
  }
  for (const name of ["top", "apps"] as const) {
    const unit: Settings<"apps"> | undefined = stack[name];
    if (!unit) continue;
    const facts = { [name]: `/${placed(unit.parent)}`, ...tagFacts(name, unit.tags) };
    yield declare(
      name,
      "organizations.OrganizationalUnit",
      name,
      { name, tags: unit.tags, ...under(unit.parent) },
      facts,
      unit,
    );
  }
  for (const name of ["shop", "audit"] as const) {
    const account = stack[name];
    if (!account) continue;
    const { parent, tags, closes = true } = account;
    const fields = { name, email: emailOf(name), tags, closeOnDeletion: closes, ...under(parent) };
    // One that declares no parent may be anywhere.
    const facts = { [name]: "on", ...(placed(parent) && { [`${name} parent`]: parent }), ...tagFacts(name, tags) };
    yield declare(name, "organizations.Account", name, fields, facts, account);
  }
  if (stack.guard) {
    const { denies = "s3", target } = stack.guard;
    const fields = { name: "guard", content: denying(`${denies}:*`) };
    yield declare("guard", "organizations.Policy", "guard", fields, { guard: denies }, stack.guard);
    const ends = { policyIdRef: { name: "guard" }, targetIdRef: { name: target } };
    if (placed(target))
      yield declare(
        "guard",
        "organizations.PolicyAttachment",
        "guard",
        ends,
        { [`guard on ${target}`]: "on" },
        stack.guard,
      );
  }
}

export function declaredBy(stack: Stack): Declared[] {
  const tables = TABLES.flatMap((slot) => {
    const table = stack[slot];
    return table ? [...(slot === "ledger" ? cloudTable : nativeTable)(slot, table), ...allScalingOf(slot, table)] : [];
  });
  return [...tables, ...modelled(stack), ...queueOf(stack), ...serviceOf(stack), ...organization(stack)];
}
