import type { TimeToLiveStatus } from "@aws-sdk/client-dynamodb";
import { validationError } from "../errors.ts";
import { after, type Context } from "../service.ts";
import { parse } from "../shape.ts";
import { checkEstablished, checkUnimpaired } from "./admission.ts";
import { replicaBeingAdded } from "./errors.ts";
import { checkWithoutDetail, peersOf } from "./group.ts";
import { checkOwnKey } from "./keys.ts";
import { tableStatus } from "./lifecycle.ts";
import { tableRequest, updateTimeToLiveRequest } from "./requests.ts";
import { shareSettings } from "./sharing.ts";
import type { Table } from "./state.ts";
import { requireRestoredTable, saveTable } from "./store.ts";
import { isStronglyConsistent, noTimeToLive } from "./strong-consistency.ts";

export interface TimeToLive {
  TimeToLiveStatus: TimeToLiveStatus;
  AttributeName?: string;
}

export function timeToLiveOf({ timeToLiveAttribute: AttributeName }: Table): TimeToLive {
  return AttributeName === undefined
    ? { TimeToLiveStatus: "DISABLED" }
    : { TimeToLiveStatus: "ENABLED", AttributeName };
}

/** D3. */
export function describeTimeToLive(input: unknown, context: Context): object {
  const table = requireRestoredTable(context, parse(tableRequest, input).TableName);
  const status = tableStatus(table, context.now);
  if (status === "CREATING" || status === "DELETING") {
    throw validationError(
      `Cannot describe time to live while table is in ${status} state: Current table state is ${status}`,
    );
  }
  return { TimeToLiveDescription: timeToLiveOf(table) };
}

/** D6, D18. */
export function updateTimeToLive(input: unknown, context: Context): object {
  const { TableName, TimeToLiveSpecification } = parse(updateTimeToLiveRequest, input);
  const { Enabled, AttributeName } = TimeToLiveSpecification;
  const table = requireRestoredTable(context, TableName);
  const peers = peersOf(context, table);
  checkWithoutDetail(peers, () => checkEstablished(table, context.now));
  // D26: TTL is shared, so it waits for a replica that is listed and still being created.
  const adding = peers.find((peer) => peer.table.visibleAt <= context.now && context.now < peer.table.activeAt);
  if (adding) throw replicaBeingAdded(table.name, adding.region);
  if (isStronglyConsistent(table, peers)) throw noTimeToLive();
  checkUnimpaired(table);
  checkOwnKey(table, context);
  const active = table.timeToLiveAttribute;
  if (active !== undefined && active !== AttributeName) {
    throw validationError(`TimeToLive is active on a different AttributeName: current AttributeName is ${active}`);
  }
  if (Enabled === (active !== undefined)) {
    throw validationError(`TimeToLive is already ${Enabled ? "enabled" : "disabled"}`);
  }
  if (context.now < (table.timeToLiveLockedUntil ?? context.now)) {
    throw validationError("Time to live has been modified multiple times within a fixed interval");
  }
  const updated = {
    ...table,
    timeToLiveAttribute: Enabled ? AttributeName : undefined,
    timeToLiveLockedUntil: after(context, context.quirks.timeToLiveCooldown),
  };
  shareSettings(context, table, updated);
  saveTable(context, updated);
  return { TimeToLiveSpecification };
}
