import { StoreError } from "../model/store.ts";

/** A process that can be killed. A dead one is modelled as one whose every call and store write fails before it has any effect. */
export class KillableProcess {
  points = 0;
  isKilled = false;
  readonly #stop: AbortController;
  readonly #killAt: number | undefined;
  readonly #onPoint: ((point: number) => void) | undefined;

  constructor(stop: AbortController, killAt: number | undefined, onPoint?: (point: number) => void) {
    this.#onPoint = onPoint;
    this.#stop = stop;
    this.#killAt = killAt;
  }

  /** It may die just before the work, or just after. */
  async during<T>(work: () => Promise<T>, isFatal?: () => boolean): Promise<T> {
    this.#point();
    const working = work();
    const dies = isFatal?.();
    const result = await working;
    this.#point(dies);
    return result;
  }

  #point(fatal = false): void {
    this.#onPoint?.(this.points);
    this.isKilled ||= this.points++ === this.#killAt || fatal;
    if (!this.isKilled) return;
    this.#stop.abort();
    throw new StoreError("killed");
  }
}
