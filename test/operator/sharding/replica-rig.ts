import type { Clock } from "../../../src/model/clock.ts";
import type { JsonObject } from "../../../src/model/json.ts";
import { setFrontDoor } from "../../../src/model/wording.ts";
import { type Kube, KubeError } from "../../../src/operator/kube/client.ts";
import { deposed, Election, type LeaseOptions } from "../../../src/operator/kube/lease.ts";
import { LEASES, pathOf } from "../../../src/operator/kube/objects.ts";
import { Leader } from "../../../src/operator/leader.ts";
import { Metrics } from "../../../src/operator/monitoring/metrics.ts";
import type { Settings } from "../../../src/operator/settings.ts";
import { type Elector, type Replica, serveAsReplica } from "../../../src/operator/sharding/replica.ts";
import { SecretClient } from "../../../src/operator/store/secret-client.ts";
import { OperatorRig } from "../operator-rig.ts";
import { accountId, signedBy } from "./accounts.ts";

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
  readonly #clock: Clock;
  readonly #kube: Kube;
  readonly #metrics: Metrics;
  readonly #running: Promise<void>;
  /** While it is frozen: the timers that have fired and the replies that have come. */
  #backlog: (() => void)[] | undefined;

  constructor(rig: ReplicaRig, name: string, given: Partial<Settings>) {
    this.name = name;
    this.#rig = rig;
    this.#clock = this.#freezableClock();
    this.#kube = this.#freezableKube();
    const settings = rig.settingsWith({ log: (_, event, fields) => this.log.push({ event, ...fields }), ...given });
    this.#metrics = new Metrics(settings.served.managed, this.#clock);
    this.#running = this.#run(settings);
  }

  /** As SIGSTOP. One that is never thawed has been killed. */
  freeze(): true {
    this.#backlog ??= [];
    return true;
  }

  thaw(): true {
    const backlog = this.#backlog ?? [];
    this.#backlog = undefined;
    for (const resume of backlog) resume();
    return true;
  }

  stop(): Promise<void> {
    this.#stop.abort("stopped");
    this.thaw();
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
    const [{ signal }, kube, { home, leaseDuration: duration }] = [this.#stop, this.#kube, settings];
    const host = this.#rig.host(async (request) => {
      const reply = await this.#rig.sandbox.requestHandler.handle(signedBy(this.name, request));
      if (this.#rig.replyDelay > 0) await this.#clock.release(this.#clock.sleep(this.#rig.replyDelay));
      if (this.#backlog) await this.#clock.release(this.#thawed());
      return reply;
    }, this.#clock);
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
        const candidate = { kube, settings, identity, now: this.#clock.now, electorFor };
        await serveAsReplica(candidate, signal, (replica) => lead(replica.term, replica));
      } else {
        const term = await electorFor({ namespace: home, name: "evenkeel", identity, duration }).win(signal);
        if (term) await lead(term).finally(term.resign);
      }
    }
  }

  /** Stands in for the thread. Its term ends only when it is checked or renewed, as just after a thaw. */
  #electorFor(options: LeaseOptions): Elector {
    const { now } = this.#clock;
    let deadline = 0;
    const onRenewal = (until: number): void => {
      deadline = until;
    };
    const election = new Election(this.#kube, { ...options, now, onRenewal, onContact: () => undefined });
    return {
      close: async () => undefined,
      win: async (signal) => {
        const term = await election.win(signal);
        const check = (): void => {
          if (now() >= deadline || term?.lost.aborted) throw deposed();
        };
        return term && { ...term, check };
      },
    };
  }

  #whenRunning(resume: () => void): void {
    if (this.#backlog) this.#backlog.push(resume);
    else resume();
  }

  #thawed(): Promise<void> {
    return new Promise((resolve) => this.#whenRunning(resolve));
  }

  #freezableClock(): Clock {
    const { clock } = this.#rig;
    return {
      now: () => clock.now(),
      sleep: (milliseconds, signal) => clock.sleep(milliseconds, signal).then(() => this.#thawed()),
      setTimer: (milliseconds, wake) => clock.setTimer(milliseconds, () => this.#whenRunning(wake)),
      hold: (work) => clock.hold(work),
      release: (waiting) => clock.release(waiting),
      inRealTime: (work) => clock.inRealTime(work),
    };
  }

  #freezableKube(): Kube {
    const { kube } = this.#rig;
    const send: Kube["send"] = async (method, path, sending) => {
      await this.#thawed();
      if (sending?.signal?.aborted) throw new KubeError("it was stopped");
      this.requests.push(`${method} ${path}`);
      await this.intercept?.(`${method} ${path}`);
      return kube.send(method, path, sending).finally(() => this.#thawed()) as never;
    };
    return {
      clock: this.#clock,
      send,
      find: (path, sending) =>
        send("GET", path, sending).catch((error) =>
          error.status === 404 ? undefined : Promise.reject(error),
        ) as never,
      stream: (path, sending, take) =>
        kube.stream(path, sending, (event) => this.#whenRunning(() => take(event as never))).then(() => this.#thawed()),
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
