// Every version that each object has had, and which of them the leader has been given.
import { SECOND } from "../../../src/model/clock.ts";
import type { Stored } from "../../operator/fake-kube.ts";
import {
  FINALIZER,
  type Namespace,
  OBJECTS,
  type Settings,
  type Slot,
  settingsOf,
  type Who,
  whoIs,
} from "./objects.ts";
import type { Logged, World } from "./world.ts";

/** A batch waits 2 s for quiet and 2 s for its slowest object, so the engine may hear of a change that much later. */
export const REACTION = 5 * SECOND;

/** One object, from its creation until it has gone. */
export interface Life {
  who: Who;
  slot: Slot;
  namespace: Namespace;
  versions: Version[];
  latest: Version;
  createdAt: number;
  /** When the leader was first given it. */
  seenAt?: number;
  /** When a leader was last in a position to take it for a live object. */
  liveUntil: number;
}

export interface Version extends Settings {
  life: Life;
  object: Stored;
  number: number;
  /** The number of the last version, up to this one, in which a person changed what it asks for. */
  askedIn: number;
  deletedAt: number | undefined;
  hasFinalizer: boolean;
  isGone: boolean;
}

export const isLive = ({ deletedAt }: Version) => deletedAt === undefined;
export const conditionOf = ({ object }: Version, type: string) =>
  object.status?.conditions?.find((condition) => condition.type === type);

export class Lives {
  onVersion: (version: Version, before: Version | undefined, change: Logged) => void = () => undefined;
  readonly #world: World;
  readonly #byUid = new Map<string, Life>();
  /** What the leader has been given, and when it was given a later version. */
  readonly #view = new Map<Version, number>();

  constructor(world: World) {
    this.#world = world;
    world.listeners.add((change) => this.#take(change));
  }

  all(slot?: Slot) {
    return [...this.#byUid.values()].filter((life) => (slot ?? life.slot) === life.slot);
  }

  /** The objects that are in the cluster now. */
  present(slot?: Slot) {
    return this.all(slot).flatMap(({ latest }) => (latest.isGone ? [] : latest));
  }

  /** The versions that the leader may be acting on. */
  inView(slot: Slot) {
    const since = this.#world.clock.now() - REACTION;
    return [...this.#view].flatMap(([one, until]) => (one.life.slot === slot && until >= since ? one : []));
  }

  forgetViews() {
    for (const life of this.all()) life.seenAt = undefined;
    this.#view.clear();
  }

  noteSeen({ metadata }: Stored) {
    const life = this.#byUid.get(metadata?.uid);
    const version = life?.versions.find(({ number }) => number === Number(metadata.resourceVersion));
    if (!life || !version) return;
    life.seenAt ??= this.#world.clock.now();
    this.#supersede(life, version.number);
    if (!version.isGone) this.#view.set(version, Number.POSITIVE_INFINITY);
  }

  /** A list says that whatever had gone before it has gone. */
  noteList({ collection, namespace }: { collection: string; namespace?: string }, number: number) {
    for (const life of this.all()) {
      const isListed =
        collection.startsWith(OBJECTS[life.who].group) && (namespace ?? life.namespace) === life.namespace;
      if (isListed && life.latest.isGone && life.latest.number < number) this.#supersede(life, number);
    }
  }

  #supersede(life: Life, number: number) {
    const now = this.#world.clock.now();
    for (const [version, until] of this.#view) {
      if (version.life !== life || version.number >= number || until <= now) continue;
      this.#view.set(version, now);
      if (isLive(version)) life.liveUntil = now;
    }
  }

  #take(change: Logged) {
    const { object, type, at } = change;
    const who = whoIs(object);
    if (!who) return;
    const { uid, resourceVersion, deletionTimestamp, finalizers = [] } = object.metadata;
    const known = this.#byUid.get(uid);
    const { slot, namespace } = OBJECTS[who];
    const life = known ?? ({ who, slot, namespace, versions: [], createdAt: at, liveUntil: at } as unknown as Life);
    const [before, settings, number] = [known?.latest, settingsOf(object), Number(resourceVersion)];
    const deletedAt = deletionTimestamp && Date.parse(deletionTimestamp);
    const asksTheSame = before && Object.entries({ ...settings, deletedAt }).every(([key, is]) => before[key] === is);
    life.latest = {
      ...{ ...settings, life, object, number, deletedAt },
      askedIn: asksTheSame ? before.askedIn : number,
      hasFinalizer: finalizers.includes(FINALIZER),
      isGone: type === "DELETED",
    };
    life.versions.push(life.latest);
    if (!before || isLive(before)) life.liveUntil = at;
    this.#byUid.set(uid, life);
    this.onVersion(life.latest, before, change);
  }
}
