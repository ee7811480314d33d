// The objects that a history may have, as manifests, and what a stored one says. It shares no code with the operator.
import type { Stored } from "../../operator/fake-kube.ts";

export const REGION = "eu-west-1";
export const TENANT_ACCOUNT = "222222222222";
export const FINALIZER = "evenkeel.dev/finalizer";
export const IDENTITY = "evenkeel.dev/identity";
export const OURS = "dynamodb.evenkeel.dev";
export const UPBOUND = "dynamodb.aws.m.upbound.io";
const CLOUD = "cloudcontrol.evenkeel.dev";
export const GROUPS = [OURS, UPBOUND, CLOUD];

/** A slot is one resource in AWS. Four objects name the table `orders`. */
export const OBJECTS = {
  orders: { slot: "orders", group: OURS, namespace: "shop", name: "orders" },
  renamed: { slot: "orders", group: OURS, namespace: "shop", name: "renamed" },
  upbound: { slot: "orders", group: UPBOUND, namespace: "shop", name: "orders" },
  moved: { slot: "orders", group: OURS, namespace: "lab", name: "orders" },
  carts: { slot: "carts", group: OURS, namespace: "shop", name: "carts" },
  disk: { slot: "disk", group: CLOUD, namespace: "shop", name: "disk" },
} as const;

export type Who = keyof typeof OBJECTS;
export type Slot = (typeof OBJECTS)[Who]["slot"];
export type Namespace = (typeof OBJECTS)[Who]["namespace"];
/** The operator's own identity, or a ProviderConfig of this name in each namespace. */
export type Credentials = "operator" | "tenant" | "default";

export const PLAIN = {
  /** A tag's value. */
  version: "1",
  /** Another value needs a replacement. */
  shape: "a",
  index: false,
  locked: false,
  policy: "manage" as "manage" | "orphan" | "observe",
  protect: false,
  paused: false,
  invalid: false,
  adopt: false,
  /** The name of the Table that it refers to. */
  uses: "",
  approve: "",
};
export type Settings = typeof PLAIN;

const string = { type: "string" };

/** AWS chooses its id and it has no name, so nothing but the operator keeps it from being made twice. */
export const DISK = {
  typeName: "Test::Data::Disk",
  additionalProperties: false,
  properties: {
    ...{ Id: string, Zone: string, Table: string },
    Tags: {
      type: "array",
      insertionOrder: false,
      items: { type: "object", properties: { Key: string, Value: string }, required: ["Key", "Value"] },
    },
  },
  primaryIdentifier: ["/properties/Id"],
  readOnlyProperties: ["/properties/Id"],
  createOnlyProperties: ["/properties/Zone"],
  handlers: Object.fromEntries(["create", "read", "update", "delete", "list"].map((name) => [name, {}])),
};

export function pathTo(who: Who) {
  const { group, namespace, name } = OBJECTS[who];
  return `/apis/${group}/v1beta1/namespaces/${namespace}/${who === "disk" ? "resources" : "tables"}/${name}`;
}

export function whoIs({ apiVersion, metadata }: Stored) {
  const isIt = ({ group, namespace, name }) =>
    name === metadata.name && namespace === metadata.namespace && apiVersion === `${group}/v1beta1`;
  return (Object.keys(OBJECTS) as Who[]).find((who) => isIt(OBJECTS[who]));
}

function fieldsOf(who: Who, { version, shape, index, locked, uses }: Settings) {
  if (who === "disk") {
    const Table = uses ? `\${ref:table/${uses}#arn}` : undefined;
    return {
      typeName: DISK.typeName,
      desiredState: { Zone: shape, Table, Tags: [{ Key: "version", Value: version }] },
    };
  }
  return {
    hashKey: shape,
    attribute: [shape, ...(index ? ["x"] : [])].map((name) => ({ name, type: "S" })),
    globalSecondaryIndex: index ? [{ name: "by-x", hashKey: "x", projectionType: "ALL" }] : undefined,
    billingMode: "PAY_PER_REQUEST",
    deletionProtectionEnabled: locked,
    tags: { version },
  };
}

const POLICIES = { manage: undefined, orphan: ["Observe", "Create", "Update"], observe: ["Observe"] };

/** An annotation that is undefined is to be removed. */
export function manifestOf(who: Who, settings: Settings, credentials: Credentials) {
  const { group, namespace, name, slot } = OBJECTS[who];
  const flag = (isOn: boolean) => (isOn ? "true" : undefined);
  const annotations = {
    ...(name !== slot && { "crossplane.io/external-name": slot }),
    "crossplane.io/paused": flag(settings.paused),
    "evenkeel.dev/protect": flag(settings.protect),
    "evenkeel.dev/adopt": flag(settings.adopt && who !== "disk"),
    "evenkeel.dev/approve": settings.approve || undefined,
    "evenkeel.dev/depends-on": who === "carts" && settings.uses ? `table/${settings.uses}` : undefined,
  };
  const isImplied = credentials === "operator" || (credentials === "default" && group !== UPBOUND);
  const spec = {
    forProvider: { region: REGION, ...fieldsOf(who, settings), ...(settings.invalid && { colour: "red" }) },
    managementPolicies: POLICIES[settings.policy],
    providerConfigRef: isImplied ? undefined : { kind: "ProviderConfig", name: credentials },
  };
  const kind = who === "disk" ? "Resource" : "Table";
  return { apiVersion: `${group}/v1beta1`, kind, metadata: { name, namespace, annotations }, spec };
}

export function settingsOf({ metadata: { annotations = {} }, spec }: Stored): Settings {
  const { desiredState: disk, ...table } = spec.forProvider;
  const policies = spec.managementPolicies;
  return {
    version: disk?.Tags[0].Value ?? table.tags.version,
    shape: disk?.Zone ?? table.hashKey,
    index: table.globalSecondaryIndex !== undefined,
    locked: table.deletionProtectionEnabled === true,
    policy: policies ? (policies.length > 1 ? "orphan" : "observe") : "manage",
    protect: "evenkeel.dev/protect" in annotations,
    paused: "crossplane.io/paused" in annotations,
    invalid: "colour" in table,
    adopt: "evenkeel.dev/adopt" in annotations,
    uses: /table\/(\w+)/.exec(disk?.Table ?? annotations["evenkeel.dev/depends-on"] ?? "")?.[1] ?? "",
    approve: annotations["evenkeel.dev/approve"] ?? "",
  };
}

export const mayDelete = ({ policy, protect, paused }: Settings) => policy === "manage" && !protect && !paused;
export const keyOf = (namespace: string) => `${TENANT_ACCOUNT}-${namespace}`;

/** A namespace's ProviderConfig and its Secret, by their paths. */
export function credentialsIn(namespace: Namespace, name: Credentials): [path: string, object: object][] {
  if (name === "operator") return [];
  const ini = btoa(`[default]\naws_access_key_id = ${keyOf(namespace)}\naws_secret_access_key = test\n`);
  const spec = { credentials: { source: "Secret", secretRef: { name: "keys", key: "ini" } } };
  return [
    [`/api/v1/namespaces/${namespace}/secrets/keys`, { kind: "Secret", metadata: { name: "keys" }, data: { ini } }],
    [
      `/apis/aws.evenkeel.dev/v1beta1/namespaces/${namespace}/providerconfigs/${name}`,
      { kind: "ProviderConfig", metadata: { name }, spec },
    ],
  ];
}
