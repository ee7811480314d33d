import type { Json } from "../../../model/json.ts";
import { OwnedPaths } from "./owned-paths.ts";
import { type Context, hasNoDifferences, type Position } from "./value-diff.ts";

/** Whether a live value is as declared, whoever owns what. */
export function matches(position: Position, declared: Json, live: Json | undefined, context: Context): boolean {
  if (declared === live) return true;
  const valuesOnly = {
    ...context,
    ownedPaths: OwnedPaths.NONE,
    exclusive: undefined,
    secrets: undefined,
    rewritten: undefined,
  };
  return hasNoDifferences(context.compare(position, declared, live, valuesOnly));
}

type Test = (declared: number, live: number) => boolean;

/**
 * For each declared member, the index of its live partner. Each test pairs as many as it can of those left by the last.
 * One live member can fit several declared ones, so a greedy choice would not do: this is Kuhn's bipartite matching.
 */
export function pairMembers(declaredCount: number, liveCount: number, tests: readonly Test[]): (number | undefined)[] {
  const partners = new Array<number | undefined>(declaredCount).fill(undefined);
  for (const test of tests) {
    const taken = new Set(partners);
    const free = Array.from({ length: liveCount }, (_, index) => index).filter((index) => !taken.has(index));
    const holders = new Map<number, number>();
    const assign = (declared: number, tried: Set<number>): boolean => {
      const vacant = free.find((live) => !holders.has(live) && test(declared, live));
      const found =
        vacant ??
        [...holders].find(
          ([live, holder]) => !tried.has(live) && test(declared, live) && assign(holder, tried.add(live)),
        )?.[0];
      if (found === undefined) return false;
      holders.set(found, declared);
      partners[declared] = found;
      return true;
    };
    for (let declared = 0; declared < declaredCount; declared++) {
      if (partners[declared] === undefined) assign(declared, new Set());
    }
  }
  return partners;
}
