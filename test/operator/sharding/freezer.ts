import type { Clock } from "../../../src/model/clock.ts";
import { type Kube, KubeError } from "../../../src/operator/kube/client.ts";

/** Stands between one thread and the world. While it is frozen, no timer fires, no request leaves and no reply arrives. */
export class Freezer {
  readonly clock: Clock;
  readonly kube: Kube;
  /** When it was frozen, for as long as it is. */
  frozenAt: number | undefined;
  /** Whether the watch of this path brings its events. */
  hears = (_path: string): boolean => true;
  #backlog: (() => void)[] = [];

  /** `onRequest` is told of each request to Kubernetes, as `METHOD PATH`. It may delay that, or throw to refuse it. */
  constructor(kube: Kube, onRequest: (request: string) => unknown) {
    const { clock } = kube;
    this.clock = {
      now: () => clock.now(),
      sleep: (milliseconds, signal) => clock.sleep(milliseconds, signal).then(() => this.thawed()),
      setTimer: (milliseconds, wake) => clock.setTimer(milliseconds, () => this.#whenRunning(wake)),
      hold: (work) => clock.hold(work),
      release: (waiting) => clock.release(waiting),
      inRealTime: (work) => clock.inRealTime(work),
    };
    const send: Kube["send"] = async (method, path, sending) => {
      await this.thawed();
      if (sending?.signal?.aborted) throw new KubeError("it was stopped");
      await onRequest(`${method} ${path}`);
      return kube.send(method, path, sending).finally(() => this.thawed()) as never;
    };
    const unlessMissing = (error) => (error.status === 404 ? undefined : Promise.reject(error));
    this.kube = {
      clock: this.clock,
      send,
      find: (path, sending) => send("GET", path, sending).catch(unlessMissing) as never,
      stream: (path, sending, take) =>
        kube
          .stream(path, sending, (event) => this.hears(path) && this.#whenRunning(() => take(event as never)))
          .then(() => this.thawed()),
    };
  }

  freeze(): void {
    this.frozenAt ??= this.clock.now();
  }

  thaw(): void {
    this.frozenAt = undefined;
    for (const resume of this.#backlog.splice(0)) resume();
  }

  thawed(): Promise<void> {
    return new Promise((resolve) => this.#whenRunning(resolve));
  }

  #whenRunning(resume: () => void): void {
    if (this.frozenAt === undefined) resume();
    else this.#backlog.push(resume);
  }
}
