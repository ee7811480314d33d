// Reads from a cluster what Crossplane has composed for some claims and composite resources.

import { systemClock } from "../model/clock.ts";
import { cached } from "../model/collections.ts";
import { isObject, type JsonObject, mappingIn } from "../model/json.ts";
import { messageOf, UserError } from "../model/user-error.ts";
import { type Connection, hasStatus, type Kube, KubeClient } from "../operator/kube/client.ts";
import { type Discovered, Discovery } from "../operator/kube/discovery.ts";
import { type KubeObject, listEach, pathOf } from "../operator/kube/objects.ts";

/** A claim or a composite resource. */
export interface WantedComposite {
  readonly apiVersion: string;
  readonly kind: string;
  /** The cluster's own plural is used, which API discovery gives together with the scope. */
  readonly plural?: string;
  readonly name: string;
  /** It is ignored for a cluster-scoped kind. */
  readonly namespace?: string;
}

interface Name {
  readonly name: string;
  readonly namespace: string | undefined;
}

/** More objects of one kind than this are read by listing the kind. */
const MOST_GETS = 10;

const keyOf = ({ namespace = "", name }: Pick<WantedComposite, "name" | "namespace">): string => `${namespace}/${name}`;
const resourceOf = ({ plural, group }: Discovered): string => (group === "" ? plural : `${plural}.${group}`);
const isName = (value: unknown): value is string => typeof value === "string" && !/^\.{0,2}$/.test(value);

/** A claim's composite resource, or what a composite resource has composed. */
function referencesIn({ spec, metadata }: KubeObject): WantedComposite[] {
  const { resourceRef, resourceRefs }: Record<string, unknown> = isObject(spec) ? spec : {};
  // Crossplane 2 keeps its fields under spec.crossplane.
  const references = [mappingIn(spec, "crossplane").resourceRefs ?? [resourceRef, resourceRefs]].flat(2);
  return references.filter(isObject).flatMap(({ apiVersion, kind, name, namespace }) => {
    // Crossplane leaves the name empty for a resource that it could not render.
    if (!isName(apiVersion) || !isName(kind) || !isName(name)) return [];
    return { apiVersion, kind, name, namespace: metadata.namespace ?? (isName(namespace) ? namespace : undefined) };
  });
}

async function get(kube: Kube, api: Discovered, { name, namespace }: Name): Promise<KubeObject[]> {
  try {
    const object = await kube.find<KubeObject>(pathOf(api, namespace, name));
    return object ? [object] : [];
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const where = namespace === undefined ? "" : ` in the namespace ${namespace}`;
    throw new UserError(
      `Cannot read the ${api.kind} ${name}. Allow get and list on ${resourceOf(api)}${where}. ${messageOf(error)}`,
    );
  }
}

/** Undefined if the list is denied, since the gets may still be allowed. */
async function list(kube: Kube, api: Discovered, names: readonly Name[]): Promise<KubeObject[] | undefined> {
  const [keys, namespaces] = [new Set(names.map(keyOf)), new Set(names.map(({ namespace }) => namespace))];
  const path = pathOf(api, namespaces.size === 1 ? names[0]?.namespace : undefined);
  const found: KubeObject[] = [];
  try {
    await listEach(kube, path, {}, (object) => keys.has(keyOf(object.metadata)) && found.push(object), {});
    return found;
  } catch (error) {
    if (hasStatus(error, 403, 404)) return undefined;
    throw error;
  }
}

async function readAll(kube: Kube, api: Discovered, names: readonly Name[]): Promise<KubeObject[]> {
  const listed = names.length > MOST_GETS ? await list(kube, api, names) : undefined;
  if (listed) return listed;
  const found: KubeObject[] = [];
  for (let at = 0; at < names.length; at += MOST_GETS) {
    const batch = await Promise.all(names.slice(at, at + MOST_GETS).map((name) => get(kube, api, name)));
    found.push(...batch.flat());
  }
  return found;
}

/** The items of a built-in kind's list have no apiVersion or kind. */
function asKubectlShows({ group, version, kind }: Discovered, object: KubeObject): JsonObject {
  const { managedFields: _managedFields, ...metadata } = mappingIn(object, "metadata");
  const apiVersion = group === "" ? version : `${group}/${version}`;
  return { apiVersion, kind, ...object, metadata } as JsonObject;
}

/** Each object that exists is given once, after the one that composed it. Secrets are never read. */
export async function composedObjectsIn(kube: Kube, wanted: readonly WantedComposite[]): Promise<JsonObject[]> {
  const discovery = new Discovery(kube);
  const seen = new Set<string>();
  const objects: JsonObject[] = [];
  for (let level = wanted; level.length > 0; ) {
    const byKind = new Map<string, { readonly api: Discovered; readonly names: Name[] }>();
    for (const { apiVersion, kind, name, namespace } of level) {
      const api = await discovery.find(apiVersion, kind);
      if (!api || resourceOf(api) === "secrets" || (api.namespaced && namespace === undefined)) continue;
      const scoped = { name, namespace: api.namespaced ? namespace : undefined };
      const key = `${resourceOf(api)} ${keyOf(scoped)}`;
      if (!seen.has(key)) cached(byKind, pathOf(api), () => ({ api, names: [] })).names.push(scoped);
      seen.add(key);
    }
    const next: WantedComposite[] = [];
    for (const { api, names } of byKind.values()) {
      for (const object of await readAll(kube, api, names)) {
        objects.push(asKubectlShows(api, object));
        for (const reference of referencesIn(object)) next.push(reference);
      }
    }
    level = next;
  }
  return objects;
}

/** A wanted object that names no namespace is looked for where kubectl would put it. */
export async function readComposedObjects(
  options: Connection & { readonly namespace?: string },
  wanted: readonly WantedComposite[],
): Promise<JsonObject[]> {
  const kube = new KubeClient(options, systemClock);
  const usual = options.namespace ?? kube.namespace ?? "default";
  try {
    return await composedObjectsIn(
      kube,
      wanted.map((one) => ({ ...one, namespace: one.namespace ?? usual })),
    );
  } finally {
    kube.close();
  }
}
