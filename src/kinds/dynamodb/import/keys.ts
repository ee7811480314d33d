import { DescribeKeyCommand } from "@aws-sdk/client-kms";
import { askIfAllowed } from "../../../aws/aws.ts";
import { KMS } from "../../../aws/kms.ts";
import type { Survey } from "../../shared/import/survey.ts";
import type { LiveTable } from "../table/live.ts";

/**
 * The table's key, unless it is the one that AWS manages, which is the default. KMS is asked by ARN, because asking
 * for `alias/aws/dynamodb` makes that key if there is none.
 */
export async function customersKeyOf({ aws, caller }: Survey, table: LiveTable): Promise<string | undefined> {
  const KeyId = table.encryption?.key;
  if (KeyId === undefined) return undefined;
  const command = new DescribeKeyCommand({ KeyId });
  const asked = await askIfAllowed(aws.channel(KMS, table.region).read("DescribeKey", caller, (c) => c.send(command)));
  return "answer" in asked && asked.answer.KeyMetadata?.KeyManager === "AWS" ? undefined : KeyId;
}
