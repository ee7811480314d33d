import type { Dialect } from "../../manifests/dialect.ts";
import type { Address } from "../../model/address.ts";
import { AddressIndex } from "../../model/collections.ts";
import { messageOf, UserError } from "../../model/user-error.ts";
import type { ApiKind } from "../crds/served.ts";
import { hasStatus, type Kube } from "../kube/client.ts";
import { inform } from "../kube/informer.ts";
import { type KubeObject, pathOf, withQuery } from "../kube/objects.ts";
import { type Settings, scopesOf } from "../settings.ts";
import { type ManagedObject, managedObjectOf } from "./managed-object.ts";
import { Sharer } from "./share-equal.ts";

/** `latest` is `now` as the API server sent it. */
type OnObjectChange = (now: ManagedObject | undefined, before: ManagedObject | undefined, latest?: KubeObject) => void;

/** Any other failure may be transient, and is left to the watches. */
export async function checkSelector(kube: Kube, settings: Settings): Promise<void> {
  const { served, selector } = settings;
  const api = served.managed.find(({ namespaced }) => namespaced);
  if (!api || selector === undefined) return;
  const path = withQuery(pathOf(api, scopesOf(settings, api)[0]), { labelSelector: selector, limit: "1" });
  await kube.send("GET", path).catch((error: unknown) => {
    if (hasStatus(error, 400))
      throw new UserError(`--selector "${selector}" is no label selector, such as account=prod. ${messageOf(error)}`);
  });
}

/** The managed objects of one shard, as last seen. */
export class ObjectCache {
  readonly #objects = new Map<string, ManagedObject>();
  readonly #uids = new AddressIndex();
  /** By uid, when each object that is being deleted was deleted. */
  readonly #deletions = new Map<string, number>();
  /** By uid, the digest of each such object as its watch last gave it. */
  readonly #watchedDeletions = new Map<string, string>();
  readonly #sharer = new Sharer();
  readonly #onChange: OnObjectChange;
  /** By path. */
  readonly #refusals = new Map<string, string>();

  constructor(onChange: OnObjectChange) {
    this.#onChange = onChange;
  }

  /** Resolves once every kind has been listed. Cluster-scoped objects are in no namespace's shard. */
  async follow(kube: Kube, settings: Settings, signal: AbortSignal): Promise<void> {
    const { served, namespaces, selector, log } = settings;
    const kinds = served.managed.filter(({ namespaced }) => namespaced || namespaces.length === 0);
    const lists = kinds.flatMap((api) =>
      scopesOf(settings, api).map((namespace) =>
        inform(kube, {
          path: pathOf(api, namespace),
          query: { labelSelector: selector },
          signal,
          onObject: (object, isListed) => {
            this.#take(api, object, isListed);
            if (!isListed) this.#noteWatched(object);
          },
          onGone: (uid) => this.#drop(uid),
          onList: (error) => {
            if (error) this.#refusals.set(pathOf(api, namespace), error.message);
            else this.#refusals.delete(pathOf(api, namespace));
          },
          onError: ({ message }) => log("warn", "watch-failed", { kind: `${api.kind}.${api.group}`, message }),
        }),
      ),
    );
    await Promise.all(lists);
  }

  /** Why some kind cannot be listed, if that is so. */
  refusal(): string | undefined {
    return [...this.#refusals.values()][0];
  }

  get(uid: string): ManagedObject | undefined {
    return this.#objects.get(uid);
  }

  all(): ManagedObject[] {
    return [...this.#objects.values()];
  }

  /** Two spellings of one kind may have objects of the same name. */
  at(address: Address): ManagedObject[] {
    return this.#uids.get(address).flatMap((uid) => this.#objects.get(uid) ?? []);
  }

  /** When the oldest object that is still being deleted was deleted. */
  oldestDeletion(): number {
    return [...this.#deletions.values()].reduce((oldest, at) => Math.min(oldest, at), Number.POSITIVE_INFINITY);
  }

  /** Whether its watch has brought this version, and so all that happened to its kind before. A reply can overtake that. */
  hasWatchedDeletion({ uid, digest }: ManagedObject): boolean {
    return this.#watchedDeletions.get(uid) === digest;
  }

  /** Takes the reply to one of our own writes, so that nothing is written twice while the watch catches up. */
  noteReply(object: KubeObject): void {
    const known = this.#objects.get(object.metadata.uid);
    if (known) this.#take(known.api, object, false);
  }

  #take(api: ApiKind<Dialect>, object: KubeObject, isListed: boolean): void {
    const { uid, resourceVersion } = object.metadata;
    const before = this.#objects.get(uid);
    if (before?.resourceVersion === resourceVersion) return;
    if (before && !isListed && Number(resourceVersion) < Number(before.resourceVersion)) return;
    const now = managedObjectOf(api, object, before, this.#sharer);
    // A list can bring an object that was made again before it shows that the old one has gone.
    for (const old of before ? [] : this.at(now.address)) if (old.api === api) this.#drop(old.uid);
    this.#objects.set(uid, now);
    if (now.deletedAt !== undefined) this.#deletions.set(uid, now.deletedAt);
    this.#uids.set(uid, [now.address]);
    this.#onChange(now, before, object);
  }

  #noteWatched({ metadata: { uid, resourceVersion } }: KubeObject): void {
    const object = this.#objects.get(uid);
    if (object?.deletedAt !== undefined && object.resourceVersion === resourceVersion)
      this.#watchedDeletions.set(uid, object.digest);
  }

  #drop(uid: string): void {
    const before = this.#objects.get(uid);
    if (!before) return;
    this.#objects.delete(uid);
    this.#deletions.delete(uid);
    this.#watchedDeletions.delete(uid);
    this.#uids.set(uid, []);
    this.#onChange(undefined, before);
  }
}
