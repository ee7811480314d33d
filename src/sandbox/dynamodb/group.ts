import { SECOND } from "../../model/clock.ts";
import { AwsError } from "../errors.ts";
import type { RegionView } from "../region-view.ts";
import type { Table } from "./state.ts";
import { findTable } from "./store.ts";

// A global table is the tables of one name, in one account, that carry the same group id.

/** D26, D27: how long a global table is UPDATING before a replica starts to go, and after a change of protection. */
export const GROUP_UPDATE = 36 * SECOND;

export interface Member {
  region: string;
  table: Table;
}

/** D28: a replica leaves its group a little before its table has gone. */
function groupOf({ replication }: Table, now: number): string | undefined {
  return now < (replication?.leavesAt ?? Infinity) ? replication?.group : undefined;
}

/** The other members, including those that `Replicas` does not list yet. */
export function peersOf({ world, account, region, now }: RegionView, table: Table): Member[] {
  const group = groupOf(table, now);
  if (group === undefined) return [];
  return world.dynamodb.flatMap((location) => {
    if (location.account !== account || location.region === region) return [];
    const peer = findTable(world, location, table.name, now);
    return peer && groupOf(peer, now) === group ? { region: location.region, table: peer } : [];
  });
}

function groupInUse(): AwsError {
  return new AwsError("ResourceInUseException", "The resource which you are attempting to change is in use.");
}

/** D2: runs the checks, but a replicated table does not say what it is busy with. */
export function checkWithoutDetail(peers: readonly Member[], check: () => void): void {
  try {
    check();
  } catch (error) {
    throw peers.length > 0 && error instanceof AwsError && error.code === "ResourceInUseException"
      ? groupInUse()
      : error;
  }
}
