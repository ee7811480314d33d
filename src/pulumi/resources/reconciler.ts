// One engine for all the writes in flight, so that they share its ordering and its exclusive keys. A resource is in the
// engine, and its record in memory, only for the length of its call.

import { UsedConsent } from "../../engine/diff/consent.ts";
import type { Diff } from "../../engine/diff/diff.ts";
import { Engine } from "../../engine/engine.ts";
import type { RunEvent } from "../../engine/events.ts";
import type { Patience } from "../../engine/pacing/patience.ts";
import type { Authorization, Pass } from "../../engine/reconcile/context.ts";
import { runPass } from "../../engine/reconcile/pass.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { StateCache } from "../../engine/state-cache.ts";
import type { LiveResource } from "../../kinds/cloudcontrol/observe.ts";
import type { Address } from "../../model/address.ts";
import { MINUTE } from "../../model/clock.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { Resource } from "../../model/resource.ts";
import { describeCall, type Step } from "../../model/step.ts";
import type { Store } from "../../model/store.ts";
import { messageOf } from "../../model/user-error.ts";
import { REFRESH } from "../wording.ts";
import { ENGINE_STACK_ID } from "./owner-tag.ts";

/** Calls that have only waited for each other for this long will never go on. */
const DEADLOCK = MINUTE;

export interface Work {
  readonly record: ResourceRecord;
  /** Undefined for a deletion. */
  readonly resource?: Resource;
  /** Aborts at the call's timeout, or on Cancel. */
  readonly signal: AbortSignal;
  /** Whether Pulumi's confirmation covers what this step loses. */
  mayLose(step: Step): boolean;
  onProgress(text: string): void;
  /** In place of the engine's own pass. */
  runPass?(pass: Pass, record: ResourceRecord): Promise<Outcome | undefined>;
  save?(record: ResourceRecord): Promise<void>;
}

export interface Result {
  /** The last one. It is `waiting`, or there is none, if the call was stopped. */
  outcome?: Outcome;
  record?: ResourceRecord;
  diff?: Diff;
  /** The last read that found the resource to be ours, with its sensitive values. */
  live?: LiveResource;
}

interface Call {
  readonly work: Work;
  readonly result: Result;
  end(): void;
}

const waitsForOthers = ({ result: { outcome } }: Call): boolean =>
  outcome?.type === "waiting" && outcome.until === undefined;

export class Reconciler {
  readonly #runtime: Runtime;
  readonly #state: StateCache;
  readonly #engine: Engine;
  readonly #patience: Patience;
  readonly #calls = new Map<Address, Call>();
  #fault: Outcome | undefined;
  #cancelDeadlockTimer: (() => void) | undefined;

  constructor(runtime: Runtime, patience: Patience) {
    const store: Store = {
      stackId: ENGINE_STACK_ID,
      list: async () => [],
      put: async (record) => {
        await this.#calls.get(record.address)?.work.save?.(record);
        return "";
      },
      remove: async () => {},
      close: async () => {},
    };
    this.#runtime = runtime;
    this.#patience = patience;
    this.#state = new StateCache(store, [], runtime.kinds);
    this.#engine = new Engine(runtime, this.#state, {
      mode: "watch",
      // Each call has a namespace of its own, so that none takes over another's resource.
      multiTenant: true,
      reconcile: (pass, record) => (this.#calls.get(record.address)?.work.runPass ?? runPass)(pass, record),
      authorizationOf: ({ address }) => this.#authorizationOf(this.#calls.get(address)),
      retryAt: (outcome) => this.#patience.retryAt(outcome),
      onEvent: (event) => this.#onEvent(event),
      onFault: (error) => {
        this.#fault = { type: "blocked", problems: [{ cause: `unexpected error: ${messageOf(error)}` }] };
        for (const call of this.#calls.values()) call.end();
      },
    });
  }

  /** Ends as `apply` would for this resource, or when the signal aborts. A write that has left is seen to its end. */
  async run(work: Work): Promise<Result> {
    const { record, resource, signal } = work;
    const { address } = record;
    const result: Result = {};
    await this.#runtime.kinds.load([record.kind]);
    if (signal.aborted || this.#fault) return { record, outcome: this.#fault };
    await new Promise<void>((end) => {
      this.#calls.set(address, { work, result, end });
      signal.addEventListener("abort", () => end(), { once: true });
      this.#state.refresh(address, { record, revision: "" });
      if (resource) this.#engine.upsert(resource);
      else this.#engine.remove(address);
    });
    this.#engine.release(address);
    await this.#engine.idle(address);
    const ended = { ...result, outcome: this.#fault ?? result.outcome, record: this.#state.get(address) };
    this.#calls.delete(address);
    this.#state.refresh(address, undefined);
    this.#watchForDeadlock();
    return ended;
  }

  stop(): Promise<void> {
    this.#cancelDeadlockTimer?.();
    return this.#engine.stop();
  }

  #authorizationOf(call: Call | undefined): Authorization {
    const onDiff = (diff: Diff): void => {
      if (!call) return;
      const { observation, unadopted, foreign } = diff;
      call.result.diff = diff;
      if (observation?.state === "present" && !unadopted && !foreign)
        call.result.live = observation.live as LiveResource;
    };
    const ask = async (): Promise<boolean> =>
      call?.result.diff?.steps.every((step) => step.loses === undefined || call.work.mayLose(step)) ?? false;
    const remedy = (): string => `${REFRESH} That shows it, and asks you to confirm it.`;
    return { consent: { blanket: false, digests: [], used: new UsedConsent(), onDiff, ask, remedy } };
  }

  #onEvent(event: RunEvent): void {
    this.#patience.note(event);
    const call = this.#calls.get(event.address);
    if (!call) return;
    const { work, result } = call;
    if (event.type === "progress") work.onProgress(event.text);
    if (event.type === "wrote") work.onProgress(event.write.error ?? describeCall(event.write));
    if (event.type !== "outcome") result.outcome = undefined;
    else {
      const { outcome, final } = event;
      result.outcome = outcome;
      if (final) call.end();
      else if (outcome.type === "waiting") work.onProgress(`waiting for ${outcome.reason}`);
      else if (outcome.type === "retry") work.onProgress(`retrying after: ${outcome.problems[0]?.cause}`);
    }
    this.#watchForDeadlock();
  }

  #watchForDeadlock(): void {
    this.#cancelDeadlockTimer?.();
    const isStuck = (): boolean => {
      for (const [address, call] of this.#calls)
        if (!waitsForOthers(call) || this.#engine.isBusy(address)) return false;
      return true;
    };
    const check = (): void => {
      if (!isStuck()) this.#watchForDeadlock();
      else for (const call of this.#calls.values()) call.end();
    };
    this.#cancelDeadlockTimer = this.#calls.size > 0 ? this.#runtime.clock.setTimer(DEADLOCK, check) : undefined;
  }
}
