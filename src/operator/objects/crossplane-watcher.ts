import { controllerOf } from "../../manifests/references.ts";
import { AddressIndex } from "../../model/collections.ts";
import { asText, mappingIn, sameJson } from "../../model/json.ts";
import type { ReadableKind } from "../crds/readable.ts";
import { type KubeObject, pathOf, type Query, withQuery } from "../kube/objects.ts";
import type { Track } from "./dependents.ts";
import { type WatchContext, type WatchState, watchWhileRead } from "./on-demand-watch.ts";

/** All that is kept of one of Crossplane's objects. */
export interface Match {
  readonly name: string;
  /** Undefined until Crossplane has put it in the status. */
  readonly value?: string;
}

export interface Search {
  readonly api: ReadableKind;
  readonly namespace: string | undefined;
  readonly query: Query;
  /** Set where a match must have this controlling owner, or with an empty uid, none. */
  readonly controller?: string;
}

export interface SearchResult extends Readonly<WatchState> {
  readonly matches: readonly Match[];
}

interface Watch extends WatchState {
  readonly byUid: Map<string, Match>;
  /** The uids, by the keys that their readers track. */
  readonly uids: AddressIndex;
}

const matchKeyOf = (watchKey: string, controller = "*"): string => `${watchKey} ${controller}`;

/**
 * Watches just those of Crossplane's objects that a reference names or selects. The API server does the filtering, so
 * other objects cost nothing.
 */
export class CrossplaneWatcher {
  readonly #context: WatchContext;
  readonly #watches = new Map<string, Watch>();

  constructor(context: WatchContext) {
    this.#context = context;
  }

  /** Starts a watch, unless that has begun. The object that asks is read again when the answer changes. */
  find({ api, namespace, query, controller }: Search, track: Track): SearchResult {
    const path = pathOf(api, namespace);
    const key = withQuery(path, query);
    const { byUid, uids, refusal, arriving } = this.#watches.get(key) ?? this.#start(key, path, query, api);
    track(key);
    track(matchKeyOf(key, controller));
    return { matches: uids.get(matchKeyOf(key, controller)).flatMap((uid) => byUid.get(uid) ?? []), refusal, arriving };
  }

  #start(key: string, path: string, query: Query, { target }: ReadableKind): Watch {
    const watch: Watch = { byUid: new Map(), uids: new AddressIndex() };
    const { byUid, uids } = watch;
    const set = (uid: string, match: Match | undefined, keys: readonly string[]): void => {
      const before = uids.keysOf(uid);
      if (sameJson([byUid.get(uid), before], [match, keys])) return;
      if (match) byUid.set(uid, match);
      else byUid.delete(uid);
      uids.set(uid, keys);
      for (const changed of new Set([...before, ...keys])) this.#context.dependents.changed(changed);
    };
    const onObject = ({ metadata, status }: KubeObject): void => {
      const { uid, name } = metadata;
      const output = mappingIn(status, "atProvider")[target.output ?? "id"];
      const controller = controllerOf(metadata) ?? "";
      set(uid, { name, value: output ? asText(output) : undefined }, [matchKeyOf(key), matchKeyOf(key, controller)]);
    };
    this.#watches.set(key, watch);
    watchWhileRead(this.#context, key, watch, {
      path,
      query,
      onObject,
      onGone: (uid) => set(uid, undefined, []),
      onEnd: () => this.#watches.delete(key),
    });
    return watch;
  }
}
