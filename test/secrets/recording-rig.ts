import type { RunEvent } from "../../src/engine/events.ts";
import { DATABASE, LINK } from "../support/cloud-control.ts";
import { type Manifests, Rig, type RunOptions } from "../support/rig.ts";

/** Keeps all that a user or the store is ever given: each plan, event and outcome, and each version of each record. */
export class RecordingRig extends Rig {
  readonly seen: unknown[] = [];

  constructor(schemas: readonly object[] = [DATABASE, LINK]) {
    super();
    for (const schema of schemas) this.sandbox.addSchema(schema);
  }

  override async plan(manifests: Manifests, options?: RunOptions) {
    return this.#kept(await super.plan(manifests, options));
  }

  override async apply(manifests: Manifests, options?: RunOptions) {
    const run = await super.apply(manifests, { ...options, onEvent: this.keep });
    this.#kept(run.outcomes);
    return run;
  }

  override async destroy(options?: RunOptions) {
    const run = await super.destroy({ ...options, onEvent: this.keep });
    this.#kept(run.outcomes);
    return run;
  }

  readonly keep = (event: RunEvent): void => void this.#kept(event);

  /** All that was sent to AWS. */
  sent(): string {
    return JSON.stringify(this.sandbox.calls.map(({ input }) => input));
  }

  protected override async persist<Result>(write: () => Promise<Result>): Promise<Result> {
    const result = await write();
    this.#kept(this.store.records());
    return result;
  }

  #kept<Value>(value: Value): Value {
    this.seen.push(structuredClone(value));
    return value;
  }
}
