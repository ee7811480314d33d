// All that a seed decides, as plain data.
import fc from "fast-check";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/clock.ts";
import { pick, rarely, sampleOf, someOf, storeFault, type ValueOf } from "../arbitraries.ts";

export const SLOTS = ["app", "web"];

/** A thing's zone, which cannot change in place. With none, the module does not have that thing. */
const zone = pick("", "x", "x", "y");
const SETTINGS = {
  ...{ a: zone, b: zone, c: zone },
  size: pick(1, 2),
  password: pick(0, 1, 2),
  backend: pick(true, true, false),
  broken: pick(false, false, true),
  slow: fc.boolean(),
};

/** It strikes at the nth point of the run's applies, or of its other commands. `tofu.ts` has the points. */
const fault = fc.oneof(
  {
    arbitrary: fc.record({
      type: pick("fail", "fail", "fail", "kill", "kill", "slow", "hang", "crash", "crash", "power-cut", "interrupt"),
      in: pick("apply"),
      at: fc.nat(6),
    }),
    weight: 5,
  },
  fc.record({ type: pick("fail", "kill", "hang", "crash", "interrupt"), in: pick("read"), at: fc.nat(6) }),
  fc.record({ type: pick("refused-save", "refused-save", "torn-save", "freeze"), in: pick("apply"), at: fc.nat(3) }),
);

function scenariosOf(cast: string[]) {
  const slot = pick(...cast);
  const act = fc.record({ slot, thing: pick("a", "b"), act: pick("drift", "move", "delete", "taint", "lock") });
  const changes = fc.oneof({ arbitrary: someOf(SETTINGS, 3), weight: 7 }, fc.constant("remove"));
  const round = fc.record({
    pause: pick(10 * SECOND, 10 * SECOND, 5 * MINUTE, HOUR, 2 * DAY),
    meddling: fc.array(act, { maxLength: 1 }),
    edits: fc.array(fc.record({ slot, changes }), { maxLength: 2 }),
    /** A review saves a plan, and then applies it. Its consent is the plan's digest. */
    command: pick("apply", "apply", "apply", "review", "watch"),
    /** In place of its edits, it undoes those of the round before. */
    rollsBack: pick(false, false, false, true),
    consent: fc.boolean(),
    prune: fc.boolean(),
    retryNow: pick(false, false, true),
    /** It runs on the second machine, if the state is shared. */
    elsewhere: pick(false, false, true),
    losesFolder: pick(false, false, false, false, false, false, true),
    faults: fc.array(fault, { maxLength: 2 }),
    /** The outsider acts just before the round's nth process. */
    meanwhile: rarely(fc.record({ process: fc.nat(7), act }), 3),
    storeFault: rarely(storeFault, 5),
  });
  return fc.record({
    sharedState: pick(false, false, true),
    first: fc.tuple(...cast.map((one) => fc.record({ slot: pick(one), changes: someOf(SETTINGS, 5) }))),
    rounds: fc.array(round, { minLength: 1, maxLength: 5, size: "max" }),
    removalFault: rarely(fault, 3),
  });
}

const anyScenario = fc.oneof({ arbitrary: scenariosOf(["app"]), weight: 7 }, scenariosOf(SLOTS));

export const scenarioOf = (seed: number) => sampleOf(anyScenario, seed);

export type Scenario = ValueOf<typeof anyScenario>;
export type Round = Scenario["rounds"][number];
export type Fault = Round["faults"][number];
export type Act = Round["meddling"][number];
export type Settings = { [Name in keyof typeof SETTINGS]?: ValueOf<(typeof SETTINGS)[Name]> };
export type Stack = Record<string, Settings>;
