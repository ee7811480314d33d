import type { JsonObject } from "../../../src/model/json.ts";
import { setFrontDoor } from "../../../src/model/wording.ts";
import { deposed, Election, type LeaseOptions } from "../../../src/operator/kube/lease.ts";
import { LEASES, pathOf } from "../../../src/operator/kube/objects.ts";
import { Leader } from "../../../src/operator/leader.ts";
import { Metrics } from "../../../src/operator/monitoring/metrics.ts";
import type { Settings } from "../../../src/operator/settings.ts";
import { type Elector, type Replica, serveAsReplica } from "../../../src/operator/sharding/replica.ts";
import { SecretClient } from "../../../src/operator/store/secret-client.ts";
import { OperatorRig } from "../operator-rig.ts";
import { accountId, signedBy } from "./accounts.ts";
import { Freezer } from "./freezer.ts";

/** One process of the operator, sharded or not, with real elections on the virtual clock. */
export class Process {
  readonly name: string;
  readonly log: JsonObject[] = [];
  /** Its requests to Kubernetes, as `METHOD PATH`. */
  readonly requests: string[] = [];
  /** Runs before each of those, and may throw to refuse it. */
  intercept: ((request: string) => unknown) | undefined;
  leader: Leader | undefined;
  readonly #rig: ReplicaRig;
  readonly #stop = new AbortController();
  readonly #main: Freezer;
  readonly #leaseThread: Freezer;
  readonly #metrics: Metrics;
  readonly #running: Promise<void>;

  constructor(rig: ReplicaRig, name: string, given: Partial<Settings>) {
    this.name = name;
    this.#rig = rig;
    const onRequest = (request: string): unknown => {
      this.requests.push(request);
      return this.intercept?.(request);
    };
    this.#main = new Freezer(rig.kube, onRequest);
    this.#leaseThread = new Freezer(rig.kube, onRequest);
    const settings = rig.settingsWith({ log: (_, event, fields) => this.log.push({ event, ...fields }), ...given });
    this.#metrics = new Metrics(settings.served.managed, this.#main.clock);
    this.#running = this.#run(settings);
  }

  /** As SIGSTOP. One that is never thawed has been killed. */
  freeze(): true {
    this.#main.freeze();
    this.#leaseThread.freeze();
    return true;
  }

  /** The main thread goes on first, so only the clock can tell it that its term has ended. */
  thaw(): true {
    this.#main.thaw();
    this.#rig.clock.setTimer(500, () => this.#main.frozenAt === undefined && this.#leaseThread.thaw());
    return true;
  }

  stallWatchOf(plural: string): void {
    this.#main.hears = (path) => !path.includes(`/${plural}?`);
  }

  stop(): Promise<void> {
    this.#stop.abort("stopped");
    this.#main.thaw();
    this.#leaseThread.thaw();
    return this.#running;
  }

  /** The AWS accounts that it is working on. */
  accounts(): string[] {
    return [...(this.leader?.stats().shards?.accounts.keys() ?? [])].filter((account) => account !== "none").sort();
  }

  async metrics(): Promise<string> {
    return (await this.#metrics.render(this.leader?.stats())).text;
  }

  logged(event: string): JsonObject[] {
    return this.log.filter((entry) => entry.event === event);
  }

  async #run(settings: Settings): Promise<void> {
    const [{ signal }, kube, { home, leaseDuration: duration }] = [this.#stop, this.#main.kube, settings];
    const host = this.#rig.host(async (request) => {
      const reply = await this.#rig.sandbox.requestHandler.handle(signedBy(this.name, request));
      if (this.#rig.replyDelay > 0) await this.#main.clock.release(this.#main.clock.sleep(this.#rig.replyDelay));
      if (this.#main.frozenAt !== undefined) await this.#main.clock.release(this.#main.thawed());
      return reply;
    }, this.#main.clock);
    const lead = async (term: Replica["term"], replica?: Replica): Promise<void> => {
      const operator = { settings, host, kube: replica?.kube ?? kube, metrics: this.#metrics };
      const stop = AbortSignal.any([signal, term.lost]);
      this.leader = new Leader(operator, new SecretClient(kube, home, term), "stack-a", stop, replica);
      await this.leader.run();
      this.leader = undefined;
    };
    const electorFor = (options: LeaseOptions): Elector => this.#electorFor(options);
    for (let terms = 1; !signal.aborted; terms++) {
      const identity = `${this.name}_${this.name}${terms}`;
      if (settings.shardBy) {
        const candidate = { kube, settings, identity, now: this.#main.clock.now, electorFor };
        await serveAsReplica(candidate, signal, (replica) => lead(replica.term, replica));
      } else {
        const term = await electorFor({ namespace: home, name: "evenkeel", identity, duration }).win(signal);
        if (term) await lead(term).finally(term.resign);
      }
    }
  }

  /** Stands in for `LeaseThread`. */
  #electorFor(options: LeaseOptions): Elector {
    const [{ clock }, thread] = [this.#rig, this.#leaseThread];
    // Its watchdog runs on a real timer, which cannot be frozen.
    const now = (): number => thread.frozenAt ?? clock.now();
    let deadline = 0;
    const onRenewal = (until: number): void => {
      deadline = until;
    };
    const election = new Election(thread.kube, { ...options, now, onRenewal, onContact: () => undefined });
    return {
      close: async () => undefined,
      win: async (signal) => {
        const term = await election.win(signal);
        const check = (): void => {
          if (clock.now() >= deadline || term?.lost.aborted) throw deposed();
        };
        return term && { ...term, check };
      },
    };
  }
}

/** Several processes on one fake API server and one sandbox. */
export class ReplicaRig extends OperatorRig {
  readonly processes: Process[] = [];
  /** For how long each reply from AWS is on its way. */
  replyDelay = 0;
  readonly #frontDoor = setFrontDoor("cluster");

  /** They are named a, b, c and so on. */
  spawn(settings: Partial<Settings> = { shardBy: "account" }): Process {
    const process = new Process(this, (10 + this.processes.length).toString(36), settings);
    this.processes.push(process);
    return process;
  }

  override async stop(): Promise<void> {
    await Promise.all(this.processes.map((process) => process.stop()));
    setFrontDoor(this.#frontDoor);
  }

  holderOf(number: number): Process {
    const lease = this.kube.get(pathOf(LEASES, "evenkeel-system", `evenkeel-account-${accountId(number)}`));
    const holder = this.processes.find(({ name }) => lease?.spec.holderIdentity.startsWith(`${name}_`));
    if (!holder) throw new Error(`No process holds account ${number}`);
    return holder;
  }

  leaseNames(): string[] {
    const { items } = this.kube.handle("GET", pathOf(LEASES, "evenkeel-system"));
    return items.map(({ metadata }) => metadata.name.replace(/-replica-.*/, "-replica")).sort();
  }
}
