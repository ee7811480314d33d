// All that a seed decides. The slots are some of the stack suite's, with the settings that can lose data.
import fc from "fast-check";
import { HOUR, MINUTE, SECOND } from "../../../src/model/clock.ts";
import { changesTo, editOf, MISHAPS, pick, rarely, sampleOf, upTo, type ValueOf } from "../small/arbitraries.ts";

const tags = pick({}, { a: "1" }, { a: "2" });
const TABLE = {
  rangeKey: fc.boolean(),
  indexes: pick({}, {}, { x: "ALL" }, { x: "KEYS_ONLY" }, { y: "ALL" }, { x: "ALL", y: "ALL" }),
  stream: pick("", "NEW_AND_OLD_IMAGES", "KEYS_ONLY"),
  recovery: fc.boolean(),
  renamed: fc.boolean(),
};
const SLOTS = {
  orders: TABLE,
  /** A table through Cloud Control. */
  ledger: TABLE,
  /** A new engine deletes it first, and a new name creates its successor first. */
  database: { name: pick("one", "two"), engine: pick("pg", "my"), tags },
  link: { zone: pick("a", "b") },
  queue: { fifo: fc.boolean(), renamed: fc.boolean(), tags },
};

export type Slot = keyof typeof SLOTS;

export const CASTS: Slot[][] = [
  ["orders"],
  ["orders"],
  ["ledger"],
  ["database"],
  ["database", "link"],
  ["link", "queue"],
];

/** `restore` puts a copy in a table's place, with its tags. `recreate` does so without them, for any slot. */
const ACTS = ["strip", "delete", "recreate", "restore", "add index"] as const;

function roundOf(cast: Slot[]) {
  const [edit, act] = [editOf(cast, SLOTS), fc.record({ slot: pick(...cast), act: pick(...ACTS) })];
  const change = fc.oneof(
    fc.record({ edit }),
    fc.record({ outsider: act }),
    // A colleague applies other manifests with consent to anything, and the user's own stay as they are.
    fc.record({ colleague: upTo(2, edit, 1) }),
  );
  return fc.record({
    pause: pick(10 * SECOND, 5 * MINUTE, HOUR),
    /** Whether the user takes the earlier approvals out first. */
    tidies: pick(false, false, false, true),
    losesState: rarely(fc.constant(true), 10),
    edits: upTo(2, edit, 1),
    /** How the user approves each slot's losses. */
    approves: fc.tuple(...cast.map(() => pick("flag", "flag", "annotation", "annotation", "not"))),
    command: pick("apply", "apply", "saved plan", "saved plan with --allow-destroy", "prompt", "watch"),
    adopts: fc.boolean(),
    /** After the plan, and before the apply. */
    between: rarely(change, 2),
    meanwhile: rarely(fc.tuple(pick(SECOND, 8 * SECOND), act), 6),
    /** After a run in which something went wrong, and before the same command is run again. */
    afterwards: rarely(change),
    /** The user puts back what was lost, and then asks for the same loss, with the approvals still in place. */
    repeats: pick(false, false, true),
    ...MISHAPS,
  });
}

const scenariosOf = (cast: Slot[], number: number) =>
  fc.record({
    cast: fc.constant(number),
    /** A named stack recognizes its owner tags in a new state. */
    isNamed: fc.boolean(),
    first: fc.tuple(...cast.map((slot) => changesTo(slot, SLOTS[slot], 8))),
    rounds: upTo(3, roundOf(cast), 1),
  });

const anyScenario = fc.oneof(...CASTS.map(scenariosOf));

export type Scenario = ValueOf<typeof anyScenario>;
export type Round = Scenario["rounds"][number];
export type Change = NonNullable<Round["between"]>;
export type Act = NonNullable<Round["meanwhile"]>[1];

export const scenarioOf = (seed: number): Scenario => sampleOf(anyScenario, seed);
