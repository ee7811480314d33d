// All that a seed decides, as plain data, so that a failure can be shrunk, printed and played again.
import fc from "fast-check";
import { MINUTE, SECOND } from "../../../src/model/clock.ts";
import { type Credentials, OBJECTS, type Settings, type Who } from "./objects.ts";

const pick = fc.constantFrom;
type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;

/** What has a watch of its own. `secrets` are the tenants', and `records` the operator's. */
export const WATCHES = ["tables", "upbound", "resources", "configs", "secrets", "records"] as const;

export const watchOfObject = (who: Who): (typeof WATCHES)[number] =>
  ({ disk: "resources", upbound: "upbound" })[who] ?? "tables";

const change = pick<Partial<Settings>[]>(
  ...[{ version: "1" }, { version: "2" }, { version: "3" }, { shape: "a" }, { shape: "b" }, { shape: "b" }],
  ...[{ index: true }, { index: true }, { index: false }, { index: false }, { locked: true }, { locked: false }],
  ...([{ policy: "orphan" }, { policy: "observe" }, { policy: "manage" }, { policy: "manage" }] as const),
  ...[{ protect: true }, { protect: false }, { paused: true }, { paused: false }, { paused: false }],
  ...[{ invalid: true }, { invalid: false }, { invalid: false }, { adopt: true }, { approve: "0123456789abcdef" }],
  ...[{ uses: "orders" }, { uses: "orders" }, { uses: "renamed" }, { uses: "" }],
);
const changes = fc.array(change, { maxLength: 2 });
const gap = pick(0, 0, 100, 400, 3 * SECOND, 30 * SECOND);
const lasts = pick(SECOND, 10 * SECOND, 40 * SECOND, 90 * SECOND);
/** For how long the operator is down, having been killed just before. With 0 it keeps running. */
const down = pick(0, 0, SECOND, 40 * SECOND);

function stepOf(cast: Who[], credentials: Credentials) {
  const hasConfigs = credentials !== "operator";
  // Deleting a ProviderConfig `default` would be a way to ask for the operator's own identity.
  const part = credentials === "tenant" ? pick(0, 1) : pick(0);
  const who = pick(...cast);
  const others = cast.filter((one) => OBJECTS[one].slot !== one);
  const namespace = pick(...cast.map((one) => OBJECTS[one].namespace));
  const watch = pick(
    ...cast.map(watchOfObject),
    ...(hasConfigs ? ["configs", "secrets"] : []),
    "records",
  ) as fc.Arbitrary<(typeof WATCHES)[number]>;
  const step = <Name extends string, Fields>(
    weight: number,
    name: Name,
    fields: { [Key in keyof Fields]: fc.Arbitrary<Fields[Key]> },
  ) => {
    const after = pick(0, 0, 100, 400, SECOND, 4 * SECOND, 15 * SECOND, 40 * SECOND);
    const arbitrary = fc.record({ after, do: fc.constant(name), ...fields });
    return { weight, arbitrary: arbitrary as unknown as fc.Arbitrary<{ after: number; do: Name } & Fields> };
  };
  return fc.oneof(
    step(12, "apply", { who, changes }),
    step(5, "delete", { who }),
    step(2, "recreate", { who, gap, changes }),
    step(others.length > 0 ? 10 : 0, "rename", {
      to: pick<Who[]>(...others, ...others, ...others, "orders"),
      gap,
      changes,
      lag: pick(0, 10 * SECOND),
    }),
    step(2, "remove the finalizer", { who, deletes: pick("before", "before", "after", "never") }),
    step(6, "lose data", { who, part: pick("index", "shape"), approves: pick(true, true, false) }),
    step(2, "approve", {}),
    step(2, "delete the namespace", { namespace, order: fc.nat(999), gap }),
    step(hasConfigs ? 1 : 0, "delete credentials", { namespace, part, lasts }),
    step(1, "back up", {}),
    step(2, "restore", { records: pick("kept", "lost", "restored"), down }),
    step(5, "lose a record", { who, back: pick(0, 0, 1, 2, 4, 8), down }),
    step(1, "lose all records", { down }),
    step(6, "delay a watch", { watch, by: lasts }),
    step(3, "break a watch", { watch, how: pick("reset", "expired", "refused"), lasts }),
    step(6, "fail requests", {
      to: pick("record", "record", "status", "metadata", "read", "any"),
      how: pick("refused", "lost reply", "slow", "slow reply", "late", "conflict", "outage"),
      skip: fc.nat(3),
      times: pick(1, 1, 3),
    }),
    step(2, "fail calls", { how: pick("refused", "lost reply", "slow"), writes: fc.boolean(), times: pick(1, 3) }),
    step(1, "restart", { lasts }),
    step(4, "kill", { point: fc.nat(14), lasts }),
  );
}

const CASTS: Who[][] = [
  ["orders"],
  ["disk"],
  ["orders", "renamed"],
  ["orders", "upbound"],
  ["orders", "moved"],
  ["orders", "disk"],
  ["orders", "carts"],
  ["orders", "disk", "renamed"],
  ["orders", "carts", "upbound", "renamed"],
];

function scenariosOf(cast: Who[], credentials: Credentials) {
  const first = cast.filter((who) => OBJECTS[who].slot === who);
  const uses = pick({}, { uses: "orders" }, { uses: "orders" });
  const other = fc.oneof(pick({}, { index: true }), pick({}, { index: true }), change);
  const firstChanges = cast.includes("orders") ? fc.tuple(uses, other) : changes;
  return fc.record({
    credentials: fc.constant(credentials),
    /** How many deletions `--deletion-brake` allows in ten minutes. With 0 it is off. */
    limit: pick(0, 1, 1, 2),
    /** The seed of the operator's jitter. */
    jitter: fc.nat(999),
    first: fc.tuple(...first.map((who) => fc.record({ who: fc.constant(who), changes: firstChanges }))),
    /** For how long the first objects are left in peace. */
    calm: pick(0, MINUTE, MINUTE),
    steps: fc.array(stepOf(cast, credentials), { minLength: 3, maxLength: 16, size: "max" }),
    /** Whether a new leader takes over once everything has settled. */
    restarts: fc.boolean(),
    /** Whether the last objects go with their namespaces, and in which order. */
    lastOrder: fc.option(fc.nat(999), { nil: undefined, freq: 2 }),
  });
}

const anyScenario = fc.oneof(
  ...CASTS.flatMap((cast) => (["operator", "tenant", "default"] as const).map((one) => scenariosOf(cast, one))),
);

export const scenarioOf = (seed: number): Scenario => fc.sample(anyScenario, { seed, numRuns: 1, unbiased: true })[0];

export type Scenario = ValueOf<typeof anyScenario>;
export type Step = Scenario["steps"][number];
export type StepOf<Name extends Step["do"]> = Extract<Step, { do: Name }>;
