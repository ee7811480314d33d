// The rig, with a round's faults between the engine and both the sandbox and the store.
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { StoreError } from "../../../src/model/store.ts";
import type { Call, Fault as SandboxFault } from "../../../src/sandbox/index.ts";
import { Rig } from "../../support/rig.ts";
import { type Facts, factsOf } from "./facts.ts";
import type { Fault, Round, Scenario } from "./scenario.ts";
import { TYPES, UNRETURNED } from "./types.ts";

/** The oldest reply that a stale read brings back. */
export const STALENESS = 3 * SECOND;
const CLOCK_JUMP = 4 * MINUTE;
/** A write that a stale read or a jump has prompted is sent within this. */
const MISLED_FOR = MINUTE;
/** The docs ask for a clock within 15 minutes of AWS's, so one that is this far out jumps the other way. */
const WIDEST_SKEW = 3 * CLOCK_JUMP;

const error = (code: string, status: number) => ({ error: { code, status, message: "injected" } });
const EFFECTS: Partial<Record<Fault["type"], SandboxFault["effect"]>> = {
  throttle: error("ThrottlingException", 400),
  fail: error("InternalServerError", 500),
  deny: error("AccessDeniedException", 400),
  expire: error("ExpiredTokenException", 400),
  "lose-reply": "lose-reply",
  drop: "drop",
  "empty-reply": "empty-reply",
  stall: "stall",
};
/** These wait for a call that they can change. Any other strikes the next. */
const STRIKES_ONLY: Partial<Record<Fault["type"], RegExp>> = {
  "fail-late": /\.(CreateAccount|(Create|Update|Delete)Resource)$/,
  "half-build": /\.CreateResource$/,
};
const SERVER_FAULT = { statusCode: 503, headers: {}, body: Buffer.from('{"__type":"ServiceUnavailable"}') };

/** The SDK changes the prototype of a body that it has read, so each reply needs its own. */
const copyOf = ({ response }) => ({ response: { ...response, body: Buffer.from(response.body) } });
const bodyOf = ({ response }) => Buffer.from(response.body).toString();

export interface Sent {
  call: Call;
  /** By a clock that has made each of the engine's jumps ahead, and none of those back. */
  at: number;
  fault: Fault["type"] | undefined;
  /** Whether a stale read or a jump of the clock may just have hidden that an earlier write worked. */
  isMisled: boolean;
  /** When a write to the store last failed, by the same clock. */
  storeFailedAt: number;
  /** Whether evenkeel's last read of scalable targets was denied. */
  isScalingHidden: boolean;
  /** What was true just before it. */
  facts: Facts;
}

export class FaultyRig extends Rig {
  onWrite: (sent: Sent) => void = () => undefined;
  /** How many times each type of fault has struck. */
  readonly struck = new Map<string, number>();
  /** Writes to AWS in this run. */
  writes = 0;
  /** Whether anything has gone wrong for this run. */
  hasHadFault = false;
  hasStoreFailed = false;
  readonly #skew: { ahead: number };
  readonly #replies = new Map<string, { at: number; reply: object }>();
  #faults: Fault[] = [];
  #storeFault: Round["storeFault"];
  #jumpedAhead = 0;
  #misledAt = Number.NEGATIVE_INFINITY;
  #storeFailedAt = Number.NEGATIVE_INFINITY;
  #isScalingHidden = false;
  #reads = 0;
  #storeWrites = 0;

  constructor({ quirks, unreturned }: Scenario) {
    const skew = { ahead: 0 };
    super({ quirks, clock: { now: () => this.clock.now() - skew.ahead } });
    this.#skew = skew;
    for (const schema of TYPES) this.sandbox.addSchema(schema);
    for (const property of unreturned ? UNRETURNED : []) this.sandbox.makeUnreadable(property);
  }

  beginRun({ faults = [], storeFault }: Partial<Round> = {}) {
    this.#faults = faults.map((fault) => ({ ...fault }));
    this.#storeFault = storeFault;
    [this.writes, this.#reads, this.#storeWrites] = [0, 0, 0];
    [this.hasHadFault, this.hasStoreFailed] = [false, false];
  }

  /** The sandbox's time, which never jumps back. */
  trueTime() {
    return this.clock.now() - this.#skew.ahead;
  }

  note(fault: string) {
    this.struck.set(fault, (this.struck.get(fault) ?? 0) + 1);
  }

  protected override async inspect() {}

  protected override async persist<Result>(write: () => Promise<Result>) {
    if (this.#storeWrites++ !== this.#storeFault?.at) return write();
    [this.hasHadFault, this.hasStoreFailed] = [true, true];
    this.#storeFailedAt = this.trueTime() + this.#jumpedAhead;
    this.note("failed store write");
    if (this.#storeFault.lands) await write();
    throw new StoreError("the disk has failed");
  }

  protected override async transmit(request) {
    const target = request.headers["x-amz-target"] ?? ".Get";
    const isWrite = !/\.(Describe|List|Get)/.test(target);
    const [sort, number] = isWrite ? (["write", this.writes++] as const) : (["read", this.#reads++] as const);
    const fault = this.#faultFor(sort, number, target);
    const facts = isWrite ? factsOf(this.sandbox) : undefined;
    this.#prepare(fault, target);
    if (target.endsWith(".DescribeScalableTargets")) this.#isScalingHidden = fault === "deny";
    const answering = super.transmit(request);
    const call = this.sandbox.calls.at(-1);
    const isMisled = this.trueTime() < this.#misledAt + MISLED_FOR;
    if (call && facts)
      this.onWrite({
        call,
        at: this.trueTime() + this.#jumpedAhead,
        fault,
        isMisled,
        storeFailedAt: this.#storeFailedAt,
        isScalingHidden: this.#isScalingHidden,
        facts,
      });
    const reply = await answering;
    if (fault === "fail-after") return copyOf({ response: SERVER_FAULT });
    return call && !isWrite && !fault ? this.#perhapsStale(call, reply) : reply;
  }

  #faultFor(sort: "read" | "write", number: number, target: string) {
    const isDue = (fault: Fault) => {
      const only = STRIKES_ONLY[fault.type];
      if (only) return this.#hasBegun(fault) && only.test(target);
      // Expired credentials fail every call, of either sort, for the rest of the run.
      return fault.type !== "stale" && (fault.times < 0 || (fault.times > 0 && fault.from[sort] <= number));
    };
    const fault = this.#faults.find(isDue);
    return fault && this.#strike(fault);
  }

  #hasBegun({ from, times }: Fault) {
    return times > 0 && (from.write < this.writes || from.read < this.#reads);
  }

  #strike(fault: Fault) {
    fault.times = fault.type === "expire" ? -1 : fault.times - 1;
    this.hasHadFault = true;
    if (/stale|clock/.test(fault.type)) this.#misledAt = this.trueTime();
    this.note(fault.type);
    return fault.type;
  }

  #prepare(fault: Fault["type"] | undefined, target: string) {
    const effect = fault && EFFECTS[fault];
    if (effect) this.sandbox.addFault({ match: {}, effect });
    if (fault === "clock-ahead" || fault === "clock-back") {
      const wanted = fault === "clock-ahead" ? CLOCK_JUMP : -CLOCK_JUMP;
      const jump = Math.abs(this.#skew.ahead + wanted) > WIDEST_SKEW ? -wanted : wanted;
      this.clock.advance(jump);
      this.#skew.ahead += jump;
      this.#jumpedAhead += Math.max(0, jump);
    }
    if (fault !== "fail-late" && fault !== "half-build") return;
    const halfBuilt = fault === "half-build";
    if (target.endsWith(".CreateAccount")) this.sandbox.failNextAccount("INTERNAL_FAILURE");
    else this.sandbox.failNextRequest({ errorCode: halfBuilt ? "ServiceInternalError" : "Throttling", halfBuilt });
  }

  #perhapsStale({ at, region, action, input }: Call, reply) {
    const key = JSON.stringify([region, action, input]);
    const earlier = this.#replies.get(key);
    const fault = this.#faults.find((one) => one.type === "stale" && this.#hasBegun(one));
    if (fault && earlier && at - earlier.at <= STALENESS && bodyOf(earlier.reply) !== bodyOf(reply)) {
      this.#strike(fault);
      return copyOf(earlier.reply);
    }
    this.#replies.set(key, { at, reply });
    return reply;
  }
}
