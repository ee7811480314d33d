import { NO_ACCOUNT } from "./shard-status.ts";

/**
 * Which replica is to have each account. `holders` has every account, with the replica that has it now, if any does.
 * The replicas' shares differ by at most one, and an account moves only from a replica that has more than its share.
 * Every replica works this out for itself. Where two briefly differ, the account's Lease decides.
 */
export function assign(
  holders: ReadonlyMap<string, string | undefined>,
  replicas: readonly string[],
): Map<string, string> {
  const shares = new Map(replicas.toSorted().map((replica): [string, string[]] => [replica, []]));
  const free: string[] = [];
  for (const account of [...holders.keys()].filter((one) => one !== NO_ACCOUNT).sort()) {
    const holder = holders.get(account);
    // An account whose holder is stopping is left out until that replica has released it.
    (holder === undefined ? free : shares.get(holder))?.push(account);
  }
  const fullestFirst = [...shares].sort(([, a], [, b]) => b.length - a.length);
  const total = fullestFirst.reduce((sum, [, share]) => sum + share.length, free.length);
  const sizeAt = (rank: number): number => Math.floor(total / shares.size) + Number(rank < total % shares.size);
  for (const [rank, [, share]] of fullestFirst.entries()) free.push(...share.splice(sizeAt(rank)));
  for (const [rank, [, share]] of fullestFirst.entries()) share.push(...free.splice(0, sizeAt(rank) - share.length));

  const assignment = new Map(fullestFirst.flatMap(([replica, share]) => share.map((account) => [account, replica])));
  // It has the Workspaces, whose runs are long, so it never moves for the sake of balance.
  const keeper = holders.get(NO_ACCOUNT) ?? fullestFirst.at(-1)?.[0];
  if (keeper !== undefined && shares.has(keeper) && holders.has(NO_ACCOUNT)) assignment.set(NO_ACCOUNT, keeper);
  return assignment;
}
