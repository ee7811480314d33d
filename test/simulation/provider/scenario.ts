// All that a seed decides, as plain data.
import fc from "fast-check";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/clock.ts";
import { pick, rarely, sampleOf, someOf, storeFault, type ValueOf } from "../arbitraries.ts";
import { TYPES } from "./types.ts";

const CASTS = [["role", "policy"], ["vpc"], ["vpc", "subnet"], ["key", "login"], ["logs"], ["handler"], ["database"]];

export const NETWORK_FAULTS = [
  ...["throttle", "fail", "fail-after", "deny", "drop", "lose-reply", "stall", "empty-reply"],
  ...["kill-before", "kill-after", "interrupt"],
];
const CHILD_FAULTS = ["crash-before", "crash-during", "crash-after", "hang"];

function settingsOf(slot: string) {
  const { name, hasTags, members, fields } = TYPES[slot];
  const declarable = Object.entries(fields).filter(([role]) => role !== "theirs");
  return {
    ...Object.fromEntries(declarable.map(([role, { values }]) => [role, fc.nat(values.length - 1)])),
    ...(name && { name: pick("one", "two") }),
    ...(hasTags && { tags: fc.dictionary(pick("a", "b"), pick("1", "2"), { noNullPrototype: true }) }),
    ...(members && { members: fc.subarray(["a", "b", "c"]) }),
  };
}

const editOf = (slot: string) =>
  fc.record({
    slot: fc.constant(slot),
    changes: fc.oneof({ arbitrary: someOf(settingsOf(slot), 3), weight: 6 }, fc.constant("remove")),
  });

const times = pick(1, 1, 1, 2, 5);
const type = pick(...NETWORK_FAULTS, ...CHILD_FAULTS, "kill-after");
/** It begins at the nth write of the run, or the nth read. */
const fault = fc.oneof(
  { arbitrary: fc.record({ type, on: pick("write"), from: pick(0, 0, 1, 1, 2, 3), times }), weight: 4 },
  { arbitrary: fc.record({ type, on: pick("read"), from: fc.nat(7), times }), weight: 2 },
  fc.record({ type: pick("stale", "stale", "stale", "stray-write"), on: pick("read"), from: fc.nat(4), times }),
);

function scenariosOf(cast: string[]) {
  const act = fc.record({ slot: pick(...cast), act: pick("edit", "edit", "drift", "delete", "take", "take") });
  const round = fc.record({
    pause: pick(10 * SECOND, 10 * SECOND, 5 * MINUTE, HOUR, 2 * DAY),
    meddling: fc.array(act, { maxLength: 2 }),
    edits: fc.array(fc.oneof(...cast.map(editOf)), { maxLength: 3 }),
    onlyPlans: pick(false, false, false, false, false, false, true),
    /** In place of its edits, it undoes those of the round before. */
    rollsBack: pick(false, false, false, true),
    consent: fc.boolean(),
    prune: fc.boolean(),
    faults: fc.array(fault, { maxLength: 2 }),
    /** The outsider acts just before the nth call. */
    meanwhile: rarely(fc.record({ call: fc.nat(8), act }), 5),
    storeFault: rarely(storeFault),
  });
  return fc.record({
    ownerTag: pick(true, true, true, true, false),
    first: fc.tuple(...cast.map((slot) => fc.record({ slot: pick(slot), changes: someOf(settingsOf(slot), 6) }))),
    rounds: fc.array(round, { minLength: 1, maxLength: 6, size: "max" }),
    /** Whether the manifests get `deletionPolicy: Orphan` before they are destroyed. */
    orphans: pick(false, false, false, false, true),
    removalFault: rarely(fault, 2),
  });
}

const anyScenario = fc.oneof(...CASTS.map(scenariosOf));

export const scenarioOf = (seed: number) => sampleOf(anyScenario, seed);

export type Scenario = ValueOf<typeof anyScenario>;
export type Round = Scenario["rounds"][number];
export type Fault = Round["faults"][number];
export type Act = Round["meddling"][number];
