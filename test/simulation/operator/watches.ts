// Watches that lag and break, for each type of object separately.
import { SECOND } from "../../../src/model/clock.ts";
import { KubeError } from "../../../src/operator/kube/client.ts";
import { matches, targetOf } from "../../operator/fake-kube.ts";
import { HOME } from "../../operator/operator-rig.ts";
import { UPBOUND } from "./objects.ts";
import type { StepOf } from "./scenario.ts";
import type { Logged, World } from "./world.ts";

/** For how long a delayed watch delays each new event. */
const DELAYED_FOR = 60 * SECOND;

type Trouble = (StepOf<"delay a watch"> | StepOf<"break a watch">) & { from: number; until: number };

function watchOf(path: string) {
  const { collection, namespace } = targetOf(path);
  if (collection === "/secrets") return namespace === HOME ? "records" : "secrets";
  if (collection.endsWith("providerconfigs")) return "configs";
  return collection.startsWith(UPBOUND) ? "upbound" : collection.split("/")[1];
}

export class Watches {
  /** When the last delayed event will have come, and the last broken watch will work again. */
  calmAt = 0;
  readonly #world: World;
  readonly #troubles: Trouble[] = [];
  /** Each open watch, with what makes it look for events. */
  readonly #open = new Map<() => void, string>();

  constructor(world: World) {
    this.#world = world;
    world.listeners.add(({ collection }) => {
      for (const [look, watched] of this.#open) if (watched === collection) queueMicrotask(look);
    });
  }

  disturb(step: StepOf<"delay a watch"> | StepOf<"break a watch">) {
    const from = this.#world.clock.now();
    const until = from + ("by" in step ? DELAYED_FOR : step.lasts);
    this.#troubles.push({ ...step, from, until });
    this.calmAt = Math.max(this.calmAt, until + ("by" in step ? step.by : 0));
    for (const look of this.#open.keys()) queueMicrotask(look);
  }

  /** Whether lists of this type fail too. */
  isRefused(path: string) {
    return this.#breakOf(watchOf(path))?.how === "refused";
  }

  /** `take` gets each event in order, and a bookmark at the end. */
  stream(
    path: string,
    signal: AbortSignal | undefined,
    take: (event: Pick<Logged, "object"> & { type: string }) => void,
  ) {
    const [world, target, watch] = [this.#world, targetOf(path), watchOf(path)];
    const endAt = world.clock.now() + Number(target.query.get("timeoutSeconds")) * SECOND;
    let version = Number(target.query.get("resourceVersion"));
    let [cancelTimer, expiresAt] = [(): void => undefined, Number.POSITIVE_INFINITY];
    return new Promise<void>((resolve, reject) => {
      const close = (error?: KubeError) => {
        cancelTimer();
        this.#open.delete(look);
        signal?.removeEventListener("abort", look);
        if (error) world.count(error.status === 410 ? "watches that ended with 410 Gone" : "watches that broke");
        return error ? reject(error) : resolve();
      };
      /** Returns when the next event is due. */
      const deliver = (now: number) => {
        for (; version + 1 < world.changes.length; version++) {
          const change = world.changes[version + 1];
          if (change?.collection !== target.collection || !matches(target, change.object)) continue;
          const dueAt = this.#dueAt(watch, change.at);
          if (dueAt > now) return dueAt;
          if (dueAt > change.at) world.count(`late events of ${watch}`);
          take({ type: change.type, object: change.object });
        }
        return endAt;
      };
      const look = () => {
        if (!this.#open.has(look)) return;
        const [now, broken] = [world.clock.now(), this.#breakOf(watch)];
        if (signal?.aborted) return close();
        if (broken?.how === "expired") expiresAt = broken.until;
        else if (broken) return close(new KubeError("the watch broke", broken.how === "refused" ? 503 : undefined));
        if (now >= expiresAt) return close(new KubeError("too old resource version", 410));
        // A watch that is to expire says nothing until then.
        const wakeAt = Number.isFinite(expiresAt) ? expiresAt : Math.min(deliver(now), endAt);
        if (now >= wakeAt) {
          take({ type: "BOOKMARK", object: { metadata: { resourceVersion: String(version) } } });
          return close();
        }
        cancelTimer();
        cancelTimer = world.clock.setTimer(wakeAt - now, look);
      };
      this.#open.set(look, target.collection);
      signal?.addEventListener("abort", look);
      queueMicrotask(look);
    });
  }

  #at(watch: string, time: number) {
    return this.#troubles.filter((one) => one.watch === watch && one.from <= time && time < one.until);
  }

  #breakOf(watch: string) {
    return this.#at(watch, this.#world.clock.now()).find((one) => "how" in one);
  }

  #dueAt(watch: string, changedAt: number) {
    return changedAt + Math.max(0, ...this.#at(watch, changedAt).map((one) => ("by" in one ? one.by : 0)));
  }
}
