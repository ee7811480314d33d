// The operator's processes, one after another: starts, stops, kills, and the faults in their calls to AWS.
import { setMaxListeners } from "node:events";
import { catalogueWith } from "../../../src/kinds/registry.ts";
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { servedOf } from "../../../src/operator/crds/served.ts";
import type { Call, RequestHandler } from "../../../src/sandbox/index.ts";
import { Connection, type RequestFault } from "./connection.ts";
import type { Lives } from "./lives.ts";
import { GROUPS, UPBOUND } from "./objects.ts";
import type { StepOf } from "./scenario.ts";
import { Watches } from "./watches.ts";
import type { World } from "./world.ts";

export const POLL = 10 * MINUTE;
export const LIMIT_WINDOW = 10 * MINUTE;
/** Kubernetes kills a pod that has not stopped by then. */
const TERMINATION_GRACE = 30 * SECOND;
const SLOW_CALL = 4 * SECOND;
const SERVER_FAULT = { error: { code: "InternalServerError", status: 500, message: "injected" } };

const ALL = servedOf(catalogueWith([]), [UPBOUND]);
/** Only the kinds that a history can have, since each watch costs time. */
const SERVED = {
  ...ALL,
  managed: ALL.managed.filter(({ group, kind }) => GROUPS.includes(group) && kind !== "TableReplica"),
  configs: ALL.configs.filter(({ group }) => group === "aws.evenkeel.dev"),
};

export class Leaders {
  readonly watches: Watches;
  readonly requestFaults: RequestFault[] = [];
  readonly callFaults: StepOf<"fail calls">[] = [];
  /** The operator's last write, to Kubernetes or to AWS. */
  lastWrite = { at: 0, what: "" };
  beforeWrite: () => void = () => undefined;
  afterWrite: (call: Call) => void = () => undefined;
  readonly #world: World;
  readonly #lives: Lives;
  #killed: AbortController | undefined;
  #isEnding = false;
  #doom: StepOf<"kill"> | undefined;

  constructor(world: World, lives: Lives) {
    this.#world = world;
    this.#lives = lives;
    this.watches = new Watches(world);
  }

  start() {
    const [world, lives, killed] = [this.#world, this.#lives, new AbortController()];
    setMaxListeners(0, killed.signal, world.ended.signal);
    [this.#killed, this.#isEnding, world.firstCall] = [killed, false, world.sandbox.calls.length];
    world.tell("a leader starts");
    lives.forgetViews();
    const atPoint = () => {
      if (!killed.signal.aborted && this.#doom && this.#doom.point-- === 0) this.kill(this.#doom.lasts);
    };
    const onWrite = (what: string) => {
      this.lastWrite = { at: world.clock.now(), what };
    };
    const [{ watches, requestFaults: faults }, { limit }] = [this, world.scenario];
    const kube = new Connection({ world, lives, watches, faults, killed: killed.signal, atPoint, onWrite });
    const log = (_level, event, fields) => {
      if (killed.signal.aborted || event === "watch-failed") return;
      world.tell(`  log: ${event} ${JSON.stringify(fields)}`);
      if (event.startsWith("record-re")) world.count(`records ${event.slice("record-".length)}`);
    };
    const deletionLimit = limit ? { deletions: limit, window: LIMIT_WINDOW } : undefined;
    const transmit = (request) => this.#transmit(request, killed.signal, atPoint);
    world.rig.start({ served: SERVED, poll: POLL, deletionLimit, log }, { kube, lost: killed.signal, transmit });
  }

  killAtPoint(step: StepOf<"kill">) {
    this.#doom = { ...step };
  }

  /** A killed leader's every request and call fails before it has any effect. */
  kill(downFor: number) {
    if (this.#killed?.signal.aborted) return;
    this.#world.tell("the leader is killed");
    this.#world.count("kills");
    this.#killed?.abort("killed");
    this.restart(downFor);
  }

  restart(downFor: number) {
    if (this.#isEnding) return;
    this.#isEnding = true;
    this.#world.count("new leaders");
    this.#world.meanwhile(async () => {
      await this.stop();
      await this.#world.wait(downFor);
      this.start();
    });
  }

  /** Rejects if the leader has crashed. */
  async stop() {
    const [world, killed] = [this.#world, this.#killed];
    const cancel = world.clock.setTimer(world.ended.signal.aborted ? 0 : TERMINATION_GRACE, () => killed?.abort());
    await world.rig.stop().finally(cancel);
    killed?.abort();
    world.tell("the leader has ended");
  }

  endFaults() {
    this.#doom = undefined;
    for (const faults of [this.requestFaults, this.callFaults]) faults.length = 0;
  }

  async #transmit(request: Parameters<RequestHandler["handle"]>[0], killed: AbortSignal, atPoint: () => void) {
    const { clock, sandbox } = this.#world;
    const isWrite = !/\.(Describe|List|Get)/.test(request.headers["x-amz-target"] ?? ".Get");
    const checkAlive = () => {
      if (isWrite) atPoint();
      if (killed.aborted) throw Object.assign(new Error("killed"), { code: "ECONNRESET" });
    };
    checkAlive();
    const fault = this.callFaults.find(({ writes, times }) => writes === isWrite && times > 0);
    if (fault) {
      fault.times--;
      this.#world.count(`calls to AWS struck: ${fault.how}`);
      if (fault.how !== "slow")
        sandbox.addFault({ match: {}, effect: fault.how === "refused" ? SERVER_FAULT : "lose-reply" });
    }
    if (isWrite) this.beforeWrite();
    const answering = sandbox.requestHandler.handle(request);
    const call = sandbox.calls.at(-1) as Call;
    if (isWrite) {
      this.lastWrite = { at: clock.now(), what: call.action };
      this.afterWrite(call);
    }
    const reply = await answering;
    if (fault?.how === "slow") await clock.release(clock.sleep(SLOW_CALL, killed));
    checkAlive();
    return reply;
  }
}
