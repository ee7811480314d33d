// One evenkeel process: it opens the real DynamoDB store, runs the real engine, and closes the store.
import { Accounts } from "../../../src/aws/accounts.ts";
import { apply } from "../../../src/engine/apply.ts";
import type { RunEvent } from "../../../src/engine/events.ts";
import { RateLimiters } from "../../../src/engine/pacing/rate-limiters.ts";
import type { Runtime } from "../../../src/engine/runtime.ts";
import { StateCache } from "../../../src/engine/state-cache.ts";
import { Watcher } from "../../../src/engine/watch.ts";
import { createKinds } from "../../../src/kinds/registry.ts";
import { MINUTE, SECOND, type VirtualClock } from "../../../src/model/clock.ts";
import { digestOf } from "../../../src/model/json.ts";
import type { Store } from "../../../src/model/store.ts";
import type { Call, Sandbox } from "../../../src/sandbox/index.ts";
import { openDynamoStore } from "../../../src/stores/dynamodb/open.ts";
import { ENDPOINT } from "../../../src/testing/rig.ts";
import { load, setOf } from "../../support/rig.ts";
import type { Machine } from "./machine.ts";
import { stateClientOf } from "./state-client.ts";
import type { ItemChange, StateTable } from "./state-table.ts";

export interface Surroundings {
  clock: VirtualClock;
  sandbox: Sandbox;
  table: StateTable;
  /** Called just before a write reaches AWS. What it gives is called just after. */
  onWrite(process: Process): (call: Call) => void;
  onItemChange(process: Process, change: ItemChange): void;
  onEvent(process: Process, event: RunEvent): void;
}

export class Process {
  /** It is its access key too, so that the call log shows who called. */
  readonly name: string;
  readonly stack: string;
  readonly machine: Machine;
  /** True from the moment at which it has opened the state. */
  hasOpened = false;
  readonly #around: Surroundings;
  readonly #stop: AbortController;
  #draws = 0;

  constructor(name: string, stack: string, machine: Machine, stop: AbortController, around: Surroundings) {
    [this.name, this.stack, this.machine] = [name, stack, machine];
    [this.#stop, this.#around] = [stop, around];
  }

  /** It prunes, and an apply has consent to any loss. It gives whether an apply settled everything. */
  async run(command: "apply" | "watch", manifests: object[]): Promise<boolean> {
    const { clock, table, onItemChange } = this.#around;
    const serve = (action: string, input) => table.serve(action, input, (change) => onItemChange(this, change));
    const stateClient = stateClientOf(clock, this.machine, serve);
    const options = { newStackId: this.stack, clock: this.machine.clock, stateClient };
    const store = await openDynamoStore({ table: "states", stack: this.stack }, options);
    this.hasOpened = true;
    store.lost?.addEventListener("abort", () => this.#stop.abort("failed"));
    try {
      return await (command === "apply" ? this.#apply(store, manifests) : this.#watch(store, manifests));
    } finally {
      await store.close();
    }
  }

  async #apply(store: Store, manifests: object[]) {
    const resources = load(manifests);
    const remove = new Set((await store.list()).map(({ record }) => record.address));
    const allowDestroy = new Set([...remove, ...resources.map(({ address }) => address)]);
    const onEvent = (event: RunEvent) => this.#around.onEvent(this, event);
    const { outcomes } = await apply(this.#runtime(), store, { resources, remove, allowDestroy, onEvent });
    return !this.#stop.signal.aborted && [...outcomes.values()].every((outcome) => outcome?.type === "settled");
  }

  async #watch(store: Store, manifests: object[]) {
    const [runtime, faults] = [this.#runtime(), [] as unknown[]];
    const state = await StateCache.open(store, runtime.kinds);
    const watcher = new Watcher(runtime, state, {
      poll: 25 * SECOND,
      onEvent: (event) => this.#around.onEvent(this, event),
      onFault: (error) => faults.push(error),
    });
    await watcher
      .update(setOf(load(manifests), state))
      .then(() => runtime.clock.sleep(MINUTE, runtime.signal))
      .finally(() => watcher.engine.stop());
    if (faults.length > 0) throw faults[0];
    return false;
  }

  #runtime(): Runtime {
    const { clock } = this.machine;
    const requestHandler = { ...this.#around.sandbox.requestHandler, handle: (request) => this.#transmit(request) };
    const credentials = { accessKeyId: this.name, secretAccessKey: "test" };
    const id = () => digestOf([this.name, this.#draws++]);
    return {
      kinds: createKinds(
        new Accounts({ clock, endpointUrl: ENDPOINT, credentials, requestHandler, inProcess: true }),
        {},
      ),
      clock,
      random: { id, fraction: () => Number.parseInt(id().slice(0, 8), 16) / 2 ** 32 },
      rateLimiters: new RateLimiters(clock),
      parallel: 10,
      useOwnerTag: true,
      stackIsNamed: true,
      signal: this.#stop.signal,
    };
  }

  async #transmit(request) {
    const [{ machine }, { clock, sandbox, onWrite }] = [this, this.#around];
    const isWrite = !/\.(Describe|List|Get)/.test(request.headers["x-amz-target"] ?? ".Get");
    const begin = machine.call(isWrite ? "aws write" : "aws read");
    const pause = async () => {
      if (machine.isFrozen()) await clock.release(machine.thawed());
      machine.checkAlive();
    };
    begin(false);
    if (isWrite && machine.isFrozen()) machine.hasFrozenAtWrite = true;
    await pause();
    const judge = isWrite ? onWrite(this) : undefined;
    const answering = sandbox.requestHandler.handle(request);
    judge?.(sandbox.calls.at(-1) as Call);
    const reply = await answering;
    begin(true);
    await pause();
    return reply;
  }
}
