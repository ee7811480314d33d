import { SECOND } from "../../model/clock.ts";
import { hasStatus, type Kube, KubeError } from "./client.ts";
import { type KubeObject, listEach, type Query, withQuery } from "./objects.ts";
import { KubeTimeout } from "./replies.ts";
import { retryDelay } from "./retry.ts";

/** A quiet watch cannot be told from a dead one until it should have ended, so it is kept short. */
const WATCH_SECONDS = 60;
export const METADATA = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata";
/** A watch that ends sooner than this counts as a failure, or a server that keeps closing it would be hammered. */
const SHORT_WATCH = 5 * SECOND;

export interface Following {
  readonly path: string;
  readonly query?: Query;
  readonly signal: AbortSignal;
  readonly metadataOnly?: boolean;
  /** What comes from a list is the truth, even if it seems older than what is known. */
  onObject(object: KubeObject, isListed: boolean): void;
  onGone(uid: string): void;
  onError(error: KubeError): void;
  /** Told how each list went: undefined when it was whole. */
  onList?(error: KubeError | undefined): void;
}

type WatchEvent =
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; readonly object: KubeObject }
  | { readonly type: "ERROR"; readonly object: { readonly code: number; readonly message: string } };

/**
 * Lists, then watches, until the signal aborts. A kind that is not installed has no objects.
 * Resolves at the end of the first whole list, or when it is stopped.
 */
export function inform(kube: Kube, following: Following): Promise<void> {
  const { path, query = {}, signal, metadataOnly, onObject, onGone, onError, onList } = following;
  let present = new Set<string>();
  let version: string | undefined;

  async function follow(onListed: () => void): Promise<void> {
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = kube.clock.now();
      try {
        version ??= await list();
        onListed();
        if (version !== undefined) await watch(version);
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        // Where the server has refused the version, only a new list can tell what was missed.
        if (error.status !== undefined && error.status !== 429) version = undefined;
        // A proxy that holds back watches may still pass lists.
        if (error instanceof KubeTimeout) version = undefined;
        if (!signal.aborted && !hasStatus(error, 410, 429)) onError(error);
      }
      if (kube.clock.now() - startedAt > SHORT_WATCH) failures = 0;
      await kube.clock.sleep(retryDelay(failures), signal);
    }
  }

  async function list(): Promise<string | undefined> {
    const sending = { signal, accept: metadataOnly ? `${METADATA}List` : undefined };
    const found = new Set<string>();
    const take = (object: KubeObject): void => {
      for (const uids of [found, present]) uids.add(object.metadata.uid);
      onObject(object, true);
    };
    const listedAt = await listEach(kube, path, query, take, sending).catch((error: unknown) => {
      if (hasStatus(error, 404)) return undefined;
      if (error instanceof KubeError && !signal.aborted) onList?.(error);
      throw error;
    });
    onList?.(undefined);
    for (const uid of present) if (!found.has(uid)) onGone(uid);
    present = found;
    return listedAt;
  }

  function watch(resourceVersion: string): Promise<void> {
    const seconds = Math.ceil(WATCH_SECONDS * (1 + Math.random()));
    const watching = { watch: "true", allowWatchBookmarks: "true", resourceVersion, timeoutSeconds: String(seconds) };
    const sending = { signal, timeout: (seconds + 15) * SECOND, accept: metadataOnly ? METADATA : undefined };
    return kube.stream<WatchEvent>(withQuery(path, { ...query, ...watching }), sending, ({ type, object }) => {
      if (type === "ERROR") throw new KubeError(`Kubernetes ended a watch: ${object.message}`, object.code);
      const { uid } = object.metadata;
      version = object.metadata.resourceVersion;
      if (type === "DELETED") {
        present.delete(uid);
        onGone(uid);
      } else if (type !== "BOOKMARK") {
        present.add(uid);
        onObject(object, false);
      }
    });
  }

  return new Promise((resolve) => void follow(resolve).then(resolve));
}
