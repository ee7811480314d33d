import { type ConnectionDetail, type ConnectionSource, connectionValuesOf } from "../../model/connection-details.ts";
import { isObject, sameJson } from "../../model/json.ts";
import { groupOf } from "../../model/resource.ts";
import { type Kube, KubeError } from "../kube/client.ts";
import { type KubeObject, pathOf, SECRETS, toBase64 } from "../kube/objects.ts";
import { type ManagedObject, referenceTo } from "../objects/managed-object.ts";

const TYPE = "connection.crossplane.io/v1alpha1";

export type SecretData = Readonly<Record<string, string>>;

export function secretDataOf(found: ConnectionSource, chosen?: readonly ConnectionDetail[]): SecretData {
  return Object.fromEntries(connectionValuesOf(found, chosen).map(([key, value]) => [key, toBase64(value)]));
}

export function connectionSecretOf({
  written,
  namespace,
}: ManagedObject): { readonly name: string; readonly namespace: string } | undefined {
  const ref = written.spec.writeConnectionSecretToRef;
  return isObject(ref) ? { name: String(ref.name), namespace: namespace ?? String(ref.namespace) } : undefined;
}

/** The object owns the Secret, so Kubernetes removes it with the object. It is written only when it differs. */
export async function writeConnectionSecret(kube: Kube, object: ManagedObject, data: SecretData): Promise<void> {
  const { name, namespace } = connectionSecretOf(object) ?? {};
  if (name === undefined) return;
  const ownerReferences = [{ ...referenceTo(object), controller: true }];
  const found = await kube.find<KubeObject & { readonly type: string }>(pathOf(SECRETS, namespace, name));
  if (!found) {
    await kube.send("POST", pathOf(SECRETS, namespace), {
      body: { type: TYPE, metadata: { name, ownerReferences }, data },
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
  if (sameJson(found.data ?? {}, data) && owner?.uid === object.uid) return;
  await kube.send("PUT", pathOf(SECRETS, namespace, name), {
    body: { ...found, metadata: { ...found.metadata, ownerReferences }, data },
  });
}
