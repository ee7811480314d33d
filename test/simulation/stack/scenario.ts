// All that a seed decides, as plain data, so that a failure can be shrunk, printed and played again.
import fc from "fast-check";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/clock.ts";

const pick = fc.constantFrom;
const rarely = <T>(rare: fc.Arbitrary<T>, oneIn = 4) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, rare);
const tags = fc.dictionary(pick("a", "b"), pick("1", "2"), { noNullPrototype: true });
const parent = pick("", "top", "apps");

const COMMON = {
  policy: pick("manage", "manage", "retain", "protect", "no-update"),
  slow: fc.boolean(),
  dialect: pick("evenkeel.dev", "aws.m.upbound.io"),
};
const TABLE = {
  ...COMMON,
  renamed: fc.boolean(),
  onDemand: fc.boolean(),
  read: pick(1, 2, 3),
  write: pick(1, 2, 3),
  rangeKey: fc.boolean(),
  indexes: fc.dictionary(pick("x", "y"), pick("ALL", "KEYS_ONLY"), { noNullPrototype: true }),
  stream: pick("", "NEW_AND_OLD_IMAGES", "KEYS_ONLY"),
  ttl: fc.boolean(),
  recovery: fc.boolean(),
  locked: pick(false, false, true),
  tags,
  replica: pick("", "inline", "separate"),
  readScaling: pick(0, 50, 70),
  writeScaling: pick(0, 50, 70),
};
const ACCOUNT = { ...COMMON, parent, tags, closes: fc.boolean() };

/** The things that a stack may have, each with its settings. One may come to several manifests. */
const SLOTS = {
  orders: TABLE,
  carts: TABLE,
  /** A table through Cloud Control. */
  ledger: TABLE,
  database: { ...COMMON, name: pick("one", "two"), engine: pick("pg", "my"), size: pick(0, 1, 2), tags },
  link: { slow: COMMON.slow, zone: pick("a", "b") },
  queue: { ...COMMON, renamed: fc.boolean(), fifo: fc.boolean(), delay: pick(0, 5), tags },
  service: { ...COMMON, renamed: fc.boolean(), count: pick(1, 2), task: pick(1, 2), scaling: fc.boolean() },
  organization: { access: fc.subarray(["config", "sso"]) },
  top: { slow: COMMON.slow, tags },
  apps: { slow: COMMON.slow, tags, parent: pick("", "top") },
  shop: ACCOUNT,
  audit: ACCOUNT,
  guard: { slow: COMMON.slow, denies: pick("s3", "ec2"), target: parent },
};

export type Slot = keyof typeof SLOTS;
type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
export type Settings<Name extends Slot> = { [Key in keyof (typeof SLOTS)[Name]]?: ValueOf<(typeof SLOTS)[Name][Key]> };
export type Stack = { [Name in Slot]?: Settings<Name> };

export const TABLES = ["orders", "carts", "ledger"] as const;
export const isTable = (slot: string) => TABLES.some((table) => table === slot);

/** A few slots at a time, so that what happens to them overlaps. */
const CASTS: Slot[][] = [
  ["orders"],
  ["orders"],
  ["orders", "carts"],
  ["ledger"],
  ["database", "link"],
  ["queue", "service"],
  ["organization", "top", "apps", "shop", "audit", "guard"],
  ["orders", "ledger", "database", "link", "apps", "shop"],
];

function changesTo(slot: Slot, most: number) {
  const changes = Object.entries(SLOTS[slot]).map(([key, value]) => fc.record({ [key]: value }));
  return fc.array(fc.oneof(...changes), { maxLength: most, size: "max" });
}

function editOf(slot: Slot) {
  const changes = fc.oneof({ arbitrary: changesTo(slot, 4), weight: 4 }, fc.constant("remove" as const));
  return fc.record({ slot: fc.constant(slot), changes });
}

const MEDDLING = ["tag", "add", "drift", "strip", "delete", "squat", "replicate", "register", "autoscale"] as const;

const FAULTS = [
  "throttle",
  "fail",
  "fail-after",
  "lose-reply",
  "drop",
  "empty-reply",
  "stall",
  "deny",
  "expire",
  "stale",
  "fail-late",
  "half-build",
  "clock-ahead",
  "clock-back",
] as const;

const fault = fc.record({
  type: pick(...FAULTS),
  /** It begins at the nth write of the run, or the nth read. */
  from: fc.oneof(fc.record({ write: fc.nat(4) }), fc.record({ read: fc.nat(25) })),
  times: pick(1, 1, 2, 5),
});

function roundOf(cast: Slot[]) {
  const act = fc.record({ slot: pick(...cast), act: pick(...MEDDLING) });
  return fc.record({
    pause: pick(10 * SECOND, 10 * SECOND, 5 * MINUTE, HOUR, 2 * DAY),
    meddling: fc.array(act, { maxLength: 2 }),
    edits: fc.array(fc.oneof(...cast.map(editOf)), { maxLength: 3 }),
    /** A watch begins with the manifests as they were, and is given the edits this long after. */
    watch: rarely(pick(0, 3 * SECOND, MINUTE), 5),
    consent: fc.boolean(),
    prune: fc.boolean(),
    faults: fc.array(fault, { maxLength: 3 }),
    meanwhile: rarely(fc.tuple(pick(SECOND, 8 * SECOND, 2 * MINUTE), act)),
    crash: rarely(fc.oneof(fc.record({ afterWrite: fc.nat(3) }), fc.record({ point: fc.nat(80) })), 3),
    storeFault: rarely(fc.record({ at: fc.nat(12), lands: fc.boolean() }), 6),
  });
}

function scenariosOf(cast: Slot[]) {
  return fc.record({
    ownerTag: pick(true, true, true, true, false),
    /** Whether reads leave out some create-only properties. */
    unreturned: pick(false, false, true),
    quirks: fc.record(
      {
        emptyPages: fc.constant(true),
        notFoundAfterCreate: fc.constant(4 * SECOND),
        notFoundAfterCloudControlCreate: fc.constant(10 * SECOND),
        replicaEntryDelay: fc.constant(149 * SECOND),
      },
      { requiredKeys: [] },
    ),
    first: fc.tuple(...cast.map((slot) => fc.record({ slot: fc.constant(slot), changes: changesTo(slot, 9) }))),
    rounds: fc.array(roundOf(cast), { minLength: 1, maxLength: 6, size: "max" }),
    /** A fault that strikes early in a first try at removing everything. */
    removalFault: rarely(
      fc.record({ type: pick(...FAULTS), from: fc.record({ read: fc.nat(6) }), times: pick(1, 2) }),
      2,
    ),
  });
}

const anyScenario = fc.oneof(...CASTS.map(scenariosOf));

export const scenarioOf = (seed: number): Scenario => fc.sample(anyScenario, { seed, numRuns: 1, unbiased: true })[0];

export type Scenario = ValueOf<typeof anyScenario>;
export type Round = Scenario["rounds"][number];
export type Fault = Round["faults"][number];
export type Act = Round["meddling"][number];

export function edited(stack: Stack, edits: Round["edits"]): Stack {
  const next = { ...stack };
  for (const { slot, changes } of edits) {
    if (changes === "remove") delete next[slot];
    else next[slot] = Object.assign({}, next[slot], ...changes);
  }
  return next;
}
