import type { Aws } from "../../../aws/aws.ts";
import type { Kind } from "../../../model/kind.ts";
import { DYNAMODB, sendWrite, type Write } from "../service.ts";
import { fingerprintOf, type LiveTable } from "./live.ts";
import { observeTable } from "./observe.ts";
import { planTable, planTableDeletion, planTableRelease } from "./plan.ts";
import type { TableSpec } from "./spec.ts";

export const TABLE = "dynamodb.Table";

export function tableKind(aws: Aws): Kind<TableSpec, LiveTable, Write> {
  return {
    name: TABLE,
    taggable: true,
    locate: (spec) => aws.locate(DYNAMODB, spec.region),
    identify: (spec) => `table ${spec.name}`,
    observe: (request) => observeTable(aws, request),
    plan: planTable,
    planDeletion: planTableDeletion,
    planRelease: planTableRelease,
    send: async ({ request }, { spec }) => {
      const created = await sendWrite(aws.channel(DYNAMODB, spec.region), request);
      // Where KMS cannot be asked, the key that we last sent is all that shows whether an alias has been changed.
      const encryption = "SSESpecification" in request.input ? request.input.SSESpecification : undefined;
      return {
        externalName: spec.name,
        fingerprint: created && fingerprintOf(created),
        memo: encryption && { key: encryption.KMSMasterKeyId ?? null },
      };
    },
  };
}
