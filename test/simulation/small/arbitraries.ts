// The parts of a scenario that the writers, consent and secrets suites share.
import fc from "fast-check";

export type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;

export const pick = fc.constantFrom;

export const rarely = <T>(rare: fc.Arbitrary<T>, oneIn = 4) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, rare);

export const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>, minLength = 0) =>
  fc.array(item, { minLength, maxLength, size: "max" });

export const sampleOf = <T>(scenarios: fc.Arbitrary<T>, seed: number): T =>
  fc.sample(scenarios, { seed, numRuns: 1, unbiased: true })[0];

type Settings = Record<string, fc.Arbitrary<unknown>>;

/** Changes to one slot, in the form that the stack suite's `edited` takes. */
export function changesTo<Slot extends string>(slot: Slot, settings: Settings, most: number) {
  const changes = Object.entries(settings).map(([key, value]) => fc.record({ [key]: value }));
  return fc.record({ slot: fc.constant(slot), changes: upTo(most, fc.oneof(...changes), 1) });
}

export function editOf<Slot extends string>(cast: readonly Slot[], slots: Record<Slot, Settings>) {
  const removal = fc.record({ slot: pick(...cast), changes: fc.constant("remove" as const) });
  return fc.oneof({ arbitrary: fc.oneof(...cast.map((slot) => changesTo(slot, slots[slot], 3))), weight: 5 }, removal);
}

const fault = fc.record({
  type: pick("throttle", "fail", "fail-after", "lose-reply", "drop", "deny", "fail-late", "half-build"),
  from: fc.oneof({ arbitrary: fc.record({ write: fc.nat(2) }), weight: 2 }, fc.record({ read: fc.nat(12) })),
  times: pick(1, 1, 2),
});

/** What may go wrong in one run, in the form that `FaultyRig` takes. */
export const MISHAPS = {
  fault: rarely(fault, 3),
  crash: rarely(fc.oneof(fc.record({ afterWrite: fc.nat(1) }), fc.record({ point: fc.nat(40) })), 3),
  storeFault: rarely(fc.record({ at: fc.nat(6), lands: fc.boolean() }), 8),
};

export type Mishaps = { [Name in keyof typeof MISHAPS]?: ValueOf<(typeof MISHAPS)[Name]> };

/** For shrinking: the members that a scenario can do without. */
export const optional = (...names: string[]) => Object.fromEntries(names.map((name) => [name, undefined]));
