import type { TableDescription } from "@aws-sdk/client-dynamodb";
import type { Location } from "../names.ts";
import type { Moment } from "../region-view.ts";
import type { World } from "../world.ts";
import { type Recovery, recoveryOf } from "./backups.ts";
import { describe } from "./describe.ts";
import type { Impairment } from "./state.ts";
import { findRegionalTable } from "./store.ts";
import { type TimeToLive, timeToLiveOf } from "./time-to-live.ts";

/** All that is true of a table, in AWS's own shapes. */
export interface TableState {
  account: string;
  region: string;
  /** As DescribeTable sends it, so timestamps are seconds since the epoch although the SDK's type says Date. */
  description: TableDescription;
  tags: Record<string, string>;
  timeToLive: TimeToLive;
  pointInTimeRecovery: Recovery;
  /** For a restored table, which AWS does not show: its source, and the time of its data in milliseconds. */
  restoredFrom?: { sourceArn: string; at: number; backupArn?: string };
}

export function inspectTable(world: World, location: Location, name: string, moment: Moment): TableState | undefined {
  const table = findRegionalTable(world, location, name, moment.now);
  return (
    table && {
      account: location.account,
      region: location.region,
      description: JSON.parse(
        JSON.stringify(describe(table, { ...moment, account: location.account, region: location.region, world })),
      ),
      tags: Object.fromEntries(table.tags.map(({ Key, Value }) => [Key, Value])),
      timeToLive: timeToLiveOf(table),
      pointInTimeRecovery: recoveryOf(table),
      ...(table.restore && { restoredFrom: { ...table.restore } }),
    }
  );
}

export function inspectTables(world: World, moment: Moment): TableState[] {
  return world.dynamodb.flatMap((region) => {
    // The names are copied first, because looking at a table that has gone removes it.
    const names = region.tables.map((table) => table.name);
    return names.flatMap((name) => inspectTable(world, region, name, moment) ?? []);
  });
}

export function impairTable(
  world: World,
  location: Location,
  name: string,
  status: Impairment | undefined,
  { now }: Moment,
): void {
  const table = findRegionalTable(world, location, name, now);
  if (!table) throw new Error(`The sandbox has no table ${name} in ${location.region} of account ${location.account}`);
  delete table.keyOutage;
  table.impairment = status && { status, since: now };
}
