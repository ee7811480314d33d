import type { Kube } from "./client.ts";

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
}

export interface KubeObject {
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid: string;
    readonly resourceVersion: string;
    readonly generation?: number;
    readonly creationTimestamp: string;
    readonly deletionTimestamp?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly finalizers?: readonly string[];
    readonly ownerReferences?: readonly OwnerReference[];
  };
  readonly spec?: unknown;
  readonly status?: unknown;
  /** Of a Secret or a ConfigMap. */
  readonly data?: Readonly<Record<string, string>>;
  readonly binaryData?: Readonly<Record<string, string>>;
}

/** The core group has the empty name. */
export interface Api {
  readonly group: string;
  readonly version: string;
  readonly plural: string;
}

export const SECRETS: Api = { group: "", version: "v1", plural: "secrets" };
export const CONFIG_MAPS: Api = { group: "", version: "v1", plural: "configmaps" };
export const EVENTS: Api = { group: "", version: "v1", plural: "events" };
export const LEASES: Api = { group: "coordination.k8s.io", version: "v1", plural: "leases" };
export const DEFINITIONS: Api = { group: "apiextensions.k8s.io", version: "v1", plural: "customresourcedefinitions" };

export const MERGE_PATCH = "application/merge-patch+json";
export const JSON_PATCH = "application/json-patch+json";

export function pathOf({ group, version, plural }: Api, namespace?: string, name?: string): string {
  const root = group === "" ? ["api"] : ["apis", group];
  const scope = namespace === undefined ? [] : ["namespaces", namespace];
  return ["", ...root, version, ...scope, plural, ...(name === undefined ? [] : [name])]
    .map(encodeURIComponent)
    .join("/");
}

export type Query = Readonly<Record<string, string | undefined>>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `${path}?${new URLSearchParams(given)}`;
}

interface Page {
  readonly items: readonly KubeObject[] | null;
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

const PAGE_SIZE = "250";

/** Goes through a consistent list, a page at a time. Returns the version to watch from. */
export async function listEach(
  kube: Kube,
  path: string,
  query: Query,
  take: (object: KubeObject) => unknown,
  sending: { readonly signal?: AbortSignal; readonly accept?: string; readonly timeout?: number },
): Promise<string> {
  for (let next: string | undefined; ; ) {
    const page: Page = await kube.send("GET", withQuery(path, { ...query, limit: PAGE_SIZE, continue: next }), sending);
    for (const object of page.items ?? []) await take(object);
    next = page.metadata.continue;
    if (!next) return page.metadata.resourceVersion;
  }
}

export const toBase64 = (text: string): string => Buffer.from(text).toString("base64");
export const fromBase64 = (encoded = ""): string => Buffer.from(encoded, "base64").toString();
