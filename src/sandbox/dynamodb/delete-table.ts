import { SECOND } from "../../model/clock.ts";
import { validationError } from "../errors.ts";
import { after, type Context } from "../service.ts";
import { parse } from "../shape.ts";
import { checkDeletable, checkEstablished, checkGroupIdle } from "./admission.ts";
import { describeInReply } from "./describe.ts";
import { checkWithoutDetail, peersOf } from "./group.ts";
import { DELAYS } from "./limits.ts";
import { backUpDeletedTable } from "./on-demand-backups.ts";
import { leaving } from "./replicas.ts";
import { tableRequest } from "./requests.ts";
import { requireTable, startOperation } from "./store.ts";
import { isStronglyConsistent, oneReplicaCannotGo } from "./strong-consistency.ts";

const UNTIL_FORGOTTEN = 1.5 * SECOND;

export function deleteTable(input: unknown, context: Context): object {
  const table = requireTable(context, parse(tableRequest, input).TableName);
  if (table.goneAt !== undefined && context.quirks.repeatedDeleteSucceeds) {
    return { TableDescription: describeInReply(table, context) };
  }
  if (table.deletionProtection) {
    throw validationError(
      "Resource cannot be deleted as it is currently protected against deletion. Disable deletion protection first.",
    );
  }
  const peers = peersOf(context, table);
  if (isStronglyConsistent(table, peers)) throw oneReplicaCannotGo();
  checkWithoutDetail(peers, () => {
    checkEstablished(table, context.now);
    checkDeletable(table, context.now);
  });
  checkGroupIdle(table, peers, context.now, false);
  const deleting =
    peers.length > 0
      ? leaving({ region: context.region, table }, peers, context)
      : { ...table, goneAt: after(context, DELAYS.delete) };
  startOperation(context, { ...deleting, forgottenAt: after(context, UNTIL_FORGOTTEN) });
  backUpDeletedTable(context, table);
  return { TableDescription: describeInReply(deleting, context) };
}
