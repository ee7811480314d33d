import { Accounts } from "../../src/aws/accounts.ts";
import type { Aws } from "../../src/aws/aws.ts";
import { RateLimiters } from "../../src/engine/pacing/rate-limiters.ts";
import { kindsOnDemand } from "../../src/kinds/catalogue/on-demand.ts";
import type { AwsProvider } from "../../src/kinds/provider/process/aws-provider.ts";
import { type PoolOptions, ProviderPool } from "../../src/kinds/provider/process/pool.ts";
import { catalogueWith, createKinds } from "../../src/kinds/registry.ts";
import type { RateLimit } from "../../src/model/api.ts";
import { type Clock, MINUTE, SECOND, VirtualClock } from "../../src/model/clock.ts";
import { digestOf, type JsonObject } from "../../src/model/json.ts";
import { setFrontDoor } from "../../src/model/wording.ts";
import type { Host } from "../../src/operator/context.ts";
import { crdNameOf, type Served, servedOf } from "../../src/operator/crds/served.ts";
import type { Kube } from "../../src/operator/kube/client.ts";
import { DEFINITIONS, EVENTS, pathOf, SECRETS, toBase64 } from "../../src/operator/kube/objects.ts";
import { Leader } from "../../src/operator/leader.ts";
import { Metrics } from "../../src/operator/monitoring/metrics.ts";
import type { Settings } from "../../src/operator/settings.ts";
import { secretNameOf } from "../../src/operator/store/packing.ts";
import { SecretClient } from "../../src/operator/store/secret-client.ts";
import { type RequestHandler, Sandbox, type SandboxOptions } from "../../src/sandbox/index.ts";
import { FakeKube } from "./fake-kube.ts";

// Nothing here imports vitest, so that a benchmark can use it too.

export const HOME = "evenkeel-system";

export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
  readonly stringData?: Readonly<Record<string, string>>;
}

interface Options {
  readonly serve?: string[];
  /** For provider-backed kinds: what `loadServed` gives, the provider, and an emulator in place of the sandbox. */
  readonly provider?: PoolOptions & { readonly served: Served; readonly endpointUrl: string };
  readonly sandbox?: Partial<SandboxOptions>;
  readonly rateLimits?: RateLimit[];
}

/** What stands between one leader and the world, for a test that makes it fail. */
interface Connections {
  readonly kube?: Kube;
  /** Aborts when the leader loses its Lease. */
  readonly lost?: AbortSignal;
  /** Every call to AWS passes here. */
  readonly transmit?: RequestHandler["handle"];
}

/** The provider is a real process, so the virtual clock must not run ahead of it. */
class RealTimePool extends ProviderPool {
  override use<T>(aws: Aws, region: string, work: (provider: AwsProvider) => Promise<T>): Promise<T> {
    return aws.clock.inRealTime(super.use(aws, region, work));
  }
}

/** The real operator, engine and kinds in this process, with a fake API server, the sandbox and a virtual clock. */
export class OperatorRig {
  readonly clock = new VirtualClock(Date.UTC(2026, 2, 2, 9));
  readonly kube = new FakeKube(this.clock);
  readonly sandbox: Sandbox;
  readonly log: JsonObject[] = [];
  leader: Leader | undefined;
  /** For how long each call to AWS waits before it arrives. */
  awsDelay = 0;
  readonly #served: Served;
  readonly #rateLimits: Options["rateLimits"];
  readonly #provider: Options["provider"];
  #stop: (() => Promise<void>) | undefined;
  #draws = 0;

  constructor({ serve, sandbox, rateLimits, provider }: Options = {}) {
    this.sandbox = new Sandbox({ clock: this.clock, ...sandbox });
    this.#provider = provider;
    this.#served = provider?.served ?? servedOf(catalogueWith([]), serve);
    this.#rateLimits = rateLimits;
    for (const api of this.#served.defined)
      this.kube.handle("POST", pathOf(DEFINITIONS), { metadata: { name: crdNameOf(api) } });
  }

  /** Starts a leader, whose term lasts until `stop`. */
  start(given: Partial<Settings> = {}, connections: Connections = {}): void {
    const { clock } = this;
    const { kube = this.kube, lost = new AbortController().signal, transmit } = connections;
    const settings = this.settingsWith(given);
    const [stop, term] = [new AbortController(), { lost, check: () => undefined }];
    const operator = {
      settings,
      host: this.host(transmit),
      kube,
      metrics: new Metrics(settings.served.managed, clock),
    };
    const frontDoor = setFrontDoor("cluster");
    this.leader = new Leader(operator, new SecretClient(kube, HOME, term), "stack-a", stop.signal);
    const running = this.leader.run();
    this.#stop = () => {
      stop.abort("stopped");
      return running.finally(() => setFrontDoor(frontDoor));
    };
  }

  async stop(): Promise<void> {
    const stop = this.#stop;
    this.#stop = undefined;
    await stop?.();
  }

  /** Lets virtual time pass. The default is enough to make or delete a table, and shorter than a poll. */
  wait(milliseconds = 2 * MINUTE): Promise<void> {
    return this.clock.sleep(milliseconds);
  }

  /** Creates each object, or replaces its spec, data and labels. A namespaced one goes in `shop` by default. */
  apply(...objects: Manifest[]): void {
    for (const { stringData, ...object } of objects) {
      const [path, old] = [this.pathOf(object), this.get(object)];
      const encoded = Object.entries(stringData ?? {}).map(([key, text]) => [key, toBase64(text)]);
      const body = { ...object, data: stringData && Object.fromEntries(encoded) };
      if (!old) this.kube.handle("POST", path.slice(0, path.lastIndexOf("/")), body);
      else this.kube.handle("PUT", path, { ...old, ...body, metadata: { ...old.metadata, ...object.metadata } });
    }
  }

  patch(object: Manifest, change: object): void {
    this.kube.handle("PATCH", this.pathOf(object), change);
  }

  remove(...objects: Manifest[]): void {
    for (const object of objects) this.kube.handle("DELETE", this.pathOf(object));
  }

  get(object: Manifest) {
    return this.kube.get(this.pathOf(object));
  }

  /** "settled", "gone", or else the message of its Synced condition. */
  stateOf(object: Manifest): string {
    const found = this.get(object);
    if (!found) return "gone";
    const { conditions = [], observedGeneration } = found.status ?? {};
    if (observedGeneration !== found.metadata.generation) return "not answered";
    const isSettled = conditions.length === 2 && conditions.every(({ status }) => status === "True");
    return isSettled ? "settled" : conditions.find(({ type }) => type === "Synced")?.message;
  }

  /** The Secret that holds the record of an address. */
  recordOf(address: string): Manifest {
    return { apiVersion: "v1", kind: "Secret", metadata: { name: secretNameOf(address), namespace: HOME } };
  }

  /** The messages of the Events that have this reason. */
  events(reason: string): string[] {
    const { items } = this.kube.handle("GET", pathOf(EVENTS));
    return items.filter((event) => event.reason === reason).map(({ message }) => message);
  }

  /** Every write that was sent to AWS, accepted or not. */
  writes(): string[] {
    return this.sandbox.calls.filter((call) => call.write).map((call) => call.action);
  }

  tableNames(): string[] {
    const tables = this.sandbox.tables();
    return tables.map(({ description }) => description.TableName).sort();
  }

  pathOf({ apiVersion, kind, metadata: { name, namespace = "shop" } }: Manifest): string {
    const api = this.#served.defined.find((one) => one.kind === kind && apiVersion.startsWith(`${one.group}/`));
    return pathOf(api ?? SECRETS, api?.namespaced === false ? undefined : namespace, name);
  }

  settingsWith(given: Partial<Settings>): Settings {
    return {
      served: this.#served,
      home: HOME,
      namespaces: [],
      poll: 10 * MINUTE,
      leaseDuration: 30 * SECOND,
      // So that small tests use compressed records too.
      uncompressedRecords: 2,
      log: (level, event, fields) => this.log.push({ level, event, ...fields }),
      ...given,
    };
  }

  host(transmit = this.sandbox.requestHandler.handle, clock: Clock = this.clock): Host {
    const id = (): string => digestOf(this.#draws++);
    return {
      onEvent: () => undefined,
      open: (find, workspaces, signal, beforeSend) => {
        const credentials = { accessKeyId: "evenkeel", secretAccessKey: "test" };
        const handle: RequestHandler["handle"] = async (request) => {
          if (this.awsDelay > 0) await clock.release(clock.sleep(this.awsDelay));
          return transmit(request);
        };
        const requestHandler = { ...this.sandbox.requestHandler, handle };
        const options = {
          clock,
          endpointUrl: "http://127.0.0.1",
          credentials,
          requestHandler,
          inProcess: true,
          beforeSend,
        };
        const { endpointUrl } = this.#provider ?? {};
        const accounts = new Accounts(endpointUrl ? { clock, endpointUrl, credentials } : options, find);
        const providers = this.#provider && new RealTimePool(this.#provider);
        const runtime = {
          kinds: providers ? kindsOnDemand(accounts, { providers }, []) : createKinds(accounts, { workspaces }),
          clock,
          random: { id, fraction: () => Number.parseInt(id().slice(0, 8), 16) / 2 ** 32 },
          rateLimiters: new RateLimiters(clock, this.#rateLimits),
          parallel: 10,
          adaptsReads: true,
          useOwnerTag: true,
          stackIsNamed: false,
          signal,
        };
        return { accounts, runtime, providers };
      },
    };
  }
}
