import { DAY, HOUR, MINUTE } from "../../model/clock.ts";
import { after, type Context } from "../service.ts";
import type { Table } from "./state.ts";
import { findTable } from "./store.ts";

// D32: what becomes of a table whose KMS key cannot be used. lifecycle.ts carries out what is scheduled here.

/** Recorded as 13 to 80 minutes, both when a key fails and when it works again. */
const DETECTION = 45 * MINUTE;
const UNTIL_ARCHIVING = 7 * DAY;
const ARCHIVING = HOUR;
const UNTIL_CREATION_IS_DROPPED = 59 * MINUTE;

function loseKey(table: Table, context: Context): void {
  if (context.now < table.activeAt) {
    table.vanishesAt = table.replication ? context.now : after(context, UNTIL_CREATION_IS_DROPPED);
    table.activeAt = table.vanishesAt;
    return;
  }
  const inaccessibleAt = table.keyOutage?.inaccessibleAt ?? after(context, DETECTION);
  const archivingAt = inaccessibleAt + context.scaled(UNTIL_ARCHIVING);
  table.keyOutage = { inaccessibleAt, archivingAt, archivedAt: archivingAt + context.scaled(ARCHIVING) };
}

function regainKey(table: Table, context: Context): void {
  const { keyOutage } = table;
  if (!keyOutage || context.now >= keyOutage.archivingAt) return;
  if (context.now < keyOutage.inaccessibleAt) delete table.keyOutage;
  else keyOutage.endsAt ??= after(context, DETECTION);
}

export function followKeyState(context: Context, keyArn: string, isUsable: boolean): void {
  for (const location of context.world.dynamodb) {
    for (const { name } of [...location.tables]) {
      const table = findTable(context.world, location, name, context.now);
      if (table?.keyArn === keyArn) (isUsable ? regainKey : loseKey)(table, context);
    }
  }
}
