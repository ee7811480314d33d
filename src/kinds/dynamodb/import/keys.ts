import type { ImportContext } from "../../shared/import/context.ts";
import { hasCustomerKey, withKeyManager } from "../keys.ts";
import type { LiveTable } from "../table/live.ts";

/** The table's key, unless it is the one that AWS manages, which is the default. */
export async function importedKeyOf({ aws, caller }: ImportContext, table: LiveTable): Promise<string | undefined> {
  return hasCustomerKey(await withKeyManager(aws, table, caller)) ? table.encryption?.key : undefined;
}
