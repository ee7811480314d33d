import fc from "fast-check";
import { expect, it } from "vitest";
import { assign } from "../../../src/operator/sharding/assign.ts";
import { accountId } from "./accounts.ts";

const SEEDED = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 200) };
const names = (count: number) => Array.from({ length: count }, (_, at) => `replica-${at}`);
const unheld = (count: number) => new Map(Array.from({ length: count }, (_, at) => [accountId(at + 2e10), undefined]));
const moved = (before, after) => [...before].filter(([account, holder]) => holder && holder !== after.get(account));
const sizes = fc.tuple(fc.integer({ min: 0, max: 60 }), fc.integer({ min: 1, max: 8 }));

it("gives every account a replica, in shares that differ by at most one, and then moves none", () => {
  const holdings = fc.array(fc.option(fc.nat(4), { nil: undefined }), { maxLength: 40 });
  const check = (holding) => {
    const replicas = names(5);
    const holders = new Map(holding.map((holder, at) => [accountId(at + 2e10), replicas[holder]]));
    const assignment = assign(holders, replicas);
    const shares = replicas.map((replica) => [...assignment.values()].filter((one) => one === replica).length);
    expect(assignment.size).toBe(holding.length);
    expect(Math.max(...shares) - Math.min(...shares)).toBeLessThanOrEqual(1);
    expect(assign(assignment, replicas.toReversed())).toEqual(assignment);
  };
  fc.assert(fc.property(holdings, check), SEEDED);
});

it("moves only the share of a replica that joins", () => {
  const check = ([accounts, replicas]) => {
    const before = assign(unheld(accounts), names(replicas));
    const after = assign(before, names(replicas + 1));
    const takers = moved(before, after).map(([account]) => after.get(account));
    expect(takers).toEqual(Array(Math.floor(accounts / (replicas + 1))).fill(`replica-${replicas}`));
  };
  fc.assert(fc.property(sizes, check), SEEDED);
});

it("moves only the accounts of a replica that leaves", () => {
  const check = ([accounts, replicas]) => {
    const before = [...assign(unheld(accounts), names(replicas + 1))];
    const left = new Map(before.map(([account, holder]) => [account, holder === "replica-0" ? undefined : holder]));
    expect(moved(left, assign(left, names(replicas + 1).slice(1)))).toEqual([]);
  };
  fc.assert(fc.property(sizes, check), SEEDED);
});
