// All that a seed decides.
import fc from "fast-check";
import { HOUR, MINUTE, SECOND } from "../../../src/model/clock.ts";
import { changesTo, editOf, MISHAPS, pick, rarely, sampleOf, upTo, type ValueOf } from "../small/arbitraries.ts";

/** The keys of the Secret. The value of `odd` has characters that no tag may have. */
export const KEYS = ["first", "second", "odd"] as const;
export type Key = (typeof KEYS)[number];

/** Where a field takes its value from. An empty source leaves the field out. */
const source = pick("", "plain", ...KEYS);
const tagSource = pick("", "plain", "first", "second");

const SLOTS = {
  app: {
    renamed: fc.boolean(),
    name: pick("one", "one", "two"),
    /** Write-only. */
    password: source,
    /** Create-only, so that a rotation replaces the resource. */
    seed: pick("", "", "plain", "second"),
    url: source,
    variable: source,
    policy: source,
    tag: tagSource,
  },
  /** Its target may be the app's URL, by reference. */
  link: { zone: pick("a", "b"), target: pick("plain", "first", "url", "url") },
  orders: { renamed: fc.boolean(), tag: tagSource, otherTag: tagSource },
};

export type Slot = keyof typeof SLOTS;
export type Stack = {
  [Name in Slot]?: { [Field in keyof (typeof SLOTS)[Name]]?: ValueOf<(typeof SLOTS)[Name][Field]> };
};

const CASTS: Slot[][] = [["app"], ["app"], ["app"], ["app", "link"], ["app", "link"], ["orders"]];

/** AWS refuses the nth write of a run, or its first read, and quotes what it was sent and what the resource has. */
const echo = fc.record({
  at: pick(0, 0, 1),
  as: pick("refusal", "server fault", "late", "half-built", "read"),
  /** Whether the process is killed while a request that is to fail is under way, so that a later run hears of it. */
  isLeft: fc.boolean(),
});

function roundOf(cast: Slot[]) {
  return fc.record({
    pause: pick(SECOND, 10 * SECOND, 5 * MINUTE, HOUR),
    /** Someone else puts values of their own where the slot has secrets. */
    drift: rarely(pick(...cast), 5),
    edits: upTo(2, editOf(cast, SLOTS)),
    /** A key may return to an earlier value. */
    rotations: upTo(3, fc.record({ key: pick(...KEYS), version: fc.nat(2) }), 1),
    /** Whether the user then puts the files back as they were, and applies them. */
    undoes: pick(false, false, true),
    command: pick("apply", "apply", "plan and apply", "saved plan", "watch"),
    prune: pick(true, true, false),
    echo: rarely(echo, 3),
    ...MISHAPS,
  });
}

const scenariosOf = (cast: Slot[]) =>
  fc.record({
    /** Whether the first files are applied before the first round changes them. */
    startsSettled: pick(true, true, false),
    first: fc.tuple(...cast.map((slot) => changesTo(slot, SLOTS[slot], 12))),
    rounds: upTo(3, roundOf(cast), 1),
    /** Whether the stack is destroyed as the last round left it, and does not converge first. */
    isAbrupt: pick(false, false, true),
    removalEcho: rarely(echo, 2),
  });

const anyScenario = fc.oneof(...CASTS.map(scenariosOf));

export type Scenario = ValueOf<typeof anyScenario>;
export type Round = Scenario["rounds"][number];
export type Echo = ValueOf<typeof echo>;

export const scenarioOf = (seed: number): Scenario => sampleOf(anyScenario, seed);
