import { Accounts } from "../aws/accounts.ts";
import { type ApplyRequest, apply } from "../engine/apply.ts";
import type { UnusedApproval } from "../engine/diff/approvals.ts";
import { adoptionsOf } from "../engine/lifecycle/adoption-request.ts";
import { RateLimiters } from "../engine/pacing/rate-limiters.ts";
import { plan, planForReview } from "../engine/plan.ts";
import type { ResourcePlan } from "../engine/reconcile/resource-plan.ts";
import type { Runtime } from "../engine/runtime.ts";
import { findAccess } from "../kinds/aws-config/access.ts";
import { catalogueWith, createKinds } from "../kinds/registry.ts";
import type { WorkspaceHost } from "../kinds/workspace/host.ts";
import { ConfigSources } from "../manifests/config-sources.ts";
import { formatDiagnostic } from "../manifests/diagnostic.ts";
import { type Loaded, loadManifests } from "../manifests/load.ts";
import { type Address, resolvePatterns } from "../model/address.ts";
import type { RateLimit } from "../model/api.ts";
import { VirtualClock } from "../model/clock.ts";
import { digestOf } from "../model/json.ts";
import { describeProblems, type Outcome } from "../model/outcome.ts";
import type { Store } from "../model/store.ts";
import type { CustomKind } from "../program/custom-kind.ts";
import { type Call, type RequestHandler, Sandbox, type SandboxOptions } from "../sandbox/index.ts";
import { KillableProcess } from "./killable-process.ts";
import { withCallsLogged } from "./logged-plugin.ts";
import { MemoryStore } from "./memory-store.ts";

export const ENDPOINT = "http://127.0.0.1";
const START = Date.UTC(2026, 2, 2, 9);

export type Manifests = string | readonly unknown[];

export interface RunOptions extends Pick<ApplyRequest, "approvals" | "reviewed" | "retryNow" | "onEvent"> {
  readonly adopt?: string | readonly string[];
  readonly allowDestroy?: string;
  readonly prune?: boolean;
  readonly ownerTag?: boolean;
  readonly stackIsNamed?: boolean;
  readonly rateLimits?: readonly RateLimit[];
  readonly account?: string;
  readonly workspaces?: Omit<WorkspaceHost, "signal">;
  readonly kinds?: readonly CustomKind[];
  readonly store?: MemoryStore;
  readonly stop?: AbortController;
  /** Dies at this point. There is one before and one after every call and every store write. */
  readonly killAt?: number;
  onPoint?(point: number): void;
  /** Dies just after the first call for which this is true. */
  killAfter?(call: Call): boolean;
}

export interface RunResult {
  readonly killed: boolean;
  readonly points: number;
  readonly elapsed: number;
  readonly outcomes: readonly (Outcome | undefined)[];
  /** The first resource's. */
  readonly outcome: Outcome | undefined;
  readonly leftAlone: readonly Address[] | undefined;
  readonly unusedApprovals: readonly UnusedApproval[] | undefined;
  readonly settled: boolean;
  readonly problems: string;
  readonly calls: readonly Call[];
  readonly accepted: readonly Call[];
  readonly writes: readonly string[];
  readonly refused: readonly Call[];
}

export function loadAll(manifests: Manifests, kinds: readonly CustomKind[] = []): Loaded {
  const text = typeof manifests === "string" ? manifests : JSON.stringify(manifests);
  const loaded = loadManifests([{ file: "test.yaml", text }], {
    catalogue: catalogueWith(kinds),
    otherProviderConfigs: "accept",
  });
  const errors = loaded.diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(errors.map(formatDiagnostic).join("\n"));
  return loaded;
}

/** The real engine, kinds and SDK, against the sandbox on a virtual clock. Each run is a process of its own. */
export class Rig {
  readonly clock: VirtualClock;
  readonly store: MemoryStore;
  readonly sandbox: Sandbox;
  /** Those of custom kinds. The sandbox logs its own. */
  readonly customCalls: Call[] = [];
  protected configSources = new ConfigSources();
  #draws: number;

  constructor(options: Partial<SandboxOptions> = {}, original?: Rig) {
    this.clock = new VirtualClock(original?.clock.now() ?? START);
    this.store = original?.store.copy() ?? new MemoryStore("stack-a");
    this.sandbox = new Sandbox({ clock: this.clock, world: original?.sandbox.snapshot(), ...options });
    this.#draws = original ? original.#draws : 0;
  }

  /** Another world that goes on from this moment. */
  fork(): Rig {
    return new Rig({}, this);
  }

  async plan(manifests: Manifests, options: RunOptions = {}): Promise<readonly ResourcePlan[]> {
    const request = this.#request(manifests, options);
    const { runtime, store } = this.process(options);
    return (await plan(runtime, store, request)).resources;
  }

  planForReview(manifests: Manifests, options: RunOptions = {}): ReturnType<typeof planForReview> {
    const request = this.#request(manifests, options);
    const { runtime, store } = this.process(options);
    return planForReview(runtime, store, request);
  }

  apply(manifests: Manifests, options: RunOptions = {}): Promise<RunResult> {
    return this.#run(this.#request(manifests, options), options);
  }

  /** Applies, and throws unless everything settles. */
  async settle(manifests: Manifests, options: RunOptions = {}): Promise<RunResult> {
    const run = await this.apply(manifests, options);
    if (!run.settled) throw new Error(`did not settle: ${run.problems}`);
    return run;
  }

  destroy(options: RunOptions & { readonly only?: string } = {}): Promise<RunResult> {
    const stored = (options.store ?? this.store).records().map(({ address }) => address);
    const remove = resolvePatterns([options.only ?? "*"], stored, "in the state");
    return this.#run({ resources: [], remove, allowDestroy: new Set(stored), onEvent: options.onEvent }, options);
  }

  /** For further checks on each run. */
  protected async inspect(_runtime: Runtime, _request: ApplyRequest, _calls: readonly Call[]): Promise<void> {}

  /** Every call to AWS passes here. */
  protected transmit(request: Parameters<RequestHandler["handle"]>[0]): ReturnType<RequestHandler["handle"]> {
    return this.sandbox.requestHandler.handle(request);
  }

  /** Every write to the store passes here. */
  protected persist<Result>(write: () => Promise<Result>): Promise<Result> {
    return write();
  }

  protected process(options: RunOptions): {
    readonly runtime: Runtime;
    readonly store: Store;
    readonly life: KillableProcess;
  } {
    const { sandbox, clock } = this;
    const { stop = new AbortController(), store: real = this.store } = options;
    const life = new KillableProcess(stop, options.killAt, options.onPoint);
    const store: Store = {
      stackId: real.stackId,
      list: () => real.list(),
      metadata: () => real.metadata(),
      put: (record, expected) => life.during(() => this.persist(() => real.put(record, expected))),
      remove: (address, expected) => life.during(() => this.persist(() => real.remove(address, expected))),
      close: () => real.close(),
    };
    const isFatal = (): boolean => sandbox.calls.slice(-1).some((call) => options.killAfter?.(call));
    const { requestHandler } = sandbox;
    const handle: RequestHandler["handle"] = (request) => life.during(() => this.transmit(request), isFatal);
    const credentials = { accessKeyId: options.account ?? "evenkeel", secretAccessKey: "test" };
    const accounts = new Accounts(
      { clock, endpointUrl: ENDPOINT, credentials, requestHandler: { ...requestHandler, handle }, inProcess: true },
      (key) => (this.configSources.configAt("aws", key) ? findAccess(key, this.configSources) : undefined),
    );
    const id = (): string => digestOf(this.#draws++);
    const runtime: Runtime = {
      kinds: createKinds(accounts, {
        workspaces: options.workspaces && { ...options.workspaces, signal: stop.signal },
        custom: options.kinds?.map((kind) => withCallsLogged(kind, life, clock, this.customCalls)),
      }),
      clock,
      random: { id, fraction: () => Number.parseInt(id().slice(0, 8), 16) / 2 ** 32 },
      rateLimiters: new RateLimiters(clock, options.rateLimits),
      parallel: 10,
      adaptsReads: true,
      useOwnerTag: options.ownerTag ?? true,
      stackIsNamed: options.stackIsNamed ?? false,
      signal: stop.signal,
    };
    return { runtime, store, life };
  }

  #request(manifests: Manifests, options: RunOptions): ApplyRequest {
    const { resources, configSources } = loadAll(manifests, options.kinds);
    this.configSources = configSources;
    const stored = (options.store ?? this.store).records().map(({ address }) => address);
    const known = [...new Set([...resources.map(({ address }) => address), ...stored])];
    const named = (patterns: RunOptions["adopt"] = []): Set<Address> =>
      resolvePatterns([patterns].flat(), known, "known");
    const { approvals, reviewed, retryNow, onEvent } = options;
    const remove = new Set(options.prune ? stored : []);
    return {
      resources,
      remove,
      ...adoptionsOf([options.adopt ?? []].flat(), known),
      allowDestroy: named(options.allowDestroy),
      approvals,
      reviewed,
      retryNow,
      onEvent,
    };
  }

  async #run(request: ApplyRequest, options: RunOptions): Promise<RunResult> {
    const { runtime, store, life } = this.process(options);
    const [firstCall, firstCustom, startedAt] = [this.sandbox.calls.length, this.customCalls.length, this.clock.now()];
    const result = await apply(runtime, store, request).catch((error: unknown) => {
      if (!life.isKilled) throw error;
    });
    const outcomes = [...(result?.outcomes.values() ?? [])];
    const ours = this.sandbox.calls.slice(firstCall).filter((call) => call.accessKeyId !== "outsider");
    await this.inspect(runtime, request, ours);
    const calls = [...ours, ...this.customCalls.slice(firstCustom)];
    const accepted = calls.filter((call) => call.write && !call.error);
    return {
      killed: life.isKilled,
      points: life.points,
      elapsed: this.clock.now() - startedAt,
      outcomes,
      outcome: outcomes[0],
      leftAlone: result?.leftAlone,
      unusedApprovals: result?.unusedApprovals,
      settled: !life.isKilled && outcomes.every((outcome) => outcome?.type === "settled"),
      problems: outcomes
        .map((outcome) => (outcome && "problems" in outcome ? describeProblems(outcome.problems) : ""))
        .join(" ")
        .trim(),
      calls,
      accepted,
      writes: accepted.map((call) => call.action),
      refused: calls.filter((call) => call.write && call.error),
    };
  }
}
