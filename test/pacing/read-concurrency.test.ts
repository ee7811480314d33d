import { describe, expect, it } from "vitest";
import { Scheduler } from "../../src/engine/pacing/scheduler.ts";
import { SECOND } from "../../src/model/clock.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { thing, thingsApi } from "../support/things.ts";

const LATENCY = 30;
const THROTTLED = { error: { code: "ThrottlingException", message: "Rate exceeded" } };
const tables = (amount: number, tags = { team: "a" }, from = 0) =>
  Array.from({ length: amount }, (_, at) => table({ ...ON_DEMAND, tags }, { name: `table-${from + at}` }));

/** AWS at a distance. It notes how many calls of the same sort were in flight as each one arrived. */
class DistantRig extends Rig {
  arrivals: { at: number; isWrite: boolean; inFlight: number }[] = [];
  timeOf = (_inFlight: number) => LATENCY;
  isFixed = false;
  readonly #inFlight = [0, 0];

  constructor() {
    super({ rateLimits: false, speed: Infinity });
  }

  most(isWrite: boolean, from = 0, to = Infinity) {
    const chosen = this.arrivals.filter((one) => one.isWrite === isWrite && one.at >= from && one.at < to);
    return Math.max(...chosen.map(({ inFlight }) => inFlight));
  }

  protected override process(options) {
    const started = super.process(options);
    this.arrivals = [];
    return { ...started, runtime: { ...started.runtime, adaptsReads: !this.isFixed } };
  }

  protected override async transmit(request) {
    const isWrite = /Create|Tag(Resource)/.test(request.headers["x-amz-target"] ?? "");
    const inFlight = ++this.#inFlight[Number(isWrite)];
    this.arrivals.push({ at: this.clock.now(), isWrite, inFlight });
    await this.clock.release(this.clock.sleep(isWrite ? 10 * LATENCY : this.timeOf(inFlight)));
    this.#inFlight[Number(isWrite)]--;
    return super.transmit(request);
  }
}

const STACK = tables(300);
const rig = new DistantRig();
await rig.settle(STACK);

describe("the number of reads at once", { sequential: true }, () => {
  it("grows to 64 while AWS keeps up, with no more calls", async () => {
    const run = await rig.settle(STACK);
    expect([rig.most(false), run.calls.length]).toEqual([64, 601]);
    expect(run.elapsed).toBeLessThan((600 * LATENCY) / 10 / 3);
  });

  it("stays at ten if it was chosen", async () => {
    rig.isFixed = true;
    await rig.settle(STACK).finally(() => (rig.isFixed = false));
    expect(rig.most(false)).toBe(10);
  });

  it("stops growing when more reads only make each one slower", async () => {
    rig.timeOf = (inFlight) => Math.max(LATENCY, (LATENCY * inFlight) / 10);
    await rig.settle(STACK).finally(() => (rig.timeOf = () => LATENCY));
    expect(rig.most(false)).toBeLessThan(40);
  });

  it("falls back to ten when AWS throttles, and stays there", async () => {
    const from = rig.sandbox.calls.length + 200;
    rig.sandbox.addFault({ match: { when: () => rig.sandbox.calls.length > from }, effect: THROTTLED, times: 3 });
    const { calls } = await rig.settle(STACK);
    const throttledAt = calls.find(({ error }) => error).at;
    expect(rig.most(false, 0, throttledAt)).toBeGreaterThan(40);
    expect(rig.most(false, throttledAt + SECOND / 5)).toBeLessThanOrEqual(13);
  });

  it("leaves writes at ten at once, though many resources turn out to need one together", async () => {
    const run = await rig.settle([...tables(200), ...tables(100, { team: "b" }, 200)]);
    expect([rig.most(false), rig.most(true), run.writes.length]).toEqual([64, 10, 100]);
  });

  it("stays at ten for a plugin's API, however promptly it answers", async () => {
    const own = new Rig();
    const reads = { inFlight: 0, most: 0 };
    const { kinds } = thingsApi((sound) => ({
      read: async (request) => {
        reads.most = Math.max(reads.most, ++reads.inFlight);
        await own.clock.release(own.clock.sleep(LATENCY));
        reads.inFlight--;
        return sound.read(request);
      },
    }));
    const things = Array.from({ length: 60 }, (_, size) => thing({ size }, undefined, `thing-${size}`));
    await own.settle(things, { kinds });
    reads.most = 0;
    await own.settle(things, { kinds });
    expect(reads.most).toBe(10);
  });

  it("does not send a service that nobody has read yet the burst that another has earned", async () => {
    const { clock } = new Rig();
    const reads = { limit: 64, inFlight: 0, most: 0 };
    const work = async () => {
      await Promise.resolve();
      reads.limit = 10;
      reads.most = Math.max(reads.most, ++reads.inFlight);
      await clock.sleep(LATENCY);
      reads.inFlight--;
    };
    const scheduler = new Scheduler(clock, 10, work, () => reads.limit);
    for (let key = 0; key < 100; key++) scheduler.schedule(String(key), 0);
    await scheduler.run(new AbortController().signal);
    expect(reads.most).toBe(10);
  });
});
