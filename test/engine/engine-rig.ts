import { expect } from "vitest";
import { Engine } from "../../src/engine/engine.ts";
import type { RunEvent } from "../../src/engine/events.ts";
import { StateCache } from "../../src/engine/state-cache.ts";
import { watchPolicy } from "../../src/engine/watch.ts";
import type { Limit } from "../../src/model/api.ts";
import { DAY, MINUTE } from "../../src/model/clock.ts";
import { Failure } from "../../src/model/failure.ts";
import type { Kind } from "../../src/model/kind.ts";
import { KindRegistry } from "../../src/model/kind-registry.ts";
import type { Resource } from "../../src/model/resource.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { load, Rig } from "../support/rig.ts";

export const addressOf = (name: string) => `dynamodb.Table/${name}`;

export function resource(
  name: string,
  change: Partial<Resource> = {},
  fields: object = {},
  externalName = name,
): Resource {
  const annotations = { "crossplane.io/external-name": externalName };
  return { ...load([table({ ...ON_DEMAND, ...fields }, { name, annotations })])[0], ...change };
}

export const after = (name: string) => ({ dependsOn: [addressOf(name)] });

/** Drives an engine directly. The ProviderConfig `slow` takes a minute to locate. */
export class EngineRig extends Rig {
  /** Whether the ProviderConfig `other` is refused, and how often that has been asked. */
  isBroken = true;
  refusals = 0;
  /** Where the ProviderConfig `slow` leads, if not to the sandbox's account. */
  account: string | undefined;

  /** How long each write to the store takes. */
  storeDelay = 0;
  storeErrors: unknown[] = [];
  /** How long each read of a table takes. */
  readDelay = 0;
  /** The limits that every write is sent under. */
  queues: Limit[] | undefined;
  onEvent: ((event: RunEvent) => void) | undefined;

  protected override async persist<Result>(write: () => Promise<Result>): Promise<Result> {
    if (this.storeDelay > 0) await this.clock.sleep(this.storeDelay);
    const writing = write();
    writing.catch((error: unknown) => this.storeErrors.push(error));
    return writing;
  }

  async withEngine(during: (engine: Engine) => Promise<unknown>, poll = DAY) {
    const { runtime: real, store } = this.process({});
    await real.kinds.load(["dynamodb.Table"]);
    const kind = this.#altered(real.kinds.require("dynamodb.Table"));
    const runtime = { ...real, kinds: new KindRegistry(async () => kind) };
    const policy = watchPolicy(runtime, {
      poll,
      consentOf: () => ({ ask: async () => true }),
      onEvent: (event) => this.onEvent?.(event),
      onFault: (error) => expect.soft(error).toBeUndefined(),
    });
    const engine = new Engine(runtime, await StateCache.open(store, runtime.kinds), policy);
    await during(engine).finally(() => engine.stop());
  }

  writes() {
    return this.sandbox.calls.flatMap(({ write, action }) => (write ? action : []));
  }

  tableNames() {
    return this.sandbox
      .tables()
      .map(({ description }) => description.TableName)
      .sort();
  }

  #altered(kind: Kind): Kind {
    return {
      ...kind,
      locate: async (spec, config) => {
        const { account } = this;
        if (config === "slow") await this.clock.sleep(MINUTE);
        if (config === "other" && this.isBroken) {
          this.refusals++;
          throw new Failure({ class: "permanent", code: "InvalidClientTokenId", message: "the token is invalid" });
        }
        const location = await kind.locate(spec, config);
        return config === "slow" && account ? { ...location, account } : location;
      },
      observe: async (request) => {
        if (this.readDelay > 0) await this.clock.sleep(this.readDelay);
        return kind.observe(request);
      },
      apiOf: (step, spec) => ({ ...kind.apiOf(step, spec), ...(this.queues && { queues: this.queues }) }),
    };
  }
}
