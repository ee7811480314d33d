import type { Api } from "../../model/api.ts";
import { type CallerOptions, RateLimitedCaller } from "./caller.ts";

/** A slow read gives up its worker as a child process does. Unlike a child process, it must count towards the lag. */
export class TimedCaller extends RateLimitedCaller {
  readonly #untimed: CallerOptions["idle"];
  #reads = 0;

  /** `untimed` marks a wait that is no sign of being stuck. */
  constructor(options: CallerOptions, untimed: CallerOptions["idle"]) {
    super({ ...options, idle: (waiting) => untimed(options.idle(waiting)) });
    this.#untimed = untimed;
  }

  override read<Output>(api: Api, send: () => Promise<Output>): Promise<Output> {
    return super.read(api, async () => {
      this.#reads++;
      try {
        return await send();
      } finally {
        this.#reads--;
      }
    });
  }

  override idle<T>(work: Promise<T>): Promise<T> {
    return this.#reads > 0 ? super.idle(work) : this.#untimed(super.idle(work));
  }
}
