import { validationError } from "../errors.ts";
import { after, type Context } from "../service.ts";
import { parse } from "../shape.ts";
import { checkDeletable, checkEstablished } from "./admission.ts";
import { describe } from "./describe.ts";
import { DELAYS } from "./limits.ts";
import { tableRequest } from "./requests.ts";
import { requireTable, startOperation } from "./store.ts";

export function deleteTable(input: unknown, context: Context): object {
  const table = requireTable(context, parse(tableRequest, input).TableName);
  if (table.goneAt !== undefined && context.quirks.repeatedDeleteSucceeds) {
    return { TableDescription: describe(table, context) };
  }
  if (table.deletionProtection) {
    throw validationError(
      "Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.",
    );
  }
  checkEstablished(table, context.now);
  checkDeletable(table, context.now);
  const deleting = { ...table, goneAt: after(context, DELAYS.delete) };
  startOperation(context, deleting);
  return { TableDescription: describe(deleting, context) };
}
