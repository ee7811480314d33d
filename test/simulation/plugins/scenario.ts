// All that a seed decides, as plain data.
import fc from "fast-check";
import { DAY, MINUTE, SECOND } from "../../../src/model/clock.ts";

const pick = fc.constantFrom;
const rarely = <T>(rare: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, rare);
type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;

/** Two topics, and a hook that may take the id of either. */
export const SLOTS = ["orders", "carts", "hook"] as const;
export type Slot = (typeof SLOTS)[number];
export type KindName = "Topic" | "Hook";
export const kindOf = (slot: Slot): KindName => (slot === "hook" ? "Hook" : "Topic");

/** What the API of one kind offers, and how its plugin is written. */
const traits = fc.record({
  /** Whether the server chooses the ids. They are then numbers. */
  choosesIds: fc.boolean(),
  storesOwner: fc.boolean(),
  /** If not, a second create is refused where the user names the resource, and makes another where the server does. */
  isRepeatable: fc.boolean(),
  isSlow: fc.boolean(),
  losesData: fc.boolean(),
  /** Whether its reads may lag by more than the default allows, which its plugin then declares. */
  lagsLong: pick(false, false, true),
  /** Whether the plugin changes its arguments, and what it has returned, once it is done with them. */
  mutates: pick(false, false, true),
});

const SETTINGS = {
  size: pick(0, 2, 3),
  zone: pick("a", "b"),
  rules: fc.subarray(["x", "y"]),
  password: pick("", "one", "two"),
  /** For the hook. */
  target: pick("", "orders", "carts"),
  /** Only where the user names the resource, since nothing else shows that it is the same. */
  renamed: fc.boolean(),
  protect: pick(false, false, true),
};
export type Settings = { [Key in keyof typeof SETTINGS]?: ValueOf<(typeof SETTINGS)[Key]> };
export type Stack = { [Name in Slot]?: Settings };

const changes = (most: number) =>
  fc.array(fc.oneof(...Object.entries(SETTINGS).map(([key, value]) => fc.record({ [key]: value }))), {
    maxLength: most,
    size: "max",
  });
const edit = fc.record({
  slot: pick(...SLOTS),
  changes: fc.oneof({ arbitrary: changes(3), weight: 4 }, fc.constant("remove" as const)),
});

const fault = fc.record({
  type: pick("throttle", "quota", "deny", "fail", "throw", "hang", "stale", "stale"),
  /** For the failures that leave the outcome unknown: whether the call takes effect. */
  lands: fc.boolean(),
  /** Which odd value is thrown. */
  value: fc.nat(8),
  /** It begins at the nth write of the run, or the nth read. */
  from: fc.oneof(fc.record({ write: fc.nat(3) }), fc.record({ read: fc.nat(12) })),
  times: pick(1, 1, 2, 5),
});
const act = fc.record({ slot: pick(...SLOTS), act: pick("annotate", "drift", "delete", "squat") });

const round = fc.record({
  pause: pick(SECOND, SECOND, 5 * MINUTE, 2 * DAY),
  meddling: fc.array(act, { maxLength: 2 }),
  edits: fc.array(edit, { maxLength: 3 }),
  consent: fc.boolean(),
  prune: fc.boolean(),
  faults: fc.array(fault, { maxLength: 3 }),
  /** There is a point before and after each call, and each write to the state. */
  crash: rarely(fc.nat(45), 2),
  storeFault: rarely(fc.record({ at: fc.nat(10), lands: fc.boolean() }), 6),
});

const anyScenario = fc.record({
  apis: fc.record({ Topic: traits, Hook: traits }),
  first: fc.tuple(...SLOTS.map((slot) => fc.record({ slot: fc.constant(slot), changes: changes(7) }))),
  rounds: fc.array(round, { minLength: 1, maxLength: 6, size: "max" }),
  /** Whether the stack ends by releasing its resources, and not by deleting them. */
  releases: pick(false, false, false, true),
  /** Faults that strike a first try at that. */
  removalFaults: fc.array(fault, { maxLength: 2 }),
});

export const scenarioOf = (seed: number): Scenario => fc.sample(anyScenario, { seed, numRuns: 1, unbiased: true })[0];

export type Scenario = ValueOf<typeof anyScenario>;
export type Traits = ValueOf<typeof traits>;
export type Round = ValueOf<typeof round>;
export type Fault = ValueOf<typeof fault>;
export type Act = ValueOf<typeof act>;

export function edited(stack: Stack, edits: Round["edits"]): Stack {
  const next = { ...stack };
  for (const { slot, changes } of edits) {
    if (changes === "remove") delete next[slot];
    else next[slot] = Object.assign({}, next[slot], ...changes);
  }
  return next;
}
