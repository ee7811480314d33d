// The real engine and the real provider, against moto. The tests of a file share one moto and one provider process, and
// each has a region and a name of its own.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Accounts } from "../../../src/aws/accounts.ts";
import { type ApplyRequest, apply } from "../../../src/engine/apply.ts";
import { adoptionsOf } from "../../../src/engine/lifecycle/adoption-request.ts";
import { RateLimiters } from "../../../src/engine/pacing/rate-limiters.ts";
import { plan } from "../../../src/engine/plan.ts";
import { kindsOnDemand } from "../../../src/kinds/catalogue/on-demand.ts";
import { ProviderPool } from "../../../src/kinds/provider/process/pool.ts";
import { formatDiagnostic, InvalidInput } from "../../../src/manifests/diagnostic.ts";
import type { RateLimit } from "../../../src/model/api.ts";
import { type Clock, systemClock } from "../../../src/model/clock.ts";
import { describeProblems } from "../../../src/model/outcome.ts";
import { systemRandom } from "../../../src/model/random.ts";
import { type Store, StoreError } from "../../../src/model/store.ts";
import { readInput } from "../../../src/stack/input/read.ts";
import { MemoryStore } from "../../../src/testing/memory-store.ts";
import { type Fault, type LoggedCall, startGateway } from "./gateway.ts";
import { CACHE_HOME, providerBinary, startMoto } from "./moto.ts";
import { outsiderOf } from "./outsider.ts";

/** Those in which moto has EC2. */
export const REGIONS =
  `eu-west-1 eu-west-2 eu-west-3 eu-central-1 eu-north-1 us-east-2 us-west-1 us-west-2 ca-central-1 sa-east-1 ap-south-1
  ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-southeast-1 ap-southeast-2 af-south-1 ap-east-1 eu-south-1 me-south-1
  ap-south-2 ap-southeast-3 ap-southeast-4 eu-central-2 eu-south-2 me-central-1`.split(/\s+/);
const LONGEST_WAIT = 100;

export interface RunOptions extends Pick<ApplyRequest, "onEvent" | "retryNow"> {
  readonly adopt?: string;
  readonly allowDestroy?: boolean;
  readonly prune?: boolean;
  readonly parallel?: number;
  readonly rateLimits?: readonly RateLimit[];
  readonly stop?: AbortController;
  /** The run dies at the first call for which this gives a time: `before` AWS gets it, or `after` AWS has acted on it. */
  killAt?(call: LoggedCall): "before" | "after" | undefined | false;
}

/** The engine's waits are cut short, and its clock skips the rest of each. Deadlines and the provider's own waits are real. */
function skippingClocks(): { engine: Clock; aws: Clock } {
  let skipped = 0;
  const now = () => Date.now() + skipped;
  const setTimer: Clock["setTimer"] = (milliseconds, wake) => {
    const due = now() + milliseconds;
    return systemClock.setTimer(Math.min(milliseconds, LONGEST_WAIT), () => {
      skipped += Math.max(0, due - now());
      wake();
    });
  };
  return { engine: { ...systemClock, now, setTimer }, aws: { ...systemClock, now } };
}

export async function startBed(motoEnvironment?: Record<string, string>) {
  const moto = await startMoto(motoEnvironment);
  const gateway = await startGateway(moto.url);
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
  const providers = new ProviderPool({ binary: providerBinary(), cacheFolder: join(CACHE_HOME, "evenkeel") });
  const clocks = skippingClocks();
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const accounts = new Accounts({ clock: clocks.aws, endpointUrl: gateway.url, credentials, homeRegion: "us-east-1" });
  let count = 0;
  const bed = {
    moto,
    gateway,
    folder,
    providers,
    accounts,
    clock: clocks.engine,
    /** Regions are reused after 26 rigs, so a file that has more runs them in batches. */
    rig: (region = REGIONS[count % REGIONS.length] as string): ProviderRig =>
      new ProviderRig(bed, region, `rig${count++}x`),
    stop: async () => {
      await providers.close();
      accounts.close();
      gateway.stop();
      await moto.stop();
      rmSync(folder, { recursive: true });
    },
  };
  return bed;
}

export type Bed = Awaited<ReturnType<typeof startBed>>;

/** `kind` is such as `iam.Role`. */
export function object(
  kind: string,
  name: string,
  forProvider: object,
  rest: { annotations?: object; labels?: object; spec?: object; version?: string } = {},
) {
  const [service, short] = kind.split(".");
  const { annotations, labels, spec, version = "v1beta1" } = rest;
  return {
    apiVersion: `${service}.aws.upbound.io/${version}`,
    kind: short,
    metadata: { name, annotations, labels },
    spec: { ...spec, forProvider },
  };
}

export class ProviderRig {
  store = new MemoryStore("stack-a");
  readonly region: string;
  /** Calls to a global service belong to the rig whose name they hold. */
  readonly name: string;
  readonly outsider: ReturnType<typeof outsiderOf>;
  readonly #bed: Bed;

  constructor(bed: Bed, region: string, name: string) {
    this.#bed = bed;
    this.region = region;
    this.name = name;
    this.outsider = outsiderOf(bed.moto.url, region);
  }

  /** Applies a fault to this rig's calls, until the function that it returns is called. */
  inject(fault: Fault): () => void {
    const own: Fault = (call, forward) => (this.#owns(call) ? fault(call, forward) : undefined);
    this.#bed.gateway.faults.add(own);
    return () => void this.#bed.gateway.faults.delete(own);
  }

  /** Lets this much time pass for the engine. */
  wait(milliseconds: number): Promise<void> {
    return new Promise((resolve) => this.#bed.clock.setTimer(milliseconds, resolve));
  }

  /** All that the state holds, as text. */
  stored(): string {
    return JSON.stringify(this.store.records());
  }

  async plan(manifests: readonly unknown[], options: RunOptions = {}) {
    const request = await this.#request(manifests, options);
    const first = this.#bed.gateway.calls.length;
    const { resources } = await plan(this.#runtime(options, new AbortController()), this.store, request);
    return { resources, first: resources[0], ...this.#callsSince(first) };
  }

  async apply(manifests: readonly unknown[], options: RunOptions = {}) {
    const request = await this.#request(manifests, options);
    const { stop = new AbortController(), killAt } = options;
    let killed = false;
    const real = this.store;
    const alive = <T>(write: () => Promise<T>) => (killed ? Promise.reject(new StoreError("killed")) : write());
    const store: Store = {
      stackId: real.stackId,
      list: () => real.list(),
      metadata: () => real.metadata(),
      put: (record, expected) => alive(() => real.put(record, expected)),
      remove: (address, expected) => alive(() => real.remove(address, expected)),
      close: () => real.close(),
    };
    const lift = this.inject(async (call, forward) => {
      const when = killed ? "before" : killAt?.(call);
      if (!when) return undefined;
      killed = true;
      if (when === "after") await forward();
      stop.abort();
      return "drop";
    });
    const first = this.#bed.gateway.calls.length;
    const result = await apply(this.#runtime(options, stop), store, request)
      .catch((error) => {
        if (!killed) throw error;
      })
      .finally(lift);
    const outcomes = [...(result?.outcomes.values() ?? [])];
    return {
      killed,
      outcomes,
      settled: !killed && outcomes.every((outcome) => outcome?.type === "settled"),
      problems: outcomes
        .map((outcome) => (outcome && "problems" in outcome ? describeProblems(outcome.problems) : ""))
        .join(" ")
        .trim(),
      ...this.#callsSince(first),
    };
  }

  /** Applies, and throws unless everything settles. */
  async settle(manifests: readonly unknown[], options: RunOptions = {}) {
    const run = await this.apply(manifests, options);
    if (!run.settled) throw new Error(`did not settle: ${run.problems || JSON.stringify(run.outcomes)}`);
    return run;
  }

  destroy(options: RunOptions = {}) {
    return this.apply([], { prune: true, allowDestroy: true, ...options });
  }

  #owns({ region, text }: LoggedCall): boolean {
    return region === this.region || text.includes(this.name);
  }

  #callsSince(first: number) {
    const calls = this.#bed.gateway.calls.slice(first).filter((call) => this.#owns(call));
    return { calls, writes: calls.filter(({ isWrite }) => isWrite).map(({ action }) => action) };
  }

  #runtime({ parallel = 10, rateLimits }: RunOptions, { signal }: AbortController) {
    const { accounts, providers, clock } = this.#bed;
    const rateLimiters = new RateLimiters(systemClock, rateLimits);
    const kinds = kindsOnDemand(accounts, { providers }, []);
    return {
      kinds,
      clock,
      random: systemRandom,
      rateLimiters,
      parallel,
      useOwnerTag: true,
      stackIsNamed: false,
      signal,
    };
  }

  async #request(
    manifests: readonly unknown[],
    { adopt, allowDestroy, prune, onEvent, retryNow }: RunOptions,
  ): Promise<ApplyRequest> {
    const file = join(this.#bed.folder, `${this.name}.yaml`);
    writeFileSync(file, manifests.map((one) => JSON.stringify(one, null, 2)).join("\n---\n"));
    const settings = {
      file: [file],
      serve: ["*"],
      offline: true,
      state: join(this.#bed.folder, "none.db"),
      missingSecrets: "refuse",
    } as const;
    const { resources } = await readInput(settings, "accept", { diagnostic() {}, skipped() {} }).catch((error) => {
      throw error instanceof InvalidInput ? new Error(error.diagnostics.map(formatDiagnostic).join("\n")) : error;
    });
    const stored = this.store.records().map(({ address }) => address);
    const known = [...new Set([...resources.map(({ address }) => address), ...stored])];
    return {
      resources,
      remove: new Set(prune ? stored.filter((one) => !resources.some(({ address }) => address === one)) : []),
      ...adoptionsOf(adopt ? [adopt] : [], known),
      allowDestroy: new Set(allowDestroy ? known : []),
      onEvent,
      retryNow,
    };
  }
}
