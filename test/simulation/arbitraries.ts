import fc from "fast-check";

export type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;

export const pick = fc.constantFrom;

export const rarely = <T>(rare: fc.Arbitrary<T>, oneIn = 4) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, rare);

/** Some of these settings, each as an object of its own, so that shrinking can drop it. */
export const someOf = (settings: Record<string, fc.Arbitrary<unknown>>, maxLength: number) =>
  fc.array(fc.oneof(...Object.entries(settings).map(([name, values]) => fc.record({ [name]: values }))), {
    minLength: 1,
    maxLength,
    size: "max",
  });

export const storeFault = fc.record({ at: fc.nat(14), type: pick("fail", "kill", "kill"), lands: fc.boolean() });

export const sampleOf = <T>(arbitrary: fc.Arbitrary<T>, seed: number): T =>
  fc.sample(arbitrary, { seed, numRuns: 1, unbiased: true })[0];

/** The slots' settings after some edits. */
export function edited<Stack extends object>(stack: Stack, edits: readonly { slot: string; changes }[]): Stack {
  const next = { ...stack };
  for (const { slot, changes } of edits) {
    if (changes === "remove") delete next[slot];
    else next[slot] = Object.assign({}, next[slot], ...changes);
  }
  return next;
}
