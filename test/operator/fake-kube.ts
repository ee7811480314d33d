import type { Clock } from "../../src/model/clock.ts";
import { isObject, sameJson } from "../../src/model/json.ts";
import { type Kube, KubeError } from "../../src/operator/kube/client.ts";

// Nothing here imports vitest, so that a benchmark can use it too.

/** Objects are as loosely typed here as the JSON that a test reads from a real cluster. */
export type Stored = ReturnType<typeof JSON.parse>;

interface Target {
  /** `GROUP/PLURAL`. */
  readonly collection: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly query: URLSearchParams;
}

export interface Change {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly collection: string;
  readonly object: Stored;
}

const PATH = /^\/(?:api|apis\/([^/]+))\/[^/]+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?/;

export function targetOf(url: string): Target {
  const [path = "", query] = url.split("?");
  const [, group = "", namespace, plural, name] = PATH.exec(path) ?? [];
  return { collection: `${group}/${plural}`, namespace, name, query: new URLSearchParams(query) };
}

/** Knows the selectors that the operator uses for Secrets: one label, a name or a type. */
export function matches({ namespace, query }: Target, { metadata, type }: Stored): boolean {
  const [label, wanted] = query.get("labelSelector")?.split("=") ?? [];
  const field = query.get("fieldSelector");
  const value = label === undefined ? "" : metadata.labels?.[label];
  return (
    (namespace === undefined || namespace === metadata.namespace) &&
    value !== undefined &&
    (wanted ?? value) === value &&
    (field === null || [`metadata.name=${metadata.name}`, `type=${type}`].includes(field))
  );
}

/** RFC 7386. */
function merged(target: unknown, patch: unknown): Stored {
  if (!isObject(patch)) return patch;
  const result: Record<string, unknown> = isObject(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = merged(result[key], value);
  }
  return result;
}

export const copyOf = (value: unknown): Stored => JSON.parse(JSON.stringify(value ?? {}));
const refusal = (status: number, message: string) => new KubeError(`Kubernetes answered ${status}: ${message}`, status);

/** An API server in memory, with versions, generations, finalizers and watches. It checks no schema and no permission. */
export class FakeKube implements Kube {
  readonly clock: Clock;
  /** The operator's requests, as `METHOD PATH`. */
  readonly requests: string[] = [];
  /** Runs before each of the operator's requests. It may delay the request, or throw to refuse it. */
  intercept: ((request: string) => unknown) | undefined;
  /** Told of each change as it is made. */
  onChange: ((change: Change) => void) | undefined;
  readonly #collections = new Map<string, Map<string, Stored>>();
  /** The change at index N made version N + 1. */
  readonly #changes: Change[] = [];
  readonly #watches = new Map<(change: Change) => void, string>();

  constructor(clock: Clock) {
    this.clock = clock;
  }

  async send<T>(method: string, path: string, { body }: { readonly body?: unknown } = {}): Promise<T> {
    this.requests.push(`${method} ${path}`);
    await this.intercept?.(`${method} ${path}`);
    return copyOf(this.handle(method, path, body));
  }

  find<T>(path: string): Promise<T | undefined> {
    return this.send<T>("GET", path).catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));
  }

  async stream<T>(path: string, { signal }: { readonly signal?: AbortSignal }, take: (event: T) => void) {
    const target = targetOf(path);
    const watch = ({ type, collection, object }: Change): void => {
      if (collection === target.collection && matches(target, object))
        queueMicrotask(() => signal?.aborted || take(copyOf({ type, object })));
    };
    for (const change of this.#changes.slice(Number(target.query.get("resourceVersion")))) watch(change);
    this.#watches.set(watch, target.collection);
    await this.clock.sleep(Number(target.query.get("timeoutSeconds")) * 1000, signal);
    this.#watches.delete(watch);
    const object = { metadata: { resourceVersion: String(this.#changes.length) } };
    await Promise.resolve().then(() => take({ type: "BOOKMARK", object } as T));
  }

  get openWatches(): number {
    return this.#watches.size;
  }

  openWatchesOf(plural: string): number {
    return [...this.#watches.values()].filter((collection) => collection.endsWith(plural)).length;
  }

  /** An administrator's read. */
  get(path: string): Stored | undefined {
    const { collection, namespace, name } = targetOf(path);
    return this.#collections.get(collection)?.get(`${namespace}/${name}`);
  }

  /** An administrator's request. It takes effect at once. */
  handle(method: string, path: string, given?: unknown): Stored {
    const [target, body] = [targetOf(path), copyOf(given)];
    if (method === "POST") return this.#create(path, target, body);
    if (target.name === undefined) {
      const items = [...(this.#collections.get(target.collection)?.values() ?? [])];
      const metadata = { resourceVersion: String(this.#changes.length) };
      return { metadata, items: items.filter((object) => matches(target, object)) };
    }
    const old = this.get(path);
    if (!old) throw refusal(404, `${target.name} not found`);
    const expected = (body.preconditions ?? body.metadata)?.resourceVersion;
    if (expected !== undefined && expected !== old.metadata.resourceVersion) throw refusal(409, "it has been modified");
    if (method === "GET") return old;
    if (method === "DELETE") {
      const { deletionTimestamp = new Date(this.clock.now()).toISOString() } = old.metadata;
      return this.#update(target, old, merged(old, { metadata: { deletionTimestamp } }));
    }
    if (method === "PUT") {
      const { namespace, uid, creationTimestamp, resourceVersion, generation } = old.metadata;
      const metadata = { namespace, uid, creationTimestamp, resourceVersion, generation };
      return this.#update(target, old, merged(body, { metadata }));
    }
    if (!Array.isArray(body)) return this.#update(target, old, merged(old, body));
    // The operator's only JSON patch tests the uid, and replaces the status. A sharded replica adds the version.
    if (body[2] && body[2].value !== old.metadata.resourceVersion) throw refusal(409, "it has been modified");
    if (body[0].value !== old.metadata.uid) throw refusal(422, "the test failed");
    return this.#update(target, old, { ...old, status: body[1].value });
  }

  #create(path: string, { collection, namespace }: Target, body: Stored): Stored {
    if (this.get(`${path}/${body.metadata.name}`)) throw refusal(409, `${body.metadata.name} already exists`);
    const creationTimestamp = new Date(this.clock.now()).toISOString();
    const metadata = { namespace, uid: `uid-${this.#changes.length}`, generation: 1, creationTimestamp };
    return this.#commit("ADDED", collection, merged(body, { metadata }));
  }

  #update({ collection }: Target, old: Stored, next: Stored): Stored {
    if (sameJson(old, next)) return old;
    const { deletionTimestamp, finalizers = [], generation } = next.metadata;
    const isNewGeneration = !sameJson([old.spec, old.metadata.deletionTimestamp], [next.spec, deletionTimestamp]);
    const type = deletionTimestamp !== undefined && finalizers.length === 0 ? "DELETED" : "MODIFIED";
    return this.#commit(type, collection, merged(next, { metadata: { generation: generation + +isNewGeneration } }));
  }

  #commit(type: Change["type"], collection: string, given: Stored): Stored {
    const object = merged(given, { metadata: { resourceVersion: String(this.#changes.length + 1) } });
    const [objects, key] = [
      this.#collections.get(collection) ?? new Map(),
      `${object.metadata.namespace}/${object.metadata.name}`,
    ];
    this.#collections.set(collection, objects);
    if (type === "DELETED") objects.delete(key);
    else objects.set(key, object);
    this.#changes.push({ type, collection, object });
    this.onChange?.({ type, collection, object });
    for (const watch of this.#watches.keys()) watch({ type, collection, object });
    return object;
  }
}
