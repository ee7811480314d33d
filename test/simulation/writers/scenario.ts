// All that a seed decides. The slots are some of the stack suite's.
import fc from "fast-check";
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { changesTo, editOf, pick, rarely, sampleOf, upTo, type ValueOf } from "../small/arbitraries.ts";

const tags = pick({}, { a: "1" }, { a: "2" }, { a: "1", b: "1" });
const SLOTS = {
  orders: { read: pick(1, 2), rangeKey: pick(false, false, true), tags, readScaling: pick(0, 50, 70) },
  database: { engine: pick("pg", "my"), size: pick(1, 2), tags },
  link: { zone: pick("a", "b") },
  queue: { delay: pick(0, 5), renamed: fc.boolean(), tags },
};

export type Slot = keyof typeof SLOTS;

/** Where trouble begins: at a process's nth call of one sort, before the call leaves or after it has arrived. */
const moment = fc.record({
  at: fc.oneof(
    { arbitrary: fc.record({ of: fc.constant("aws write"), number: fc.nat(1) }), weight: 2 },
    { arbitrary: fc.record({ of: fc.constant("record write"), number: fc.nat(5) }), weight: 3 },
    fc.record({ of: pick("aws read", "state call"), number: fc.nat(14) }),
  ),
  isAfter: fc.boolean(),
});

/** Around the 25 s after which a holder stops, and the 30 s after which another may take over. */
const duration = pick(8 * SECOND, 22 * SECOND, 28 * SECOND, 33 * SECOND, 33 * SECOND, 45 * SECOND, 3 * MINUTE);

/**
 * `sleep` is a freeze during which the monotonic clock stands still. In an `outage`, no call reaches the state, and with
 * `lost replies` each does. A `late call` to the state is held up on its way, and then arrives. `renewals` drops only those.
 */
const TROUBLES = ["freeze", "freeze", "sleep", "kill", "outage", "lost replies", "late call", "renewals"] as const;
const trouble = fc.record({ type: pick(...TROUBLES), from: moment, lasts: duration });

function processOf(cast: Slot[]) {
  return fc.record({
    /** To the files that this side had last. */
    edits: upTo(2, editOf(cast, SLOTS)),
    startsAfter: pick(0, 0, 2, 20, SECOND, 6 * SECOND),
    /** A watch ends after a minute. */
    command: pick("apply", "apply", "apply", "watch"),
    troubles: upTo(2, trouble),
  });
}

function scenariosOf(states: "one state" | "two states", cast: Slot[]) {
  const side = fc.record({
    /** The two clocks differ by less than the 5 s that the lease allows. */
    skew: pick(0, 2400, -2400),
    /** With two states: whether its manifests have the annotation that adopts. */
    adopts: pick(false, false, states === "two states"),
    /** With two states: whether it leaves out the table, or else its scaling, which is then the other's alone. */
    omits: rarely(states === "two states" ? pick("table", "scaling") : fc.constant(undefined), 2),
  });
  return fc.record({
    states: fc.constant(states),
    sides: fc.record({ alice: side, bob: side }),
    first: fc.tuple(...cast.map((slot) => changesTo(slot, SLOTS[slot], 5))),
    rounds: upTo(2, fc.record({ alice: processOf(cast), bob: processOf(cast) }), 1),
    /** Whose files are applied at the end with one state, and who destroys first with two. */
    last: pick("alice", "bob"),
  });
}

const SHARING: Slot[][] = [["orders"], ["database"], ["link"], ["link"], ["queue"], ["database", "link"]];
const APART: Slot[][] = [["orders"], ["orders"], ["database"], ["queue"]];

const anyScenario = fc.oneof(
  ...SHARING.map((cast) => scenariosOf("one state", cast)),
  ...APART.map((cast) => scenariosOf("two states", cast)),
);

export type Scenario = ValueOf<typeof anyScenario>;
export type Side = Scenario["last"];
export type Run = Scenario["rounds"][number][Side];
export type Trouble = ValueOf<typeof trouble>;

export const SIDES = ["alice", "bob"] as const;

export const scenarioOf = (seed: number): Scenario => sampleOf(anyScenario, seed);
