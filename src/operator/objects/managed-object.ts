import { EXTERNAL_NAME, IDENTITY, LAST_APPLIED } from "../../manifests/annotations.ts";
import type { Dialect } from "../../manifests/dialect.ts";
import { withoutNulls } from "../../manifests/documents.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { DEEPEST, digestOf, isObject, type JsonObject } from "../../model/json.ts";
import type { Condition } from "../../model/record.ts";
import type { Manifest } from "../../model/resource.ts";
import { type ApiKind, crdNameOf } from "../crds/served.ts";
import { type KubeObject, type OwnerReference, pathOf } from "../kube/objects.ts";
import { parseShardStatus, type ShardStatus } from "../sharding/shard-status.ts";
import { isProgress, type Progress } from "../status/progress.ts";
import { parseIdentity } from "./identity.ts";
import { Sharer } from "./share-equal.ts";

export const FINALIZER = "evenkeel.dev/finalizer";

/** What is kept in memory of one version of one object. Its status is not, since the record has that. */
export interface ManagedObject {
  readonly api: ApiKind<Dialect>;
  readonly address: Address;
  readonly uid: string;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly resourceVersion: string;
  readonly generation: number;
  readonly createdAt: number;
  readonly deletedAt: number | undefined;
  readonly finalizers: readonly string[];
  /** What its authors wrote. It stays the very same value for as long as `digest` does. */
  readonly written: Manifest & { readonly metadata: { readonly ownerReferences?: readonly OwnerReference[] } };
  /** The members of `spec` that are left out of `written`, since going through them would overflow the stack. */
  readonly tooDeep: readonly string[] | undefined;
  /** Changes with all that the engine must be told of. */
  readonly digest: string;
  /** The two annotations that the operator writes, as they stand. */
  readonly identity: string | undefined;
  readonly externalName: string | undefined;
  readonly statusDigest: string;
  readonly synced: Condition | undefined;
  readonly progress: Progress | undefined;
  readonly isReady: boolean;
  readonly shard: ShardStatus | undefined;
}

const orNothing = <T extends object>(map: T | undefined): T | undefined =>
  Object.keys(map ?? {}).length > 0 ? map : undefined;

function isTooDeep(value: unknown, levelsLeft = DEEPEST): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levelsLeft === 0 || Object.values(value).some((member) => isTooDeep(member, levelsLeft - 1));
}

export function managedObjectOf(
  api: ApiKind<Dialect>,
  { metadata, spec, status }: KubeObject,
  earlier?: ManagedObject,
  sharer = new Sharer(),
): ManagedObject {
  const { uid, name, namespace, generation = 1, labels, ownerReferences, deletionTimestamp } = metadata;
  const { [LAST_APPLIED]: _lastApplied, [IDENTITY]: identity, ...given } = metadata.annotations ?? {};
  const { [EXTERNAL_NAME]: externalName, ...others } = given;
  const address = earlier?.address ?? addressOf(api.dialects[0]?.target ?? "", name, namespace);
  // A name that the operator wrote tells what is there now. Read back, it would forbid making a successor.
  // On a copy under another name it is the author's, like the rest of the copy.
  const copy = parseIdentity(identity);
  const annotations = copy?.address === address && externalName === copy.wrote ? others : given;
  const members = Object.entries(spec ?? {});
  const tooDeep = members.flatMap(([key, member]) => (isTooDeep(member) ? key : []));
  const written = {
    apiVersion: `${api.group}/${api.version}`,
    kind: api.kind,
    metadata: { name, namespace, labels: orNothing(labels), annotations: orNothing(annotations), ownerReferences },
    spec: withoutNulls(Object.fromEntries(members.filter(([key]) => !tooDeep.includes(key)))) as JsonObject,
  };
  const digest = digestOf([written, generation, deletionTimestamp]);
  const conditions = (isObject(status) && Array.isArray(status.conditions) ? status.conditions : []) as Condition[];
  return {
    api,
    address,
    uid,
    name,
    namespace,
    resourceVersion: metadata.resourceVersion,
    generation,
    createdAt: Date.parse(metadata.creationTimestamp),
    deletedAt: deletionTimestamp === undefined ? undefined : Date.parse(deletionTimestamp),
    finalizers: sharer.share("finalizers", metadata.finalizers ?? []),
    // A new version is a new value, even if only its generation has changed.
    written: earlier?.digest === digest ? earlier.written : Object.assign(written, sharer.share(api, { ...written })),
    tooDeep: orNothing(tooDeep),
    digest,
    identity,
    externalName,
    statusDigest: isTooDeep(status) ? "" : digestOf(status),
    synced: sharer.share(
      "synced",
      conditions.find(({ type }) => type === "Synced"),
    ),
    progress: (conditions as readonly { type: string }[]).find(isProgress),
    isReady: conditions.some((condition) => condition.type === "Ready" && condition.status === "True"),
    shard: parseShardStatus(isObject(status) ? status.shard : undefined),
  };
}

export const objectPathOf = ({ api, namespace, name }: ManagedObject): string => pathOf(api, namespace, name);

export function referenceTo({ written: { apiVersion, kind }, name, uid }: ManagedObject): OwnerReference {
  return { apiVersion, kind, name, uid };
}

/** The object as arguments of kubectl. Kubernetes allows nothing in these names that a shell would act on. */
export function kubectlNameOf({ api, namespace, name }: ManagedObject): string {
  return `${namespace === undefined ? "" : `-n ${namespace} `}${crdNameOf(api)}/${name}`;
}
