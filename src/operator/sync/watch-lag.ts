import pLimit from "p-limit";
import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { nameIn } from "../../manifests/config-sources.ts";
import { cached } from "../../model/collections.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import type { Context } from "../context.ts";
import { type ApiKind, crdNameOf, targetOf } from "../crds/served.ts";
import { hasStatus } from "../kube/client.ts";
import { METADATA } from "../kube/informer.ts";
import { type KubeObject, listEach, pathOf, type Query, withQuery } from "../kube/objects.ts";
import type { ManagedObject } from "../objects/managed-object.ts";
import { nameQuery } from "../objects/on-demand-watch.ts";
import { isTerminating, namesConfigKind } from "./deletion.ts";

const LISTS_AT_ONCE = 16;

/**
 * Each kind has a watch of its own, and one may lag behind another. So where a step cannot be undone, and rests on some
 * object being absent, a list confirms that absence first.
 */
export class WatchLag {
  readonly #context: Context;
  readonly #limit = pLimit(LISTS_AT_ONCE);
  /** The objects of one batch share a list. A later question cannot share one that has left: it may be out of date. */
  readonly #unsent = new Map<string, Promise<string | undefined>>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Throws if the object must wait for a watch. */
  async check(object: ManagedObject): Promise<void> {
    const hasResource = this.#context.shard.state.get(object.address)?.external !== undefined;
    if (isTerminating(object)) await this.#checkSuccessors(object);
    else if (!hasResource) await this.#checkProviderConfig(object);
  }

  /** An object that was created before this one was deleted may be its new name, and must then keep the resource. */
  async #checkSuccessors(object: ManagedObject): Promise<void> {
    const { settings, cache, dispositionOf } = this.#context;
    const last = dispositionOf(object);
    if (last && !last.isPostponed) return;
    const isUnseen = ({ metadata }: KubeObject): boolean => {
      const known = cache.get(metadata.uid);
      const isCurrent = known !== undefined && known.externalName === metadata.annotations?.[EXTERNAL_NAME];
      return !isCurrent && metadata.deletionTimestamp === undefined;
    };
    for (const api of settings.served.managed) {
      if (targetOf(api) !== targetOf(object.api) || api.namespaced !== object.api.namespaced) continue;
      if (api === object.api && cache.hasWatchedDeletion(object)) continue;
      const unseen = await this.#findUnseen(api, object, { labelSelector: settings.selector }, isUnseen);
      if (unseen)
        throw new UserError(`Its deletion waits for the watch to bring ${unseen}, which may name its resource.`);
    }
  }

  /** With no kind given, the namespace's own ProviderConfig comes before a wider identity, which may be another account. */
  async #checkProviderConfig(object: ManagedObject): Promise<void> {
    const { settings, reader, configWatcher } = this.#context;
    const key = reader.read(object.address)?.resource?.providerConfig;
    if (key === undefined || object.namespace === undefined || namesConfigKind(object)) return;
    const [{ name, namespace }, provider] = [nameIn(key), object.api.dialects[0]?.provider ?? "aws"];
    if (namespace !== undefined) return;
    const isUnseen = ({ metadata }: KubeObject): boolean => !configWatcher.hasConfig(metadata.uid);
    for (const api of settings.served.configs) {
      if (!api.namespaced || api.dialects[0]?.provider !== provider) continue;
      const unseen = await this.#findUnseen(api, object, nameQuery(name), isUnseen);
      if (unseen) throw new UserError(`It waits for the watch to bring ${unseen}.`);
    }
  }

  /** Names one object of a kind, in this object's namespace, that the operator has yet to hear of. */
  #findUnseen(
    api: ApiKind,
    { namespace }: ManagedObject,
    query: Query,
    isUnseen: (object: KubeObject) => boolean,
  ): Promise<string | undefined> {
    const { kube, runtime } = this.#context;
    const [path, sending] = [pathOf(api, namespace), { signal: runtime.signal, accept: `${METADATA}List` }];
    const key = withQuery(path, query);
    return cached(this.#unsent, key, async () => {
      await kube.clock.sleep(0);
      let unseen: string | undefined;
      const take = (object: KubeObject): void => {
        if (isUnseen(object)) unseen ??= `${crdNameOf(api)}/${object.metadata.name}`;
      };
      await this.#limit(() => {
        this.#unsent.delete(key);
        return listEach(kube, path, query, take, sending);
      }).catch((error: unknown) => {
        // A kind that is not installed has no objects.
        if (!hasStatus(error, 404))
          throw new UserError(`It waits for a list of ${crdNameOf(api)}. ${messageOf(error)}`);
      });
      return unseen;
    });
  }
}
