import { type Aws, askIfAllowed } from "../../../aws/aws.ts";
import { SECOND } from "../../../model/clock.ts";
import type { StateUpdate } from "../../../model/kind.ts";
import { apiOfWrite, describeTable, sendWrite, type Write } from "../../dynamodb/service.ts";
import { statusProblemOf } from "../../dynamodb/table/activity.ts";
import { liveTableFrom } from "../../dynamodb/table/live.ts";
import type { Fallback } from "./overrides.ts";

/** Cloud Control reads a table's tags and backups too, and for an archived table those answer not-found (D32). */
export const tableFallback: Fallback = {
  read: async ({ aws, region, caller }, identifier) => {
    const asked = await askIfAllowed(describeTable(aws, region, identifier, caller));
    const table = "answer" in asked && asked.answer ? liveTableFrom(asked.answer, region) : undefined;
    const problem = table && statusProblemOf(table);
    if (!table || !problem) return undefined;
    const properties = { TableName: table.name, Arn: table.arn, DeletionProtectionEnabled: table.deletionProtection };
    return { identifier, properties, native: true, createdAt: table.createdAt, problem };
  },
  delete: (region, { identifier: TableName }) => {
    const write: Write = { action: "DeleteTable", input: { TableName } };
    const send = (aws: Aws): Promise<StateUpdate> => sendWrite(aws, region, write).then(() => ({}));
    return {
      effect: "delete",
      call: write.action,
      request: { api: apiOfWrite(write, region), send },
      showsWithin: 10 * SECOND,
    };
  },
};
