import {
  type ConnectionDetail,
  type ConnectionSource,
  connectionValuesOf,
  isUnknownKey,
} from "../../model/connection-details.ts";
import { digestOf, isObject, sameJson } from "../../model/json.ts";
import { groupOf } from "../../model/resource.ts";
import { type Kube, KubeError } from "../kube/client.ts";
import { type KubeObject, pathOf, SECRETS, toBase64 } from "../kube/objects.ts";
import { type ManagedObject, referenceTo } from "../objects/managed-object.ts";

const TYPE = "connection.crossplane.io/v1alpha1";
/** A digest of the id of the resource that the values are from, where they may have to outlast the operator's memory. */
const INSTANCE = "evenkeel.dev/instance";

export type SecretData = Readonly<Record<string, string>>;

export function secretDataOf(found: ConnectionSource, chosen?: readonly ConnectionDetail[]): SecretData {
  return Object.fromEntries(connectionValuesOf(found, chosen).map(([key, value]) => [key, toBase64(value)]));
}

export interface SecretContent {
  readonly data: SecretData;
  /** For a kind that has values which AWS returns only once. `keeps` tells the keys whose value is not at hand. */
  readonly earlier?: { readonly instance: string; keeps(key: string): boolean };
}

export function secretContentOf(found: ConnectionSource, chosen?: readonly ConnectionDetail[]): SecretContent {
  const [data, { unknownConnectionKeys }] = [secretDataOf(found, chosen), found];
  if (!unknownConnectionKeys) return { data };
  const keeps = (key: string): boolean =>
    isUnknownKey({ unknownConnectionKeys }, chosen ? (chosen.find((detail) => detail.key === key)?.path ?? "") : key);
  return { data, earlier: { instance: digestOf(found.atProvider.id), keeps } };
}

/** A Secret with no annotation is Crossplane's, which has the only copy too. That of a replaced resource is of no use. */
function keptFrom({ metadata, data = {} }: KubeObject, { earlier }: SecretContent): object {
  if (!earlier || (metadata.annotations?.[INSTANCE] ?? earlier.instance) !== earlier.instance) return {};
  return Object.fromEntries(Object.entries(data).filter(([key]) => earlier.keeps(key)));
}

export function connectionSecretOf({
  written,
  namespace,
}: ManagedObject): { readonly name: string; readonly namespace: string } | undefined {
  const ref = written.spec.writeConnectionSecretToRef;
  return isObject(ref) ? { name: String(ref.name), namespace: namespace ?? String(ref.namespace) } : undefined;
}

/** The object owns the Secret, so Kubernetes removes it with the object. It is written only when it differs. */
export async function writeConnectionSecret(kube: Kube, object: ManagedObject, content: SecretContent): Promise<void> {
  const { name, namespace } = connectionSecretOf(object) ?? {};
  if (name === undefined) return;
  const ownerReferences = [{ ...referenceTo(object), controller: true }];
  const mark = content.earlier && { [INSTANCE]: content.earlier.instance };
  const found = await kube.find<KubeObject & { readonly type: string }>(pathOf(SECRETS, namespace, name));
  if (!found) {
    await kube.send("POST", pathOf(SECRETS, namespace), {
      body: { type: TYPE, metadata: { name, ownerReferences, annotations: mark }, data: content.data },
    });
    return;
  }
  // A restore changes the uid, or drops the reference.
  const owner = found.metadata.ownerReferences?.find(({ controller }) => controller);
  const isOurs =
    !owner ||
    (owner.name === object.name && owner.kind === object.api.kind && groupOf(owner.apiVersion) === object.api.group);
  if (found.type !== TYPE || !isOurs)
    throw new KubeError(
      `The Secret ${namespace}/${name} belongs to something else. Give another name in writeConnectionSecretToRef.`,
      403,
    );
  const data = { ...keptFrom(found, content), ...content.data };
  const annotations = mark ? { ...found.metadata.annotations, ...mark } : found.metadata.annotations;
  if (sameJson([found.data ?? {}, found.metadata.annotations], [data, annotations]) && owner?.uid === object.uid)
    return;
  await kube.send("PUT", pathOf(SECRETS, namespace, name), {
    body: { ...found, metadata: { ...found.metadata, ownerReferences, annotations }, data },
  });
}
